package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

// Each suite in testdata/promptfoo is a txtar archive. Its .want file holds what
// promptfoo made of it (verdicts and requests), and the problems that the import
// must name. With GAUGE_TEST_PROMPTFOO set to the promptfoo command, the test
// runs that, and writes the .want files anew.
func TestImportAgreesWithPromptfoo(t *testing.T) {
	t.Parallel()
	suites, _ := filepath.Glob("testdata/promptfoo/*.txtar")
	equal(t, "there are ten suites or more", len(suites) >= 10, true)
	for _, suite := range suites {
		t.Run(strings.TrimSuffix(filepath.Base(suite), ".txtar"), func(t *testing.T) {
			t.Parallel()
			wantFile := strings.TrimSuffix(suite, ".txtar") + ".want"
			if command := os.Getenv("GAUGE_TEST_PROMPTFOO"); command != "" {
				recordPromptfoo(unpackSuite(t, suite), command, wantFile)
			}
			p := unpackSuite(t, suite)
			want, err := txtar.ParseFile(wantFile)
			p.must(err)
			verdicts, requests, problems := textLines(want.Files[0].Data), textLines(want.Files[1].Data), string(want.Files[2].Data)

			equal(t, "the problems", p.gauge(min(len(problems), 1), "import", "promptfooconfig.yaml").stderr.String(), problems)
			run := p.start("run", "-r", "json")
			_ = run.Wait() // The exit code follows from the cases.
			compareVerdicts(t, run.json().Get("cases").Array(), verdicts, problems != "")
			if problems == "" {
				equal(t, "the requests", strings.Join(sentToModels(p), "\n"), strings.Join(requests, "\n"))
			}
		})
	}
}

// compareVerdicts pairs gauge's cases with promptfoo's by their output. Only a
// case that the import marked may differ, and it must not pass.
func compareVerdicts(t *testing.T, cases []gjson.Result, want []string, named bool) {
	t.Helper()
	marked := 0
	for _, c := range cases {
		status := c.Get("status").Str
		if strings.Contains(c.Get("assertions.#.error").Raw+c.Get("provider").Str, "TODO ") {
			if marked++; status == "passed" || !named {
				t.Errorf("a case with a TODO is %s, and the import named a problem: %v\n%s", status, named, c.Raw)
			}
			continue
		}
		if status == "errored" && c.Get("output").Str != "" {
			status = "failed" // Code that throws fails in promptfoo.
		}
		if at := slices.Index(want, verdictLine(status, c.Get("output").Str)); at >= 0 {
			want = slices.Delete(want, at, at+1)
		} else {
			t.Errorf("promptfoo has no verdict like %s", c.Raw)
		}
	}
	if len(want) != marked {
		t.Errorf("%d cases have a TODO, and these verdicts of promptfoo's have no match:\n%s", marked, strings.Join(want, "\n"))
	}
	t.Logf("%d cases: %d agree, %d have a TODO", len(cases), len(cases)-marked, marked)
}

func verdictLine(status, output string) string {
	return fmt.Sprintf("%s %q", status, strings.TrimSpace(output))
}

func textLines(data []byte) []string {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func unpackSuite(t *testing.T, suite string) *project {
	t.Helper()
	p := newProject(t, answerSuite)
	p.env = append(p.env, "OLLAMA_BASE_URL="+p.server.URL, "APP_URL="+p.server.URL, "TEAM=blue", "LOCAL_KEY=local-key")
	archive, err := txtar.ParseFile(suite)
	p.must(err)
	for _, file := range archive.Files {
		p.write(file.Name, strings.ReplaceAll(string(file.Data), "FAKE_URL", p.server.URL))
	}
	return p
}

var (
	rubricWord   = regexp.MustCompile(`(?is)<rubric>\s*mentions (\w+)`)
	gradedOutput = regexp.MustCompile(`(?is)<output>(.*?)</output>`)
)

// answerSuite echoes the prompt. A judge, in either tool's wording, counts the
// word that its rubric mentions, and an embedding counts letters.
func answerSuite(r fake.Request) fake.Reply {
	switch {
	case r.Embed:
		vector := make([]float64, 26)
		for i := range vector {
			vector[i] = float64(strings.Count(cmp.Or(r.Prompt, r.Body.Get("input").Str), string(rune('a'+i))))
		}
		return fake.Reply{Vector: vector}
	case r.URL == "/api/app":
		answer, _ := json.Marshal(r.Header.Get("X-Team") + ", " + r.Body.Get("plan").Str + ": " + r.Body.Get("input.text").Str)
		return fake.Reply{Status: http.StatusOK, Text: `{"answers":[{"text":` + string(answer) + `}]}`}
	case strings.HasSuffix(r.Model, "judge"):
		count := strings.Count(gradedOutput.FindStringSubmatch(r.Prompt)[1], rubricWord.FindStringSubmatch(r.Prompt)[1])
		return fake.Reply{Text: fmt.Sprintf(`{"reason":"counted","pass":%v,"score":%v}`, count > 0 && r.Model != "harsh-judge", min(1, float64(count)/2))}
	case strings.HasPrefix(r.Model, "loud"):
		return fake.Reply{Text: strings.ToUpper(r.Prompt)}
	}
	return fake.Reply{Text: r.Prompt}
}

// sentToModels describes the calls under test, whichever name each parameter had.
func sentToModels(p *project) (lines []string) {
	for _, r := range p.server.Requests() {
		if r.Embed || r.Model == "" || strings.HasSuffix(r.Model, "judge") {
			continue
		}
		line := fmt.Sprintf("%s %q %q", r.Model, r.System, r.Prompt)
		for _, names := range []string{"temperature options.temperature", "max_tokens max_completion_tokens options.num_predict", "top_p", "seed", "stop", "response_format.type"} {
			paths := strings.Fields(names)
			for _, path := range paths {
				// gauge sends Anthropic no temperature.
				if v := r.Body.Get(path); v.Exists() && (path != "temperature" || r.URL != "/v1/messages") {
					line += " " + paths[0] + "=" + v.Raw
				}
			}
		}
		if r.Header.Get("Authorization") == "Bearer local-key" {
			line += " with LOCAL_KEY"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func recordPromptfoo(p *project, command, wantFile string) {
	p.Helper()
	p.env = append(p.env, "PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_CONFIG_DIR="+p.TempDir(), "PROMPTFOO_FAILED_TEST_EXIT_CODE=0")
	p.command(command, "eval", "--no-table", "--no-progress-bar", "--no-cache", "-o", "out.json").start().wait(0)
	var verdicts []string
	for _, result := range gjson.Get(p.read("out.json"), "results.results").Array() {
		status, output := "failed", result.Get("response.output")
		if result.Get("success").Bool() {
			status = "passed"
		} else if !output.Exists() {
			status = "errored"
		}
		if output.IsObject() {
			output = output.Get("@ugly")
		}
		verdicts = append(verdicts, verdictLine(status, output.String()))
	}
	slices.Sort(verdicts)
	imported := p.start("import", "promptfooconfig.yaml")
	_ = imported.Wait() // The test checks the exit code against the problems.
	p.must(os.WriteFile(wantFile, txtar.Format(&txtar.Archive{Files: []txtar.File{
		{Name: "promptfoo's verdicts", Data: []byte(strings.Join(verdicts, "\n"))},
		{Name: "promptfoo's requests", Data: []byte(strings.Join(sentToModels(p), "\n"))},
		{Name: "the import's problems", Data: []byte(imported.stderr.String())},
	}}), 0o666))
}

func TestImportWritesAllOrNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("promptfooconfig.yaml", "prompts: [one, two]\nproviders: [echo]\n")
	p.write("promptfoo-2.eval.yaml", "mine")
	contains(t, p.gauge(2, "import", "promptfooconfig.yaml").stderr.String(), "promptfoo-2.eval.yaml: the file exists")
	p.write("broken.yaml", "prompts: [one\n")
	p.write("other.yaml", "name: not a suite\n")
	for config, message := range map[string]string{
		"absent.yaml": "cannot read absent.yaml", "broken.yaml": "broken.yaml:", "other.yaml": "other.yaml:1: there are no providers", "config.js": "is a program",
	} {
		contains(t, p.gauge(2, "import", config).stderr.String(), message)
	}
	contains(t, p.gauge(2, "import").stderr.String(), "import takes one config")
	equal(t, "the existing file", p.read("promptfoo-2.eval.yaml"), "mine")
	equal(t, "the number of files", len(p.stored(".")), 4)
}

func TestImportFromAnotherFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("my suite/promptfooconfig.yaml", "prompts: [p.txt]\nproviders: ['exec: sh a.sh']\ntests: t.csv\ndefaultTest: {assert: [{type: equals, value: 'got {{q}}'}]}\n")
	p.write("my suite/p.txt", "{{q}}\n")
	p.write("my suite/a.sh", `echo "got $1"`)
	p.write("my suite/t.csv", "q\none\n")
	p.gauge(0, "import", "my suite/promptfooconfig.yaml")
	p.run(0).is("summary.passed", "1")
	p.write("my suite/t.csv", "q\none\ntwo\n")
	p.run(0).is("summary.passed", "2")
}

func TestImportedPlaceholderBlocksUntilReplaced(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("promptfooconfig.yaml", "prompts: [hi]\nproviders: [echo]\ntests:\n  - assert:\n      - {type: python, value: 'True'}\n")
	contains(t, p.gauge(1, "import", "promptfooconfig.yaml").all(), "1 case, 1 with a TODO", "promptfooconfig.yaml:5: gauge has no python assertion; ")
	p.run(3).has("cases.0.assertions.0.error", "TODO promptfooconfig.yaml:5")
	p.write("promptfoo.eval.yaml", regexp.MustCompile(`javascript: .*`).ReplaceAllString(p.read("promptfoo.eval.yaml"), "equals: hi"))
	p.run(0).is("summary.passed", "1")
}
