package promptfoo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
	_ "github.com/gauge/gauge/provider/all"
)

const configName = "promptfooconfig.yaml"

// importArchive translates a config that is followed by its files, as txtar. It
// reads nothing from the disk.
func importArchive(suite string) (*Result, error) {
	archive := txtar.Parse([]byte(suite))
	files := map[string][]byte{configName: archive.Comment}
	for _, file := range archive.Files {
		files[file.Name] = file.Data
	}
	return translate(configName, source{
		readText: func(name string) (string, error) {
			if data, ok := files[name]; ok && filepath.IsLocal(name) {
				return syntax.Text(name, data)
			}
			return "", syntax.OpenError(name, os.ErrNotExist)
		},
		glob: func(dir, pattern string) ([]string, error) {
			pattern = path.Join(dir, pattern)
			return slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool {
				matched, _ := path.Match(pattern, name)
				return !matched
			}), nil
		},
	})
}

// checkResult holds for every import: each eval loads in gauge with all its
// cases, each problem has a place, and no case is blocked in silence.
func checkResult(t *testing.T, result *Result) {
	t.Helper()
	for _, problem := range result.Problems {
		if placed, ok := errors.AsType[*syntax.Error](problem); !ok || placed.Pos.Line == 0 || !strings.Contains(problem.Error(), "; ") {
			t.Errorf("%q lacks a line or a remedy", problem)
		}
	}
	for _, file := range result.Files {
		if file.Blocked > 0 && len(result.Problems) == 0 {
			t.Errorf("%s has a placeholder, and no problem was reported", file.Path)
		}
		if file.Cases == 0 {
			continue
		}
		spec, err := gauge.ParseSpec(file.Path, []byte(file.Text))
		if err != nil {
			t.Fatalf("%v\n%s", err, file.Text)
		}
		// A suite comes back with an error if all that it lacks is keys.
		suite, err := gauge.Plan([]*gauge.Spec{spec}, gauge.Options{})
		if suite == nil {
			t.Fatalf("%v\n%s", err, file.Text)
		}
		if want := file.Cases * len(spec.Provider) * max(1, spec.Repeat); suite.Len() != want {
			t.Errorf("gauge plans %d calls, want %d\n%s", suite.Len(), want, file.Text)
		}
	}
}

func TestReadableEval(t *testing.T) {
	result, err := importArchive(`
prompts: ["You route tickets for {{ company }}.\nTicket: {{text}}"]
providers: [openai:gpt-4o-mini, anthropic:messages:claude-haiku-4-5]
evaluateOptions: {repeat: 2, maxConcurrency: 8}
defaultTest:
  vars: {company: Acme}
  options: {provider: "openai:gpt-4o"}
  assert: [{type: javascript, value: output.length < context.vars.text.length}]
tests:
  - description: refund
    vars: {text: [I want a refund, "no"]}
    assert: [{type: llm-rubric, value: Is polite}]
  - vars: {text: "00501", company: Initech}
    assert: [{type: is-json}, {type: icontains-any, value: [a.b, c]}]
`)
	if err != nil || len(result.Files) != 1 || result.Problems != nil {
		t.Fatal(result, err)
	}
	checkResult(t, result)
	want, err := os.ReadFile("testdata/readable.yaml")
	if got := result.Files[0].Text; err != nil || got != string(want) {
		t.Errorf("the eval differs from testdata/readable.yaml (%v):\n%s", err, got)
	}
}

const (
	echo   = "providers: [echo]\n"
	hello  = "prompts: [hello]\n"
	simple = echo + hello
)

func asserting(assertion string) string { return simple + "tests: [{assert: [" + assertion + "]}]" }

// losses each leave a case that cannot pass, and name the line.
var losses = []struct{ suite, problem string }{
	{asserting("{type: contain, value: x}"), ":3: gauge has no contain assertion"},
	{asserting("{value: x}"), "has no type"},
	{asserting("{type: contains}"), "needs a text"},
	{asserting("{type: contains, value: x, transform: output.x}"), `"transform" has no counterpart`},
	{asserting("{type: contains-any, value: 'a,,b'}"), "empty value"},
	{asserting("{type: regex, value: '(?i)a'}"), "no inline flags"},
	{asserting("{type: regex, value: 'a*'}"), "matches every output"},
	{asserting("{type: starts-with, value: ' a'}"), "white space"},
	{asserting("{type: latency}"), "no threshold"},
	{asserting("{type: word-count, value: {most: 3}}"), "needs a number"},
	{asserting("{type: is-json, value: {tpye: object}}"), "tpye"},
	{asserting("{type: not-is-json, value: {type: object}}"), "fenced"},
	{asserting("{type: contains-json, value: {type: object}}"), "inside prose"},
	{asserting("{type: not-contains-json}"), "near-JSON"},
	{asserting("{type: assert-set, threshold: 0.5, assert: [{type: contains, value: h}]}"), "mean score"},
	{asserting("{type: llm-rubric, value: kind, threshold: 7}"), "from 0 to 1"},
	{asserting("{type: llm-rubric, value: kind, rubricPrompt: mine}"), "rubricPrompt"},
	{asserting("{type: llm-rubric, value: kind, provider: 'exec:judge'}"), "own questions"},
	{asserting("{type: llm-rubric, value: a, provider: 'openai:a'}, {type: llm-rubric, value: b}"), "another grader"},
	{asserting("{type: javascript, value: 'output ==='}"), "write an expression"},
	{asserting("{type: javascript, value: '!process.env.CI'}"), "needs Node"},
	{asserting("{type: javascript, value: file://a.ts}"), "not JavaScript"},
	{asserting("{type: javascript, value: file://a.js}"), "cannot read a.js"},
	{asserting("{type: javascript, value: file://a.js}") + "\n-- a.js --\nmodule.exports = (o, c) => !c.providerResponse", "context.providerResponse"},
	{asserting("{type: javascript, value: file://a.js}") + "\n-- a.js --\nmodule.exports = function (o, { prompt }) { return o != prompt }", "context.prompt"},
	{asserting("{type: not-contains, value: '{{env.SECRET}}'}"), "not one of the test's vars"},
	{simple + "tests: [{asserts: [{type: contains, value: x}]}]", `if you meant "assert"`},
	{simple + "tests: [{vars: {assert: [{type: contains, value: x}]}}]", "indented under vars"},
	{simple + "tests: [{vars: {a: '{{b}}', b: '{{a}}'}}]", "more than 5 vars"},
	{simple + "tests: [{vars: {a: file://scan.pdf}}]", "not a text file"},
	{simple + "tests: [{vars: {a: 'file://*.txt'}}]", "matches no file"},
	{simple + "tests: [{vars: {a: &l [a, b, c, d, e, f, g], b: *l, c: *l, d: *l, e: *l}}]", "more than 10000 cases"},
	{simple + "tests: file://absent.yaml", ":3: cannot read absent.yaml"},
	{simple + "tests: t.yaml\n-- t.yaml --\n- t.yaml", "nested too deeply"},
	{simple + "tests: t.csv\n-- t.csv --\na,b", "holds no tests"},
	{simple + "tests: t.csv\n-- t.csv --\na,b\n1,2\n3", "t.csv:3: wrong number"},
	{simple + "tests: t.csv\n-- t.csv --\na,__threshold\n1,0.5", `t.csv:2: "threshold"`},
	{simple + "tests: t.csv\n-- t.csv --\n__expected\nnot-factuality: x", "t.csv:2: gauge has no not-factuality"},
	{simple + "tests: t.jsonl\n-- t.jsonl --\n{}\n{", "t.jsonl:2: the line is not JSON"},
	{simple + "defaultTest: file://absent.yaml", ":3: cannot read"},
	{simple + "defaultTest: {options: {transform: x}}", "transform"},
	{simple + "scenarios: [{tests: []}]", "scenarios generates"},
	{simple + "extensions: [file://hooks.js]", "extensions"},
	{echo + "prompts: ['In {{city}}']\ntests: [{assert: [{type: javascript, value: output.includes(context.vars.city)}]}]", "has no city"},
	{echo + "prompts: [absent.txt]", ":2: cannot read absent.txt"},
	{echo + `prompts: ['C:\{{dir}}']`, "put a space"},
	{echo + `prompts: ['{{ a | upper }}']`, `"{{ a | upper }}" is Nunjucks`},
	{echo + `prompts: ['[{"role": "user", "content": "hi"}]']`, "as JSON text"},
	{"providers: [openai:m]\ntests: [{vars: {prompt: '[{\"role\": \"user\"}]'}}]", "make the prompt JSON"},
	{"providers: [anthropic:m]\nprompts: [\"system: be brief\\nuser: hi\"]", "splits this prompt"},
	{hello + "providers: [{id: echo, transform: output.x}]", "transform"},
	{hello + "providers: [{id: openai:m, config: {tools: [{type: function, function: {name: look_up}}]}}]", "check it with `calls`"},
}

func TestLossBlocksTheCase(t *testing.T) {
	for _, row := range losses {
		result := mustReport(t, row.suite, row.problem)
		if file := result.Files[0]; file.Blocked != file.Cases {
			t.Errorf("%s\nleaves a case that can pass:\n%s", row.suite, file.Text)
		}
	}
}

// differences each name a problem, and keep every check.
var differences = []struct{ suite, problem, has string }{
	{hello + "providers: [{id: anthropic:m, config: {temperature: 0}}]", "takes no temperature", "params: {maxTokens: 1024}"},
	{hello + "providers: [{id: openai:m, config: {apiKey: sk-hidden}}]", "not copied", "model: m"},
	{hello + "providers: [{id: openai:m, config: {apiKeyEnvar: MINE}}]", "value of MINE", "type: openai\n"},
	{hello + "providers: [{id: openai:m, config: {max_tokens: lots}}]", "cannot send this max_tokens", "maxTokens: 1024"},
	{hello + "providers: [{id: openai:m, config: {response_format: {type: json_object}}}]", "no JSON mode", "schema: {type: object}"},
	{hello + "providers: [{id: anthropic:m, config: {apiBaseUrl: 'http://localhost:1'}}]", "environment alone", "exit 1"},
	{hello + "providers: ['bedrock:m']", "no provider like bedrock:m", "exit 1"},
	{hello + "providers: ['openai:image:m']", "no provider like", "exit 1"},
	{hello + "providers: [{id: 'http://localhost:1', config: {body: x, transformResponse: json.a.trim()}}]", "read by code", "exit 1"},
	{hello + "providers: [{id: 'http://localhost:1', config: {body: x, sessionParser: a}}]", "no sessionParser", "exit 1"},
	{simple + "env: {OPENAI_API_KEY: sk-hidden}", "put its variables in .env", "provider: echo"},
	{asserting("{type: g-eval, value: Is clear}"), "g-eval became llm-rate", "llm-rate: {rubric: Is clear, min: 0.7}"},
}

func TestDifferenceIsNamed(t *testing.T) {
	for _, row := range differences {
		file := mustReport(t, row.suite, row.problem).Files[0]
		if !strings.Contains(file.Text, row.has) || strings.Contains(file.Text, "sk-hidden") || file.Blocked > 0 {
			t.Errorf("%s\nshould give %q, no key and no placeholder:\n%s", row.suite, row.has, file.Text)
		}
	}
}

func mustReport(t *testing.T, suite, problem string) *Result {
	t.Helper()
	result, err := importArchive(suite)
	if err != nil {
		t.Fatalf("%s\n%v", suite, err)
	}
	checkResult(t, result)
	if got := fmt.Sprint(result.Problems); !strings.Contains(got, problem) {
		t.Errorf("%s\nreports %s, want %q", suite, got, problem)
	}
	return result
}

func TestOnlyPlainBooleansGoUnwrapped(t *testing.T) {
	for source, want := range map[string]bool{
		`output.length < 10 && !output.includes("?")`: true,
		`/a|b;/.test(output) || output === "x"`:       true,
		`JSON.parse(output).items.every(i => i > 0)`:  true,
		`output.length`:                         false,
		`output.length > 2 ? 1 : 0`:             false,
		`output.includes("a") && output.length`: false,
		`output.split("<").length`:              false,
		`output.length >> 1`:                    false,
		`[1].filter(n => n > 0).length`:         false,
	} {
		if isBoolean(source) != want {
			t.Errorf("isBoolean(%s) is %v", source, !want)
		}
	}
}

func FuzzImport(f *testing.F) {
	suites, _ := filepath.Glob("../../e2e/testdata/promptfoo/*.txtar")
	for _, name := range suites {
		suite, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(strings.ReplaceAll(string(suite), "FAKE_URL", "http://localhost:1"))
	}
	for _, row := range losses {
		f.Add(row.suite)
	}
	for _, row := range differences {
		f.Add(row.suite)
	}
	f.Fuzz(func(t *testing.T, suite string) {
		if strings.Contains(suite, "-- --") {
			t.Skip("txtar panics on a file with no name")
		}
		if result, err := importArchive(suite); err == nil {
			checkResult(t, result)
		}
	})
}
