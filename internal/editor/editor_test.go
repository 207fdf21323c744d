package editor

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the files in schemas/")

func TestThePublishedSchemasAreTheLoaders(t *testing.T) {
	for name, want := range Schemas(nil) {
		path := filepath.Join("../../schemas", name)
		if *update {
			_ = os.WriteFile(path, []byte(want), 0o666)
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is out of date; run go test ./internal/editor -update", name)
		}
	}
}

func mismatch(t *testing.T, kind, yaml string) string {
	t.Helper()
	source, _ := syntax.ParseJSON([]byte(Schemas(nil)[kind+".schema.json"]))
	compiled, err := schema.Compile(source)
	doc, yamlErr := syntax.ParseYAML(syntax.Pos{File: kind, Line: 1}, yaml)
	if err != nil || yamlErr != nil {
		t.Fatal(err, yamlErr)
	}
	problem, _ := compiled.Mismatch(doc.String())
	return problem
}

func TestSchemasTakeTheExamplesAndRefuseSlips(t *testing.T) {
	evals, _ := filepath.Glob("../../examples/*/*.eval.*")
	for _, path := range append(evals, "../../cli/templates/triage.task.yaml.txt", "../../cli/templates/gauge.config.yaml.txt") {
		text, err := syntax.ReadText(path)
		if strings.HasSuffix(path, ".md") {
			text, _, _, err = syntax.SplitFrontmatter(path, text)
		}
		kind := strings.Split(filepath.Base(path), ".")[1]
		if problem := mismatch(t, kind, text); err != nil || problem != "" {
			t.Errorf("%s: %v %s", path, err, problem)
		}
	}
	for yaml, kind := range map[string]string{"asserts: []": "eval", "assert: [{contians: a}]": "eval", "minPassRate: 85": "eval", "concurrency: 0": "config", "kinds: [a]": "task"} {
		if mismatch(t, kind, yaml) == "" {
			t.Errorf("the %s schema takes %q", kind, yaml)
		}
	}
}
