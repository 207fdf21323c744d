package gauge

import (
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/gauge/gauge/internal/baseline"
	"github.com/gauge/gauge/stats"
)

// Report is a run's totals and verdict, folded from its journal. It holds no
// cases: [Report.Cases] reads them again.
type Report struct {
	Dir  string
	Info RunInfo
	// Summary totals the Evals, which have an entry for each eval and provider.
	Summary Totals
	Evals   []EvalReport
	// Baseline is nil if there was none.
	Baseline *BaselineReport
	// Causes are why cases errored or were skipped, the commonest first.
	Causes []Cause

	Verdict Verdict
	// Notes are what the user must know to read the verdict, with what to do.
	Notes []string

	baseline *baseline.Index
}

// Totals count cases.
type Totals struct {
	Total, Passed, Failed, Errored, Skipped int
	// FailedWorse are the Failed that did better in the baseline. They are
	// Regressions, unless the run was to replace it.
	FailedWorse, Regressions int
	// Unchecked cases passed with no assertion, and no baseline entry to match.
	Unchecked int
	Spend     Spend

	passShare float64
	latencyMs int64
}

// PassRate is the share of cases that passed their assertions. Errored and
// skipped cases count against it.
func (t Totals) PassRate() stats.Rate { return stats.NewRate(t.passShare, t.Total) }

// MeanLatencyMs is the mean over the graded cases.
func (t Totals) MeanLatencyMs() int64 { return t.latencyMs / int64(max(1, t.Passed+t.Failed)) }

func (t *Totals) add(c *Case) {
	t.Total++
	switch c.Status {
	case Passed:
		t.Passed++
	case Failed:
		t.Failed++
	case Errored:
		t.Errored++
	case Skipped:
		t.Skipped++
	}
	if c.Regression {
		t.Regressions++
	}
	if c.Status == Failed && c.Worse != "" {
		t.FailedWorse++
	}
	if c.Status == Passed && len(c.Assertions) == 0 && c.Baseline == nil {
		t.Unchecked++
	}
	if c.Graded() {
		t.latencyMs += c.LatencyMs
	}
	t.passShare += float64(c.PassedRuns()) / float64(len(c.Runs))
	t.Spend.Add(c.Spend)
}

// EvalReport is one provider's part of an eval.
type EvalReport struct {
	EvalInfo
	Totals
	Verdict Verdict
	// Compared is set if the eval has several providers.
	Compared bool

	// matched counts the cases that have a baseline entry.
	matched int
}

// BaselineReport counts the differences from the baseline.
type BaselineReport struct {
	Changes map[Change]int
	// Unmatched counts the entries, of evals that ran whole or are gone, that no
	// case matches.
	Unmatched int
}

// Cause is one reason for which cases errored or were skipped.
type Cause struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
	Cases   int    `json:"cases"`
}

// OpenReport folds a stored run.
func OpenReport(dir string) (*Report, error) {
	info, err := ReadRunInfo(dir)
	if err != nil {
		return nil, err
	}
	r := &Report{Dir: dir, Info: info}
	path := filepath.Join(dir, baselineName)
	if _, err := os.Stat(path); err == nil {
		if r.baseline, err = baseline.Load(path, path); err != nil {
			return nil, err
		}
	}
	if err := r.fold(ReadRun(dir)); err != nil {
		return nil, err
	}
	r.decide()
	return r, nil
}

// Cases streams the run's cases from its journal, in file order.
func (r *Report) Cases() iter.Seq2[Case, error] { return r.cases(ReadRun(r.Dir)) }

func (r *Report) cases(results iter.Seq2[Result, error]) iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		entries, err := r.baseline.Open()
		if err != nil {
			yield(Case{}, err)
			return
		}
		defer entries.Close()
		for c, err := range foldRepeats(r.Info, results) {
			if err == nil && r.baseline != nil {
				c.Baseline, err = entries.Find(c.ID.key())
				c.Worse = c.compare()
				if c.Regression = c.Worse != "" && !r.Info.Update; c.Regression {
					c.Status = Failed
				}
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// fold totals the results. After an error, the totals are those up to it.
func (r *Report) fold(results iter.Seq2[Result, error]) error {
	providers := map[string]int{}
	for _, e := range r.Info.Evals {
		providers[e.File]++
	}
	r.Evals = make([]EvalReport, len(r.Info.Evals))
	for i, e := range r.Info.Evals {
		r.Evals[i] = EvalReport{EvalInfo: e, Compared: providers[e.File] > 1}
	}
	if r.baseline != nil {
		r.Baseline = &BaselineReport{Changes: map[Change]int{}}
	}
	defer r.countUnrecorded()
	for c, err := range r.cases(results) {
		if err != nil {
			return err
		}
		e := &r.Evals[c.Eval]
		e.add(&c)
		r.Summary.add(&c)
		if c.Baseline != nil {
			e.matched++
		}
		if c.Change != "" {
			r.Baseline.Changes[c.Change]++
		}
		if !c.Graded() {
			r.addCause(Cause{c.Status, c.Error, 1})
		}
	}
	return nil
}

// countUnrecorded counts as skipped the cases that a killed run never reached.
func (r *Report) countUnrecorded() {
	for i := range r.Evals {
		if missing := r.Evals[i].Cases - r.Evals[i].Total; missing > 0 {
			for _, t := range []*Totals{&r.Evals[i].Totals, &r.Summary} {
				t.Total, t.Skipped = t.Total+missing, t.Skipped+missing
			}
			r.addCause(Cause{Skipped, errKilled, missing})
		}
	}
	slices.SortStableFunc(r.Causes, func(a, b Cause) int { return b.Cases - a.Cases })
}

func (r *Report) addCause(c Cause) {
	const maxErrors = 50 // Skips have few causes, and all are kept.
	if i := slices.IndexFunc(r.Causes, func(known Cause) bool { return known.Status == c.Status && known.Message == c.Message }); i >= 0 {
		r.Causes[i].Cases += c.Cases
	} else if len(r.Causes) < maxErrors || c.Status == Skipped {
		r.Causes = append(r.Causes, c)
	}
}

// Title names a case in this report: "path › name", and then its provider if
// the eval has several.
func (r *Report) Title(c *Case) string {
	if e := &r.Evals[c.Eval]; e.Compared {
		return c.ID.Title() + " [" + e.Provider + "]"
	}
	return c.ID.Title()
}

// Complete reports whether every planned case was run.
func (r *Report) Complete() bool { return r.Summary.Skipped == 0 && !r.Info.Interrupted }
