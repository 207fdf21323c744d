package report

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/words"
)

// A GitHub comment holds 65,536 characters. The report has at most six parts
// that grow with the suite, and each stops at maxPart bytes.
const (
	maxPart      = 9_000
	maxInComment = 25
	// commentMarker lets a workflow find its own comment and update it.
	commentMarker = "<!-- gauge-report -->"
)

// inCode shows untrusted text in Markdown as it is: no link, mention or HTML.
func inCode(text string, n int) string {
	text = words.Line(text, n)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || strings.TrimSpace(text) == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// inCodeCell is inCode for a table, where a pipe would end the cell. A backslash
// before one would undo its escape, so a space parts them.
func inCodeCell(text string, n int) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(inCode(text, n))
}

func writeMarkdown(w *bufio.Writer, r *gauge.Report, _ Style) error {
	fmt.Fprintf(w, "%s\n## %s gauge: %s\n\n**%s** · pass rate %s\n", commentMarker, statusMarks[verdictStatus[r.Verdict]], verdictWords[r.Verdict], counts(r.Summary, Style{}), r.Summary.PassRate())
	if line := changes(r); line != "" {
		fmt.Fprintf(w, "\n%s.\n", strings.Replace(line, " at "+r.Info.Against+":", " at "+inCode(r.Info.Against, 100)+":", 1))
	}
	groups, err := notable(r, maxInComment, func(*gauge.Case) bool { return true })
	totals := urgencyCounts(r)
	for _, part := range []struct {
		urgency int
		title   string
	}{{0, "Broke"}, {3, "Fixed"}, {1, "Failed"}, {2, "Errored"}} {
		if cases := groups[part.urgency]; len(cases) > 0 {
			fmt.Fprintf(w, "\n### %s (%s)\n\n", part.title, words.Number(totals[part.urgency]))
			writeBounded(w, cases, totals[part.urgency], func(c gauge.Case) string { return markdownCase(r, &c) })
		}
	}
	w.WriteString("\n| | Eval | Provider | Pass rate | Latency | Cost |\n|---|---|---|---|---|---|\n")
	evals := slices.Clone(r.Evals)
	slices.SortStableFunc(evals, func(a, b gauge.EvalReport) int { return min(1, b.Verdict.ExitCode()) - min(1, a.Verdict.ExitCode()) })
	writeBounded(w, evals, len(evals), func(e gauge.EvalReport) string {
		rate := e.PassRate().String()
		if e.Gap != nil {
			rate += "; " + gapWords(e.Gap)
		}
		text := fmt.Sprintf("| %s | %s | %s | %s | %dms | %s |\n", statusMarks[verdictStatus[e.Verdict]], inCodeCell(e.File, 150), inCodeCell(e.Provider, 80), rate, e.MeanLatencyMs(), costWords(e.Spend))
		for _, s := range e.Slices()[:min(len(e.Slices()), 10)] {
			text += fmt.Sprintf("| | ↳ %s | | %s | | |\n", inCodeCell(s.Var+"="+s.Value, 60), s.PassRate)
		}
		return text
	})
	w.WriteString("\n")
	writeBounded(w, r.Notes, len(r.Notes), func(note string) string { return "- " + inCode(note, 600) + "\n" })
	fmt.Fprintf(w, "\n%s", usageWords(r.Summary.Spend))
	for _, name := range graders(r)[:min(4, len(graders(r)))] {
		fmt.Fprintf(w, " · %s", inCode(name, 100))
	}
	w.WriteString("\n")
	return err
}

// writeBounded writes items up to maxPart bytes, and counts the rest of total.
func writeBounded[T any](w *bufio.Writer, items []T, total int, format func(T) string) {
	var part bytes.Buffer
	for _, item := range items {
		text := format(item)
		if part.Len()+len(text) > maxPart {
			break
		}
		part.WriteString(text)
		total--
	}
	if w.Write(part.Bytes()); total > 0 {
		fmt.Fprintf(w, "\n… and %s more.\n", words.Number(total))
	}
}

func markdownCase(r *gauge.Report, c *gauge.Case) string {
	const maxProblems, maxText = 3, 160
	lines := Problems(c)
	text := "- " + inCode(r.Title(c), 200) + "\n"
	for _, line := range lines[:min(len(lines), maxProblems)] {
		text += "  - " + inCode(line, maxText) + "\n"
	}
	if c.Worse != "" && outputChanged(c) {
		for _, line := range lineDiff(c.Baseline.Output, c.Output, 4) {
			text += "  - " + map[byte]string{'-': "was ", '+': "now "}[line[0]] + inCode(line[2:], maxText) + "\n"
		}
	} else if said := transcript(c); said != nil && c.Status != gauge.Passed {
		for _, line := range said[max(0, len(said)-6):] {
			text += "  - " + inCode(line, maxText) + "\n"
		}
	} else if c.Status == gauge.Failed {
		text += "  - output " + inCode(c.Output, maxText) + "\n"
	}
	return text
}
