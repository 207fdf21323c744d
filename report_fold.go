package gauge

import (
	"iter"
	"slices"

	"github.com/gauge/gauge/internal/baseline"
)

// Cases streams the run's cases from its journal, in file order.
func (r *Report) Cases() iter.Seq2[Case, error] { return r.cases(ReadRun(r.Dir)) }

func (r *Report) cases(results iter.Seq2[Result, error]) iter.Seq2[Case, error] {
	return withEntries(r.baseline, foldRepeats(r.Info, results), func(c *Case) {
		if noisy(c.Baseline) && !r.Info.Update {
			c.Worse = c.compareNoisy(r.reruns[c.ID])
		} else {
			c.Worse = c.compare()
		}
		if c.Regression = c.Worse != "" && !r.Info.Update; c.Regression {
			c.Status = Failed
		}
	})
}

// withEntries gives each case its entry in a baseline, and then compares them.
func withEntries(index *baseline.Index, cases iter.Seq2[Case, error], compare func(*Case)) iter.Seq2[Case, error] {
	if index == nil {
		return cases
	}
	return func(yield func(Case, error) bool) {
		entries, err := index.Open()
		if err != nil {
			yield(Case{}, err)
			return
		}
		defer entries.Close()
		for c, err := range cases {
			if err == nil {
				c.Baseline, err = entries.Find(c.ID.key())
				compare(&c)
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// refold totals the run again, from its folder.
func (r *Report) refold() error {
	if err := r.loadReruns(); err != nil {
		return err
	}
	return r.fold(ReadRun(r.Dir))
}

// folding is the state of a fold that its Report does not keep.
type folding struct {
	*Report
	suite gapTest
	// gaps holds each eval's test against the first provider of its file, whose
	// latest case is first.
	gaps  map[int]*gapTest
	first Case
}

// fold totals the results. After an error, the totals are those up to it.
func (r *Report) fold(results iter.Seq2[Result, error]) error {
	providers := map[string]int{}
	for _, e := range r.Info.Evals {
		providers[e.File]++
	}
	r.Summary, r.Causes, r.Evals = Totals{}, nil, make([]EvalReport, len(r.Info.Evals))
	for i, e := range r.Info.Evals {
		r.Evals[i] = EvalReport{EvalInfo: e, Compared: providers[e.File] > 1, slices: map[[2]string]sliceTally{}}
		r.Evals[i].stopped = r.Info.StopEarly
	}
	if r.Summary.stopped = r.Info.StopEarly; r.baseline != nil {
		r.Baseline = &BaselineReport{Changes: map[Change]int{}}
	}
	f := &folding{Report: r, gaps: map[int]*gapTest{}}
	defer f.finish(providers)
	for c, err := range r.cases(results) {
		if err != nil {
			return err
		}
		f.add(&c)
		for _, visit := range r.visit {
			visit(r, &c)
		}
	}
	return nil
}

func (f *folding) add(c *Case) {
	e := &f.Evals[c.Eval]
	e.add(c)
	f.Summary.add(c)
	if !f.Info.StopEarly {
		e.addSlices(c)
	}
	if c.Change != "" {
		f.Baseline.Changes[c.Change]++
	}
	if !c.Graded() {
		f.addCause(Cause{c.Status, c.Error, 1})
	}
	if was := c.Baseline; was != nil {
		if e.matched++; !c.Graded() && was.Pass {
			e.unanswered++
		}
		if c.Change == Suspect {
			e.suspects++
		}
		if scaled := c.scaled || was.Scaled; noisy(was) && !f.Info.Update {
			before := f.suite.points
			f.suite.add(baselineValues(was, scaled), c.values(scaled))
			e.points += f.suite.points - before
		} else if c.Regression {
			f.Baseline.oneRun++
		}
	}
	if c.ID.Variant == "" && e.Compared {
		f.first = *c
	} else if e.Compared && f.first.ID.Source == c.ID.Source && f.first.ID.Case == c.ID.Case && !f.Info.StopEarly {
		if f.gaps[c.Eval] == nil {
			f.gaps[c.Eval] = &gapTest{}
		}
		scaled := c.scaled || f.first.scaled
		f.gaps[c.Eval].add(f.first.values(scaled), c.values(scaled))
	}
}

// finish runs the tests, and counts as skipped the cases that a killed run never reached.
func (f *folding) finish(providers map[string]int) {
	f.SuiteTest = f.suite.gap(1)
	for i := range f.Evals {
		e := &f.Evals[i]
		if test := f.gaps[i]; test != nil {
			e.Gap = test.gap(providers[e.File] - 1)
		}
		if missing := e.Cases - e.Total; missing > 0 {
			for _, t := range []*Totals{&e.Totals, &f.Summary} {
				t.Total, t.Skipped, t.openShare = t.Total+missing, t.Skipped+missing, t.openShare+float64(missing)
			}
			f.addCause(Cause{Skipped, errKilled, missing})
		}
	}
	slices.SortStableFunc(f.Causes, func(a, b Cause) int { return b.Cases - a.Cases })
}

func (r *Report) addCause(c Cause) {
	const maxErrors = 50 // Skips have few causes, and all are kept.
	if i := slices.IndexFunc(r.Causes, func(known Cause) bool { return known.Status == c.Status && known.Message == c.Message }); i >= 0 {
		r.Causes[i].Cases += c.Cases
	} else if len(r.Causes) < maxErrors || c.Status == Skipped {
		r.Causes = append(r.Causes, c)
	}
}
