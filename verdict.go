package gauge

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is what a run decides. Its zero value is Open: a pass must be earned.
type Verdict int

// The verdicts.
const (
	// Open has nothing against it, but errors, unrun cases or a lost baseline
	// leave the question unanswered.
	Open Verdict = iota
	Pass
	Fail
	Interrupted
	// Recorded is a shard that has all its results. Merging gives the verdict.
	Recorded
)

var verdictNames = []string{"open", "pass", "fail", "interrupted", "recorded"}

func (v Verdict) String() string { return verdictNames[v] }

// UnmarshalText reads a verdict's name. Any other text is Open.
func (v *Verdict) UnmarshalText(name []byte) error {
	*v = Verdict(max(0, slices.Index(verdictNames, string(name))))
	return nil
}

// MarshalText returns the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// ExitCode returns 0 for Pass and Recorded, 1 for Fail, 3 for Open and 130 for Interrupted.
func (v Verdict) ExitCode() int { return [...]int{3, 0, 1, 130, 0}[v] }

// and returns the verdict of two parts together.
func (v Verdict) and(other Verdict) Verdict {
	for _, worst := range []Verdict{Interrupted, Fail, Open, Recorded} {
		if v == worst || other == worst {
			return worst
		}
	}
	return Pass
}

func (r *Report) decideEval(e *EvalReport) Verdict {
	fell := r.SuiteTest.Worse()
	verdict := Pass
	switch {
	case r.Info.Shard != nil && e.Skipped == 0:
		return Recorded
	case r.Info.Shard != nil || r.Info.StopEarly && e.Stop == nil:
		return Open
	case e.Stop != nil:
		return e.Stop.Verdict
	case fell && e.points < 0:
		return Fail
	case e.MinPassRate != nil:
		verdict = e.decideRate()
	case e.Failed > 0:
		return Fail
	case e.Passed < e.Total:
		return Open
	}
	if e.suspects > 0 && !fell {
		return verdict.and(Open)
	}
	return verdict
}

// decide sets the verdicts and the notes from the totals.
func (r *Report) decide() {
	for i := range r.Evals {
		r.Evals[i].Verdict = r.decideEval(&r.Evals[i])
	}
	r.checkBaseline()
	if len(r.Evals) > 0 && !r.Info.Ended.IsZero() {
		r.Verdict = Pass
	}
	for _, e := range r.Evals {
		r.Verdict = r.Verdict.and(e.Verdict)
	}
	if r.Info.Interrupted {
		r.Verdict = Interrupted
	}
	r.explain()
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// checkBaseline keeps a baseline from being lost quietly: renaming an eval or
// all its cases must not turn its regressions into new cases that pass.
func (r *Report) checkBaseline() {
	if r.baseline == nil {
		if r.Info.Against != "" {
			r.note("%s has no baseline, so regressions were not checked.", r.Info.Against)
		}
		return
	}
	matched, partial := map[string]int{}, map[string]bool{}
	for _, e := range r.Evals {
		matched[e.File] += e.matched
		partial[e.File] = partial[e.File] || e.Partial || r.Info.Ended.IsZero()
	}
	var orphaned, added []string
	for i := range r.Evals {
		e := &r.Evals[i]
		entries, first := r.baseline.Entries[e.File], e.Variant == ""
		if first && !partial[e.File] {
			r.Baseline.Unmatched += entries - matched[e.File]
		}
		list := &orphaned
		if entries == 0 && len(r.Info.Gone) > 0 {
			list = &added
		} else if entries == 0 || matched[e.File] > 0 || partial[e.File] {
			continue
		}
		if first {
			*list = append(*list, e.File)
		}
		if !r.Info.Update {
			e.Verdict = e.Verdict.and(Open)
		}
	}
	for _, file := range r.Info.Gone {
		r.Baseline.Unmatched += r.baseline.Entries[file]
	}
	if r.Info.Update {
		return
	}
	if orphaned != nil {
		r.note("No case of %s matches its baseline entries, so regressions cannot be seen. If the cases were renamed, run with -u.", some(orphaned))
	}
	if added != nil {
		r.note("The baseline has %s, which is gone, and lacks %s. If that is a rename, its regressions cannot be seen: check the results, then run with -u.", some(r.Info.Gone), some(added))
	}
}

// some lists the first few names.
func some(names []string) string {
	const few = 3
	if len(names) > few {
		names = append(slices.Clip(names[:few]), fmt.Sprintf("and %d more", len(names)-few))
	}
	return strings.Join(names, ", ")
}
