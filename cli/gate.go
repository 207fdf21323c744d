package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/syntax"
)

func addTaskFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "the task `file`; the default is the one *.task.yaml here")
}

// project returns the task that --config names, or the one bound in Go, or the
// one in the working folder.
func (a *app) project(cmd *cobra.Command) (p *gold.Project, err error) {
	path, _ := cmd.Flags().GetString("config") // Each caller has added the flag.
	if p = a.Project; path != "" || p == nil {
		if path == "" {
			path, err = gold.FindTask()
		}
		if err == nil {
			p, err = gold.Load(path)
		}
	}
	if err == nil {
		p.Notify = func(message string) { a.notify("%s", message) }
	}
	return p, err
}

// ifSet returns v if the flag was given, and otherwise nil.
func ifSet[T any](cmd *cobra.Command, flag string, v *T) *T {
	if cmd.Flags().Changed(flag) {
		return v
	}
	return nil
}

// extractorFlags configure an extractor, for eval, label --assist and sample --by.
type extractorFlags struct {
	callFlags
	cmd                      *cobra.Command
	model, effort, threshold string
	context                  int
	noContext                bool
}

func (f *extractorFlags) add(cmd *cobra.Command) {
	addTaskFlag(cmd)
	f.callFlags.add(cmd)
	f.cmd = cmd
	f.set.StringVar(&f.model, "model", "", "the extractor's `model`")
	f.set.StringVar(&f.effort, "effort", "", "the model's reasoning `effort`, such as low or high")
	f.set.IntVar(&f.context, "context", 10, "show `N` earlier items of the same group, if the task has a context")
	f.set.BoolVar(&f.noContext, "no-context", false, "show no earlier items")
	cmd.MarkFlagsMutuallyExclusive("context", "no-context")
}

func (f *extractorFlags) addThreshold() {
	f.set.StringVar(&f.threshold, "threshold", "", "the confidence `level` of the verdict; the default is the lowest")
}

// open returns the project, and the options of a run of the named extractor.
func (f *extractorFlags) open(a *app, extractor string, meter *report.Meter) (*gold.Project, gold.EvalOptions, error) {
	cfg, configErr := config.Load()
	opts := gold.EvalOptions{Extractor: extractor, Model: f.model, Effort: f.effort, Threshold: f.threshold, Context: &f.context, Run: cfg.Options()}
	if f.noContext {
		opts.Context = new(0)
	}
	opts.Run.Registry, opts.Run.Progress, opts.Run.Notify = a.Registry, meter.Update, meter.Notify
	flagErr := f.apply(&opts.Run)
	p, err := a.project(f.cmd)
	return p, opts, errors.Join(configErr, flagErr, err)
}

func addSplitFlag(cmd *cobra.Command, split *gold.Split) {
	cmd.Flags().StringVar((*string)(split), "split", "", "dev or holdout (required)")
	complete(cmd, "split", string(gold.Dev), string(gold.Holdout))
}

func (a *app) sampleCommand() *cobra.Command {
	var f extractorFlags
	var opts gold.SampleOptions
	var by string
	cmd := &cobra.Command{
		Use:   "sample",
		Short: "Draw a sample of a task's corpus, and seal its holdout",
		Example: `  gauge sample --total 600 --boosted-share 0.4 --holdout-share 0.3 --seed 7
  gauge sample --extend --total 900
  gauge sample --new-round --by keyword --pool 1000`,
		Args: cobra.NoArgs,
	}
	f.add(cmd)
	f.addThreshold()
	total := f.set.Int("total", 600, "the size of the sample or, with --new-round, of the new holdout")
	boosted := f.set.Float64("boosted-share", 0.4, "the share that is drawn from matches of boostPatterns")
	holdout := f.set.Float64("holdout-share", 0.3, "the share that is sealed as the holdout")
	seed := f.set.Int64("seed", 7, "the seed of the draw")
	f.set.BoolVar(&opts.Extend, "extend", false, "grow an unopened sample to --total, moving no item")
	f.set.BoolVar(&opts.NewRound, "new-round", false, "turn the holdout into dev, and seal one of unseen items")
	f.set.StringVar(&by, "by", "", "stratify the new holdout by this frozen `extractor`'s predictions")
	f.set.IntVar(&opts.Pool, "pool", 0, "with --by, run it on `N` unseen items (default 1000)")
	cmd.RunE = func(*cobra.Command, []string) error {
		meter := report.NewMeter(a.Stderr)
		p, extractor, err := f.open(a, by, meter)
		if err != nil {
			return err
		}
		opts.Total, opts.BoostedShare, opts.HoldoutShare, opts.Seed = ifSet(cmd, "total", total), ifSet(cmd, "boosted-share", boosted), ifSet(cmd, "holdout-share", holdout), ifSet(cmd, "seed", seed)
		opts.By = ifSet(cmd, "by", &extractor)
		sampled, err := p.Sample(cmd.Context(), opts)
		if meter.Done(); err != nil {
			return err
		}
		return report.Sampled(a.Stdout, sampled, p.Paths.Sample)
	}
	return cmd
}

func (a *app) evalCommand() *cobra.Command {
	var f extractorFlags
	var own gold.EvalOptions
	var format string
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Run an extractor on a split, and give the gate's verdict",
		Long: `Run an extractor on dev, for a preview, or on the sealed holdout, for the verdict.
It writes report.md, report.html and results.json to a new folder in the task's outDir.`,
		Example: "  gauge eval --split dev --extractor keyword\n  gauge eval --split holdout --extractor keyword --threshold high",
		Args:    cobra.NoArgs,
	}
	f.add(cmd)
	f.addThreshold()
	addSplitFlag(cmd, &own.Split)
	f.set.StringVar(&own.Extractor, "extractor", "", "the extractor's `name`, if the task has several")
	f.set.BoolVar(&own.AllowUnlabeled, "allow-unlabeled", false, "count holdout items that have no label at their worst value")
	f.set.StringVar(&own.Reopen, "reopen", "", "take another look at the holdout, and record this `reason`")
	f.set.BoolVar(&own.Resume, "resume", false, "finish this extractor's last dev run")
	f.set.StringVarP(&format, "reporter", "r", "tty", "tty, json, markdown or html")
	cmd.RunE = func(*cobra.Command, []string) error {
		meter := report.NewMeter(a.Stderr)
		p, opts, err := f.open(a, own.Extractor, meter)
		if err := errors.Join(err, checkFormat(format, slices.Sorted(maps.Keys(report.GateFormats))...)); err != nil {
			return err
		}
		opts.Split, opts.AllowUnlabeled, opts.Reopen, opts.Resume = own.Split, own.AllowUnlabeled, own.Reopen, own.Resume
		results, err := p.Eval(cmd.Context(), opts)
		if meter.Done(); err != nil {
			if cmd.Context().Err() != nil {
				a.notify("interrupted; to go on, run the same command with --resume")
			}
			return err
		}
		a.exit = results.Verdict.Outcome().ExitCode()
		if err := errors.Join(report.SaveGate(results), report.GateFormats[format](a.Stdout, results, report.StyleFor(a.Stdout))); err != nil {
			return &gauge.RunError{Err: err}
		}
		return nil
	}
	return cmd
}

func checkFormat(format string, known ...string) error {
	if slices.Contains(known, format) {
		return nil
	}
	return flagError("reporter", "unknown reporter %q; %s", format, syntax.Suggest(format, known))
}

// printJSON prints v, indented.
func printJSON[T any](a *app, v T) error {
	return json.MarshalEncode(jsontext.NewEncoder(a.Stdout, jsontext.WithIndent("  ")), v, json.Deterministic(true))
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [run]",
		Short: "Forecast the holdout size and threshold that would pass",
		Long: `Forecast, from a dev run (by default the last), the holdout size and the threshold
that give an 80% chance to pass. It exits 1 if none does.`,
		Example: "  gauge plan\n  gauge plan --extractor keyword -r json",
		Args:    cobra.MaximumNArgs(1),
	}
	addTaskFlag(cmd)
	extractor := cmd.Flags().String("extractor", "", "plan from this extractor's last dev run")
	format := cmd.Flags().StringP("reporter", "r", "tty", "tty or json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		p, err := a.project(cmd)
		if err := errors.Join(err, checkFormat(*format, "json", "tty")); err != nil {
			return err
		}
		forecast, err := p.Plan(cmp.Or(args...), *extractor)
		if err != nil {
			return err
		}
		if !forecast.Feasible {
			a.exit = gauge.Fail.ExitCode()
		}
		if *format == "json" {
			return printJSON(a, forecast)
		}
		return report.Forecast(a.Stdout, forecast)
	}
	return cmd
}

func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.Stdout, format, args...) }
