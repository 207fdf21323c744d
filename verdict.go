package gauge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/words"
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
)

func (v Verdict) String() string { return [...]string{"open", "pass", "fail", "interrupted"}[v] }

// MarshalText returns the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// ExitCode returns 0 for Pass, 1 for Fail, 3 for Open and 130 for Interrupted.
func (v Verdict) ExitCode() int { return [...]int{3, 0, 1, 130}[v] }

// and returns the verdict of two parts together.
func (v Verdict) and(other Verdict) Verdict {
	for _, worst := range []Verdict{Interrupted, Fail, Open} {
		if v == worst || other == worst {
			return worst
		}
	}
	return Pass
}

func (e *EvalReport) decide() Verdict {
	switch {
	case e.Failed > 0:
		return Fail
	case e.Passed < e.Total:
		return Open
	}
	return Pass
}

// decide sets the verdicts and the notes from the totals.
func (r *Report) decide() {
	for i := range r.Evals {
		r.Evals[i].Verdict = r.Evals[i].decide()
	}
	r.checkBaseline()
	if r.Summary.Total > 0 && !r.Info.Ended.IsZero() {
		r.Verdict = Pass
	}
	for _, e := range r.Evals {
		r.Verdict = r.Verdict.and(e.Verdict)
	}
	if r.Info.Interrupted {
		r.Verdict = Interrupted
	}
	if n := r.Summary.Unchecked; n > 0 && !r.Info.Update {
		r.note("Nothing checked %s with no assertion and no baseline entry. Add `assert`, or record the outputs with -u.", words.Count(n, "case"))
	}
	switch unfinished := r.Summary.Errored + r.Summary.Skipped; {
	case r.Info.Update && !r.Info.Updated:
		r.note("The baseline is unchanged. To finish the run and update it: gauge run --resume -u")
	case r.Info.Update && unfinished > 0:
		r.note("Baseline updated, except for %s with no result. To retry only those: gauge run --resume -u", words.Count(unfinished, "case"))
	case r.Info.Update:
		r.note("Baseline updated.")
	case unfinished > 0:
		r.note("To run only the %s with no result: gauge run --resume", words.Count(unfinished, "case"))
	}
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
