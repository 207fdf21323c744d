package seal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Design is what to draw.
type Design struct {
	Total        int     `json:"total"`
	BoostedShare float64 `json:"boostedShare"`
	HoldoutShare float64 `json:"holdoutShare"`
	Seed         int64   `json:"seed"`
}

// shareOf rounds a share of n half up.
func shareOf(n int, share float64) int { return int(math.Floor(float64(n)*share + 0.5 + 1e-9)) }

// Urn keeps the items with the lowest keys, of however many it is offered.
type Urn struct {
	size    int
	seed    int64
	purpose string
	// repeats lets in several items with one text.
	repeats bool
	kept    []ticket
	// cutoff is a key above which no item can be among the lowest.
	cutoff uint64
}

type ticket struct {
	key           uint64
	id            string
	exact, folded uint64
	matches       bool
}

// NewUrn returns an Urn for size items.
func NewUrn(size int, seed int64, purpose string, repeats bool) *Urn {
	return &Urn{size: size, seed: seed, purpose: purpose, repeats: repeats, cutoff: math.MaxUint64}
}

// Offer offers an item.
func (u *Urn) Offer(it Item) {
	if key := Key(u.seed, u.purpose, it.ID); key <= u.cutoff && u.size > 0 {
		// The id is copied, so that the row that it is cut from can be freed.
		if u.kept = append(u.kept, ticket{key, strings.Clone(it.ID), it.Exact, it.Folded, it.Matches}); len(u.kept) > u.size+u.size/2+64 {
			u.trim()
		}
	}
}

func (u *Urn) trim() {
	slices.SortFunc(u.kept, func(a, b ticket) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Compare(a.id, b.id)
	})
	u.kept = slices.CompactFunc(u.kept, func(a, b ticket) bool { return a.id == b.id })
	if !u.repeats {
		seen := make(map[uint64]struct{}, len(u.kept))
		u.kept = slices.DeleteFunc(u.kept, func(t ticket) bool {
			_, repeat := seen[t.folded]
			seen[t.folded] = struct{}{}
			return repeat
		})
	}
	if len(u.kept) >= u.size && u.size > 0 {
		u.kept = u.kept[:u.size]
		u.cutoff = u.kept[u.size-1].key
	}
}

// Items returns what was drawn, in order, as items of a stratum.
func (u *Urn) Items(stratum string) []Item {
	u.trim()
	items := make([]Item, len(u.kept))
	for i, t := range u.kept {
		items[i] = Item{ID: t.id, Stratum: stratum, Matches: t.matches, Exact: t.exact, Folded: t.folded}
	}
	return items
}

// Set holds items by their ids and their texts.
type Set struct {
	ids   map[string]bool
	texts map[uint64]bool
}

// NewSet returns the Set of items.
func NewSet(items []Item) Set {
	s := Set{make(map[string]bool, len(items)), make(map[uint64]bool, len(items))}
	for _, it := range items {
		s.ids[it.ID], s.texts[it.Folded] = true, true
	}
	return s
}

// HasID reports whether the set has the item.
func (s Set) HasID(id string) bool { return s.ids[id] }

// Has reports whether the set has the item, or one that reads the same.
func (s Set) Has(it Item) bool { return s.ids[it.ID] || s.texts[it.Folded] }

// HasSame reports whether the set has both the item's id and its text.
func (s Set) HasSame(it Item) bool { return s.ids[it.ID] && s.texts[it.Folded] }

// Draw is a boosted sample being drawn. The result does not depend on the order
// in which the corpus is offered.
type Draw struct {
	design          Design
	boosted, random *Urn
}

// NewDraw starts the draw of a round. With repeats, items that read the same may
// all be drawn, and are kept on one side.
func NewDraw(d Design, round int, repeats bool) *Draw {
	tag := strconv.Itoa(round)
	return &Draw{d, NewUrn(shareOf(d.Total, d.BoostedShare), d.Seed, Boosted+tag, repeats), NewUrn(d.Total, d.Seed, Random+tag, repeats)}
}

// Offer offers an item of the corpus.
func (d *Draw) Offer(it Item) {
	if d.random.Offer(it); it.Matches {
		d.boosted.Offer(it)
	}
}

// Items returns the sample. If too few items match, the random draw makes it up.
func (d *Draw) Items() ([]Item, error) {
	boosted := d.boosted.Items(Boosted)
	taken := NewSet(boosted)
	random := slices.DeleteFunc(d.random.Items(Random), func(it Item) bool { return taken.ids[it.ID] || !d.random.repeats && taken.Has(it) })
	if have := len(boosted) + len(random); have < d.design.Total {
		return nil, fmt.Errorf("the corpus has %d distinct items that are not sampled yet, and %d are wanted; lower --total, or add to the corpus", have, d.design.Total)
	}
	random = random[:d.design.Total-len(boosted)]
	sides := map[uint64]Split{}
	for _, stratum := range [][]Item{boosted, random} {
		shuffle(stratum, d.design.Seed, "split")
		left := shareOf(len(stratum), d.design.HoldoutShare)
		for i := range stratum {
			it := &stratum[i]
			if it.Split = sides[it.Folded]; it.Split == "" && left > 0 {
				it.Split = Holdout
			}
			if it.Split = cmp.Or(it.Split, Dev); it.Split == Holdout {
				left--
			}
			if d.random.repeats {
				sides[it.Folded] = it.Split
			}
		}
	}
	return Shuffled(append(boosted, random...), d.design.Seed), nil
}

// Shuffled orders items so that their places say nothing of their strata.
func Shuffled(items []Item, seed int64) []Item {
	shuffle(items, seed, "order")
	return items
}

func shuffle(items []Item, seed int64, purpose string) {
	type place struct {
		key  uint64
		from int
	}
	places := make([]place, len(items))
	for i, it := range items {
		places[i] = place{Key(seed, purpose, it.ID), i}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.key, b.key) })
	before := slices.Clone(items)
	for i, p := range places {
		items[i] = before[p.from]
	}
}

// PoolDraw draws unseen items in which each post-stratum has its share of the
// corpus. The unseen items as a whole do not: boosting took matches from them.
type PoolDraw struct {
	size int
	urns [2]*Urn
}

// NewPoolDraw starts the draw of a pool.
func NewPoolDraw(size int, seed int64, round int) *PoolDraw {
	purpose := "pool" + strconv.Itoa(round)
	return &PoolDraw{size, [2]*Urn{NewUrn(size, seed, purpose, false), NewUrn(size, seed, purpose, false)}}
}

// Offer offers an unseen item.
func (p *PoolDraw) Offer(it Item) { p.urns[Index(it.Matches)].Offer(it) }

// Index returns a post-stratum's place in a Seal's Corpus.
func Index(matches bool) int {
	if matches {
		return 1
	}
	return 0
}

// Items returns the pool, which is smaller than asked if a post-stratum ran short.
func (p *PoolDraw) Items(corpus [2]int) []Item {
	rest, matching := p.urns[0].Items(""), p.urns[1].Items("")
	share := float64(corpus[1]) / float64(max(1, corpus[0]+corpus[1]))
	size := p.size
	for shareOf(size, share) > len(matching) || size-shareOf(size, share) > len(rest) {
		size--
	}
	return append(matching[:shareOf(size, share)], rest[:size-shareOf(size, share)]...)
}

// MinPredicted is how many predicted positives a holdout drawn from a pool has
// at least. From there on, a true precision of 0.95 passes with room to spare.
const MinPredicted = 61

// FromPool draws a holdout of d.Total from a pool whose items have the stratum
// Predicted or Others. It returns the pool's count of each too.
func FromPool(pool []Item, d Design) (holdout []Item, counts [2]int) {
	var strata [2][]Item
	for _, it := range pool {
		it.Split = Holdout
		at := Index(it.Stratum == Others)
		strata[at] = append(strata[at], it)
	}
	counts = [2]int{len(strata[0]), len(strata[1])}
	others := min(counts[1], d.Total-min(counts[0], max(MinPredicted, shareOf(d.Total, d.BoostedShare))))
	if counts[1] > 0 {
		others = max(1, others)
	}
	for i, n := range []int{min(counts[0], d.Total-others), others} {
		shuffle(strata[i], d.Seed, "label")
		holdout = append(holdout, strata[i][:n]...)
	}
	return Shuffled(holdout, d.Seed), counts
}
