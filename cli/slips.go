package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gauge/gauge/internal/syntax"
)

func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, f.Name) })
		if near, ok := syntax.Nearest(unknown.GetSpecifiedName(), known); ok {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// checkValues refuses a flag that has taken the next one for its value, as it
// does after an empty shell variable. That other flag would be lost.
func (a *app) checkValues(cmd *cobra.Command, _ []string) (err error) {
	flags := cmd.Flags()
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(a.Args, f.Value.String()) { // After an =, it was meant.
			return
		}
		name, _, _ := strings.Cut(f.Value.String(), "=")
		long, isLong := strings.CutPrefix(name, "--")
		if isLong && flags.Lookup(long) != nil || len(name) == 2 && name[0] == '-' && flags.ShorthandLookup(name[1:]) != nil {
			err = errors.Join(err, flagError(f.Name, "it has no value, as %s is a flag; give it one", name))
		}
	})
	return err
}
