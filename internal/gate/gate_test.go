package gate

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/tidwall/gjson"
	"gonum.org/v1/gonum/stat/distuv"
)

func vectors(t *testing.T, group string) []gjson.Result {
	t.Helper()
	data, err := os.ReadFile("../../stats/testdata/vectors.json")
	cases := gjson.GetBytes(data, group+".cases").Array()
	if len(cases) == 0 {
		t.Fatalf("no vectors of %s: %v", group, err)
	}
	return cases
}

var (
	defaults = Limits{MinPooledPrecision: 0.9, MinWilsonLower: 0.8, MinPooledRecall: 0.6, MinPredictedPositives: 40, MaxNegativeFpRate: new(0.05)}
	// right, wrong, missed and quiet are a task's four plain outcomes.
	right, wrong, missed, quiet = Item(Gated, Gated, true), Item(Negative, Gated, false), Item(Gated, Negative, false), Item(Negative, Negative, true)
)

func TestItemCells(t *testing.T) {
	class := map[string]Class{"note": Negative, "bug": Gated, "feature": Gated, "other": Other}
	letter := map[Tally]string{{}: "-", {Hits: 1}: "a", {Misses: 1}: "b"}
	for _, c := range vectors(t, "item_cells") {
		gold, pred := c.Get("gold").Str, c.Get("pred").Str
		cell := Item(class[gold], class[pred], gold == pred)
		if letter[cell.Precision]+letter[cell.Recall]+letter[cell.NegativeFP] != c.Get("precision").Str+c.Get("recall").Str+c.Get("neg_fp").Str ||
			(cell.Positives == 1) != c.Get("counts_toward_min").Bool() {
			t.Errorf("%+v for %s", cell, c.Raw)
		}
	}
}

func TestPrecisionCriteriaAlone(t *testing.T) {
	limits := defaults
	limits.MaxNegativeFpRate = nil
	for _, c := range vectors(t, "plan_precision_only") {
		m, least := int(c.Get("m").Int()), 0
		for ; least <= m; least++ {
			s := Stratum{Size: m, Sampled: m}
			s.Add(right, least)
			if s.Add(wrong, m-least); limits.Passes(Strata{s}) {
				break
			}
		}
		chance := distuv.Binomial{N: float64(m), P: c.Get("precision").Num}.Survival(float64(least - 1))
		if want := c.Get("min_correct"); want.Type == gjson.Number && least != int(want.Int()) || math.Abs(chance-c.Get("p_pass").Num) > 1e-8 {
			t.Errorf("%d correct and a chance of %v for %s", least, chance, c.Raw)
		}
	}
}

func TestForecast(t *testing.T) {
	for _, c := range vectors(t, "plan_forecast") {
		p := Planner{Limits: defaults, Draws: 2000}
		var sizes []int
		for i, row := range c.Get("dev").Array() {
			o := Observed{Size: int(c.Get("N").Array()[i].Int())}
			for j, cell := range []Cell{right, wrong, missed, quiet} {
				o.Outcomes = append(o.Outcomes, Outcome{cell, int(row.Array()[j].Int())})
			}
			p.Seen, sizes = append(p.Seen, o), append(sizes, int(c.Get("holdout").Array()[i].Int()))
		}
		if got := p.Chance(sizes); math.Abs(got-c.Get("p_pass").Num) > 0.035 {
			t.Errorf("%v for %s", got, c.Raw)
		}
	}
}

// world is an extractor whose predictions of each level are so large a share of
// the items, and so precise. It misses the rest of the positives.
type world struct {
	shares, precisions []float64
	recall             float64
}

// observe draws n items, and returns their outcomes at each threshold.
func (w world) observe(random *rand.Rand, n int) [][]Observed {
	found := 0.0
	for i, share := range w.shares {
		found += share * w.precisions[i]
	}
	seen := make([][]Observed, len(w.shares))
	for level := range seen {
		seen[level] = []Observed{{Size: 1_000_000}}
	}
	for range n {
		x, level := random.Float64(), 0
		for ; level < len(w.shares) && x >= w.shares[level]; level++ {
			x -= w.shares[level]
		}
		positive := x < found/w.recall-found
		if level < len(w.shares) {
			positive = random.Float64() < w.precisions[level]
		}
		for threshold := range seen {
			predicted := level < len(w.shares) && level >= threshold
			seen[threshold][0].Add(map[[2]bool]Cell{{true, true}: right, {false, true}: wrong, {true, false}: missed, {false, false}: quiet}[[2]bool{positive, predicted}])
		}
	}
	return seen
}

func TestSimulatedPlans(t *testing.T) {
	const trials, draws = 300, 200
	random := rand.New(rand.NewPCG(5, 5))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	var plans, plansPassed, choicesPassed float64
	for trial := range uint64(trials) {
		w := world{[]float64{0.2}, []float64{between(0.85, 0.99)}, 0.8}
		if size, chance := (Planner{defaults, w.observe(random, 420)[0], draws, trial}).Size(); chance >= Target {
			if plans++; defaults.Passes(Sum(w.observe(random, size)[0])) {
				plansPassed++
			}
		}
		w = world{[]float64{0.03, 0.04, 0.05, 0.08}, []float64{between(0.4, 0.9), between(0.8, 0.97), between(0.92, 0.99), between(0.96, 1)}, 0.95}
		var planners []Planner
		for _, seen := range w.observe(random, 420) {
			planners = append(planners, Planner{defaults, seen, draws, trial})
		}
		if best, _ := Best(planners, 400); defaults.Passes(Sum(w.observe(random, 400)[best])) {
			choicesPassed++
		}
	}
	t.Logf("plans offered in %.0f%% of trials, and %.1f%% of them passed; the chosen threshold passed %.1f%%", 100*plans/trials, 100*plansPassed/plans, 100*choicesPassed/trials)
	if plansPassed/plans < 0.73 || choicesPassed/trials < 0.83 {
		t.Error("plans should pass at least 73% of the time at this size, and the chosen threshold 83%")
	}
}

func TestTokenF1(t *testing.T) {
	for pair, want := range map[[2]string]float64{
		{"保存时崩溃", "保存时崩溃"}: 1, {"no no no no", "no"}: 0.4, {"保存时崩溃", "崩溃"}: 4.0 / 7, {"Crash, on save!", "crash on SAVE"}: 1, {"", "a"}: 0, {"сбой экспорта", "СБОЙ входа"}: 0.5,
	} {
		if got := TokenF1(pair[0], pair[1]); math.Abs(got-want) > 1e-12 {
			t.Errorf("%q gives %v, want %v", pair, got, want)
		}
	}
	if !SameValue(" @Core ", "core") || SameValue("core", "cores") {
		t.Error("structured fields match but for case, spaces and a leading @")
	}
}
