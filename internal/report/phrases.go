package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/words"
)

// The phrases here are shared by the reporters that people read.

// counts reads like "2 passed, 1 failed, 3 total".
func counts(t gauge.Totals, s Style) string {
	parts := []string{fmt.Sprint(t.Passed, " passed"), fmt.Sprint(t.Failed, " failed")}
	if t.Passed > 0 {
		parts[0] = s.Good(parts[0])
	}
	if t.Failed > 0 {
		parts[1] = s.Bad(parts[1])
	}
	if t.Errored > 0 {
		parts = append(parts, s.Warn(fmt.Sprint(t.Errored, " errored")))
	}
	if t.Skipped > 0 {
		parts = append(parts, s.Warn(fmt.Sprint(t.Skipped, " skipped")))
	}
	return strings.Join(append(parts, fmt.Sprint(t.Total, " total")), ", ")
}

// costWords never shows an unknown price as nothing.
func costWords(s gauge.Spend) string {
	switch {
	case s.Unpriced == 0:
		return words.USD(s.KnownUSD)
	case s.KnownUSD == 0:
		return "unknown"
	}
	return fmt.Sprintf("%s plus %s of unknown price", words.USD(s.KnownUSD), words.Count(s.Unpriced, "call"))
}

// usageWords reads like "3 calls · 120 tokens in, 30 out · cost $0.0001".
func usageWords(s gauge.Spend) string {
	calls := words.Count(s.Calls, "call")
	if s.CachedCalls > 0 {
		calls += ", " + words.Number(s.CachedCalls) + " cached"
	}
	if s.Retries > 0 {
		calls += ", " + words.Count(s.Retries, "retry")
	}
	if s.InputTokens+s.OutputTokens > 0 {
		calls += fmt.Sprintf(" · %s tokens in, %s out", words.Number(s.InputTokens), words.Number(s.OutputTokens))
	}
	return calls + " · cost " + costWords(s)
}

// graders names the judges and embedding models of a run.
func graders(r *gauge.Report) []string {
	var names []string
	for _, e := range r.Evals {
		for _, name := range []string{"judge " + e.Judge, "embedding " + e.Embedding} {
			if !strings.HasSuffix(name, " ") && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// changes sums up the differences from the baseline. It is empty without one.
func changes(r *gauge.Report) string {
	b := r.Baseline
	if b == nil {
		return ""
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, words.Number(n)+" "+what)
		}
	}
	add(b.Changes[gauge.Broke], "broke")
	add(b.Changes[gauge.ScoreDropped], "scored lower")
	add(b.Changes[gauge.OutputChanged], "changed output")
	add(b.Changes[gauge.Fixed], "fixed")
	add(b.Changes[gauge.Flaky], "flaky")
	add(b.Changes[gauge.Suspect], "worse and not rerun")
	add(b.Changes[gauge.New], "not in the baseline")
	if b.Unmatched > 0 {
		parts = append(parts, words.Count(b.Unmatched, "entry")+" with no case")
	}
	name := "Baseline"
	if r.Info.Against != "" {
		name += " at " + r.Info.Against
	}
	if r.Summary.Regressions == 0 && !r.SuiteTest.Worse() && !r.Info.Update && b.Changes[gauge.Suspect] == 0 {
		parts = slices.Insert(parts, 0, "no regression detected")
	}
	return name + ": " + cmp.Or(strings.Join(parts, ", "), "no change in any case")
}

var statusMarks = map[gauge.Status]string{gauge.Passed: "✓", gauge.Failed: "✗", gauge.Errored: "!", gauge.Skipped: "-"}

func scoreStatus(s gauge.Score) gauge.Status {
	switch {
	case s.Error != "":
		return gauge.Errored
	case s.Pass:
		return gauge.Passed
	}
	return gauge.Failed
}

var verdictStatus = map[gauge.Verdict]gauge.Status{gauge.Pass: gauge.Passed, gauge.Fail: gauge.Failed, gauge.Open: gauge.Errored, gauge.Interrupted: gauge.Errored, gauge.Recorded: gauge.Skipped}

var verdictWords = map[gauge.Verdict]string{gauge.Pass: "passed", gauge.Fail: "failed", gauge.Open: "no verdict", gauge.Interrupted: "interrupted", gauge.Recorded: "recorded"}

// Problems lists what is wrong with a case, one line for each.
func Problems(c *gauge.Case) (lines []string) {
	if c.Regression {
		lines = append(lines, "regression — "+c.Worse)
	} else if c.Worse != "" {
		lines = append(lines, c.Worse)
	}
	shown := false
	for _, s := range c.Assertions {
		if !s.Pass {
			lines = append(lines, strings.TrimSuffix(s.Label+" — "+cmp.Or(s.Error, s.Message), " — "))
			shown = shown || s.Error == c.Error
		}
	}
	if c.Error != "" && !shown {
		lines = append(lines, c.Error)
	}
	return lines
}

// transcript words a conversation. Of a long one, it gives the end.
func transcript(c *gauge.Case) (lines []string) {
	const maxLines = 30
	for _, m := range c.Transcript {
		lines = append(lines, agent.Lines(m)...)
	}
	if len(lines) > maxLines {
		return append([]string{"…"}, lines[len(lines)-maxLines:]...)
	}
	return lines
}

// Urgency orders the cases that a short report must choose among.
func Urgency(c *gauge.Case) int {
	switch {
	case c.Worse != "":
		return 0
	case c.Status == gauge.Failed:
		return 1
	case c.Status == gauge.Errored:
		return 2
	case c.Change == gauge.Fixed:
		return 3
	}
	return urgencies
}

const urgencies = 4

// notable returns, for each urgency, the first few cases that keep accepts.
func notable(r *gauge.Report, few int, keep func(*gauge.Case) bool) (groups [urgencies][]gauge.Case, err error) {
	var left [urgencies]int
	for i, n := range urgencyCounts(r) {
		left[i] = min(n, few)
	}
	if left == [urgencies]int{} {
		return groups, nil
	}
	for c, err := range r.Cases() {
		if err != nil {
			return groups, err
		}
		if u := Urgency(&c); u < urgencies && left[u] > 0 && keep(&c) {
			groups[u] = append(groups[u], c)
			if left[u]--; left == [urgencies]int{} {
				break
			}
		}
	}
	return groups, nil
}

// urgencyCounts returns how many cases there are of each urgency.
func urgencyCounts(r *gauge.Report) (n [urgencies]int) {
	if b := r.Baseline; b != nil {
		n[0], n[3] = b.Changes[gauge.Broke]+b.Changes[gauge.ScoreDropped]+b.Changes[gauge.OutputChanged], b.Changes[gauge.Fixed]
	}
	n[1], n[2] = r.Summary.Failed-r.Summary.FailedWorse, r.Summary.Errored
	return n
}
