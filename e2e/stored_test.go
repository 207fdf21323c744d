package e2e

import (
	"os"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

// storedProject holds what format version 1 stored. Never regenerate it: add a
// folder for a new version.
func storedProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, fake.Echo)
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/stored/v1")))
	p.must(os.Rename(p.path("store"), p.path(".gauge")))
	return p
}

func TestVersion1StillOpens(t *testing.T) {
	t.Parallel()
	p := storedProject(t)
	p.gauge(0, "report", "-r", "json").json().is("cases.#.output", `["one","two"]`, "cases.0.runs.#", "3")
	p.run(0, "--resume").is("summary.passed", "2")
	p.run(0, "--cache").is("summary.calls", "0", "baseline.new", "0", "suiteTest.cases", "2")
	ledger := p.read("sample.ledger.jsonl")
	p.gauge(1, "plan")
	contains(t, p.gauge(1, "eval", "--split", "holdout").all(), "nothing has changed since look 1")
	p.eval(1, "dev").is("config.itemsSkipped", "0", "perThreshold.0.pooled.tp", "2")
	contains(t, p.gauge(0, "sample", "--total", "8").all(), "Nothing changed")
	equal(t, "the ledger", p.read("sample.ledger.jsonl"), ledger)
}

func TestANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{".gauge/runs/20270101-000000-000aaa/run.json", `"version": 1`, "report"},
		{".gauge/runs/20270101-000000-000aaa/journal.jsonl", `"version":1`, "report"},
		{"runs/20270101-000000-000aaa-rules-dev/results.json", `"version": 1`, "plan"},
		{"sample.ledger.jsonl", `"version":1`, "sample"},
	} {
		p := storedProject(t)
		p.edit(c[0], c[1], c[1]+"0")
		contains(t, p.gauge(2, c[2]).all(), "upgrade gauge")
	}
}
