package gate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Observed is what a run saw of one stratum.
type Observed struct {
	// Size counts the stratum's items in the corpus.
	Size        int       `json:"size"`
	Outcomes    []Outcome `json:"outcomes"`
	NoPositives bool      `json:"noPositives,omitzero"`
}

// Outcome counts the items that have one Cell.
type Outcome struct {
	Cell  Cell `json:"cell"`
	Items int  `json:"items"`
}

// Add counts an item.
func (o *Observed) Add(c Cell) {
	at := slices.IndexFunc(o.Outcomes, func(known Outcome) bool { return known.Cell == c })
	if at < 0 {
		at, o.Outcomes = len(o.Outcomes), append(o.Outcomes, Outcome{Cell: c})
	}
	o.Outcomes[at].Items++
}

// Sum totals each stratum's outcomes.
func Sum(seen []Observed) Strata {
	all := make(Strata, len(seen))
	for i, o := range seen {
		all[i].Size, all[i].NoPositives = o.Size, o.NoPositives
		for _, outcome := range o.Outcomes {
			all[i].Sampled += outcome.Items
			all[i].Add(outcome.Cell, outcome.Items)
		}
	}
	return all
}

// Target is the chance of passing that a plan must offer.
const Target = 0.8

// Planner forecasts how a holdout will do from what a run saw. It allows for
// that run being a small sample itself.
type Planner struct {
	Limits Limits
	Seen   []Observed
	// Draws is the number of simulated holdouts behind each forecast.
	Draws int
	Seed  uint64
}

// kind is an outcome, and its weight in the Dirichlet distribution.
type kind struct {
	cell   Cell
	weight float64
}

// kinds adds half an item of four outcomes to those seen, so that a run with no
// false positive does not promise a holdout with none.
func (p Planner) kinds(o Observed) (list []kind) {
	right := Item(Gated, Gated, true)
	for _, each := range p.Seen {
		for _, outcome := range each.Outcomes {
			right.Fields.Hits = max(right.Fields.Hits, outcome.Cell.Positives*(outcome.Cell.Fields.Hits+outcome.Cell.Fields.Misses))
		}
	}
	priors := []Cell{Item(Gated, Negative, false), Item(Negative, Negative, true), right, Item(Negative, Gated, false)}
	if o.NoPositives {
		priors = priors[:2]
	}
	for _, outcome := range o.Outcomes {
		list = append(list, kind{outcome.Cell, float64(outcome.Items)})
	}
	for _, prior := range priors {
		if at := slices.IndexFunc(list, func(k kind) bool { return k.cell == prior }); at >= 0 {
			list[at].weight += 0.5
		} else {
			list = append(list, kind{prior, 0.5})
		}
	}
	return list
}

// Chance returns the chance that a holdout with so many items of each stratum passes.
func (p Planner) Chance(sizes []int) float64 {
	source := rand.NewPCG(p.Seed, 0)
	kinds := make([][]kind, len(p.Seen))
	for i, o := range p.Seen {
		kinds[i] = p.kinds(o)
	}
	holdout, passes := make(Strata, len(p.Seen)), 0
	var shares []float64
	for range p.Draws {
		for i, o := range p.Seen {
			holdout[i] = Stratum{Size: o.Size, Sampled: sizes[i], NoPositives: o.NoPositives}
			rest := 0.0
			shares = shares[:0]
			for _, k := range kinds[i] {
				shares = append(shares, distuv.Gamma{Alpha: k.weight, Beta: 1, Src: source}.Rand())
				rest += shares[len(shares)-1]
			}
			// A multinomial draw, as one binomial after another.
			left := sizes[i]
			for j, k := range kinds[i] {
				n := left
				if chance := shares[j] / rest; j < len(shares)-1 && chance < 1 && left > 0 {
					n = int(distuv.Binomial{N: float64(left), P: chance, Src: source}.Rand())
				}
				holdout[i].Add(k.cell, n)
				left, rest = left-n, rest-shares[j]
			}
		}
		if p.Limits.Passes(holdout) {
			passes++
		}
	}
	return float64(passes) / float64(p.Draws)
}

// ChanceAt is Chance for n items, shared among the strata as the run's were.
func (p Planner) ChanceAt(n int) float64 {
	seen, total := Sum(p.Seen), 0
	for _, s := range seen {
		total += s.Sampled
	}
	sizes := make([]int, len(seen))
	for i, s := range seen {
		sizes[i] = int(math.Round(float64(n*s.Sampled) / float64(max(1, total))))
	}
	return p.Chance(sizes)
}

// Size returns the first holdout size, of a ladder from 50 to about 5,000, that
// reaches Target. If none does, it returns the one with the best chance.
func (p Planner) Size() (n int, chance float64) {
	for i := 0; i <= 33 && chance < Target; i++ {
		size := int(math.Round(50 * math.Pow(1.15, float64(i))))
		if c := p.ChanceAt(size); c > chance || i == 0 {
			n, chance = size, c
		}
	}
	return n, chance
}

// Choose takes a Planner for each threshold, from the lowest. It returns the
// smallest holdout that reaches Target at any of them, or else the most hopeful
// one, with each threshold's chance at that size and which is best.
func Choose(planners []Planner) (size, best int, chances []float64) {
	top := -1.0
	for _, p := range planners {
		if n, chance := p.Size(); chance >= Target && (top < Target || n < size) || top < Target && chance > top {
			size, top = n, chance
		}
	}
	best, chances = Best(planners, size)
	return size, best, chances
}

// Best returns each threshold's chance with a holdout of size, and which is
// highest. A tie goes to the lowest threshold.
func Best(planners []Planner, size int) (best int, chances []float64) {
	for i, p := range planners {
		if chances = append(chances, p.ChanceAt(size)); chances[i] > chances[best] {
			best = i
		}
	}
	return best, chances
}
