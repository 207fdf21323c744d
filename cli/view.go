package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/web"
)

func (a *app) viewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "view",
		Short:   "Browse runs and label in a browser",
		Long:    "Serve this folder's runs, comparisons, gate results and labelling on loopback, and print the address.",
		Example: "  gauge view\n  gauge view --config triage.task.yaml --assist keyword",
		Args:    cobra.NoArgs,
	}
	addTaskFlag(cmd)
	port := cmd.Flags().Int("port", 0, "the `port` to listen on; the default is any free one")
	assist := cmd.Flags().String("assist", "", "when labelling dev, show this `extractor`'s proposals")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, configErr := config.Load()
		project, err := a.project(cmd)
		if errors.Is(err, gold.ErrNoTask) && *assist == "" {
			err = nil
		}
		if err := errors.Join(configErr, err); err != nil {
			return err
		}
		run := cfg.Options()
		run.Registry = a.Registry
		server := &web.Server{Store: run.Store, Project: project, Assist: ifSet(cmd, "assist", &gold.EvalOptions{Extractor: *assist, Run: run})}
		listener, address, err := server.Listen(*port)
		if err != nil {
			return err
		}
		a.printf("%s\n", address)
		a.notify("open that address in a browser; Ctrl-C stops")
		return server.Serve(cmd.Context(), listener)
	}
	return cmd
}
