package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/page"
	"github.com/gauge/gauge/internal/words"
	"github.com/gauge/gauge/stats"
)

// GateFormats are the ways to print a gate's results.
var GateFormats = map[string]func(w io.Writer, r *gold.Results, s Style) error{
	"tty":      buffered(writeGateTTY),
	"markdown": buffered(writeGateMarkdown),
	"html":     buffered(writeGateHTML),
	"json":     func(w io.Writer, r *gold.Results, _ Style) error { return r.WriteJSON(w) },
}

func buffered[T any](write func(*bufio.Writer, T, Style) error) func(io.Writer, T, Style) error {
	return func(out io.Writer, v T, s Style) error {
		w := bufio.NewWriterSize(out, 64<<10)
		return errors.Join(write(w, v, s), w.Flush())
	}
}

// SaveGate writes report.md and report.html beside a run's results.
func SaveGate(r *gold.Results) (err error) {
	for name, format := range map[string]string{"report.md": "markdown", "report.html": "html"} {
		err = errors.Join(err, disk.ReplaceDerived(filepath.Join(r.Dir, name), func(w io.Writer) error { return GateFormats[format](w, r, Style{}) }))
	}
	return err
}

// gateHeadline reads like "FAIL (holdout, look 2, threshold high)".
func gateHeadline(v gold.Verdict) string {
	word, terms := "FAIL", []string{"dev preview"}
	if v.Pass {
		word = "PASS"
	} else if v.Open {
		word = "NO VERDICT"
	}
	if v.Look != nil {
		if terms = []string{"holdout", fmt.Sprint("look ", *v.Look)}; v.Looks > *v.Look {
			terms[1] += fmt.Sprint(" of ", v.Looks)
		}
	}
	if v.Threshold != "" {
		terms = append(terms, "threshold "+v.Threshold)
	}
	return word + " (" + strings.Join(terms, ", ") + ")"
}

func percent(p *float64) string {
	if p == nil {
		return "n/a"
	}
	return stats.Percent(*p) + "%"
}

// criterionCells gives a criterion's mark, name, figure and limit.
func criterionCells(c gold.Criterion) [4]string {
	cells := [4]string{map[bool]string{true: "✓", false: "✗"}[c.Pass], c.Title, "", fmt.Sprintf("≥ %.4g%%", 100*c.Limit)}
	switch {
	case c.Count != nil:
		cells[2], cells[3] = words.Number(*c.Count), fmt.Sprint("≥ ", c.Limit)
	case c.Name == "minWilsonLower" && c.Rate.Defined():
		cells[2] = percent(&c.Rate.Lower)
	default:
		cells[2] = c.Rate.String()
	}
	if strings.HasPrefix(c.Name, "max") {
		cells[3] = strings.Replace(cells[3], "≥", "≤", 1)
	}
	return cells
}

func basis(r *gold.Results) string {
	if r.Config.Weighted {
		return "For the corpus"
	}
	return "For the sample as drawn"
}

func writeGateTTY(w *bufio.Writer, r *gold.Results, s Style) error {
	c, decided := r.Config, r.Decided()
	fmt.Fprintf(w, "%s on %s: %s, %d errored, %d skipped · %s\n\n", s.Bold(words.Line(c.Extractor, 80)), c.Split, words.Count(c.Items, "item"), c.ItemsErrored, c.ItemsSkipped, usageWords(r.TotalUsage.Spend))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(r.PerThreshold) > 1 {
		fmt.Fprintln(table, "threshold\tprecision\trecall\tgate")
		for _, t := range r.PerThreshold {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", words.Line(t.Threshold, 40), t.Corpus.Precision, t.Corpus.Recall, map[bool]string{true: "pass", false: "fail"}[t.Gate.Pass])
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, basis(r)+":")
	for _, criterion := range decided.Gate.Criteria {
		cells := criterionCells(criterion)
		fmt.Fprintf(table, "%s %s\t%s\t%s\n", map[bool]func(string) string{true: s.Good, false: s.Bad}[criterion.Pass](cells[0]), cells[1], cells[2], s.Dim(cells[3]))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(w, s.Dim(fmt.Sprintf("As sampled: precision %s · recall %s", decided.Pooled.PrecisionInterval, decided.Pooled.RecallInterval)))
	paint := map[bool]func(string) string{true: s.Good, false: s.Bad}[r.Verdict.Pass]
	fmt.Fprintf(w, "\n%s\n", s.Bold(paint("Gate: "+words.Line(gateHeadline(r.Verdict), maxLine))))
	for _, reason := range decided.Gate.Reasons {
		fmt.Fprintln(w, "-", reason)
	}
	for _, line := range gateNotes(r) {
		fmt.Fprintln(w, words.Line(line, 2*maxLine))
	}
	fmt.Fprintln(w, s.Dim("Report: "+words.Line(filepath.ToSlash(filepath.Join(r.Dir, "report.md")), maxLine)))
	return nil
}

func gateNotes(r *gold.Results) []string {
	notes := append([]string{r.Verdict.Advice}, r.Notes...)
	if r.Verdict.Reason != "" {
		notes = append(notes, "Reopened because: "+r.Verdict.Reason)
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// name shows a name from the task as it is, unless Markdown would act on it.
func name(text string) string {
	if strings.ContainsAny(text, "@<>[]`*|#\\&\n") || words.Printable(text) != text || strings.HasPrefix(text, "_") {
		return inCodeCell(text, 200)
	}
	return text
}

func tableRow(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func tableHead(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(cells, " | "), strings.Repeat("---|", len(cells)))
}

func writeGateMarkdown(w *bufio.Writer, r *gold.Results, _ Style) error {
	c, u := r.Config, r.TotalUsage
	fmt.Fprintf(w, "# Eval run %s\n\n**Verdict: %s**\n\n", c.RunID, name(gateHeadline(r.Verdict)))
	for _, note := range gateNotes(r) {
		fmt.Fprintf(w, "%s\n\n", map[bool]string{true: note, false: inCode(note, 800)}[note == r.Verdict.Advice])
	}
	fmt.Fprintf(w, "Extractor %s, model %s · %s: %d errored, %d skipped\n\nTokens: %d in / %d out · mean latency %dms/item · cost %s\n",
		name(c.Extractor), name(c.Model), words.Count(c.Items, "item"), c.ItemsErrored, c.ItemsSkipped, u.InputTokens, u.OutputTokens, u.MeanLatencyMs, costWords(u.Spend))
	for i := range r.PerThreshold {
		writeThreshold(w, r, &r.PerThreshold[i])
	}
	if len(r.Calibration) > 0 {
		w.WriteString("\n## Calibration (self-reported confidence vs observed precision)\n")
		tableHead(w, "confidence", "typed predictions", "correct", "observed precision", "for the corpus")
		for _, row := range r.Calibration {
			tableRow(w, name(row.Confidence), fmt.Sprint(row.Predictions), fmt.Sprint(row.Correct), percent(row.ObservedPrecision), row.Corpus.String())
		}
	}
	w.WriteString("\n## The seal\n\n")
	for _, e := range r.History {
		fmt.Fprintf(w, "- %s, %s: %s\n", e.At, name(e.By), name(e.What))
	}
	return nil
}

func writeThreshold(w *bufio.Writer, r *gold.Results, t *gold.Threshold) {
	const maxMismatches = 50
	if t.Threshold == "" {
		w.WriteString("\n## Results\n\n")
	} else {
		fmt.Fprintf(w, "\n## Threshold ≥ %s\n\n", name(t.Threshold))
	}
	p := t.Pooled
	parts := []string{fmt.Sprintf("precision %s (Wilson95 lower %s, n=%d)", percent(p.Precision), percent(p.PrecisionWilsonLower), p.PredictedPositives), "recall " + percent(p.Recall)}
	if r.Config.NegativeKind != "" {
		parts = append(parts, "negative-kind FP rate (random stratum) "+percent(t.NegativeFpRate))
	}
	if f := t.Fields; f.Comparisons > f.FreetextComparisons {
		parts = append(parts, fmt.Sprintf("structured fields %s (%d comparisons)", percent(f.StructuredExactMatch), f.StructuredInterval.N))
	}
	if f := t.Fields; f.FreetextComparisons > 0 {
		parts = append(parts, fmt.Sprintf("free-text token F1 %.3f (%d comparisons)", *f.FreetextMeanF1, f.FreetextComparisons))
	}
	fmt.Fprintf(w, "As sampled. Pooled (%s): %s · errored items: %d\n", name(strings.Join(r.Config.GatedKinds, "+")), strings.Join(parts, " · "), p.Errored)
	verdict := r.Verdict
	verdict.Pass, verdict.Open, verdict.Threshold = t.Gate.Pass, verdict.Open && t == r.Decided(), ""
	fmt.Fprintf(w, "\nGate: %s\n", gateHeadline(verdict))
	for _, reason := range t.Gate.Reasons {
		fmt.Fprintln(w, "-", reason)
	}
	tableHead(w, "", "criterion", strings.ToLower(basis(r)), "needs")
	for _, c := range t.Gate.Criteria {
		cells := criterionCells(c)
		tableRow(w, cells[:]...)
	}
	tableHead(w, "kind", "tp", "fp", "fn", "precision", "Wilson95↓", "recall", "f1", "corpus precision", "corpus recall")
	for _, k := range t.PerKind {
		tableRow(w, name(k.Kind), fmt.Sprint(k.TP), fmt.Sprint(k.FP), fmt.Sprint(k.FN), percent(k.Precision), percent(k.PrecisionWilsonLower), percent(k.Recall), percent(k.F1),
			k.Corpus.Precision.String(), k.Corpus.Recall.String())
	}
	writeConfusion(w, r.Config.Kinds, t.Confusion)
	if all := t.Fields.Mismatches; len(all) > 0 {
		w.WriteString("\nField mismatches (human review):\n")
		for _, m := range all[:min(len(all), maxMismatches)] {
			fmt.Fprintf(w, "- %s\n", name(fmt.Sprintf("%s %s: gold=%q predicted=%q", m.ItemID, m.Field, m.Gold, m.Predicted)))
		}
		if len(all) > maxMismatches {
			fmt.Fprintf(w, "- … and %d more in results.json\n", len(all)-maxMismatches)
		}
	}
}

// writeConfusion writes a matrix or, for a large taxonomy, its commonest errors.
func writeConfusion(w io.Writer, kinds []string, confusion map[string]map[string]int) {
	const maxKinds, maxPairs = 15, 25
	type pair struct{ gold, predicted string }
	var wrong []pair
	columns := slices.Clone(kinds)
	for _, kind := range kinds {
		for _, predicted := range slices.Sorted(maps.Keys(confusion[kind])) {
			if predicted != kind {
				wrong = append(wrong, pair{kind, predicted})
			}
			if !slices.Contains(columns, predicted) {
				columns = append(columns, predicted)
			}
		}
	}
	if len(kinds) > maxKinds {
		slices.SortStableFunc(wrong, func(a, b pair) int { return confusion[b.gold][b.predicted] - confusion[a.gold][a.predicted] })
		tableHead(w, "gold", "confused with", "items")
		for _, p := range wrong[:min(len(wrong), maxPairs)] {
			tableRow(w, name(p.gold), name(p.predicted), fmt.Sprint(confusion[p.gold][p.predicted]))
		}
		return
	}
	head := []string{"gold ↓ predicted →"}
	for _, kind := range columns {
		head = append(head, name(kind))
	}
	tableHead(w, head...)
	for _, kind := range kinds {
		row := []string{name(kind)}
		for _, predicted := range columns {
			row = append(row, fmt.Sprint(confusion[kind][predicted]))
		}
		tableRow(w, row...)
	}
}

// PageResults returns results as a page shows them. The holdout's items stay out
// of it, so that nobody tunes on them; of a large dev run, the errors come first.
func PageResults(r *gold.Results) *gold.Results {
	const maxItems, maxMismatches = 10_000, 200
	shown := *r
	shown.Items, shown.PerThreshold = nil, slices.Clone(r.PerThreshold)
	for i := range shown.PerThreshold {
		f := &shown.PerThreshold[i].Fields
		if f.Mismatches = f.Mismatches[:min(len(f.Mismatches), maxMismatches)]; r.Config.Split != gold.Dev {
			f.Mismatches = nil
		}
	}
	for _, wrong := range []bool{true, false} {
		for _, it := range r.Items {
			if r.Config.Split == gold.Dev && (it.Gold != it.Predicted) == wrong && len(shown.Items) < maxItems {
				shown.Items = append(shown.Items, it)
			}
		}
	}
	return &shown
}

func writeGateHTML(w *bufio.Writer, r *gold.Results, _ Style) error {
	return page.Write(w, "gauge: "+gateHeadline(r.Verdict), "gate", func(data *page.Data) error {
		_, err := data.Add(PageResults(r))
		return err
	})
}
