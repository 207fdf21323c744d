//go:build unix

package e2e

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestFourShardsGiveOneRun(t *testing.T) {
	t.Parallel()
	var hang, broken atomic.Bool
	answer := func(r fake.Request) fake.Reply {
		if n := number(r); hang.Load() && n > 100 {
			return fake.Reply{Fate: fake.Hang}
		} else if n%10 == 0 || n == 7 && broken.Load() {
			return fake.Reply{Text: "no"}
		}
		return fake.Reply{Text: "ok"}
	}
	open := func() *project {
		p := newProject(t, answer)
		p.numbered(200, "provider: [openai/gpt-4o, anthropic/claude-opus-4-8]\nassert: [{equals: ok}]\nminPassRate: 0.8")
		p.write("b.eval.yaml", "provider: echo\nprompt: hi\nassert: [{equals: hi}]")
		return p
	}
	shards := func(flags ...string) (dirs []string) {
		for i := 1; i <= 4; i++ {
			p, args := open(), append([]string{"--shard", fmt.Sprint(i, "/4")}, flags...)
			if hang.Store(i == 2); i == 2 {
				run := p.start(append([]string{"run"}, args...)...)
				eventually(t, "some calls", func() bool { return p.calls() > 30 })
				p.must(run.Process.Kill())
				run.wait(-1)
				contains(t, p.gauge(2, "merge", p.path(".gauge")).all(), "finish it with --resume")
				hang.Store(false)
				args = []string{"--resume"}
			}
			p.run(0, args...).is("pass", "null", "evals.0.pass", "null").has("notes", "gauge merge")
			dirs = append(dirs, p.path(".gauge/runs"))
		}
		return dirs
	}
	const stable = "[verdict,summary.[total,passed,failed,regressions,calls,costUSD,passRate],evals.#.[pass,gap],cases.#.[file,name,provider,status,output,regression]]"
	whole, merger := open(), open()
	merge := func(code int, dirs []string, flags ...string) *process {
		t.Helper()
		return merger.gauge(code, append(append([]string{"merge", "-r", "json"}, flags...), dirs...)...)
	}
	equal(t, "the merged run", merge(0, shards("-u"), "-u").json().Get(stable).Raw, whole.run(0, "-u").Get(stable).Raw)
	equal(t, "the baseline", merger.read(".gauge/baseline.json"), whole.read(".gauge/baseline.json"))

	broken.Store(true)
	dirs := shards()
	equal(t, "the merged run", merge(1, dirs).json().is("summary.regressions", "2").Get(stable).Raw, whole.run(1).Get(stable).Raw)
	contains(t, merge(2, dirs[1:]).all(), "no run of shard 1/4")
	contains(t, merge(2, append(dirs, dirs[0])).all(), "are both shard 1/4")
	other := open()
	other.edit("cases.csv", "q5\n", "q5 edited\n")
	other.run(0, "--shard", "4/4")
	contains(t, merge(2, append(dirs[:3:3], other.dir)).all(), "another suite")
	merger.must(os.Remove(merger.path("cases.csv")))
	merge(3, dirs).json().has("notes", "no telling broken from flaky")
	other.gauge(2, "run", "--shard", "0/4")
	other.gauge(2, "run", "--shard", "1/4", "--stop-early")
}
