package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

func TestCacheKey(t *testing.T) {
	t.Parallel()
	answer := func(fake.Request) fake.Reply { return fake.Reply{Text: `{"pass":true}`, Delay: 5 * time.Millisecond} }
	p, other := newProject(t, answer), newProject(t, answer)
	p.write("gauge.config.yaml", "cache: true")
	p.write("a.eval.yaml", "provider: {type: openai-compat, baseUrl: "+p.server.URL+"/v1, model: m}\nprompt: hi\nscenario: {system: one}\n"+
		"params: {seed: 1, topP: 1}\nschema: {type: object, required: [pass]}\njudge: openai/gpt-4o\nassert: [{llm-judge: good}]")
	first := p.run(0).is("summary.calls", "2")
	p.run(0).is("summary.calls", "0", "summary.cachedCalls", "2", "summary.costUSD", "0", "cases.0.cached", "true", "cases.0.latencyMs", first.Get("cases.0.latencyMs").Raw)
	for _, c := range [][3]string{
		{"seed: 1, topP: 1", "topP: 1, seed: 1", "0"},
		{"type: object, required: [pass]", "required: [pass], type: object", "0"},
		{"system: one", "system: two", "2"},
		{"seed: 1", "seed: 0", "1"},
		{p.server.URL, other.server.URL, "1"},
		{"gpt-4o", "gpt-5", "1"},
		{"prompt: hi", "repeat: 2\nprompt: hi", "2"},
	} {
		p.edit("a.eval.yaml", c[0], c[1])
		equal(t, "calls after "+c[1], p.run(0).Get("summary.calls").Raw, c[2])
	}
	p.run(0, "--no-cache").is("summary.calls", "4")
	for name, text := range p.stored(".gauge/cache") {
		p.write(name, text[:len(text)-1])
	}
	p.run(0).is("summary.calls", "4")
}

func TestIdenticalCallsArePaidOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Delay: 20 * time.Millisecond} })
	p.write("a.eval.yaml", "provider: openai/m\nprompt: hi\ncases: [{}, {}, {}, {}]")
	p.run(0, "--cache").is("summary.calls", "1", "summary.cachedCalls", "3")
}

func TestAProgramIsCachedOnlyByItsInputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("agent.sh", "echo one")
	p.write("a.eval.yaml", "provider: {type: exec, command: sh agent.sh}\nprompt: hi")
	p.run(0, "--cache")
	p.run(0, "--cache").is("cases.0.cached", "false")
	p.edit("a.eval.yaml", "agent.sh", "agent.sh, inputs: ['*.sh']")
	p.run(0, "--cache")
	p.run(0, "--cache").is("cases.0.cached", "true")
	p.write("agent.sh", "echo two")
	p.run(0, "--cache").is("cases.0.output", "two")
	p.edit("a.eval.yaml", "*.sh", "*.py")
	contains(t, p.gauge(2, "run", "--cache").all(), "matches no file")
}

func TestRunsAtOnceInOneFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(200, "provider: openai/m")
	p.write("b.eval.yaml", p.read("a.eval.yaml"))
	a, b := p.start("run", "--cache", "-u", "-r", "json", "a.eval.yaml"), p.start("run", "--cache", "-u", "-r", "json", "b.eval.yaml")
	a.wait(0).json().is("evals.#.file", `["a.eval.yaml"]`)
	b.wait(0).json().is("evals.#.file", `["b.eval.yaml"]`)
	for name, text := range p.stored(".gauge") {
		if strings.HasSuffix(name, ".jsonl") {
			text = "[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",") + "]"
		}
		if strings.Contains(name, ".json") && !gjson.Valid(text) {
			t.Errorf("%s is not JSON", name)
		}
	}
	equal(t, "baseline entries", gjson.Get(p.read(".gauge/baseline.json"), "cases.#").Int(), 400)
}
