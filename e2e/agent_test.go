//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

const threeTurns = `cases: cases.csv
turns:
  - { user: "I am {{q}}", assert: [{ equals: "1 I am {{q}}" }, { not-calls: recall }] }
  - { user: Hello, assert: [{ equals: "2 I am {{q}}" }] }
  - { user: Who am I?, assert: [{ calls: { name: recall, args: { said: "I am {{q}}" } } }] }
assert: [{ equals: "3 I am {{q}}" }]
`

const statefulWorker = `import json, os, sys, time
held = open("alive", "w")
said = {}
for line in sys.stdin:
    r = json.loads(line)
    turns = said.setdefault(r["conversationId"], [])
    turns.append(r["prompt"])
    fault = r["vars"].get("faulty") and len(turns) == 2 and r["vars"]["q"]
    if fault == "q10": sys.exit("boom")
    if fault == "q20": time.sleep(600)
    if fault == "q30": print("loading...")
    if fault == "q40": print(json.dumps({"error": "no such order"})); continue
    assert len(r["messages"]) == 2 * len(turns) - 1
    calls = [{"name": "recall", "args": {"said": turns[0], "more": 1}}] if len(turns) == 3 else []
    print(json.dumps({"output": f"{len(turns)} {turns[0]}", "toolCalls": calls, "usage": {"inputTokens": 2}}))
time.sleep(600)
`

func TestAStatefulWorker(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("agent.py", statefulWorker)
	provider := "provider: {type: exec, command: '" + need(t, "python3") + " agent.py', protocol: jsonl, inputs: [agent.py]}\n"
	p.numbered(100, "")
	p.write("a.eval.yaml", provider+threeTurns)
	p.run(0, "-c", "16", "--cache").is("summary.passed", "100", "summary.calls", "300", "summary.inputTokens", "600", "cases.0.transcript.#", "6")
	p.run(0, "--cache").is("summary.cachedCalls", "300")

	p.write("a.eval.yaml", provider+threeTurns+"vars: {faulty: true}\ntimeout: 10s")
	p.write("agent.py", strings.Replace(statefulWorker, `"alive"`, `"held"`, 1))
	_, released := heldOpen(p, "held")
	own, err := os.OpenFile(p.path("held"), os.O_WRONLY, 0) // This keeps it open between workers.
	p.must(err)
	p.run(3, "-c", "4").is("summary.passed", "96", "summary.errored", "4").
		has("cases.10.error", "exit status 1: boom").has("cases.20.error", "timed out").has("cases.30.error", "loading...").has("cases.40.error", "no such order")
	p.must(own.Close())
	released()
}

func TestAWorkerThatAnswersTwiceIsNotGreen(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(5, "provider: {type: exec, protocol: jsonl, command: sh w.sh, inputs: [w.sh]}\nassert: [{equals: ok}]")
	const answer = `echo '{"output": "ok"}'`
	p.write("w.sh", "read x; "+answer+"; "+answer+"; while read x; do "+answer+"; done")
	contains(t, p.gauge(3, "run", "-c", "1", "--cache").all(), "more answers than it was asked for")
	p.gauge(3, "report")
	p.gauge(3, "run", "--resume")
	p.gauge(3, "run", "-c", "1", "--cache")
	p.write("w.sh", "while read x; do "+answer+`; done; echo bye; echo '{"error": null}'`)
	p.run(0)
}

func TestAStatefulApp(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var requests atomic.Int32
	said := map[string][]string{}
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := gjson.GetBytes(body, "session").Str
		mu.Lock()
		defer mu.Unlock()
		said[id] = append(said[id], gjson.GetBytes(body, "message").Str)
		if requests.Add(1)%50 == 0 { // It has changed its state, and then fails.
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		calls := ""
		if len(said[id]) == 3 {
			calls = fmt.Sprintf(`{"function":{"name":"recall","arguments":%q}}`, fmt.Sprintf(`{"said":%q}`, said[id][0]))
		}
		fmt.Fprintf(w, `{"replies":[{"text":"%d %s"}],"toolCalls":[%s]}`, len(said[id]), said[id][0], calls)
	}))
	defer app.Close()
	p := newProject(t, fake.Echo)
	p.numbered(100, "")
	p.write("a.eval.yaml", "provider: {type: http, url: '"+app.URL+"', body: {session: '{{conversationId}}', message: '{{prompt}}'}, output: 'replies[0].text'}\n"+threeTurns)
	if retries := p.run(0, "-c", "16").is("summary.passed", "100").Get("summary.retries").Int(); retries == 0 {
		t.Error("no conversation was restarted")
	}
}

func TestAVarStaysAValueInARequest(t *testing.T) {
	t.Parallel()
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(r.URL.Path, "absent") {
			http.NotFound(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode([]string{r.URL.Path, r.URL.Query().Get("q"), gjson.GetBytes(body, "a").Str, gjson.GetBytes(body, "b").Str, r.Header.Get("Authorization")})
	}))
	defer app.Close()
	p := newProject(t, fake.Echo)
	p.env = append(p.env, "APP="+app.URL, "PASS=open-sesame-123")
	const value = `x", "a": "y & z/?#${PASS} \`
	for _, body := range []string{`{a: "{{v}}", b: "<{{v}}>"}`, `'{"a": {{v}}, "b": "<{{v}}>"}'`} {
		p.write("a.eval.yaml", "provider: {type: http, url: '${APP}/{{v}}?q={{v}}', headers: {Authorization: 'Bearer ${PASS}'}, body: "+body+"}\nprompt: hi\ncases: [{vars: {v: absent}}, {vars: {v: '"+value+"'}}]")
		output := p.run(3, "-c", "1").has("cases.0.error", "HTTP 404").Get("cases.1.output").Str
		report{gjson.Parse(output), t}.is("0", "/"+value, "1", value, "2", value, "3", "<"+value+">", "4", "Bearer [redacted]")
	}
	p.edit("a.eval.yaml", "q={{v}}", "q={{w}}")
	contains(t, p.gauge(2, "run").all(), `a.eval.yaml:1: unknown variable "w"`)
}

func TestContractTools(t *testing.T) {
	contract(t, func(t *testing.T, v vendor, open opener) {
		p := open(func(r fake.Request) fake.Reply {
			switch {
			case !slices.Equal(r.Tools, []string{"lookup", "refund"}):
				return fake.Reply{Status: 400, Text: "no tools"}
			case r.Prompt == "q1", r.Prompt == "q0" && r.Results == nil:
				return fake.Reply{Tool: "lookup", Args: `{"id":7,"full":true}`}
			case r.Prompt == "go on":
				return fake.Reply{Tool: "refund", Args: `{}`}
			}
			return fake.Reply{Text: strings.Join(r.Results, "")}
		}, 2, `tools:
  - { name: lookup, description: Finds an order, parameters: { type: object }, result: '{"late":"{{q}}"}' }
  - { name: refund }
vars: { order: "7" }
turns: [{ user: go on, assert: [{ calls: refund }, { not-calls: lookup }] }]
assert: [{ calls: [{ name: lookup, args: { id: "{{order}}" } }, refund] }, { calls: [refund, lookup] }]`)
		p.run(1).is("cases.0.assertions.#.pass", "[true,true,true,false]", "cases.0.transcript.3.content", `{"late":"q0"}`, "cases.0.toolCalls.#.name", `["lookup","refund"]`).
			has("cases.1.error", "still calling tools")
		contains(t, p.gauge(1, "report").all(), "    user: q0\n    assistant calls lookup(", `    tool: {"late":"q0"}`)
		if last := p.server.Requests()[p.calls()-1].Body.Raw; v.name == "anthropic" || v.name == "google" {
			contains(t, last, "c2lnbmVk") // Signed reasoning goes back as it came.
		}
		p.edit("a.eval.yaml", "not-calls: lookup", "not-calls: lokup")
		contains(t, p.gauge(2, "run").all(), `did you mean "lookup"?`)
	})
}

func TestCodeAndDataAssertions(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	const object = `{"a": {"n": 1.0, "s": "1", "list": [1, 2]}}`
	rows := []graded{
		{object, "is-json", "passed"},
		{"{a: 1}", "is-json: true", "failed"},
		{object, "json: {a.n: 1, a.list.1: 2, 'a.list[0]': '{{one}}', a.s: '{{one}}'}", "passed"},
		{object, "json: {a.s: 1}", "failed"},
		{object, "json: {a.list: [1]}", "failed"},
		{object, "json: {a.none: null}", "failed"},
		{"a b c", "max-words: 3", "passed"},
		{"a b c", "max-words: 2", "failed"},
		{"a", "max-latency: 1m", "passed"},
		{"a", "not-calls: anything", "errored"},
		{`{"toolCalls": [{"name": "x"}]}`, "calls: x", "passed"},
		{"');throw 1;//", "javascript: output === vars.output && toolCalls.length === 0;", "passed"},
		{"a", "javascript: vars.id === '1234567890123456789'", "passed"},
		{"a", `javascript: "const n = output.length; return {pass: n > 1, score: 0.5, reason: 'short'}"`, "failed"},
		{"a", "javascript: output", "errored"},
		{"a", "not-javascript: const forgot = true", "errored"},
		{"a", "not-javascript: JSON.parse(output)", "errored"},
		{"a", `javascript: "({pass: true, score: NaN})"`, "errored"},
		{"a", "javascript: require('fs') && true", "errored"},
		{"a", "javascript: while (true) {}", "errored"},
		{"a", "javascript: function f() { return f() } return f()", "errored"},
		{"$(exit 1)", `script: 'grep -q "\"output\":\"$(echo \$)(exit 1)\"" && echo {\"pass\":true}'`, "passed"},
		{"a", `not-script: 'echo {\"pass\":false}; exit 1'`, "errored"},
		{"a", "script: echo fine", "errored"},
	}
	p.grades("{one: '1', id: 1234567890123456789}", rows)
	p.write("a.eval.yaml", "provider: echo\nprompt: a\nvars: {v: a}\nassert: [{javascript: \"!output.includes('{{v}}')\"}, {javascript: 'a b'}]")
	contains(t, p.gauge(2, "run").all(), "read vars.v instead", "SyntaxError")
}
