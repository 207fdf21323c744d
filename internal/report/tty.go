package report

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/words"
)

const (
	// A suite of up to smallSuite cases is listed whole; a larger one shows
	// maxListed of those that need a look.
	smallSuite, maxListed = 50, 20
	maxLine               = 400
)

type tty struct {
	*bufio.Writer
	Style
	r *gauge.Report
	// shared are the errors of several cases, which are shown once, at the end.
	shared []gauge.Cause
}

func writeTTY(w *bufio.Writer, r *gauge.Report, style Style) error {
	const maxShared = 5
	t := tty{Writer: w, Style: style, r: r}
	for _, cause := range r.Causes {
		if cause.Status == gauge.Skipped || cause.Cases > 1 && len(t.shared) < maxShared {
			t.shared = append(t.shared, cause)
		}
	}
	list := t.listAll
	if r.Summary.Total > smallSuite {
		list = t.listNotable
	}
	if err := list(); err != nil {
		return err
	}
	t.summary()
	return nil
}

func (t tty) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

func (t tty) mark(status gauge.Status) string {
	paint := map[gauge.Status]func(string) string{gauge.Passed: t.Good, gauge.Failed: t.Bad, gauge.Errored: t.Warn, gauge.Skipped: t.Dim}
	return paint[status](statusMarks[status])
}

func (t tty) isShared(c *gauge.Case) bool {
	return slices.ContainsFunc(t.shared, func(cause gauge.Cause) bool { return cause.Status == c.Status && cause.Message == c.Error })
}

func (t tty) listAll() error {
	for c, err := range t.r.Cases() {
		if err != nil {
			return err
		}
		t.writeCase(&c, true)
	}
	t.line("")
	return nil
}

func (t tty) listNotable() error {
	groups, err := notable(t.r, maxListed, func(c *gauge.Case) bool { return !t.isShared(c) })
	listed := slices.Concat(groups[:]...)
	listed = listed[:min(len(listed), maxListed)]
	more := t.r.Summary.Failed + t.r.Summary.Errored
	for _, c := range listed {
		if t.writeCase(&c, false); c.Status != gauge.Passed {
			more--
		}
	}
	if len(listed) == maxListed && more > 0 {
		t.line("%s", t.Dim(fmt.Sprintf("… and %s more that did not pass. To read them all: gauge report -r html=report.html", words.Number(more))))
	}
	if len(listed) > 0 {
		t.line("")
	}
	return err
}

func (t tty) writeCase(c *gauge.Case, withPasses bool) {
	var notes []string
	if c.Status != gauge.Skipped {
		notes = append(notes, fmt.Sprintf("%dms", c.LatencyMs))
	}
	if c.Cached {
		notes = append(notes, "cached")
	}
	if len(c.Runs) > 1 && c.Status != gauge.Skipped {
		notes = append(notes, fmt.Sprintf("%d of %d runs passed", c.RunsThat(gauge.Passed), len(c.Runs)))
	}
	t.line("%s %s %s", t.mark(c.Status), words.Line(t.r.Title(c), maxLine), t.Dim("("+cmp.Or(strings.Join(notes, ", "), "skipped")+")"))
	switch {
	case c.Regression:
		t.line("  %s", t.Warn("⚠ regression — "+c.Worse))
	case c.Worse != "":
		t.line("  %s", t.Warn("~ "+c.Worse))
	case c.Change == gauge.Flaky:
		t.line("  %s", t.Warn(fmt.Sprintf("~ flaky — worse than the baseline in this run, and in %d of %d reruns", c.Rerun.Bad, c.Rerun.Runs)))
	case c.Change == gauge.Fixed:
		t.line("  %s", t.Good("↑ fixed — was failing"))
	}
	errorShown := c.Error == "" || t.isShared(c)
	for _, s := range c.Assertions {
		detail := ""
		if s.Error != "" && (s.Error != c.Error || !errorShown) || s.Error == "" && !s.Pass && s.Message != "" {
			detail = t.Dim(" — " + words.Line(cmp.Or(s.Error, s.Message), maxLine))
			errorShown = errorShown || s.Error == c.Error
		}
		if withPasses || !s.Pass {
			t.line("  %s %s%s", t.mark(scoreStatus(s)), words.Line(s.Label, maxLine/2), detail)
		}
	}
	if !errorShown {
		t.line("  %s %s", t.mark(gauge.Errored), words.Line(c.Error, 6*maxLine))
	}
	t.writeOutput(c)
}

func (t tty) writeOutput(c *gauge.Case) {
	const maxDiffLines = 20
	switch {
	case c.Worse != "" && outputChanged(c) && (c.Transcript == nil || c.Change == gauge.OutputChanged):
		for _, line := range lineDiff(c.Baseline.Output, c.Output, maxDiffLines) {
			paint := map[byte]func(string) string{'-': t.Bad, '+': t.Good, ' ': t.Dim}[line[0]]
			t.line("    %s", paint(words.Line(line, maxLine)))
		}
	case c.Status != gauge.Passed && c.Transcript != nil:
		for _, line := range transcript(c) {
			t.line("    %s", words.Line(line, maxLine))
		}
	case c.Status == gauge.Failed:
		t.line("    %s %s", t.Dim("output:"), cmp.Or(words.Line(c.Output, maxLine), t.Dim("(empty)")))
	}
}

func (t tty) summary() {
	r := t.r
	for _, cause := range t.shared {
		t.line("%s %s %s: %s", t.mark(cause.Status), words.Count(cause.Cases, "case"), cause.Status, words.Line(cause.Message, 6*maxLine))
	}
	t.evals()
	t.line("%s", t.Dim(words.Line(strings.Join(append([]string{"Pass rate " + r.Summary.PassRate().String(), usageWords(r.Summary.Spend)}, graders(r)...), " · "), maxLine)))
	if line := changes(r); line != "" {
		t.line("%s", t.Dim(words.Line(line, maxLine)))
	}
	for _, note := range r.Notes {
		t.line("%s", words.Line(note, 2*maxLine))
	}
	if n := r.Summary.Regressions; n > 0 {
		t.line("%s", t.Warn(fmt.Sprintf("⚠ %d regression(s) vs baseline.", n)))
	}
	last := counts(r.Summary, t.Style)
	if r.Verdict != gauge.Pass && r.Verdict != gauge.Fail {
		last += t.Warn(" — " + verdictWords[r.Verdict])
	}
	t.line("\n%s", last)
}

// evals gives a line to each eval that the cases above do not sum up.
func (t tty) evals() {
	r, shown := t.r, 0
	for _, e := range r.Evals {
		large := r.Summary.Total > smallSuite && (len(r.Evals) <= maxListed || e.Verdict != gauge.Pass)
		if shown < 2*maxListed && (large || e.Compared || e.SliceBy != nil) {
			shown++
			t.line("%s %s  %s %s", t.mark(verdictStatus[e.Verdict]), words.Line(e.File+" ["+e.Provider+"]", maxLine), e.PassRate(),
				t.Dim(fmt.Sprintf("· %dms a case · cost %s", e.MeanLatencyMs(), costWords(e.Spend))))
			if e.Gap != nil {
				t.line("    against the first provider: %s", gapWords(e.Gap))
			}
		}
		all := e.Slices()
		for _, s := range all[:min(len(all), maxListed)] {
			t.line("    %s  %s", words.Line(s.Var+"="+s.Value, 80), s.PassRate)
		}
		if len(all) > maxListed {
			t.line("    %s", t.Dim(fmt.Sprintf("… and %d more slices in the JSON and HTML reports", len(all)-maxListed)))
		}
	}
}
