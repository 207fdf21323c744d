package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/syntax"
)

// callFlags say how calls are made.
type callFlags struct {
	set               *pflag.FlagSet
	concurrency, mode string
	cache, noCache    bool
	timeout           time.Duration
	maxCost           float64
}

func (f *callFlags) add(cmd *cobra.Command) {
	f.set = cmd.Flags()
	f.set.StringVarP(&f.concurrency, "concurrency", "c", "auto", "the most calls in flight: `N`, or auto to find each provider's rate")
	f.set.BoolVar(&f.cache, "cache", false, "serve identical calls from .gauge/cache")
	f.set.BoolVar(&f.noCache, "no-cache", false, "do not use the cache, whatever the config says")
	f.set.DurationVar(&f.timeout, "timeout", 0, "the time limit of each call, such as 30s (default 5m)")
	f.set.Float64Var(&f.maxCost, "max-cost", 0, "stop before the cost passes this many `USD`")
	f.set.StringVar(&f.mode, "mode", "sync", "sync, or batch to use the vendor's batch API at half price")
	complete(cmd, "mode", "sync", "batch")
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // The flag was just added.
}

func flagError(name, format string, args ...any) error {
	return gauge.Pos{File: "--" + name}.Errorf(format, args...)
}

func (f *callFlags) apply(opts *gauge.Options) error {
	var errs []error
	if f.set.Changed("concurrency") {
		var n config.Concurrency
		errs = append(errs, gauge.Pos{File: "--concurrency"}.Wrap(n.UnmarshalText([]byte(f.concurrency))))
		opts.Concurrency = int(n)
	}
	if f.cache && f.noCache {
		errs = append(errs, flagError("no-cache", "it contradicts --cache; keep one"))
	}
	if f.set.Changed("cache") || f.noCache {
		opts.Cache = f.cache
	}
	if opts.Override.Timeout = f.timeout; f.set.Changed("timeout") && f.timeout <= 0 {
		errs = append(errs, flagError("timeout", "it is %s; make it longer, such as 30s", f.timeout))
	}
	if f.set.Changed("max-cost") {
		if opts.MaxCost = &f.maxCost; !(f.maxCost >= 0) {
			errs = append(errs, flagError("max-cost", "it is %v; make it 0 or more", f.maxCost))
		}
	}
	if opts.Batch = f.mode == "batch"; !opts.Batch && f.mode != "sync" {
		errs = append(errs, flagError("mode", "unknown mode %q; use sync or batch", f.mode))
	}
	return errors.Join(errs...)
}

// evalFlags choose the cases and the models, for run and watch.
type evalFlags struct {
	callFlags
	reporters              reporterFlags
	filter, judge, against string
	providers              []string
	repeat                 int
	minPassRate            float64
}

func (f *evalFlags) add(cmd *cobra.Command) {
	f.callFlags.add(cmd)
	f.reporters.add(cmd)
	f.set.StringVarP(&f.filter, "filter", "f", "", "run the cases whose \"path › name\" contains this `text`")
	f.set.StringArrayVar(&f.providers, "provider", nil, "use this `vendor/model` for every eval; repeat it to compare several")
	f.set.StringVar(&f.judge, "judge", "", "use this `vendor/model` as every eval's judge")
	f.set.IntVar(&f.repeat, "repeat", 0, "run each case `N` times")
	f.set.Float64Var(&f.minPassRate, "min-pass-rate", 0, "judge each eval by its pass `rate`, from 0 to 1, and not by every case")
	f.set.StringVar(&f.against, "against", "", "compare with the baseline committed at this git `ref`")
}

func (f *evalFlags) apply(opts *gauge.Options) error {
	errs := []error{f.callFlags.apply(opts)}
	if f.set.Changed("filter") {
		opts.Filter = f.filter
	}
	for _, text := range f.providers {
		p, err := gauge.ParseProvider("--provider", text)
		if errs = append(errs, err); err == nil {
			opts.Override.Provider = append(opts.Override.Provider, p)
		}
	}
	if f.set.Changed("judge") {
		var err error
		opts.Override.Judge, err = gauge.ParseProvider("--judge", f.judge)
		errs = append(errs, err)
	}
	if opts.Override.Repeat = f.repeat; f.set.Changed("repeat") && f.repeat < 1 {
		errs = append(errs, flagError("repeat", "it is %d; make it 1 or more", f.repeat))
	}
	if f.set.Changed("min-pass-rate") {
		if opts.Override.MinPassRate = &f.minPassRate; !(f.minPassRate >= 0 && f.minPassRate <= 1) {
			errs = append(errs, flagError("min-pass-rate", "it is %v; make it a share from 0 to 1, such as 0.9", f.minPassRate))
		}
	}
	if opts.Against = f.against; f.set.Changed("against") && f.against == "" {
		errs = append(errs, flagError("against", "it is empty; name a git ref, such as origin/main"))
	}
	return errors.Join(errs...)
}

// reporterFlags are -r.
type reporterFlags struct{ given []string }

func (f *reporterFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.given, "reporter", "r", nil, "tty, json, junit, html, markdown or csv; `NAME`=FILE writes a file; repeat it for several")
	complete(cmd, "reporter", report.Names()...)
}

// outputs returns the reports to write. If all go to files, stdout gets tty.
func (f *reporterFlags) outputs(cfg config.Config) ([]report.Output, error) {
	wanted := cfg.Reporter
	if f.given != nil {
		wanted = nil
		for _, text := range f.given {
			wanted = append(wanted, config.Placed{Text: text, Pos: gauge.Pos{File: "--reporter"}})
		}
	}
	var outputs []report.Output
	var problems syntax.Problems
	for _, text := range wanted {
		o, err := report.ParseOutput(text.Text)
		if err == nil && o.File != "" && slices.ContainsFunc(outputs, func(other report.Output) bool { return other.File == o.File }) {
			err = fmt.Errorf("two reports go to %s; give each its own file", o.File)
		}
		if err = cmp.Or(err, o.Check()); err != nil {
			problems.Add(text.Pos.Wrap(err))
		} else if !slices.Contains(outputs, o) {
			outputs = append(outputs, o)
		}
	}
	if !slices.ContainsFunc(outputs, func(o report.Output) bool { return o.File == "" }) {
		outputs = append(outputs, report.Output{Name: "tty"})
	}
	return outputs, problems.Err()
}

// checkOverwrite refuses a report that would replace one of the inputs, or a file of gauge's own.
func checkOverwrite(outputs []report.Output, inputs []string) error {
	inputs = slices.Concat(inputs, config.Files, []string{config.EnvFile, gauge.Store{}.Path("baseline.json")})
	for _, o := range outputs {
		for _, input := range inputs {
			if o.File != "" && disk.SameFile(o.File, input) {
				return flagError("reporter", "the report would overwrite %s; give it another name", input)
			}
		}
	}
	return nil
}
