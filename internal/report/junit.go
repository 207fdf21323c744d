package report

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
)

// maxDetail keeps a text under the limits of the parsers that CI services use.
const maxDetail = 100_000

func xmlText(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(syntax.Clip(text, maxDetail))) // A Builder never fails.
	return b.String()
}

func junitCounts(t gauge.Totals) string {
	return fmt.Sprintf(`tests="%d" failures="%d" errors="%d" skipped="%d"`, t.Total, t.Failed, t.Errored, t.Skipped)
}

// writeJUnit writes a suite for each eval file.
func writeJUnit(w *bufio.Writer, r *gauge.Report, _ Style) error {
	files, rates := map[string]gauge.Totals{}, map[string][][2]string{}
	for _, e := range r.Evals {
		t := files[e.File]
		t.Total, t.Failed, t.Errored, t.Skipped = t.Total+e.Total, t.Failed+e.Failed, t.Errored+e.Errored, t.Skipped+e.Skipped
		files[e.File], rates[e.File] = t, append(rates[e.File], [2]string{"passRate " + e.Provider, e.PassRate().String()})
		for _, s := range e.Slices() {
			rates[e.File] = append(rates[e.File], [2]string{fmt.Sprintf("passRate %s %s=%s", e.Provider, s.Var, s.Value), s.PassRate.String()})
		}
	}
	// A CI service reads only the cases, and shows skipped ones as green.
	all := r.Summary
	unexplained := r.Verdict.ExitCode() != 0 && all.Failed+all.Errored == 0
	if unexplained {
		all.Total, all.Errored = all.Total+1, 1
	}
	fmt.Fprintf(w, "%s<testsuites name=\"gauge\" %s>\n", xml.Header, junitCounts(all))
	open, end := "", ""
	for c, err := range r.Cases() {
		if err != nil {
			return err
		}
		if c.ID.Source != open {
			fmt.Fprintf(w, "%s  <testsuite name=\"%s\" %s>\n", end, xmlText(c.ID.Source), junitCounts(files[c.ID.Source]))
			writeProperties(w, rates[c.ID.Source])
			open, end = c.ID.Source, "  </testsuite>\n"
		}
		writeTestCase(w, r, &c)
	}
	w.WriteString(end)
	if unexplained {
		fmt.Fprintf(w, "  <testsuite name=\"gauge\" %s>\n    <testcase classname=\"gauge\" name=\"verdict\">\n      <error message=\"%s\">%s</error>\n    </testcase>\n  </testsuite>\n",
			junitCounts(gauge.Totals{Total: 1, Errored: 1}), verdictWords[r.Verdict], xmlText(strings.Join(r.Notes, "\n")))
	}
	w.WriteString("</testsuites>\n")
	return nil
}

func writeProperties(w *bufio.Writer, properties [][2]string) {
	w.WriteString("    <properties>\n")
	for _, p := range properties {
		fmt.Fprintf(w, "      <property name=\"%s\" value=\"%s\"/>\n", xmlText(p[0]), xmlText(p[1]))
	}
	w.WriteString("    </properties>\n")
}

func writeTestCase(w *bufio.Writer, r *gauge.Report, c *gauge.Case) {
	name, file := strings.TrimPrefix(r.Title(c), c.ID.Source+" › "), xmlText(c.ID.Source)
	fmt.Fprintf(w, `    <testcase classname="%s" name="%s" file="%[1]s" time="%.3[3]f"`, file, xmlText(name), float64(c.LatencyMs)/1000)
	if c.Status == gauge.Passed {
		w.WriteString("/>\n")
		return
	}
	var detail strings.Builder
	for _, s := range c.Assertions {
		if !s.Pass {
			fmt.Fprintf(&detail, "expected: %s\n", s.Label)
		}
	}
	if c.Worse != "" && outputChanged(c) {
		fmt.Fprintf(&detail, "expected, as in the baseline: %s\n", syntax.Clip(c.Baseline.Output, maxDetail/4))
	}
	if c.Status != gauge.Skipped {
		fmt.Fprintf(&detail, "actual: %s\n\nprompt: %s", syntax.Clip(c.Output, maxDetail/4), cmp.Or(strings.Join(transcript(c), "\n"), c.Prompt))
	}
	element := map[gauge.Status]string{gauge.Failed: "failure", gauge.Errored: "error", gauge.Skipped: "skipped"}[c.Status]
	message := cmp.Or(strings.Join(Problems(c), "; "), string(c.Status))
	fmt.Fprintf(w, ">\n      <%s message=\"%s\">%s</%[1]s>\n    </testcase>\n", element, xmlText(message), xmlText(detail.String()))
}
