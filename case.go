package gauge

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
)

// Case is a case's result over all its runs, set against the baseline.
type Case struct {
	ID ID
	// Eval indexes the Report's Evals.
	Eval int
	// Status is Passed only if every run passed, and Failed if it regressed.
	Status Status
	// Score is the mean over the runs that were graded.
	Score float64
	Error string
	Vars  json.RawMessage
	// Outcome is that of the first of its worst runs.
	Outcome
	Spend Spend
	Runs  []CaseRun

	// Baseline is its entry there, if it has one.
	Baseline *BaselineEntry
	Change   Change
	// Worse says in words how it is worse than the baseline. That is a
	// Regression, unless the run was to replace the baseline.
	Worse      string
	Regression bool

	// varied is set if the runs' outputs differed, and scaled if an assertion gives
	// scores between 0 and 1. A suspect had a run worse than any in the baseline.
	varied, scaled, suspect bool
}

// CaseRun is one run of a case.
type CaseRun struct {
	Status Status  `json:"status"`
	Score  float64 `json:"score"`

	// whole is set if it has no error.
	whole bool
}

// Graded reports whether the case has a score.
func (c *Case) Graded() bool { return c.Status == Passed || c.Status == Failed }

// severity orders the outcomes of a case's runs: the worst one stands.
var severity = map[Status]int{Passed: 1, Skipped: 2, Errored: 3, Failed: 4}

func (c *Case) add(r Result) {
	c.varied = c.varied || len(c.Runs) > 0 && r.Error == "" && r.Output != c.Output
	if severity[r.Status] > severity[c.Status] {
		c.Status, c.Outcome = r.Status, r.Outcome
	}
	c.Error = cmp.Or(c.Error, r.Error)
	c.Spend.Add(r.Spend)
	c.Runs = append(c.Runs, CaseRun{r.Status, r.Score, r.Error == ""})
	c.scaled = c.scaled || slices.ContainsFunc(r.Assertions, func(s Score) bool { return s.Scaled })
}

// finish accounts for runs that a killed run never recorded.
func (c *Case) finish(planned int) {
	for len(c.Runs) < planned {
		c.add(Result{Status: Skipped, Error: errKilled})
	}
	graded := 0
	for _, run := range c.Runs {
		if run.Status == Passed || run.Status == Failed {
			c.Score, graded = c.Score+run.Score, graded+1
		}
	}
	c.Score /= float64(max(1, graded))
}

const errKilled = "the run did not finish"

// RunsThat counts the case's runs that came out so.
func (c *Case) RunsThat(status Status) (n int) {
	for _, run := range c.Runs {
		if run.Status == status {
			n++
		}
	}
	return n
}

func (c *Case) share(status Status) float64 {
	return float64(c.RunsThat(status)) / float64(len(c.Runs))
}

// foldRepeats joins each case's runs, which come one after another.
func foldRepeats(info RunInfo, results iter.Seq2[Result, error]) iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		evals := map[[2]string]int{}
		for i, e := range info.Evals {
			evals[[2]string{e.File, e.Variant}] = i
		}
		var c Case
		flush := func() bool {
			if len(c.Runs) == 0 {
				return true
			}
			c.finish(info.Evals[c.Eval].Repeat)
			done := c
			c = Case{}
			return yield(done, nil)
		}
		for r, err := range results {
			if err != nil {
				_ = flush() && yield(Case{}, err)
				return
			}
			r.ID.Repeat = 0
			eval, planned := evals[[2]string{r.ID.Source, r.ID.Variant}]
			if !planned { // It is left from a pass that was killed as it was replaced.
				continue
			}
			if r.ID != c.ID && !flush() {
				return
			}
			c.ID, c.Eval, c.Vars = r.ID, eval, r.Vars
			if c.add(r); len(c.Runs) == info.Evals[eval].Repeat && !flush() {
				return
			}
		}
		flush()
	}
}
