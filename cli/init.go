package cli

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/editor"
	"github.com/gauge/gauge/internal/synthetic"
)

//go:embed templates
var templates embed.FS

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write gauge.config.yaml and an example eval, or task",
		Long:    "Write gauge.config.yaml and an example that runs at once, with or without an API key. Nothing is overwritten.",
		Example: "  gauge init && gauge run\n  gauge init --task && gauge sample",
		Args:    cobra.NoArgs,
	}
	task := cmd.Flags().Bool("task", false, "write an example task for the release gate, with synthetic items and labels")
	cmd.RunE = func(*cobra.Command, []string) error {
		_, _ = config.Load() // Only the keys in .env matter here.
		configName := config.Files[0]
		if _, err := os.Stat(config.Files[1]); err == nil {
			configName = config.Files[1]
		}
		files, next := [][2]string{{"evals/router.eval.md", strings.Replace(template("router.eval.md"), "PROVIDER\n", firstProvider(), 1)}}, "gauge run"
		if *task {
			corpus, labels := synthetic.Tickets()
			files = [][2]string{{"triage.task.yaml", template("triage.task.yaml")}, {"triage/guidelines.md", template("guidelines.md")}, {"triage/tickets.jsonl", corpus}, {"triage/labels.jsonl", labels}}
			next = "gauge sample, then gauge eval --split dev, then gauge eval --split holdout --threshold high"
		}
		for _, file := range append([][2]string{{configName, template("gauge.config.yaml")}}, files...) {
			if err := a.create(file[0], file[1]); err != nil {
				return err
			}
		}
		a.printf("\nNext: %s\n", next)
		return a.writeSchemas()
	}
	return cmd
}

// writeSchemas gives editors the schemas of this very binary. They are gauge's
// own files, so they are replaced.
func (a *app) writeSchemas() error {
	var store gauge.Store
	err := store.Prepare()
	for name, text := range editor.Schemas(a.Registry) {
		err = errors.Join(err, disk.ReplaceDerived(store.Path("schemas/"+name), disk.Writing([]byte(text))))
	}
	return err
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
	err := disk.Create(path, []byte(text))
	if errors.Is(err, fs.ErrExist) {
		a.printf("kept    %s, which exists\n", path)
		return nil
	} else if err == nil {
		a.printf("created %s\n", path)
	}
	return err
}
