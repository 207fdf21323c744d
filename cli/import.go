package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/promptfoo"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import promptfooconfig.yaml",
		GroupID: "Evals:",
		Short:   "Translate a promptfoo suite",
		Long: `Translate a promptfoo suite into eval files beside its config. Nothing is
overwritten, and none of the suite's code is run.

What cannot keep its meaning is listed with its line, and the exit code is then 1.
A case that lost a check has a TODO assertion, which errors until you replace it.`,
		Example: "  gauge import promptfooconfig.yaml && gauge run",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("import takes one config; run it as `gauge import promptfooconfig.yaml`")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			result, err := promptfoo.Import(args[0])
			if err != nil {
				return err
			}
			if err := createAll(result.Files); err != nil {
				return err
			}
			a.printImport(result)
			return nil
		},
	}
}

func (a *app) printImport(result *promptfoo.Result) {
	for _, file := range result.Files {
		detail := ""
		if file.Cases > 0 {
			detail = ": " + words.Count(file.Cases, "case")
		}
		if file.Blocked > 0 {
			detail += ", " + words.Number(file.Blocked) + " with a TODO"
		}
		a.printf("created %s%s\n", words.Printable(file.Path), detail)
	}
	for _, note := range result.Notes {
		a.printf("note: %s\n", words.Printable(note))
	}
	if len(result.Problems) == 0 {
		a.printf("\nNext: gauge run\n")
		return
	}
	a.printError(errors.Join(result.Problems...))
	a.printf("\n%s to settle before you rely on `gauge run`.\n", words.Count(len(result.Problems), "difference"))
	a.exit = gauge.Fail.ExitCode()
}

// createAll writes all of the files or none, as part of a suite could pass
// where the whole would not.
func createAll(files []promptfoo.File) error {
	var existing []error
	for _, file := range files {
		if _, err := os.Lstat(file.Path); err == nil {
			existing = append(existing, syntax.Pos{File: file.Path}.Errorf("the file exists, so nothing was written; move it or delete it, and import again"))
		}
	}
	if existing != nil {
		return errors.Join(existing...)
	}
	for i, file := range files {
		if err := disk.Create(file.Path, []byte(file.Text)); err != nil {
			for _, written := range files[:i] {
				_ = os.Remove(written.Path)
			}
			return err
		}
	}
	return nil
}
