package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/syntax"
)

type runFlags struct {
	evalFlags
	update, dryRun, resume, failed, stopEarly bool
	shard                                     string
	seed                                      int64
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.evalFlags.add(cmd)
	f.set.BoolVarP(&f.update, "update-baseline", "u", false, "make this run's results the baseline")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "check the evals, show the prompts and count the calls, but make none")
	f.set.BoolVar(&f.resume, "resume", false, "finish the last run: redo only what has no result, or was edited")
	f.set.BoolVar(&f.failed, "failed", false, "run only the cases that did not pass last time")
	f.set.BoolVar(&f.stopEarly, "stop-early", false, "stop each eval once the verdict on its minPassRate is decided")
	f.set.Int64Var(&f.seed, "seed", 0, "shuffle the cases for --stop-early with this seed (default: a random one)")
	f.set.StringVar(&f.shard, "shard", "", "record part `I/N` of the cases, for gauge merge")
}

// applyOwn sets the options that only run has.
func (f *runFlags) applyOwn(opts *gauge.Options, paths []string) (err error) {
	if f.stopEarly && !f.set.Changed("seed") { // It is set as a flag so that --resume finds it.
		err = f.set.Set("seed", fmt.Sprint(rand.Int32()))
	}
	if f.set.Changed("shard") {
		opts.Shard, err = gauge.ParseShard(f.shard)
	}
	opts.UpdateBaseline, opts.Failed, opts.StopEarly, opts.Seed, opts.Invocation = f.update, f.failed, f.stopEarly, f.seed, invocation(f.set, paths)
	return err
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [paths...]",
		Short: "Run evals",
		Long: `Run the evals in the given files and folders. The default is the config's paths,
or else every *.eval.md, *.eval.yaml and *.eval.yml below here.`,
		Example: `  gauge run
  gauge run evals/router.eval.md -f refund
  gauge run -u                      # make this run the baseline
  gauge run --cache --against origin/main -r junit=junit.xml`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.run(cmd.Context(), &f, paths) },
	}
	f.add(cmd)
	return cmd
}

// setup is what the config and the flags come to.
type setup struct {
	opts    gauge.Options
	paths   []string
	outputs []report.Output
}

func (a *app) setup(f *evalFlags, paths []string) (setup, error) {
	cfg, configErr := config.Load()
	s := setup{opts: cfg.Options(), paths: paths}
	if s.opts.Registry = a.Registry; len(paths) == 0 {
		s.paths = cfg.Paths
	}
	var outputErr error
	s.outputs, outputErr = f.reporters.outputs(cfg)
	flagErr := f.apply(&s.opts)
	return s, errors.Join(configErr, flagErr, outputErr)
}

func (a *app) run(ctx context.Context, f *runFlags, paths []string) error {
	var resume string
	if f.resume || f.failed {
		var err error
		if resume, paths, err = a.inherit(f, paths); err != nil {
			return err
		}
	}
	s, setupErr := a.setup(&f.evalFlags, paths)
	s.opts.Resume, setupErr = resume, errors.Join(setupErr, f.applyOwn(&s.opts, paths))
	meter := report.NewMeter(a.Stderr)
	s.opts.Progress, s.opts.Notify = meter.Update, meter.Notify

	specs, loadErr := gauge.Load(s.paths...)
	suite, err := s.plan(specs, errors.Join(setupErr, loadErr))
	switch {
	case errors.Is(err, gauge.ErrNothingFailed):
		a.notify("%v", err)
		return nil
	case f.dryRun && suite != nil:
		for _, missing := range syntax.Split(err) {
			a.notify("a real run needs a key: %v", missing)
		}
		if err := s.opts.Store.CheckBaseline(ctx, s.opts.Against); err != nil {
			return err
		}
		return report.Preview(a.Stdout, suite, report.StyleFor(a.Stdout))
	case err != nil:
		return errors.Join(err, s.opts.Store.CheckBaseline(ctx, s.opts.Against))
	}
	return a.execute(ctx, suite, s, meter)
}

// plan plans specs, and adds its faults to those found earlier. Like gauge.Plan,
// it returns a Suite with an error if only keys are missing.
func (s setup) plan(specs []*gauge.Spec, earlier error) (*gauge.Suite, error) {
	var inputs []string
	for _, spec := range specs {
		inputs = append(append(inputs, spec.File), inputsOf(spec, s.opts)...)
	}
	var problems syntax.Problems
	problems.Add(errors.Join(earlier, checkOverwrite(s.outputs, inputs)))
	if problems.Err() == nil {
		return gauge.Plan(specs, s.opts)
	}
	_, err := gauge.Plan(specs, s.opts)
	for _, err := range syntax.Split(err) {
		if _, placed := errors.AsType[*syntax.Error](err); placed { // The others may only follow from the earlier ones.
			problems.Add(err)
		}
	}
	return nil, problems.Err()
}

func (a *app) execute(ctx context.Context, suite *gauge.Suite, s setup, meter *report.Meter) error {
	r, err := suite.Run(ctx)
	if meter.Done(); err != nil {
		return err
	}
	return a.publish(r, s.outputs, s.opts.Store.Path("last-run.json"))
}

// publish writes a run's reports, and takes its verdict as the exit code.
func (a *app) publish(r *gauge.Report, outputs []report.Output, lastRun string) error {
	a.exit = r.Verdict.ExitCode()
	if err := report.Write(r, outputs, lastRun, a.Stdout, report.StyleFor(a.Stdout)); err != nil {
		return &gauge.RunError{Err: err}
	}
	return nil
}
