package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]string{"python-agent": "python3", "node-agent": "node", "http-app": "python3", "rag": "python3"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, program)
			p := newProject(t, fake.Echo)
			p.must(os.CopyFS(p.dir, os.DirFS("../examples/"+name)))
			if name == "http-app" {
				app := p.command(program, "app.py", "0").start()
				t.Cleanup(func() { _ = app.Wait() })
				eventually(t, "the app", func() bool { return strings.HasSuffix(app.stdout.String(), "\n") })
				p.env = append(p.env, "APP_URL="+strings.TrimSpace(app.stdout.String()))
			}
			p.run(0).is("notes", "[]")
			equal(t, "calls to a vendor", p.calls(), 0)
			if name == "rag" {
				p.edit("answer.py", `+ "."`, `+ " at most."`)
				p.run(1).has("cases.0.assertions.1.message", "unsupported words: ['at', 'most']")
			}
		})
	}
}
