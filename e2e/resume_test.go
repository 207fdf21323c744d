//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gauge/gauge/internal/fake"
)

func TestInterruptThenResume(t *testing.T) {
	t.Parallel()
	var answered atomic.Int32
	p := newProject(t, func(r fake.Request) fake.Reply {
		if answered.Add(1) == 4 {
			return fake.Reply{Fate: fake.Hang}
		}
		return fake.Echo(r)
	})
	p.write("other.eval.yaml", "provider: echo\nprompt: hi")
	p.run(0, "-u")
	baseline := p.read(".gauge/baseline.json")
	p.numbered(10, "provider: echo")
	run := p.start("run", "a.eval.yaml", "--provider", "openai/m", "-u", "-c", "1", "-r", "json")
	eventually(t, "three results", func() bool {
		return p.calls() == 4 && strings.Count(fmt.Sprint(p.stored(".gauge/runs")), `"status":"passed"`) == 4
	})
	contains(t, p.gauge(2, "run", "--resume").all(), "still going")
	p.must(run.Process.Signal(os.Interrupt))
	done := run.wait(130).json().is("summary.passed", "3", "summary.skipped", "7").Get(`cases.#(status=="passed").name`).Str
	equal(t, "the baseline", p.read(".gauge/baseline.json"), baseline)

	p.edit("cases.csv", "q"+done, "edited")
	p.run(0, "--resume").is("summary.passed", "10", "cases."+done+".output", "edited", "run.complete", "true")
	equal(t, "calls", p.calls(), 4+8)
}

func TestKilledTwentyTimes(t *testing.T) {
	t.Parallel()
	const cases, inFlight = 600, 4
	answer := func(r fake.Request) fake.Reply { return fake.Reply{Text: r.Prompt, Delay: 2 * time.Millisecond} }
	// Calls beyond the allowance hang, so that a slow kill cannot let the run finish.
	var allowance atomic.Int32
	p, whole := newProject(t, func(r fake.Request) fake.Reply {
		if allowance.Add(-1) < 0 {
			return fake.Reply{Fate: fake.Hang}
		}
		return answer(r)
	}), newProject(t, answer)
	for _, each := range []*project{p, whole} {
		each.numbered(cases, "provider: openai/gpt-4o\nassert: [{not-contains: '7'}]")
	}
	random := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		allowance.Store(28)
		target, run := p.calls()+random.IntN(20), p.start("run", "--resume", "-c", fmt.Sprint(inFlight))
		eventually(t, "calls", func() bool { return p.calls() >= target })
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		p.must(run.Process.Kill())
		_ = run.Wait()
	}
	allowance.Store(2 * cases)
	const stable = "[summary.[total,passed,failed,calls,inputTokens,costUSD],cases.#.[name,status,score,output,assertions]]"
	equal(t, "the report", p.run(1, "--resume").Get(stable).Raw, whole.run(1).Get(stable).Raw)
	// A case is also in flight from its reply until its line is written.
	repeated := p.calls() - cases
	if t.Logf("%d calls were repeated", repeated); repeated > 20*2*inFlight {
		t.Error("that is more than were in flight")
	}
}

func TestAKilledRunIsNotGreen(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Prompt == "q0" && !mended.Load() {
			return fake.Reply{Fate: fake.Hang}
		}
		return fake.Echo(r)
	})
	p.numbered(3000, "provider: openai/m")
	run := p.start("run")
	// The one slow case holds up none of the others.
	eventually(t, "the other results", func() bool {
		return p.calls() == 3000 && strings.Count(fmt.Sprint(p.stored(".gauge/runs")), `"status":"passed"`) == 2999
	})
	p.must(run.Process.Kill())
	run.wait(-1)
	for name, text := range p.stored(".gauge/runs") {
		if strings.HasSuffix(name, ".jsonl") {
			p.write(name, text+`{"place":0,"digest":"torn`)
		}
	}
	p.gauge(3, "report", "-r", "json").json().is("summary.skipped", "1", "run.complete", "false")
	mended.Store(true)
	p.run(0, "--resume").is("cases.0.output", "q0", "cases.2999.output", "q2999")
	equal(t, "calls", p.calls(), 3001)
}

func TestResumeSeesAnEditedScript(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(2, "provider: {type: exec, command: sh p.sh}\nassert: [{equals: ok}]")
	p.write("p.sh", "grep -q 0 && echo ok")
	p.run(3)
	p.write("p.sh", "grep -q 1 && echo ok || echo no")
	p.run(1, "--resume")
	for _, file := range []string{"p.sh", ".env", ".gauge/baseline.json"} {
		contains(t, p.gauge(2, "run", "-r", "json="+file).all(), "would overwrite")
	}
	p.run(0, "--shard", "1/2")
	p.run(0, "--shard", "2/2")
	p.run(1, "--failed")
}

func TestAFullDiskLosesNoBaseline(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(2, "provider: echo")
	p.run(0, "-u")
	baseline := p.read(".gauge/baseline.json")
	p.numbered(500, "provider: echo")
	contains(t, p.command("sh", "-c", "ulimit -f 16; exec gauge run -u").start().wait(3).all(), "cannot write", "free space")
	equal(t, "the baseline", p.read(".gauge/baseline.json"), baseline)
	p.run(0, "--resume").is("summary.passed", "500")

	p.must(os.RemoveAll(p.path(".gauge/runs")))
	p.write(".gauge/runs", "a file, where no folder can be made")
	contains(t, p.gauge(2, "run", "-u").all(), "cannot write .gauge")
}

func TestBatch(t *testing.T) {
	t.Parallel()
	for provider, listPrice := range map[string]float64{"openai/gpt-4o": 400e-6, "anthropic/claude-opus-4-8": 820e-6} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			var second atomic.Bool
			p := newProject(t, func(r fake.Request) fake.Reply {
				if second.Load() {
					return fake.Echo(r)
				}
				return fake.Reply{Text: r.Prompt, Fate: map[string]fake.Fate{"q2": fake.Expired, "q5": fake.Expired, "q8": fake.Absent}[r.Prompt]}
			})
			batches := func(want ...int) {
				t.Helper()
				if sizes, _ := p.server.Batches(); !slices.Equal(sizes, want) {
					t.Errorf("batches of %v, want %v", sizes, want)
				}
			}
			p.numbered(10, "provider: "+provider+"\nassert: [{equals: '{{q}}'}]")
			p.server.HoldBatches.Store(true)
			run := p.start("run", "--mode", "batch")
			eventually(t, "a poll", func() bool { _, polls := p.server.Batches(); return polls > 0 })
			p.must(run.Process.Kill())
			run.wait(-1)

			p.server.HoldBatches.Store(false)
			r := p.run(3, "--mode", "batch").is("summary.passed", "7", "summary.errored", "3").has("cases.2.error", "expired").has("cases.8.error", "no result")
			equal(t, "the cost", fmt.Sprintf("%.7f", r.Get("summary.costUSD").Num), fmt.Sprintf("%.7f", 7*listPrice/2))
			batches(10)
			second.Store(true)
			p.run(0, "--resume")
			batches(10, 3)
			p.run(0, "--mode", "batch")
			batches(10, 3, 10)
			contains(t, p.gauge(2, "run", "--mode", "batch", "--provider", "ollama/m").all(), "no batch API")
		})
	}
}

func TestAScriptIsSeenHoweverItIsNamed(t *testing.T) {
	t.Parallel()
	for _, command := range []string{`sh "v[2]/my app.sh"`, `sh v\[2\]/my\ app.sh`, `sh "$PWD/v[2]/my app.sh"`, `cd "v[2]" && sh "my app.sh"`,
		`(cd "v[2]"); sh -c "sh \"v[2]/my app.sh\""`} {
		p := newProject(t, fake.Echo)
		p.write("v[2]/my app.sh", "cat")
		p.write("v[2]/notes.txt", "")
		p.numbered(1, "provider: {type: exec, command: '"+command+"'}\nassert: [{equals: q0}]")
		p.run(0)
		p.write("v[2]/my app.sh", "echo no")
		p.run(1, "--resume")

		// The cache sees it too, though the inputs leave it out.
		p.edit("a.eval.yaml", "exec,", "exec, inputs: ['v[2]/notes.txt'],")
		p.run(1, "--cache")
		p.write("v[2]/my app.sh", "cat")
		p.run(0, "--cache")
	}
}

func TestShardsAgreeAtAnyDepth(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.write("tool.sh", "cat")
	for i, clone := range []string{"a", "deep/b"} {
		p.write(clone+"/a.eval.yaml", fmt.Sprintf("provider: {type: exec, command: 'sh %s', inputs: [%[1]s]}\nprompt: hi", p.path("tool.sh")))
		p.command("sh", "-c", fmt.Sprintf("cd %s && gauge run --shard %d/2", clone, i+1)).start().wait(0)
	}
	p.gauge(0, "merge", "a", "deep")
	p.gauge(0, "run", "a", "--dry-run", "--provider", "{type: exec, command: 'cat <(echo a) $(echo b) ${c:?} $((1/0))'}")
}

func TestAFullDiskLosesNoLabel(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.must(os.Remove(p.path("labels.jsonl")))
	contains(t, p.command("sh", "-c", "ulimit -f 1; yes 1 | gauge label --split dev").start().wait(2).all(), "cannot write labels.jsonl", "free space")
	whole := strings.Count(p.read("labels.jsonl"), "\n")
	contains(t, p.piped(0, "2\n", "label", "--split", "dev").all(), fmt.Sprintf("\n%d of 150", whole+1))
	p.jsonl("labels.jsonl").is("#", fmt.Sprint(whole+1), "0.kind", "note")
}

func TestAReadOnlyStore(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(2, "provider: echo")
	p.run(0, "-u")
	baseline := p.read(".gauge/baseline.json")
	p.edit("cases.csv", "q0", "changed")
	run := p.command("gauge", "run", "-u")
	if os.Geteuid() == 0 { // Root writes anywhere, unless it gives that up.
		run = p.command(need(t, "setpriv"), "--bounding-set=-dac_override", "gauge", "run", "-u")
	}
	p.must(os.Chmod(p.path(".gauge"), 0o555))
	defer func() { p.must(os.Chmod(p.path(".gauge"), 0o755)) }()
	contains(t, run.start().wait(3).all(), "cannot write .gauge/baseline.json", "permissions")
	equal(t, "the baseline", p.read(".gauge/baseline.json"), baseline)
}
