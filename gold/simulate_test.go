//go:build !race

package gold

import (
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/seal"
)

// These simulations use the real sampler and the real scorer, without the files.
// Each runs on one goroutine, so the race detector would only slow them.

// truth is an item's gold kind, and its predicted one. Either may be missing.
type truth struct{ gold, predicted string }

var triage = &Project{kinds: []string{"note", "bug", "feature", "other"}, gated: []string{"bug", "feature"}, negative: "note"}

func (p *Project) simulate(t *testing.T, s *seal.Seal, items []seal.Item, of func(id string) truth) *scorer {
	t.Helper()
	entries, answers, labels := make([]entry, len(items)), make([]answer, len(items)), map[string]*label{}
	for i, it := range items {
		known := of(it.ID)
		entries[i], answers[i].at = entry{Item: it, row: "{}"}, []string{known.predicted}
		if known.predicted == "" {
			answers[i].problem = "errored"
		}
		if known.gold != "" {
			labels[it.ID] = &label{kind: known.gold}
		}
	}
	sc, err := p.newScorer(s, entries, answers, labels, s.Pool != nil)
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func TestSimulatedGate(t *testing.T) {
	const trials = 2000
	for precision, rest := range map[float64][4]int{0.80: {660, 420, 440, 16480}, 0.95: {1002, 78, 668, 16252}} {
		t.Run(strconv.FormatFloat(precision, 'f', 2, 64), func(t *testing.T) {
			t.Parallel()
			var corpus []seal.Item
			var truths []truth
			for stratum, counts := range [][4]int{rest, {1164, 36, 129, 671}} {
				for i, known := range []truth{{"bug", "bug"}, {"note", "bug"}, {"bug", "note"}, {"note", "note"}} {
					for range counts[i] {
						corpus, truths = append(corpus, seal.Item{ID: strconv.Itoa(len(corpus)), Matches: stratum == 1, Folded: uint64(len(corpus))}), append(truths, known)
					}
				}
			}
			var mean, holds, passes float64
			for seed := range int64(trials) {
				draw := seal.NewDraw(seal.Design{Total: 2000, BoostedShare: 0.4, HoldoutShare: 0.3, Seed: seed}, 1, false)
				for _, it := range corpus {
					draw.Offer(it)
				}
				items, _ := draw.Items()
				sc := triage.simulate(t, &seal.Seal{Corpus: [2]int{18000, 2000}}, ofSplit(items, Holdout), func(id string) truth {
					i, _ := strconv.Atoi(id)
					return truths[i]
				})
				strata := gate.Sum(sc.observe(0, false))
				rate, share := strata.Precision().Rate(), 1.0/trials
				mean, holds, passes = mean+share*rate.Value, holds+share*float64(seal.Index(rate.Lower <= precision)), passes+share*float64(seal.Index(sc.limits.Passes(strata)))
			}
			t.Logf("mean estimate %.3f; the bound holds %.1f%%; it passes %.1f%%", mean, 100*holds, 100*passes)
			if math.Abs(mean-precision) > 0.01 || holds < 0.97 || precision < 0.9 && passes > 0.03 || precision > 0.9 && passes < 0.84 {
				t.Error("that misses a target")
			}
		})
	}
}

func TestHidingNeverHelps(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 1000 {
		items, truths := make([]seal.Item, 2+random.IntN(40)), map[string]truth{}
		for i := range items {
			items[i] = seal.Item{ID: strconv.Itoa(i), Stratum: seal.Boosted, Matches: i%2 == 0}
			known := truth{triage.kinds[random.IntN(4)], triage.kinds[random.IntN(4)]}
			if random.IntN(3) > 0 {
				known.predicted = known.gold
			}
			truths[items[i].ID] = known
		}
		figures := func() [5]float64 {
			got := triage.simulate(t, &seal.Seal{Corpus: [2]int{5000, 300}}, items, func(id string) truth { return truths[id] }).threshold(0)
			c := got.Corpus
			if !c.NegativeFpRate.Defined() { // What cannot be measured fails.
				c.NegativeFpRate.Value = 1
			}
			return [...]float64{c.Precision.Value, c.Precision.Lower, c.Recall.Value, -c.NegativeFpRate.Value, float64(*got.Gate.Criteria[0].Count)}
		}
		before := figures()
		for range 4 {
			id := strconv.Itoa(random.IntN(len(items)))
			truths[id] = []truth{{"", truths[id].predicted}, {truths[id].gold, ""}}[random.IntN(2)]
			after := figures()
			for i := range after {
				if after[i] > before[i]+1e-12 {
					t.Fatalf("hiding part of item %s of %v took the figures from %v to %v", id, truths, before, after)
				}
			}
			before = after
		}
	}
}

func TestAHoldoutByPredictionCoversTheCorpus(t *testing.T) {
	t.Parallel()
	const dir, seeds = "../../shared/data/clinc150/", 1000
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		t.Skip("CLINC150 is not beside the checkout")
	}
	p, err := Load(dir + "clinc.task.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p.levels, p.compare, p.structured = nil, nil, 0
	kinds := func(file string) map[string]string {
		all := map[string]string{}
		for row, err := range rows.Read(dir+file, rows.Columns{}) {
			if err != nil {
				t.Fatal(err)
			}
			all[textAt(row, "id")] = textAt(row, "domain")
		}
		return all
	}
	gold, predicted := kinds("labels.jsonl"), kinds("predictions.jsonl")
	shipped, err := p.readSample()
	var unseen []seal.Item
	seen := seal.NewSet(shipped)
	c, censusErr := p.census(p.boost, func(it seal.Item) { unseen = append(unseen, it) })
	if err := errors.Join(err, censusErr); err != nil {
		t.Fatal(err)
	}
	unseen = slices.DeleteFunc(unseen, seen.Has)
	covered := 0
	for seed := range int64(seeds) {
		draw := seal.NewPoolDraw(1000, seed, 2)
		for _, it := range unseen {
			draw.Offer(it)
		}
		pool := draw.Items(c.corpus)
		for i, it := range pool {
			pool[i].Stratum = map[bool]string{true: seal.Predicted, false: seal.Others}[p.class(predicted[it.ID]) == gate.Gated]
		}
		holdout, counts := seal.FromPool(pool, seal.Design{Total: 300, BoostedShare: 0.2, Seed: seed})
		sc := p.simulate(t, &seal.Seal{Pool: &seal.Pool{Counts: counts}}, holdout, func(id string) truth { return truth{gold[id], predicted[id]} })
		const wholeCorpus = 0.787989
		rate := gate.Sum(sc.observe(0, false)).Precision().Rate()
		covered += seal.Index(rate.Lower <= wholeCorpus && wholeCorpus <= rate.Upper)
	}
	if t.Logf("the interval covers the corpus's precision in %d of %d seeds", covered, seeds); covered < seeds*92/100 {
		t.Error("it should in 92%")
	}
}
