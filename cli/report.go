package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
)

func (a *app) reportCommand() *cobra.Command {
	var reporters reporterFlags
	cmd := &cobra.Command{
		Use:   "report [run]",
		Short: "Print a stored run, with its cost and baseline diffs",
		Long: `Print a stored run through any reporter, and exit with its verdict. The run is
last (the default), last~N for an earlier one, an id, or a run's folder.`,
		Example: "  gauge report\n  gauge report last~1 -r html=report.html",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, configErr := config.Load()
			outputs, outputErr := reporters.outputs(cfg)
			r, err := openRun(strings.Join(args, ""))
			if err := errors.Join(configErr, outputErr, err); err != nil {
				return err
			}
			var inputs []string
			for _, e := range r.Evals {
				inputs = append(inputs, e.File, e.Data)
			}
			if err := checkOverwrite(outputs, inputs); err != nil {
				return err
			}
			return a.publish(r, outputs, "")
		},
	}
	reporters.add(cmd)
	return cmd
}

func openRun(name string) (*gauge.Report, error) {
	dir, err := gauge.Store{}.FindRun(name)
	if err != nil {
		return nil, err
	}
	return gauge.OpenReport(dir)
}
