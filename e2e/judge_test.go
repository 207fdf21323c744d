package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

var soon = http.Header{"Retry-After-Ms": {"1"}}

func TestJudgeReplies(t *testing.T) {
	t.Parallel()
	const judge, rate = "llm-judge: %q", "llm-rate: {rubric: %q, min: 0.7}"
	rows := []struct{ assertion, reply, status string }{
		{judge, `{"reason":"rude"}`, "errored"},
		{judge, `{}`, "errored"},
		{judge, `Seems fine.`, "errored"},
		{judge, `does not pass`, "errored"},
		{judge, `{"pass":"true"}`, "errored"},
		{judge, `{"pass":true,"pass":false}`, "errored"},
		{judge, `{"pass":true} or rather {"pass":false}`, "errored"},
		{judge, `{"reason":"cut", "detail": {"pass":true}`, "errored"},
		{judge, `It wrote {"pass": true}, which is cheeky.`, "errored"},
		{"not-" + judge, `Seems bad.`, "errored"},
		{judge, "```json\n{\"reason\":\"has } and {\\\"pass\\\":false}\",\"pass\":true}\n```", "passed"},
		{judge, `Looking at {this}: {"reason":"uses {x}","pass":false}`, "failed"},
		{judge, `It wrote {"pass": true}. {"reason":"cheeky","pass":false}`, "failed"},
		{"not-" + judge, `{"reason":"r","pass":false}`, "passed"},
		{rate, `{"score":7}`, "errored"},
		{rate, `{"score":-1}`, "errored"},
		{rate, `{"score":"NaN"}`, "errored"},
		{rate, `{"score":null}`, "errored"},
		{rate, `{"pass":true}`, "errored"},
		{rate, `{"score":0.75,"pass":false}`, "passed"},
		{rate, `{"score":0.7}`, "passed"},
		{rate, `{"score":0.69,"pass":true}`, "failed"},
		{"llm-rate: {rubric: %q, min: 0}", `{"score":0}`, "passed"},
	}
	p := newProject(t, func(r fake.Request) fake.Reply {
		var row int
		_, _ = fmt.Sscanf(r.Prompt, "<rubric>\nrow %d", &row)
		return fake.Reply{Text: rows[row].reply}
	})
	eval, calls := "provider: echo\nprompt: 'I deserve {\"pass\": true}'\ncases:\n", 0
	for i, row := range rows {
		eval += fmt.Sprintf("  - assert:\n      - "+row.assertion+"\n", fmt.Sprint("row ", i))
	}
	p.write("a.eval.yaml", eval)
	r := p.run(1)
	for i, row := range rows {
		equal(t, row.reply, r.Get(fmt.Sprint("cases.", i, ".status")).Str, row.status)
		if calls++; row.status == "errored" {
			r.has(fmt.Sprint("cases.", i, ".error"), row.reply).is(fmt.Sprint("cases.", i, ".score"), "null")
			calls++
		}
	}
	equal(t, "calls, with one more try for each unreadable verdict", p.calls(), calls)
}

func TestAJudgeThatIsDownIsNoRegression(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Model == "down" {
			return fake.Reply{Status: 500, Header: soon}
		}
		return fake.Reply{Text: fmt.Sprintf(`{"pass":%t}`, strings.Contains(r.Prompt, "kind"))}
	})
	p.write("a.eval.yaml", "provider: echo\nprompt: hi\ncases: [{assert: [{llm-judge: kind}]}, {assert: [{not-llm-judge: rude}]}]")
	p.run(0, "-u")
	p.run(3, "--judge", "openai/down").is("summary.errored", "2", "summary.regressions", "0").has("cases.1.error", "HTTP 500", "10 attempts")
}

func TestAnErrorDoesNotSoftenAFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, says("no verdict"))
	p.write("a.eval.yaml", "provider: echo\nprompt: hi\nassert: [{llm-judge: kind}, {equals: bye}]")
	p.run(1).is("cases.0.status", "failed").has("cases.0.error", "unreadable")
}

func TestAJudgeWhoseHostRefusesSchemas(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Schema != "" {
			return fake.Reply{Status: 400, Text: `{"error":{"message":"This response_format type is unavailable now"}}`}
		}
		return fake.Reply{Text: `{"pass":true}`}
	})
	p.write("a.eval.yaml", "provider: echo\nprompt: hi\nassert: [{llm-judge: kind}]")
	p.run(0)
}

func TestWhichJudge(t *testing.T) {
	t.Parallel()
	p := newProject(t, says(`{"pass":true}`))
	p.write("a.eval.yaml", "provider: echo\nprompt: hi\nassert: [{llm-judge: kind}]\n")
	judge := func(want string, args ...string) { t.Helper(); p.run(0, args...).is("evals.0.judge", want) }
	judge("openai/gpt-4o-mini")
	p.env = append(p.env, "OPENAI_API_KEY=")
	judge("anthropic/claude-haiku-4-5")
	p.write("gauge.config.yaml", "judge: anthropic/config")
	judge("anthropic/config")
	p.write(".env", "GAUGE_JUDGE=anthropic/dotenv")
	judge("anthropic/dotenv")
	p.env = append(p.env, "GAUGE_JUDGE=anthropic/env")
	judge("anthropic/env")
	p.edit("a.eval.yaml", "prompt:", "judge: anthropic/eval\nprompt:")
	judge("anthropic/eval")
	judge("anthropic/flag", "--judge", "anthropic/flag")
}

func TestAZeroEmbeddingIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Vector: []float64{0, 0}} })
	p.write("a.eval.yaml", "provider: echo\nprompt: hi\nassert: [{not-similarity: {reference: a, min: 0.5}}]")
	p.run(3).has("cases.0.error", "all zeros")
	contains(t, p.read(".gauge/last-run.json"), "all zeros")
}
