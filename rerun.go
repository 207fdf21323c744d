package gauge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gauge/gauge/internal/words"
	"github.com/gauge/gauge/stats"
)

const (
	// noisyRuns is how many runs a baseline entry needs for the rules that allow
	// for noise.
	noisyRuns = 3
	// maxNamed is how many cases are rerun once the suite test has fired.
	maxNamed   = 20
	rerunsName = "reruns"
)

// Rerun is what running a suspect case again showed.
type Rerun struct {
	Runs   int  `json:"runs"`
	Bad    int  `json:"bad"`
	Broken bool `json:"broken"`
}

func noisy(e *BaselineEntry) bool { return e != nil && len(e.Runs) >= noisyRuns }

// hasBadRun reports whether a run was worse than any of the baseline's.
func (c *Case) hasBadRun() bool {
	was := c.Baseline
	scaled := c.scaled || was.Scaled
	least := slices.Min(baselineValues(was, scaled))
	return was.Pass && c.Status == Failed ||
		slices.ContainsFunc(c.values(scaled), func(v int) bool { return v < least-100*maxDrop }) ||
		c.Graded() && len(c.Assertions) == 0 && !was.Varied && (c.varied || c.Output != was.Output)
}

// compareNoisy is compare for a baseline entry of several runs: a bad run only
// makes a case a suspect, and its reruns decide.
func (c *Case) compareNoisy(rerun *Result) (worse string) {
	if c.suspect = c.hasBadRun(); !c.suspect {
		if c.Status == Passed && !slices.ContainsFunc(c.Baseline.Runs, func(run baselineRun) bool { return run.Pass }) {
			c.Change = Fixed
		}
		return ""
	}
	if rerun != nil {
		c.Spend.Add(rerun.Spend)
		c.Rerun = rerun.Rerun
	}
	switch {
	case c.Rerun == nil:
		c.Change = Suspect
	case !c.Rerun.Broken:
		c.Change = Flaky
	default:
		if worse = c.compare(); worse == "" {
			c.Change, worse = ScoreDropped, "scores lower"
		}
		worse += fmt.Sprintf(" (also in %d of %d reruns)", c.Rerun.Bad, c.Rerun.Runs)
	}
	return worse
}

// rerun runs each suspect case again, without the cache, until it is clearly
// broken or flaky.
func (s *Suite) rerun(ctx context.Context, r *Report) error {
	suspects := map[ID]*BaselineEntry{}
	for c, err := range r.Cases() {
		if err != nil {
			return err
		}
		if c.suspect && (!r.SuiteTest.Worse() || len(suspects) < maxNamed) {
			suspects[c.ID] = c.Baseline
		}
	}
	total := r.Baseline.Changes[Suspect]
	if s.opts.Notify != nil {
		s.opts.Notify("rerunning " + words.Count(len(suspects), "case") + " to tell broken from flaky")
	}
	jobs := func(yield func(Job, error) bool) {
		for p, err := range s.planned {
			if was := suspects[p.id]; err != nil {
				yield(Job{}, err)
				return
			} else if was != nil {
				job := Job{ID: p.id, Digest: p.id.Digest(append(p.contents(), strconv.Itoa(total), fmt.Sprint(*was))...), Fresh: true}
				if job.Do = func(ctx context.Context, c *Caller) (Outcome, error) { return p.retry(ctx, c, was, total) }; !yield(job, nil) {
					return
				}
			}
		}
	}
	runner := s.opts.Runner(filepath.Join(r.Dir, rerunsName), len(suspects))
	if runner.Secrets = s.secrets(); runner.MaxCost != nil {
		runner.MaxCost = new(*runner.MaxCost - r.Summary.Spend.KnownUSD)
	}
	for _, err := range runner.Run(ctx, jobs) {
		if err != nil {
			return err
		}
	}
	r.Info.Reran = true
	return r.refold()
}

func (p planned) retry(ctx context.Context, caller *Caller, was *BaselineEntry, suspects int) (Outcome, error) {
	test := stats.Rerun{Suspects: suspects}
	for !test.Done() {
		outcome, err := p.try(ctx, caller)
		if err != nil {
			return Outcome{}, err
		}
		c := Case{Baseline: was}
		result := newResult(Job{}, outcome, nil)
		result.scrub(p.secrets) // As the baseline's output is.
		c.add(result)
		test.Add(c.hasBadRun())
	}
	return Outcome{Rerun: &Rerun{test.Runs, test.Bad, test.Broken()}}, nil
}

// loadReruns reads what the reruns found, if there were any.
func (r *Report) loadReruns() error {
	r.reruns = map[ID]*Result{}
	dir := filepath.Join(r.Dir, rerunsName)
	if _, err := os.Stat(dir); err != nil || !r.Info.Reran {
		return nil // The suspects then stay undecided, which is never a pass.
	}
	for result, err := range ReadRun(dir) {
		if err != nil {
			return err
		}
		r.reruns[result.ID] = &result
	}
	return nil
}
