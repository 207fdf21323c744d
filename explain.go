package gauge

import (
	"cmp"
	"fmt"

	"github.com/gauge/gauge/internal/words"
	"github.com/gauge/gauge/stats"
)

// explain adds the notes that say what a verdict means, and what to do next.
func (r *Report) explain() {
	const maxEvals = 10
	explained := 0
	for i := range r.Evals {
		if note := r.explainRate(&r.Evals[i]); note != "" && explained < maxEvals {
			r.Notes, explained = append(r.Notes, note), explained+1
		}
	}
	r.explainNoise()
	if n := r.Summary.Unchecked; n > 0 && !r.Info.Update && r.Info.Shard == nil {
		r.note("Nothing checked %s with no assertion and no baseline entry. Add `assert`, or record the outputs with -u.", words.Count(n, "case"))
	}
	switch unfinished := r.Summary.Errored + r.Summary.Skipped; {
	case r.Info.StopEarly:
		r.note("Regressions were not checked, as the run was to stop early. Its cases were shuffled with --seed %d.", r.Info.Seed)
	case r.Verdict == Recorded:
		r.note("This is shard %s, which only records. The verdict comes from `gauge merge`, given %s and the other shards.", r.Info.Shard, r.Dir)
	case r.Info.Update && !r.Info.Updated:
		r.note("The baseline is unchanged. To finish the run: gauge run --resume -u")
	case r.Info.Update && unfinished > 0:
		r.note("Baseline updated, except for %s with no result. To retry only those: gauge run --resume -u", words.Count(unfinished, "case"))
	case r.Info.Update:
		r.note("Baseline updated.")
	case unfinished > 0:
		r.note("To run only the %s with no result: gauge run --resume", words.Count(unfinished, "case"))
	}
}

func (r *Report) explainRate(e *EvalReport) string {
	if e.MinPassRate == nil || r.Info.Shard != nil {
		return ""
	}
	name, goal := e.File, fmt.Sprintf("the minimum pass rate of %.4g%%", 100**e.MinPassRate)
	if e.Compared {
		name += " [" + e.Provider + "]"
	}
	if stop := e.Stop; stop != nil {
		outcome := map[Verdict]string{Pass: "meets " + goal, Fail: "misses " + goal, Open: "misses " + goal + ", but only through errors"}[stop.Verdict]
		doubt := map[bool]string{true: "The rest could not change that.", false: "The chance that a full run would disagree is at most 5%."}[stop.Certain]
		return fmt.Sprintf("%s %s, decided after %d of %d cases. %s", name, outcome, stop.After, e.Total, doubt)
	}
	switch rate, need := e.PassRate(), *e.MinPassRate-slack; {
	case r.Info.StopEarly:
		return ""
	case rate.Value < need && rate.Value+e.openShare/float64(e.Total) >= need:
		return fmt.Sprintf("%s, at %s%%, misses %s only through errored or unrun cases.", name, stats.Percent(rate.Value), goal)
	case rate.Value < need:
		return fmt.Sprintf("%s, at %s%%, misses %s.", name, stats.Percent(rate.Value), goal)
	case e.unanswered > 0:
		return fmt.Sprintf("%s meets %s, but has no result for %s that passed in the baseline.", name, goal, words.Count(e.unanswered, "case"))
	default:
		return fmt.Sprintf("%s, at %s%%, meets %s.", name, stats.Percent(rate.Value), goal)
	}
}

func (r *Report) explainNoise() {
	const smallSuite = 50
	if r.Baseline == nil {
		return
	}
	switch test, suspects := r.SuiteTest, r.Baseline.Changes[Suspect]; {
	case test.Worse():
		r.note("Regression: the suite is %.1f points below its baseline over %s, which is beyond noise (%s).", -test.Points, words.Count(test.Cases, "case"), words.P(test.P))
	case suspects > 0:
		r.note("There is no telling broken from flaky for %s that did worse than the baseline: %s.", words.Count(suspects, "case"),
			cmp.Or(r.Info.RerunProblem, "the reruns did not finish; try gauge run --resume"))
	case test != nil && test.Cases <= smallSuite && r.Summary.Regressions == 0:
		r.note("With %s, the suite is too small to see a slight drop that is spread over them. A broken case would still be found.", words.Count(test.Cases, "case"))
	}
	if r.Baseline.oneRun > 0 {
		r.note("The baseline has fewer than 3 runs, so noise counts as a regression. If the model is not deterministic, record it with: gauge run -u --repeat 3")
	}
}
