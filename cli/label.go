package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/labelui"
	"github.com/gauge/gauge/internal/report"
)

const pipedHelp = `With piped stdin, it reads a line for each answer: a kind's number or name, a to
accept, k to skip, u to undo or q to quit, then a line for each field asked.`

// onlyExtractor is --assist with no name.
const onlyExtractor = "the only one"

func (a *app) labelCommand() *cobra.Command {
	var f extractorFlags
	var opts gold.LabelOptions
	var assist string
	cmd := &cobra.Command{
		Use:     "label",
		Short:   "Label a split's items, with one key each",
		Long:    "Label the items of a split that have no label yet. Each is on disk before the next\nshows. " + pipedHelp,
		Example: "  gauge label --split dev --assist keyword\n  gauge label --split holdout",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && assist == onlyExtractor { // It was "--assist NAME".
				assist, args = args[0], nil
			}
			return cobra.NoArgs(cmd, args)
		},
	}
	f.add(cmd)
	addSplitFlag(cmd, &opts.Split)
	f.set.StringVar(&assist, "assist", "", "on dev, show this `extractor`'s proposals")
	f.set.Lookup("assist").NoOptDefVal = onlyExtractor
	cmd.RunE = func(*cobra.Command, []string) error {
		if assist == onlyExtractor {
			assist = ""
		}
		p, extractor, err := f.open(a, assist, report.NewMeter(a.Stderr))
		if err != nil {
			return err
		}
		opts.Context, opts.Assist = extractor.Context, ifSet(cmd, "assist", &extractor)
		l, err := p.Label(cmd.Context(), opts)
		if err != nil {
			return err
		}
		defer l.Close()
		err = a.drive(cmd.Context(), l, a.Stdout)
		done, total := l.Progress()
		a.printf("\n%d of %d %s items are labelled, in %s\n", done, total, opts.Split, l.File)
		return err
	}
	return cmd
}

// drive labels on the terminal if there is one, and otherwise from lines.
func (a *app) drive(ctx context.Context, l *gold.Labeller, out io.Writer) error {
	if in, ok := a.Stdin.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		for _, screen := range []io.Writer{out, a.Stderr} {
			if report.Width(screen) > 0 {
				return labelui.Terminal(ctx, l, in, screen)
			}
		}
	}
	return labelui.Piped(ctx, l, a.Stdin, out)
}

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [run]",
		Short: "Check a judge against your own blind labels",
		Long: `Label a random subset of a run's judged outputs as pass or fail, without seeing
the judge's verdicts. It reports how far the two agree, and corrects the judge's
pass rate. It exits 3 until every output drawn has a label.

` + pipedHelp,
		Example: "  gauge audit\n  gauge audit last~1 --total 50 -r json",
		Args:    cobra.MaximumNArgs(1),
	}
	total := cmd.Flags().IntP("total", "n", 100, "how many outputs to label; it is fixed once the audit starts")
	seed := cmd.Flags().Int64("seed", 7, "the seed of the draw")
	format := cmd.Flags().StringP("reporter", "r", "tty", "tty or json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir, err := gauge.Store{}.FindRun(cmp.Or(args...))
		if err := errors.Join(err, checkFormat(*format, "json", "tty")); err != nil {
			return err
		}
		audit, err := gold.OpenAudit(dir, ifSet(cmd, "total", total), ifSet(cmd, "seed", seed))
		if err == nil {
			err = a.drive(cmd.Context(), audit.Labeller, a.Stderr)
		}
		if err != nil {
			return err
		}
		result, err := audit.Result()
		if err != nil {
			return err
		}
		if result.Labelled < result.Drawn {
			a.exit = gauge.Open.ExitCode()
		}
		if *format == "json" {
			return printJSON(a, result)
		}
		return report.Audit(a.Stdout, result)
	}
	return cmd
}
