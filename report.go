package gauge

import (
	"os"
	"path/filepath"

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
	// SuiteTest compares the cases whose baseline has three runs or more.
	SuiteTest *Gap
	// Causes are why cases errored or were skipped, the commonest first.
	Causes []Cause

	Verdict Verdict
	// Notes are what the user must know to read the verdict, with what to do.
	Notes []string

	baseline *baseline.Index
	visit    []func(*Report, *Case)
	reruns   map[ID]*Result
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

	// passShare sums each case's share of runs that passed, and openShare of runs
	// that errored or were skipped.
	passShare, openShare float64
	stopped              bool
	latencyMs            int64
}

// PassRate is the share of cases that passed their assertions. Errored and
// skipped cases count against it. After an early stop it is over the cases that
// ran, and has no interval.
func (t Totals) PassRate() stats.Rate {
	if t.stopped && t.Skipped > 0 {
		rate := stats.NewRate(t.passShare, t.Total-t.Skipped)
		rate.Biased = true
		return rate
	}
	return stats.NewRate(t.passShare, t.Total)
}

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
	t.passShare, t.openShare = t.passShare+c.share(Passed), t.openShare+c.share(Errored)+c.share(Skipped)
	t.Spend.Add(c.Spend)
}

// EvalReport is one provider's part of an eval.
type EvalReport struct {
	EvalInfo
	Totals
	Verdict Verdict
	// Compared is set if the eval has several providers.
	Compared bool

	// Gap is from the eval's first provider.
	Gap *Gap

	// matched counts the cases that have a baseline entry. The unanswered ones
	// passed there and have no grade here, and the suspects await a rerun.
	matched, unanswered, suspects int
	// points sums how far its cases are from a baseline of several runs.
	points float64
	slices map[[2]string]sliceTally
}

// BaselineReport counts the differences from the baseline.
type BaselineReport struct {
	Changes map[Change]int
	// Unmatched counts the entries, of evals that ran whole or are gone, that no
	// case matches.
	Unmatched int

	// oneRun counts the regressions that were judged by a single run.
	oneRun int
}

// Cause is one reason for which cases errored or were skipped.
type Cause struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
	Cases   int    `json:"cases"`
}

// OpenReport folds a stored run. Any visit is shown each case on the way, which
// saves reading them again.
func OpenReport(dir string, visit ...func(*Report, *Case)) (*Report, error) {
	info, err := ReadRunInfo(dir)
	if err != nil {
		return nil, err
	}
	r := &Report{Dir: dir, Info: info, visit: visit}
	path := filepath.Join(dir, baselineName)
	if _, err := os.Stat(path); err == nil {
		if r.baseline, err = baseline.Load(path, path); err != nil {
			return nil, err
		}
	}
	if err := r.refold(); err != nil {
		return nil, err
	}
	r.decide()
	return r, nil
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
