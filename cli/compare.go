package cli

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/report"
)

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Compare two stored runs: what broke, what was fixed, and whether it is noise",
		Long: `Compare two stored runs case by case. It exits 1 if B is worse than A beyond
noise, and otherwise 3 if B has no grade for a case that A graded.`,
		Example: "  gauge compare last~1 last",
		Args:    cobra.ExactArgs(2),
	}
	format := cmd.Flags().StringP("reporter", "r", "tty", "tty or json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		first, firstErr := openRun(args[0])
		second, err := openRun(args[1])
		if err := errors.Join(firstErr, err, checkFormat(*format, "json", "tty")); err != nil {
			return err
		}
		c, err := gauge.Compare(gauge.Side{Report: first}, gauge.Side{Report: second})
		if err != nil {
			return err
		}
		defer c.Close()
		a.exit = c.Verdict.ExitCode()
		return report.CompareFormats[*format](a.Stdout, c, report.StyleFor(a.Stdout))
	}
	return cmd
}

func (a *app) mergeCommand() *cobra.Command {
	var reporters reporterFlags
	cmd := &cobra.Command{
		Use:   "merge runs...",
		Short: "Join the shards of one run, and give the verdict",
		Long: `Join runs that were made with --shard. Each argument is a shard's run folder, or
a folder that has shards' run folders below it.`,
		Example: "  gauge merge shards/ --against origin/main -r junit=junit.xml",
		Args:    cobra.MinimumNArgs(1),
	}
	reporters.add(cmd)
	update := cmd.Flags().BoolP("update-baseline", "u", false, "make the merged results the baseline")
	against := cmd.Flags().String("against", "", "compare with the baseline committed at this git `ref`")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		cfg, configErr := config.Load()
		outputs, outputErr := reporters.outputs(cfg)
		dirs, err := shardDirs(args)
		if err := errors.Join(configErr, outputErr, err); err != nil {
			return err
		}
		opts, meter := cfg.Options(), report.NewMeter(a.Stderr)
		opts.UpdateBaseline, opts.Against = *update, *against
		r, err := gauge.Merge(cmd.Context(), dirs, opts, func(in gauge.Invocation) (*gauge.Suite, error) { return a.planAgain(in, meter) })
		if meter.Done(); err != nil {
			return err
		}
		return a.publish(r, outputs, opts.Store.Path("last-run.json"))
	}
	return cmd
}

// shardDirs finds the run folder that each argument is, or the shards below it.
func shardDirs(args []string) (dirs []string, err error) {
	for _, arg := range args {
		if dir, findErr := (gauge.Store{}).FindRun(arg); findErr == nil && (dir == arg || !find.IsDir(arg)) {
			dirs = append(dirs, dir)
			continue
		}
		before := len(dirs)
		_ = filepath.WalkDir(arg, func(path string, entry fs.DirEntry, walkErr error) error { // Finding none is the error.
			if walkErr == nil && entry.Name() == "run.json" {
				if info, readErr := gauge.ReadRunInfo(filepath.Dir(path)); readErr != nil || info.Shard != nil {
					dirs = append(dirs, filepath.Dir(path))
				}
			}
			return nil
		})
		if len(dirs) == before {
			err = errors.Join(err, errors.New("there is no shard's run in "+strings.TrimSpace(arg)+"; check the path"))
		}
	}
	return dirs, err
}

// planAgain plans the suite that a stored invocation ran.
func (a *app) planAgain(in gauge.Invocation, meter *report.Meter) (*gauge.Suite, error) {
	var f runFlags
	f.add(&cobra.Command{})
	var errs []error
	for name, values := range in.Flags {
		for _, value := range values {
			errs = append(errs, f.set.Set(name, value))
		}
	}
	s, err := a.setup(&f.evalFlags, in.Paths)
	s.opts.Progress, s.opts.Notify = meter.Update, meter.Notify
	specs, loadErr := gauge.Load(s.paths...)
	return s.plan(specs, errors.Join(append(errs, err, loadErr)...))
}
