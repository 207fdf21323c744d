package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/proc"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/watch"
	"github.com/gauge/gauge/internal/words"
)

func (a *app) watchCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:     "watch [paths...]",
		Short:   "Rerun the evals that a change affects",
		Long:    "Run the evals, then rerun each when its file, its data, a provider's inputs, the config or .env changes.",
		Example: "  gauge watch\n  gauge watch evals/router.eval.md --cache",
		RunE: func(cmd *cobra.Command, paths []string) error {
			w := &watcher{app: a, flags: &f, paths: paths, evals: map[string]*watched{}}
			return w.run(cmd.Context())
		},
	}
	f.add(cmd)
	return cmd
}

// watcher reruns evals. An event only makes it look: what decides is whether an
// eval's files differ from when it last ran, so one save is one rerun.
type watcher struct {
	*app
	flags *evalFlags
	paths []string
	files *watch.Files
	evals map[string]*watched
	// shown is the last error about the whole setup.
	shown string
}

// watched is the files that an eval depends on, and their state when it last ran.
type watched struct {
	inputs []string
	stamp  string
}

func (w *watcher) run(ctx context.Context) (err error) {
	if err := w.flags.apply(&gauge.Options{}); err != nil {
		return err
	}
	if _, err := find.Evals(w.paths...); err != nil && len(w.paths) > 0 {
		return err
	}
	if w.files, err = watch.New(); err != nil {
		return err
	}
	defer w.files.Close()
	for ctx.Err() == nil {
		if w.round(ctx) && ctx.Err() == nil {
			w.notify("watching for changes; Ctrl-C stops")
		}
		if err := w.files.Wait(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// round runs what has changed, and reports whether it printed anything.
func (w *watcher) round(ctx context.Context) bool {
	shared := append([]string{config.EnvFile}, config.Files...)
	w.files.Add(shared...)
	s, setupErr := w.setup(w.flags, w.paths)
	if len(s.paths) == 0 {
		s.paths = []string{"."}
	}
	w.files.Add(s.paths...)
	found, findErr := find.Evals(s.paths...)
	err := errors.Join(setupErr, findErr)
	news := err != nil && err.Error() != w.shown
	if w.shown = fmt.Sprint(err); news {
		w.printError(err)
	}
	if setupErr != nil {
		return news
	}
	var specs []*gauge.Spec
	for _, file := range found {
		if e := w.evals[file]; e != nil && e.stamp == w.files.Stamp(e.inputs...) {
			continue
		}
		before := w.files.Stamp(file)
		spec, err := w.load(file, s)
		e := &watched{inputs: slices.Concat([]string{file}, shared, inputsOf(spec, s.opts))}
		w.files.Add(e.inputs...)
		if w.evals[file] = e; before == w.files.Stamp(file) { // Otherwise it is being saved, and an event will follow.
			e.stamp = w.files.Stamp(e.inputs...)
		}
		if err != nil {
			w.printError(err)
			news = true
		} else if spec != nil {
			specs = append(specs, spec)
		}
	}
	return w.rerun(ctx, specs, s) || news
}

// load reads and checks one eval, so that a broken one holds up no other.
func (w *watcher) load(file string, s setup) (*gauge.Spec, error) {
	specs, err := gauge.Load(file)
	if len(specs) == 0 {
		return nil, err
	}
	_, err = s.plan(specs, err)
	if errors.Is(err, gauge.ErrNoMatch) {
		err = nil
	}
	return specs[0], err
}

func inputsOf(spec *gauge.Spec, opts gauge.Options) (inputs []string) {
	if spec == nil {
		return nil
	}
	if file := spec.DataFile(); file != "" {
		inputs = append(inputs, file)
	}
	own := gauge.Settings{Provider: spec.Provider, Judge: spec.Judge, Embedding: spec.Embedding}
	for _, s := range []gauge.Settings{opts.Override, own, opts.Defaults} {
		for _, p := range append([]*gauge.ProviderSpec{s.Judge, s.Embedding}, s.Provider...) {
			if p != nil {
				inputs = slices.Concat(inputs, p.Inputs, proc.Scripts(cmp.Or(p.Options.Get("command"), &gauge.Value{}).Text))
			}
		}
	}
	return inputs
}

func (w *watcher) rerun(ctx context.Context, specs []*gauge.Spec, s setup) bool {
	if len(specs) == 0 {
		return false
	}
	w.notify("running %s", words.Count(len(specs), "eval"))
	meter := report.NewMeter(w.Stderr)
	var files []string
	for _, spec := range specs {
		files = append(files, spec.File)
	}
	s.opts.Progress, s.opts.Notify, s.opts.Invocation = meter.Update, meter.Notify, invocation(w.flags.set, files)
	suite, err := s.plan(specs, nil)
	if err == nil {
		err = w.execute(ctx, suite, s, meter)
	}
	for _, err := range syntax.Split(err) {
		w.printError(err)
	}
	return true
}
