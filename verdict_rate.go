package gauge

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/stats"
)

// decideRate judges an eval by its pass rate. Errored and unrun cases count as
// failures, but cannot alone be a verdict against it.
func (e *EvalReport) decideRate() Verdict {
	need := *e.MinPassRate*float64(e.Total) - slack
	switch {
	case e.Regressions > 0 || e.passShare+e.openShare < need:
		return Fail
	case e.passShare < need || e.unanswered > 0 || e.Passed+e.Failed == 0:
		return Open
	}
	return Pass
}

// Slice is the cases that have one value of a var.
type Slice struct {
	Var      string     `json:"var"`
	Value    string     `json:"value"`
	PassRate stats.Rate `json:"passRate"`
}

type sliceTally struct {
	passShare float64
	cases     int
}

// maxSlices keeps a var that differs in every case from growing with the run.
const maxSlices, otherSlices = 1000, "(other values)"

// SliceOf returns the case's value of a var.
func (c *Case) SliceOf(name string) string {
	value := gjson.GetBytes(c.Vars, gjson.Escape(name))
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func (e *EvalReport) addSlices(c *Case) {
	for _, name := range e.SliceBy {
		key := [2]string{name, c.SliceOf(name)}
		if _, known := e.slices[key]; !known && len(e.slices) >= maxSlices {
			key[1] = otherSlices
		}
		t := e.slices[key]
		e.slices[key] = sliceTally{t.passShare + c.share(Passed), t.cases + 1}
	}
}

// Slices returns the rate of each value of the eval's `slices` vars, the lowest
// of each var first.
func (e *EvalReport) Slices() (all []Slice) {
	for key := range maps.Keys(e.slices) {
		all = append(all, Slice{key[0], key[1], stats.NewRate(e.slices[key].passShare, e.slices[key].cases)})
	}
	slices.SortFunc(all, func(a, b Slice) int {
		return cmp.Or(cmp.Compare(a.Var, b.Var), cmp.Compare(a.PassRate.Value, b.PassRate.Value), cmp.Compare(a.Value, b.Value))
	})
	return all
}

// Gap is how a second set of runs differs from a first, on the cases that both graded.
type Gap struct {
	Cases int `json:"cases"`
	// Points is the second's mean less the first's, out of 100.
	Points float64 `json:"points"`
	// P is the chance of a gap as large, in its direction, if nothing differed.
	P           float64 `json:"p"`
	BeyondNoise bool    `json:"beyondNoise"`
}

// Worse reports whether the second is worse, beyond noise.
func (g *Gap) Worse() bool { return g != nil && g.BeyondNoise && g.down() }

func (g *Gap) down() bool { return g.Points < 0 }

// gapTest builds a Gap.
type gapTest struct {
	fell, rose stats.Paired
	points     float64
}

func (t *gapTest) add(first, second []int) {
	if len(first) == 0 || len(second) == 0 {
		return
	}
	t.fell.Add(first, second)
	t.rose.Add(second, first)
	t.points += mean(second) - mean(first)
}

// gap allows for its being one of so many comparisons. It is nil with no cases.
func (t *gapTest) gap(comparisons int) *Gap {
	if t.fell.Cases == 0 {
		return nil
	}
	g := &Gap{Cases: t.fell.Cases, Points: t.points / float64(t.fell.Cases)}
	if g.down() {
		g.P = t.fell.P()
	} else {
		g.P = t.rose.P()
	}
	g.BeyondNoise = g.P*float64(comparisons) <= stats.Alpha+1e-12
	return g
}

func mean(values []int) (m float64) {
	for _, v := range values {
		m += float64(v)
	}
	return m / float64(len(values))
}

// value is a run as the paired test sees it: 100 or 0 for a pass or a fail, or
// its score out of 100 if the case has a graded assertion.
func value(pass bool, score float64, scaled bool) int {
	switch {
	case scaled:
		return int(math.Round(100 * score))
	case pass:
		return 100
	}
	return 0
}

// values leaves out the runs with an error, which are not values.
func (c *Case) values(scaled bool) (values []int) {
	for _, run := range c.Runs {
		if run.whole || run.Status == Failed && !scaled {
			values = append(values, value(run.Status == Passed, run.Score, scaled))
		}
	}
	return values
}

func baselineValues(e *BaselineEntry, scaled bool) (values []int) {
	for _, run := range e.Runs {
		values = append(values, value(run.Pass, run.Score, scaled))
	}
	if values == nil {
		return []int{value(e.Pass, e.Score, scaled)}
	}
	return values
}
