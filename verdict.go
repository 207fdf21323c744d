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
	r.checkElsewhere()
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

// some lists the first few names.
func some(names []string) string {
	const few = 3
	if len(names) > few {
		names = append(slices.Clip(names[:few]), fmt.Sprintf("and %d more", len(names)-few))
	}
	return strings.Join(names, ", ")
}
