package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/words"
	"github.com/gauge/gauge/stats"
)

// Sampled describes a sample, and says what comes next.
func Sampled(w io.Writer, s *gold.Sampled, sample string) error {
	if s.Added == 0 {
		fmt.Fprintf(w, "%s is sealed with this draw already. Nothing changed.\n\n", sample)
	} else {
		fmt.Fprintf(w, "Sealed %s of %s in %s (round %d).\n\n", words.Count(s.Added, "new item"), words.Number(s.Corpus), sample, s.Round)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "stratum\tdev\tholdout\t")
	for _, stratum := range slices.Sorted(maps.Keys(s.Counts)) {
		fmt.Fprintf(table, "%s\t%d\t%d\t\n", stratum, s.Counts[stratum][gold.Dev], s.Counts[stratum][gold.Holdout])
	}
	err := table.Flush()
	if s.Repeats > 0 {
		fmt.Fprintf(w, "\nThe corpus has %s of another row's text. No text is on both sides.\n", words.Count(s.Repeats, "repeat"))
	}
	next := gold.Dev
	if s.Round > 1 {
		next = gold.Holdout
	}
	fmt.Fprintf(w, "\nCommit the sample and %s. Next: gauge label --split %s\n", s.Ledger, next)
	return err
}

// Forecast says how large a holdout must be, and how to get it.
func Forecast(w io.Writer, f *gold.Forecast) error {
	fmt.Fprintf(w, "From the dev run %s, the chance that a holdout passes:\n\n", f.RunID)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "threshold\twith %d items\twith the %d sealed\n", f.Size, f.Holdout)
	for _, level := range f.Levels {
		fmt.Fprintf(table, "%s\t%.0f%%\t%.0f%%\n", words.Line(level.Threshold, 40), 100*level.Planned, 100*level.Current)
	}
	err := table.Flush()
	if f.Unlabelled > 0 {
		fmt.Fprintf(w, "\nThe forecast takes %s at the worst value. Label them, and run dev again.\n", words.Count(f.Unlabelled, "unlabelled dev item"))
	}
	if !f.Feasible {
		fmt.Fprintf(w, "\nNo holdout has an 80%% chance to pass: the best is %.0f%%. These dev results do not yet support one.\nImprove the extractor, or label more dev items to be surer of it.\n", 100*f.Chance)
		return err
	}
	flag := ""
	if f.Threshold != "" {
		flag = " with --threshold " + words.Line(f.Threshold, 40)
	}
	fmt.Fprintf(w, "\nPlan: a holdout of %d%s has a chance of %.0f%% to pass.\n", f.Size, flag, 100*f.Chance)
	switch {
	case f.Opened:
		fmt.Fprintf(w, "The holdout has been opened, so seal a fresh one: gauge sample --new-round --total %d\n", f.Size)
	case f.Size > f.Holdout:
		fmt.Fprintf(w, "Grow it before you open it: gauge sample --extend --total %d --holdout-share 1\n", f.Sampled+f.Size-f.Holdout)
	default:
		fmt.Fprintln(w, "The sealed holdout is large enough.")
	}
	return err
}

// Audit says how far a judge agrees with a person, and what that does to its rate.
func Audit(w io.Writer, a *gold.AuditResult) error {
	const maxShown = 20
	for _, d := range a.Disagreements[:min(len(a.Disagreements), maxShown)] {
		fmt.Fprintf(w, "≠ %s\n  rubric: %s\n  output: %s\n  %s\n", words.Line(d.Case, maxLine), words.Line(d.Rubric, maxLine), words.Line(d.Output, maxLine), words.Line(d.Reason, maxLine))
	}
	if more := len(a.Disagreements) - maxShown; more > 0 {
		fmt.Fprintf(w, "… and %d more in -r json\n", more)
	}
	kappa := "n/a"
	if k := a.Kappa; k.Defined() {
		kappa = fmt.Sprintf("%.3f (95%% CI %.2f to %.2f); 0 is chance, and 1 is perfect", k.Value, k.Lower, k.Upper)
	}
	fmt.Fprintf(w, "\nYou labelled %d of the %d outputs drawn from %s.\n\n", a.Labelled, a.Drawn, words.Count(a.Judged, "judged one"))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "The judge agrees with you\t%s\nKappa\t%s\nOf your passes, it passes\t%s\nOf your fails, it fails\t%s\n", a.Agreement, kappa, a.Sensitivity, a.Specificity)
	fmt.Fprintf(table, "Its pass rate\t%s%%\nCorrected by your labels\t%s\n", stats.Percent(a.JudgeRate), a.Corrected)
	err := table.Flush()
	if a.Labelled < a.Drawn {
		fmt.Fprintln(w, "\nThe corrected interval allows for the unlabelled outputs going either way. Run `gauge audit` again to finish.")
	}
	return err
}
