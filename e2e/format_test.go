package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

// router plays a support router, a science teacher and a kind judge.
func router(r fake.Request) fake.Reply {
	for _, rule := range [][2]string{
		{"<rubric>", `{"reason":"fine","pass":true,"score":0.9}`}, {"password", "auth"}, {"refund", "billing"},
		{"sentiment", "pos"}, {"photosynthesis", "Plants eat sunlight."}, {"tool", `{"tool":"web_search","args":{}}`},
	} {
		if strings.Contains(r.Prompt, rule[0]) {
			return fake.Reply{Text: rule[1]}
		}
	}
	return fake.Reply{Text: "Paris.", Vector: []float64{1, float64(len(r.Prompt)) / 100}}
}

var latency = regexp.MustCompile(`\d+ms`)

func TestQuickstart(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Body.Get("temperature").Exists() {
			return fake.Reply{Status: 400, Text: `{"error":{"message":"no temperature","param":"temperature"}}`}
		}
		return router(r)
	})
	p.write("evals/router.eval.md", `---
provider: openai/gpt-4o-mini
scenario:
  system: |
    You are a support router.
  vars:
    input: "I forgot my password"
assert:
  - contains: "auth"
  - llm-judge: "Routes correctly without asking a clarifying question"
---

User request: {{input}}
`)
	equal(t, "the report", latency.ReplaceAllString(p.gauge(0, "run").all(), "1ms"), `✓ evals/router.eval.md (1ms)
  ✓ contains "auth"
  ✓ llm-judge "Routes correctly without asking a clarifying question"

Pass rate 100.0% (95% CI 20.7–100.0%, n=1) · 2 calls · 200 tokens in, 40 out · cost <$0.0001 · judge openai/gpt-4o-mini

1 passed, 0 failed, 1 total
`)
	calls := p.server.Requests()
	equal(t, "the system text", calls[0].System, "You are a support router.\n")
	equal(t, "the prompt", calls[0].Prompt, "User request: I forgot my password")
	contains(t, calls[1].Prompt, "Routes correctly", "User request: I forgot my password", "<output>\nauth\n</output>")
}

func TestMatrixCases(t *testing.T) {
	t.Parallel()
	p := newProject(t, router)
	p.write("evals/router.eval.md", `---
provider: openai/gpt-4o-mini
assert:
  - regex: "/^(auth|billing|technical|other)$/"   # every case
cases:
  - name: password-reset
    vars: { input: "I forgot my password" }
    assert: [{ equals: "auth" }, { llm-rate: { rubric: routes at once, min: 0.8 } }]
  - name: refund
    vars: { input: "I want a refund" }
    assert: [{ equals: "other" }]
---

Classify the request into one category slug: {{input}}
`)
	contains(t, latency.ReplaceAllString(p.gauge(1, "run").all(), "1ms"), `✓ evals/router.eval.md › password-reset (1ms)
  ✓ regex /^(auth|billing|technical|other)$/
  ✓ equals "auth"
  ✓ llm-rate "routes at once" >= 0.8
✗ evals/router.eval.md › refund (1ms)
  ✓ regex /^(auth|billing|technical|other)$/
  ✗ equals "other" — the output differs
    output: billing
`, "\n1 passed, 1 failed, 2 total\n")
}

func TestEachShapeOfEval(t *testing.T) {
	t.Parallel()
	p := newProject(t, router)
	p.env = append(p.env, "DEEPSEEK_API_KEY=deepseek-key", "OPENAI_ORG_ID=org", "OPENAI_CUSTOM_HEADERS=X-Private: yes")
	p.write("yaml.eval.yml", "provider: openai/gpt-4o\nprompt: \"Classify sentiment (pos/neg): {{text}}\"\nvars: {text: good}\nassert:\n  - regex: \"/^(pos|neg)$/\"\n")
	p.write("teacher.eval.md", "---\nprovider: anthropic/claude-opus-4-8\nscenario:\n  system: You are a patient science teacher.\nvars:\n  topic: photosynthesis\n"+
		"assert:\n  - contains: \"sunlight\"\n---\n\nExplain {{topic}} to a 10-year-old in two sentences.\n")
	p.write("compat.eval.md", "---\nprovider:\n  type: openai-compat\n  baseUrl: "+p.server.URL+"/v1\n  model: deepseek-chat\n  apiKeyEnv: DEEPSEEK_API_KEY\n"+
		"assert:\n  - json-schema:\n      type: object\n      required: [tool, args]\n      properties:\n        tool: { enum: [web_search, calculator] }\n---\nPick a tool\n")
	p.write("similar.eval.md", "---\nprovider: openai/gpt-4o\ncases: [{name: a}, {name: b}, {name: c}]\nassert:\n  - similarity:\n      reference: \"The capital of France is Paris.\"\n      min: 0.8\n---\nCapital?\n")
	p.run(0).is("summary.passed", "6", `evals.#(file=="similar.eval.md").embedding`, "openai/text-embedding-3-small")
	references := 0
	for _, r := range p.server.Requests() {
		if r.Model == "deepseek-chat" {
			equal(t, "the other host's key", r.Header.Get("Authorization"), "Bearer deepseek-key")
			lacks(t, fmt.Sprint(r.Header), fake.Key, "Organization", "X-Private")
		}
		if strings.HasPrefix(r.Prompt, "The capital") {
			references++
		}
	}
	equal(t, "embeddings of the reference", references, 1)
}

func TestHarnessesOverExec(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	need(t, "node")
	p := newProject(t, router)
	p.write("my_agent.py", "import sys\nprint('search' if 'flights' in sys.stdin.read() else 'calculator')\n")
	p.write("agent.eval.md", "---\nprovider:\n  type: exec\n  command: \"python3 my_agent.py --tool-router\"\nassert:\n  - llm-judge: \"Selected the search tool, not the calculator\"\n---\n\nFind me flights to Lisbon under $600.\n")
	p.write("dist/agent.js", "console.log(/\\d/.test(require('fs').readFileSync(0, 'utf8')) ? 'calculator' : 'web_search')")
	p.write("tools.eval.md", `---
provider:
  type: exec
  command: "node dist/agent.js --print-tool"
cases:
  - name: weather-needs-search
    vars: { q: "what's the weather in Lisbon?" }
    assert: [{ equals: "web_search" }]
  - name: math-needs-calc
    vars: { q: "what is 4.2% of 1,900?" }
    assert: [{ equals: "calculator" }]
---

{{q}}`)
	p.run(0).is("cases.#.output", `["search","web_search","calculator"]`, "summary.costUSD", "null")
}

func TestValuesStayAsWritten(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("a.eval.md", "\ufeff"+strings.ReplaceAll(`---
provider: echo
scenario:
  system: "{{greeting}}"
  vars: { greeting: "Hi {{who}}", who: scenario, layer: scenario }
vars:
  who: spec
  layer: spec
  html: 'a < b & "c"'
  plain: [00501, 1.10, no, 1234567890123456789, true]
  zip: 00501
  object: { z: 1, a: { b: "<i>" } }
  inert: "{{zip}}"
cases: [{ name: only, vars: { who: case } }]
assert: [{ regex: '/^{{html}} .* \{{zip}}/s' }, { contains: "{{plain}}" }]
---
{{html}} {{ zip }} {{plain}} {{object}} {{object.a.b}} {{layer}}
---
{{inert}} \{{zip}} {"n":{{{zip}}}}
`, "\n", "\r\n"))
	p.run(0).is("summary.total", "1", "cases.0.system", "Hi case",
		"cases.0.output", `a < b & "c" 00501 ["00501",1.10,"no",1234567890123456789,true] {"z":1,"a":{"b":"<i>"}} <i> spec`+"\n---\n"+`{{zip}} {{zip}} {"n":{00501}}`)
}

func TestAssertions(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	rows := []graded{
		{"billing", "equals: billing", "passed"},
		{"Billing", "equals: billing", "failed"},
		{"007", "equals: 007", "passed"},
		{"7", "equals: 007", "failed"},
		{"<think>auth?</think>billing", "equals: billing", "passed"},
		{"<think>auth?</think>billing", "contains: auth", "failed"},
		{"<think>billing", "not-contains: auth", "errored"},
		{"STRASSE", "icontains: straße", "passed"},
		{"a refund", "starts-with: refund", "failed"},
		{"a refund", "contains-any: [credit, refund]", "passed"},
		{"a refund", "contains-all: [credit, refund]", "failed"},
		{"a refund", "not-contains-any: [credit, refund]", "failed"},
		{"a refund", "not-contains-all: [credit, refund]", "passed"},
		{"AUTH", "regex: /^auth$/i", "passed"},
		{"a\nb", "regex: ^b$", "failed"},
		{"a\nb", "regex: /^b$/m", "passed"},
		{"a\nb", "regex: /a.b/s", "passed"},
		{"ab", "regex: /b/y", "failed"},
		{"ab", "regex: /A/iy", "passed"},
		{"A\nB é.", `regex: '/^a[\s\S]\D\W\S[.]$/i'`, "passed"},
		{"A\nB", "regex: /a.b/i", "failed"},
		{"A\nB", "regex: /a.b/is", "passed"},
		{"price 5", `regex: '(?<=price )\d'`, "passed"},
		{"axb", "regex: '/^{{dot}}$/'", "failed"},
		{"a.b", "regex: '/^{{dot}}$/'", "passed"},
		{strings.Repeat("a", 40) + "!", `not-regex: '^(a+)+\1$'`, "errored"},
		{"```json\n{\"a\": 1}\n```", "json-schema: {required: [a]}", "passed"},
		{`Here: {"a": 1}`, "json-schema: {required: [a]}", "failed"},
		{`{"a": 1} {"a": 2}`, "json-schema: {required: [a]}", "failed"},
		{`{"a": "x"}`, "json-schema: {properties: {a: {format: email}}}", "failed"},
		{`"ab"`, "json-schema: {pattern: '^a(?=b)'}", "passed"},
	}
	p.grades("{dot: a.b}", rows)
}

// graded is the status that an assertion gives an output.
type graded struct{ output, assertion, status string }

func (p *project) grades(vars string, rows []graded) {
	p.Helper()
	eval := "provider: echo\nprompt: '{{output}}'\nvars: " + vars + "\ncases:\n"
	for _, row := range rows {
		eval += fmt.Sprintf("  - vars: {output: %q}\n    assert:\n      - %s\n", row.output, row.assertion)
	}
	p.write("a.eval.yaml", eval)
	for i, c := range p.run(1).is("cases.#", strconv.Itoa(len(rows))).Get("cases").Array() {
		equal(p.T, fmt.Sprintf("%s on %q (%s)", rows[i].assertion, rows[i].output, c.Get("error")), c.Get("status").Str, rows[i].status)
	}
}

func TestBadEvalsAreRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	const head = "provider: openai/m\nprompt: hi\n"
	for eval, message := range map[string]string{
		head + "asserts: [{equals: a}]":                                   `:3: unknown key "asserts"; did you mean "assert"?`,
		head + "assert:\n  - contians: a":                                 `:4: unknown assertion "contians"; did you mean "contains"?`,
		head + "assert:\n  - llm-rate:\n      treshold: 1":                `:5: unknown key "treshold"; use one of rubric, min`,
		head + "assert: [{llm-rate: {rubric: a, min: 8}}]":                `:3: min is "8"; make it a number from 0 to 1`,
		head + "vars:\n  a: 1\n  assert:\n    - equals: a":                `:5: assert is indented under vars`,
		head + "cases:\n  - vars:\n      assert: [{equals: a}]":           `:5: assert is indented under vars`,
		head + "assert:\n":                                                `:3: assert is empty`,
		head + "assert:\n  - equals: a\n    contains: b":                  `:4: an assertion has one key`,
		head + "assert: [{equals: a}]\nassert: []":                        `:4: the key "assert" is already on line 3`,
		head + "assert: [{contains: ''}]":                                 `:3: contains of an empty value tests nothing`,
		head + "assert:\n  - contains: #1":                                `:4: contains has no value`,
		head + "assert: [{regex: '(yes|)'}]":                              `matches every output`,
		head + "assert: [{regex: '(a'}]":                                  `:3: error parsing regexp`,
		head + "assert:\n  - regex: \"\\d\"":                              `:4: invalid YAML: found unknown escape character; use single quotes`,
		head + "assert: [{json-schema: {requried: [a]}}]":                 `did you mean "required"?`,
		head + "assert: [{json-schema: {$ref: 'other.json'}}]":            `may only point inside the schema`,
		head + "assert: [{not-regex: /a/I}]":                              `unknown regex flag 'I'`,
		head + "cases: []":                                                `:3: there are no cases here`,
		head + "cases: none.csv":                                          `:3: cannot read none.csv`,
		head + "cases:\n  - name: a\n  - name: a":                         `:5: another case, on line 4, is already named "a"`,
		head + "timeout: 30":                                              `:3: timeout is "30"; make it a time with its unit`,
		head + "vars: &a {b: *a}":                                         `refers to itself`,
		head + "scenario:\n  system: A router. Queues: {{queues}}.":       `:4: invalid YAML: mapping values are not allowed in this context; put the value in quotes: system: "A router. Queues: {{queues}}."`,
		"provider: openai/m\nprompt: {{q}}":                               `:2: YAML reads {{…}} as a mapping; put the value in quotes: prompt: "{{q}}"`,
		"provider: openai/m\nprompt: |\n  a\n  {{nmae}}\nvars: {name: a}": `:4: unknown variable "nmae"; did you mean "name"?`,
		"provider: openai/m\nprompt: a {{name}":                           `is not a placeholder`,
		"provider: opnai/m\nprompt: hi":                                   `:1: unknown provider "opnai"; did you mean "openai"?`,
		"provider: {type: exec, comand: ls}\nprompt: hi":                  `did you mean "command"?`,
		"provider: {type: echo, url: a}\nprompt: hi":                      `unknown key "url"`,
		"provider: anthropic/m\nprompt: hi\nparams: {temperature: 0}":     `takes no temperature`,
		"provider: openai/m":                                              `there is no prompt`,
		"prompt: hi":                                                      `there is no provider`,
	} {
		p := newProject(t, fake.Echo)
		p.write("good.eval.yaml", head)
		p.write("a.eval.yaml", eval)
		run := p.gauge(2, "run")
		contains(t, run.stderr.String(), "a.eval.yaml:", message)
		equal(t, "stdout", run.stdout.String(), "")
		equal(t, "calls", p.calls(), 0)
	}
}

func TestBanking77(t *testing.T) {
	t.Parallel()
	data := shared(t, "data/banking77/test.csv")
	text, err := os.ReadFile(data)
	records, csvErr := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || csvErr != nil {
		t.Fatal(err, csvErr)
	}
	classify := func(text string) string {
		for _, rule := range [][2]string{{"exchange rate", "exchange_rate"}, {"refund", "request_refund"}} {
			if strings.Contains(text, rule[0]) {
				return rule[1]
			}
		}
		return "card_arrival"
	}
	want := 0
	for _, record := range records[1:] {
		if classify(record[0]) == record[1] {
			want++
		}
	}
	for _, provider := range []string{
		"{type: rules, rules: [{match: exchange rate, reply: exchange_rate}, {match: refund, reply: request_refund}, {reply: card_arrival}]}",
		"openai/gpt-4o-mini",
		`{type: exec, command: 'case $(cat) in *"exchange rate"*) echo exchange_rate;; *refund*) echo request_refund;; *) echo card_arrival;; esac'}`,
	} {
		p := newProject(t, func(r fake.Request) fake.Reply { return fake.Reply{Text: classify(r.Prompt)} })
		p.write("a.eval.yaml", fmt.Sprintf("provider: %s\nprompt: '{{text}}'\ncases: %s\nassert: [{equals: '{{category}}'}]", provider, data))
		p.run(1).is("summary.total", "3080", "summary.passed", strconv.Itoa(want), "summary.errored", "0")
	}
}
