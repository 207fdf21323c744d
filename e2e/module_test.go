package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestTheLibraryFromAnotherModule(t *testing.T) {
	t.Parallel()
	const module = "github.com/gauge/gauge"
	p := newProject(t, fake.Echo)
	root, _ := filepath.Abs("..")
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/custom")))
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		p.must(err)
		p.write(name, string(text))
	}
	p.edit("go.mod", "module "+module, "module example.com/custom\nrequire "+module+" v0.0.0\nreplace "+module+" => \""+filepath.ToSlash(root)+"\"")
	goTool := func(code int, args ...string) string {
		t.Helper()
		c := p.command("go", args...)
		c.Env = append(os.Environ(), p.server.Env()...)
		return c.start().wait(code).all()
	}
	lacks(t, strings.ReplaceAll(goTool(0, "list", "-deps", "-test"), module, ""), "openai", "anthropic", "genai")

	goTool(0, "build", "-o", "custom.exe")
	contains(t, p.command(p.path("custom.exe"), "run").start().wait(1).all(), "✓ word-count-under 4", "✗ word-count-under 4 — 5 words", "some-model says one two three")
	contains(t, goTool(1, "test", "-v", "-vet=off"), "--- PASS: TestEvals/words.eval.md/short", "--- FAIL: TestEvals/words.eval.md/long", "5 words")
}
