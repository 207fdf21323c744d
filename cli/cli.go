// Package cli is the gauge command. A binary of your own registers its providers
// and assertions, then calls [Main].
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

// Options set up the command. The zero value uses the process's arguments and
// streams, and gauge.DefaultRegistry.
type Options struct {
	// Args leave out the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Registry       *gauge.Registry
	// Project, if set, is the task of the gate's commands when --config names none.
	Project *gold.Project
}

// exitInput is bad flags or files, a missing key, or nothing to run. The other
// exit codes are the verdicts'.
const exitInput = 2

// version is set by the release build.
var version string

// app is one call of Main.
type app struct {
	Options
	// exit is the exit code of a command that returns no error.
	exit int
}

// Main runs the command, and returns its exit code. Ctrl-C stops it in good
// order, and a second Ctrl-C at once.
func Main(ctx context.Context, opts Options) int {
	a := &app{Options: opts}
	if a.Args == nil {
		a.Args = os.Args[1:]
		tuneCollector()
		syntax.BoundOtherRegexes()
	}
	a.Stdin = cmp.Or[io.Reader](a.Stdin, os.Stdin)
	a.Stdout, a.Stderr = cmp.Or[io.Writer](a.Stdout, os.Stdout), cmp.Or[io.Writer](a.Stderr, os.Stderr)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)

	err := a.root().ExecuteContext(ctx)
	if err == nil {
		return a.exit
	}
	if ctx.Err() != nil {
		return gauge.Interrupted.ExitCode()
	}
	a.printError(err)
	if _, refused := errors.AsType[*gold.Refusal](err); refused {
		return gauge.Fail.ExitCode()
	}
	if _, midRun := errors.AsType[*gauge.RunError](err); midRun {
		return cmp.Or(a.exit, gauge.Open.ExitCode())
	}
	return exitInput
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gauge",
		Short: "Test LLM prompts, agents and extractors",
		Long: `gauge tests LLM prompts, agents and extractors, and is never green by accident.

Exit codes: 0 passed; 1 a verdict against; 2 bad flags or files, or nothing to
run; 3 no verdict, as some cases errored or were not run; 130 interrupted.`,
		Example:           "  gauge init\n  gauge run\n  gauge run -u",
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.checkValues,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.exit = exitInput // A script that has lost its command must not pass.
			return cmd.Help()
		},
	}
	root.SetArgs(a.Args)
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(explainFlag)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Evals:", []*cobra.Command{a.initCommand(), a.runCommand(), a.watchCommand(), a.reportCommand(), a.compareCommand(), a.auditCommand(), a.mergeCommand(), a.viewCommand()}},
		{"The release gate:", []*cobra.Command{a.sampleCommand(), a.labelCommand(), a.evalCommand(), a.planCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.importCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}

// printError gives each problem a line. One that has a place starts with it, so
// that editors can jump there.
func (a *app) printError(err error) {
	const maxProblem = 4000
	style, secrets := report.StyleFor(a.Stderr), secret.FromEnv()
	for _, err := range syntax.Split(err) {
		prefix := "gauge: "
		if _, placed := errors.AsType[*syntax.Error](err); placed {
			prefix = ""
		}
		fmt.Fprintln(a.Stderr, style.Bad(prefix+words.Printable(syntax.Clip(strings.TrimSpace(secrets.Scrub(err.Error())), maxProblem))))
	}
}

func (a *app) notify(format string, args ...any) {
	fmt.Fprintln(a.Stderr, "gauge:", words.Printable(fmt.Sprintf(format, args...)))
}
