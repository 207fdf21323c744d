package e2e

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

var hostile = []string{
	`</script><b id="injected">x</b><img src=x onerror="document.title='injected'"><!--`, "=1+1", "@octocat | `a` ``b``\n# c", "\x1b[2Jgone\x07\u202e\u009b", "\x00 ]]> & \ufffe", "-5",
}

// hostileProject has a failing case for each hostile text, which is its name too,
// then one that errors and one that passes.
func hostileProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Prompt == "error" {
			return fake.Reply{Status: 400, Text: `{"error":"bad <request>\u001b[0m"}`}
		}
		return fake.Echo(r)
	})
	var rows []byte
	for _, text := range append(hostile, "error", "fine") {
		quoted, _ := json.Marshal(text)
		rows = fmt.Appendf(rows, "{\"id\":%s,\"text\":%[1]s}\n", quoted)
	}
	p.write("cases.jsonl", string(rows))
	p.write("a.eval.yaml", "provider: openai/gpt-4o\nprompt: '{{text}}'\ncases: cases.jsonl\nassert: [{equals: fine}]")
	return p
}

func TestOutputStaysTextInATerminal(t *testing.T) {
	t.Parallel()
	p := hostileProject(t)
	for _, args := range [][]string{{"run"}, {"report", "-r", "csv"}, {"report", "-r", "markdown"}} {
		lacks(t, p.gauge(1, args...).all(), "\x1b", "\x07", "\x00", "\u202e", "\u009b")
	}
	lacks(t, p.gauge(0, "run", "--dry-run").all(), "\x1b")
	p.env = append(p.env, "FORCE_COLOR=1")
	contains(t, p.gauge(1, "report").all(), "\x1b[31m✗\x1b[0m")
	p.env = append(p.env, "NO_COLOR=1")
	lacks(t, p.gauge(1, "report").all(), "\x1b")
}

func TestJUnit(t *testing.T) {
	t.Parallel()
	p := hostileProject(t)
	p.gauge(1, "run", "-r", "junit=junit.xml")
	var doc struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Failure string `xml:"failure"`
			Error   struct {
				Message string `xml:"message,attr"`
			} `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	p.must(xml.Unmarshal([]byte(p.read("junit.xml")), &doc))
	equal(t, "the counts", fmt.Sprint(doc.Tests, doc.Failures, doc.Errors, len(doc.Cases)), "8 6 1 8")
	contains(t, doc.Cases[0].Failure, `expected: equals "fine"`, "actual: "+hostile[0])
	contains(t, doc.Cases[6].Error.Message, "bad <request>")
	p.command(need(t, "xmllint"), "--noout", "junit.xml").start().wait(0)
}

func TestCSV(t *testing.T) {
	t.Parallel()
	rows, err := csv.NewReader(strings.NewReader(hostileProject(t).gauge(1, "run", "-r", "csv").stdout.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the columns", fmt.Sprint(rows[0][1], " ", rows[0][5]), "name output")
	equal(t, "the outputs", fmt.Sprint([]string{rows[1][5], rows[2][1], rows[2][5], rows[3][5], rows[6][5]}), fmt.Sprint([]string{hostile[0], "'=1+1", "'=1+1", "'" + hostile[2], "-5"}))
	equal(t, "an errored case's score", rows[7][4], "")
}

func TestMarkdown(t *testing.T) {
	t.Parallel()
	comment := hostileProject(t).gauge(1, "run", "-r", "markdown").stdout.String()
	contains(t, comment, "## ✗ gauge: failed", "### Failed (6)", "### Errored (1)", "``` @octocat | `a` ``b`` ⏎ # c ```")
	lacks(t, regexp.MustCompile("```.*```|`.*`").ReplaceAllString(comment, ""), "@", "<b", "<request")

	p := newProject(t, fake.Echo)
	p.numbered(3000, "provider: echo\nassert: [{regex: '[02468]$'}]")
	p.gauge(1, "run", "-u")
	p.edit("a.eval.yaml", "'{{q}}'", "'"+strings.Repeat("長い ", 300)+"{{q}}'")
	p.edit("a.eval.yaml", "02468", "13579")
	for i := range 200 {
		p.write(fmt.Sprint(strings.Repeat("long", 40), i, ".eval.yaml"), "provider: echo\nprompt: a\nassert: [{equals: b}]")
	}
	comment = p.gauge(1, "run", "-r", "markdown").stdout.String()
	broke, fixed, failed := strings.Index(comment, "### Broke (1,500)"), strings.Index(comment, "### Fixed (1,500)"), strings.Index(comment, "### Failed (200)")
	if len(comment) > 65_000 || broke < 0 || fixed < broke || failed < fixed {
		t.Errorf("%d bytes, with parts at %d, %d and %d", len(comment), broke, fixed, failed)
	}
	if terminal := p.gauge(1, "report").all(); strings.Count(terminal, "\n") > 200 || !strings.Contains(terminal, "1,680 more") {
		t.Errorf("a large suite's report:\n%s", terminal)
	}
}
