package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/disk"
)

//go:embed templates
var templates embed.FS

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write gauge.config.yaml and an example eval",
		Long:    "Write gauge.config.yaml and an example eval that runs at once, with or without an API key. Nothing is overwritten.",
		Example: "  gauge init && gauge run",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, _ = config.Load() // Only the keys in .env matter here.
			configName := config.Files[0]
			if _, err := os.Stat(config.Files[1]); err == nil {
				configName = config.Files[1]
			}
			eval := strings.Replace(template("router.eval.md"), "PROVIDER\n", firstProvider(), 1)
			if err := errors.Join(a.create(configName, template("gauge.config.yaml")), a.create("evals/router.eval.md", eval)); err != nil {
				return err
			}
			fmt.Fprintln(a.Stdout, "\nNext: gauge run")
			return nil
		},
	}
}

func template(name string) string {
	text, _ := templates.ReadFile("templates/" + name + ".txt") // The names are constants, and a test runs init.
	return string(text)
}

// firstProvider is a small model of a vendor whose key is set, or else rules.
func firstProvider() string {
	for _, vendor := range [][2]string{
		{"OPENAI_API_KEY", "openai/gpt-4o-mini"},
		{"ANTHROPIC_API_KEY", "anthropic/claude-haiku-4-5"},
		{"GOOGLE_API_KEY", "google/gemini-2.5-flash"},
		{"GEMINI_API_KEY", "google/gemini-2.5-flash"},
	} {
		if os.Getenv(vendor[0]) != "" {
			return "provider: " + vendor[1] + "\n"
		}
	}
	return template("rules")
}

// create writes a new file, and leaves one that exists.
func (a *app) create(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return disk.WriteError(path, err)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		fmt.Fprintf(a.Stdout, "kept    %s, which exists\n", path)
		return nil
	} else if err != nil {
		return disk.WriteError(path, err)
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err == nil {
		fmt.Fprintf(a.Stdout, "created %s\n", path)
	}
	return disk.WriteError(path, err)
}
