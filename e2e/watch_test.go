//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestWatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	// save replaces a file by rename, as editors do.
	save := func(name, text string) {
		p.write(name+"~", text)
		p.must(os.Rename(p.path(name+"~"), p.path(name)))
	}
	p.write("evals/a.eval.yaml", "provider: openai/m\nprompt: a1")
	p.write("evals/b.eval.yaml", "provider: openai/m\nprompt: '{{q}}'\ncases: ../data/b.csv")
	p.write("data/b.csv", "q\nb1\n")
	p.write("src/agent.sh", "echo c1")
	p.write("evals/c.eval.yaml", "provider: {type: exec, command: sh src/agent.sh, inputs: ['src/*.sh']}\nprompt: c")
	run, rounds := p.start("watch", "-r", "csv", "-c", "1"), 0
	round := func() {
		t.Helper()
		rounds++
		eventually(t, "a round", func() bool { return strings.Count(run.stderr.String(), "watching for changes") >= rounds })
	}
	round()
	for _, change := range [][2]string{
		{"evals/a.eval.yaml", "provider: openai/m\nprompt: a2"},
		{"data/b.csv", "q\nb2\n"},
		{"evals/new/d.eval.yaml", "provider: openai/m\nprompt: d1"},
		{"evals/a.eval.yaml", "provider: [\n"},
		{"src/agent.sh", "echo c2"},
		{"evals/a.eval.yaml", "provider: openai/m\nprompt: a3"},
		{"gauge.config.yaml", "timeout: 1m"},
	} {
		p.write("notes.txt", change[1])
		save(change[0], change[1])
		round()
	}
	p.must(run.Process.Signal(os.Interrupt))
	run.wait(130)
	var outputs []string
	for line := range strings.Lines(run.stdout.String()) {
		outputs = append(outputs, strings.Replace(strings.Split(line, ",")[5], "output", "|", 1))
	}
	equal(t, "the runs", strings.Join(outputs, " "), "| a1 b1 c1 | a2 | b2 | d1 | c2 | a3 | a3 b2 c2 d1")
	equal(t, "errors shown", strings.Count(run.stderr.String(), "invalid YAML"), 1)
}
