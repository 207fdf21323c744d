package stats

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// vectors returns reference values that were computed with scipy and statsmodels.
func vectors(t *testing.T, group string) []gjson.Result {
	t.Helper()
	data, err := os.ReadFile("testdata/vectors.json")
	cases := gjson.GetBytes(data, group+".cases").Array()
	if len(cases) == 0 {
		t.Fatalf("no vectors of %s: %v", group, err)
	}
	return cases
}

func near(t *testing.T, c gjson.Result, path string, got float64) {
	t.Helper()
	if want := c.Get(path); !want.Exists() || !(math.Abs(got-want.Num) <= 1e-8*max(1, math.Abs(want.Num))) {
		t.Errorf("%s is %v in %s", path, got, c.Raw)
	}
}

func ints(list gjson.Result) (out []int) {
	for _, item := range list.Array() {
		out = append(out, int(item.Int()))
	}
	return out
}

func TestWilson(t *testing.T) {
	for _, c := range vectors(t, "wilson") {
		r := NewRate(c.Get("x").Num, int(c.Get("n").Int()))
		near(t, c, "lower", r.Lower)
		near(t, c, "upper", r.Upper)
	}
}

func TestWeightedRatio(t *testing.T) {
	for _, c := range vectors(t, "weighted_ratio") {
		var ratio Ratio
		for i, hits := range ints(c.Get("a")) {
			ratio = append(ratio, Stratum{hits, ints(c.Get("b"))[i], float64(ints(c.Get("N"))[i]) / float64(ints(c.Get("n"))[i])})
		}
		r := ratio.Rate()
		near(t, c, "estimate", r.Value)
		near(t, c, "lower", r.Lower)
		near(t, c, "upper", r.Upper)
		if r.Defined() == (c.Get("estimate").Type == gjson.Null) {
			t.Errorf("%+v for %s", r, c.Raw)
		}
	}
}

func TestEqualWeightsGiveWilson(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		a, b, c, d, w := random.IntN(50), random.IntN(5), random.IntN(200), 1+random.IntN(50), 1+100*random.Float64()
		got, want := Ratio{{a, b, w}, {c, d, w}}.Rate(), NewRate(float64(a+c), a+b+c+d)
		if math.Abs(got.Lower-want.Lower)+math.Abs(got.Upper-want.Upper) > 1e-9 {
			t.Fatalf("%+v, want %+v", got, want)
		}
	}
}

func TestPaired(t *testing.T) {
	for _, c := range vectors(t, "suite_test_single_run") {
		var test Paired
		for range c.Get("pass_to_fail").Int() {
			test.Add([]int{100}, []int{0})
		}
		for range c.Get("fail_to_pass").Int() {
			test.Add([]int{0}, []int{100})
		}
		near(t, c, "p", test.P())
	}
	for _, c := range vectors(t, "suite_test") {
		var test Paired
		for i, before := range c.Get("baseline").Array() {
			test.Add(ints(before), ints(c.Get("current").Array()[i]))
		}
		near(t, c, "p", test.P())
	}
	for _, c := range vectors(t, "suite_test_normal") {
		var test Paired
		for _, group := range c.Get("groups").Array() {
			for range group.Get("copies").Int() {
				test.Add(ints(group.Get("baseline")), ints(group.Get("current")))
			}
		}
		near(t, c, "p", test.P())
	}
}

func TestRerun(t *testing.T) {
	for _, c := range vectors(t, "rerun_rule") {
		r := Rerun{Suspects: int(c.Get("flipped").Int())}
		for !r.Done() {
			r.Add(c.Get("reruns").Str[r.Runs] == 'F')
		}
		near(t, c, "used", float64(r.Runs))
		near(t, c, "E", r.Evidence())
		if r.Broken() != (c.Get("verdict").Str == "broken") {
			t.Errorf("%+v for %s", r, c.Raw)
		}
	}
}

func TestSequential(t *testing.T) {
	for _, c := range vectors(t, "early_stop") {
		s, cycle := NewSequential(int(c.Get("N").Int()), c.Get("tau").Num), c.Get("repeat").Array()
		for !s.Decided {
			s.Add(cycle[s.Seen%len(cycle)].Num)
		}
		up, down := s.Wealth()
		near(t, c, "stop", float64(s.Seen))
		near(t, c, "up", up)
		near(t, c, "down", down)
		if s.Pass != (c.Get("verdict").Str == "pass") || s.Certain != (c.Get("by").Str == "certain") {
			t.Errorf("%+v for %s", s, c.Raw)
		}
	}
}

func TestAgreement(t *testing.T) {
	for _, c := range vectors(t, "judge") {
		n := ints(c.Get("[a,b,c,d,judge_pass,judge_fail]"))
		a := Agreement{n[0], n[1], n[2], n[3]}
		for name, r := range map[string]Rate{"sensitivity": a.Sensitivity(), "specificity": a.Specificity(), "kappa": a.Kappa(), "pass_rate": a.Corrected(n[4], n[5])} {
			if r.Defined() != c.Get(name).IsArray() {
				t.Errorf("%s is %+v in %s", name, r, c.Raw)
			} else if r.Defined() {
				near(t, c, name+".0", r.Value)
				near(t, c, name+".1", r.Lower)
				near(t, c, name+".2", r.Upper)
			}
		}
	}
}

const trials = 2000

func within(t *testing.T, what string, got, least, most float64) {
	t.Helper()
	if t.Logf("%s: %.4g", what, got); got < least || got > most {
		t.Errorf("%s should be from %v to %v", what, least, most)
	}
}

// regresses simulates 200 cases, 5% of which always fail and 15% of which are
// flaky, against a new baseline of three runs. change alters their chances.
func regresses(random *rand.Rand, change func(chances []float64)) (fired bool, reruns int) {
	chances := slices.Repeat([]float64{1}, 200)
	for i := range 40 {
		if chances[i] = 0; i >= 10 {
			chances[i] = 0.5 + random.Float64()/2
		}
	}
	run := func(i int) int {
		if random.Float64() < chances[i] {
			return 100
		}
		return 0
	}
	var baseline [][]int
	for i := range chances {
		baseline = append(baseline, []int{run(i), run(i), run(i)})
	}
	change(chances)
	var suite Paired
	var suspects []int
	for i := range chances {
		now := run(i)
		if suite.Add(baseline[i], []int{now}); now < slices.Min(baseline[i]) {
			suspects = append(suspects, i)
		}
	}
	fired = suite.Fell()
	for _, i := range suspects {
		r := Rerun{Suspects: len(suspects)}
		for !r.Done() {
			r.Add(run(i) == 0)
		}
		fired, reruns = fired || r.Broken(), reruns+r.Runs
	}
	return fired, reruns
}

func TestSimulatedRegressions(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	simulate := func(change func([]float64)) (rate, meanReruns float64) {
		for range trials {
			fired, reruns := regresses(random, change)
			if meanReruns += float64(reruns) / trials; fired {
				rate += 1.0 / trials
			}
		}
		return min(1, rate), meanReruns
	}
	falseAlarms, reruns := simulate(func([]float64) {})
	within(t, "false alarms", falseAlarms, 0, 0.035)
	within(t, "mean reruns", reruns, 0, 6)
	found, _ := simulate(func(chances []float64) { chances[199] = 0 })
	within(t, "one broken case found", found, 0.99, 1)
	found, _ = simulate(func(chances []float64) {
		scale := 1 - 0.05*200/sum(chances)
		for i := range chances {
			chances[i] *= scale
		}
	})
	within(t, "a drop of 5 points found", found, 0.75, 1)
}

func TestSimulatedEarlyStops(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	simulate := func(passes int) (wrong, meanCalls float64) {
		for range trials {
			s, left := NewSequential(2000, 0.9), passes
			for !s.Decided {
				x := 0
				if random.IntN(2000-s.Seen) < left {
					x = 1
				}
				s.Add(float64(x))
				left -= x
			}
			if meanCalls += float64(s.Seen) / trials; s.Pass != (passes >= 1800) {
				wrong += 1.0 / trials
			}
		}
		return wrong, meanCalls
	}
	for _, passes := range []int{1799, 1800} {
		wrong, _ := simulate(passes)
		within(t, "wrong verdicts at the threshold", wrong, 0, 0.055)
	}
	_, calls := simulate(1600)
	within(t, "calls at 0.80", calls, 0, 100)
	_, calls = simulate(1900)
	within(t, "calls at 0.95", calls, 0, 220)
}

func TestSimulatedAudits(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(4, 4)), Agreement{1330, 120, 70, 480}
	var rateCovered, kappaCovered, width float64
	covers := func(r Rate, truth float64) float64 {
		if r.Lower <= truth && truth <= r.Upper {
			return 1.0 / trials
		}
		return 0
	}
	for range trials {
		var a Agreement
		for _, i := range random.Perm(2000)[:100] {
			a.Add(i < 1450, i < 1330 || i >= 1450 && i < 1520)
		}
		r := a.Corrected(1450, 550)
		rateCovered, kappaCovered, width = rateCovered+covers(r, 0.7), kappaCovered+covers(a.Kappa(), whole.Kappa().Value), width+(r.Upper-r.Lower)/trials
	}
	within(t, "coverage of the corrected rate", rateCovered, 0.93, 1)
	within(t, "coverage of kappa", kappaCovered, 0.93, 1)
	within(t, "mean width", width, 0, 0.125)
}
