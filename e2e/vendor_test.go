package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gauge/gauge/internal/fake"
)

// vendor is how one provider must speak.
type vendor struct {
	name, provider string
	// header must hold the key.
	header string
	// params are what an eval sets, and sent the paths and values that must result.
	params string
	sent   []string
	// cost is that of one of the fake's replies, or 0 if it is unknown.
	cost float64
}

const allParams = "{maxTokens: 9, temperature: 0, topP: 0.5, seed: 0, stop: [END], effort: low}"

func openAIParams(tokenCap string) []string {
	return []string{tokenCap, "9", "temperature", "0", "top_p", "0.5", "seed", "0", "stop", `["END"]`, "reasoning_effort", "low"}
}

var vendors = []vendor{
	{"openai", "openai/gpt-4o-2024-08-06", "Authorization", allParams, openAIParams("max_completion_tokens"), (60*2.5 + 40*1.25 + 20*10) / 1e6},
	{"compat", "{type: openai-compat, baseUrl: URL/v1, model: org/m, apiKeyEnv: OPENAI_API_KEY}", "Authorization", allParams, openAIParams("max_tokens"), 0},
	{"azure", "azure/mine", "Api-Key", allParams, openAIParams("max_completion_tokens"), 0},
	{"anthropic", "anthropic/claude-opus-4-8", "Authorization", "{maxTokens: 64000, stop: END, effort: low}",
		[]string{"max_tokens", "64000", "stop_sequences", `["END"]`, "output_config.effort", "low"}, (60*5 + 40*0.5 + 20*25) / 1e6},
	{"google", "gemini/gemini-2.5-flash", "X-Goog-Api-Key", allParams, []string{
		"generationConfig.[maxOutputTokens,temperature,topP,seed,stopSequences,thinkingConfig.thinkingLevel]", `[9,0,0.5,0,["END"],"LOW"]`,
	}, (60*0.3 + 40*0.03 + 20*2.5) / 1e6},
	{"ollama", "ollama/llama3.2", "", allParams, []string{
		"options", `{"num_predict":9,"temperature":0,"top_p":0.5,"seed":0,"stop":["END"]}`, "[think,stream,truncate,shift]", `["low",false,false,false]`,
	}, 0},
}

// contract runs test for each vendor, with an eval of n cases and more keys.
func contract(t *testing.T, test func(t *testing.T, v vendor, open func(answer func(fake.Request) fake.Reply, n int, keys string) *project)) {
	t.Parallel()
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(t, v, func(answer func(fake.Request) fake.Reply, n int, keys string) *project {
				p := newProject(t, answer)
				p.numbered(n, strings.ReplaceAll(strings.ReplaceAll("provider: SELF\n"+keys, "SELF", v.provider), "URL", p.server.URL))
				return p
			})
		})
	}
}

type opener = func(func(fake.Request) fake.Reply, int, string) *project

func TestContractSuccess(t *testing.T) {
	contract(t, func(t *testing.T, v vendor, open opener) {
		p := open(func(fake.Request) fake.Reply { return fake.Reply{Text: " héllo\n", Reasoning: "hmm"} }, 1, "scenario: {system: Be brief.}")
		r := p.run(0).is("cases.0.output", "héllo", "cases.0.reasoning", "hmm", "summary.inputTokens", "100", "summary.outputTokens", "20")
		if v.cost == 0 {
			r.is("summary.costUSD", "null")
		} else if got := r.Get("summary.costUSD").Num; math.Abs(got-v.cost) > 1e-12 {
			t.Errorf("the cost is %v, want %v", got, v.cost)
		}
		sent := p.server.Requests()[0]
		equal(t, "the call", sent.System+"|"+sent.Prompt, "Be brief.|q0")
		lacks(t, strings.ToLower(sent.Body.Raw), "temperature", "top", "seed", "effort")
		if v.header != "" {
			contains(t, sent.Header.Get(v.header), fake.Key)
		}
	})
}

func TestContractParamsAndSchema(t *testing.T) {
	contract(t, func(t *testing.T, v vendor, open opener) {
		p := open(func(r fake.Request) fake.Reply { return fake.Reply{Text: `{"z":` + r.Prompt[1:] + `,"a":"x"}`} }, 2,
			"params: "+v.params+"\nschema: {type: object, properties: {z: {type: integer, minimum: 1}, a: {type: string}}}")
		p.run(1).is("cases.#.status", `["failed","passed"]`).has("cases.0.assertions.0.message", "minimum")
		sent := p.server.Requests()[0]
		report{sent.Body, t}.is(v.sent...)
		if z, a := strings.Index(sent.Schema, `"z"`), strings.Index(sent.Schema, `"a"`); z < 0 || a < z {
			t.Errorf("the schema's properties are out of order: %s", sent.Schema)
		}
		if v.name == "anthropic" {
			lacks(t, sent.Schema, "minimum")
			contains(t, sent.Schema, `"additionalProperties":false`)
		}
	})
}

func TestContractStopReasons(t *testing.T) {
	contract(t, func(t *testing.T, v vendor, open opener) {
		fates := map[string]fake.Fate{"q0": fake.Truncated, "q1": fake.OddStop, "q2": fake.Refused, "q3": fake.Filtered}
		n, errored := 4, 3
		if v.name == "ollama" { // It has no filter.
			n, errored = 3, 2
		}
		p := open(func(r fake.Request) fake.Reply { return fake.Reply{Text: "I cannot", Fate: fates[r.Prompt]} }, n, "assert: [{contains: cannot}]")
		r := p.run(3, "--cache").is("cases.2.status", "passed", "summary.errored", fmt.Sprint(errored), "summary.outputTokens", fmt.Sprint(20*n)).
			has("cases.0.error", "cut off").has("cases.1.error", "stop reason")
		if n == 4 {
			r.has("cases.3.error", "content filter")
		}
		p.run(3, "--cache").is("summary.cachedCalls", "1", "summary.calls", fmt.Sprint(errored))
	})
}

func TestContractRetries(t *testing.T) {
	contract(t, func(t *testing.T, _ vendor, open opener) {
		replies := []fake.Reply{{Fate: fake.RateLimited}, {Status: 503, Text: "<html><h1>Down</h1></html>", Header: soon}, {Text: "ok"}}
		var seen atomic.Int32
		var refusedAt, retriedAt atomic.Int64
		p := open(func(fake.Request) fake.Reply {
			n := seen.Add(1)
			if n <= 2 {
				[]*atomic.Int64{&refusedAt, &retriedAt}[n-1].Store(time.Now().UnixMilli())
			}
			return replies[n-1]
		}, 1, "assert: [{equals: ok}]")
		p.run(0).is("summary.calls", "1", "summary.retries", "2")
		if waited := retriedAt.Load() - refusedAt.Load(); waited < 49 {
			t.Errorf("it waited %d ms of the 50 that the server asked for", waited)
		}
	})
}

func TestContractFatalErrors(t *testing.T) {
	contract(t, func(t *testing.T, _ vendor, open opener) {
		for fate, message := range map[fake.Fate]string{fake.BadKey: "check the API key", fake.QuotaSpent: "quota is spent"} {
			var mended atomic.Bool
			p := open(func(fake.Request) fake.Reply {
				if mended.Load() {
					return fake.Reply{Text: "ok"}
				}
				return fake.Reply{Fate: fate}
			}, 500, "")
			out := p.gauge(3, "run").all()
			equal(t, "messages", strings.Count(out, message), 1)
			lacks(t, out+fmt.Sprint(p.stored(".gauge")), fake.Key)
			if p.calls() > 5 {
				t.Errorf("%d calls, with 5 in flight", p.calls())
			}
			mended.Store(true)
			p.run(0, "--resume").is("summary.passed", "500")
		}
	})
}

func TestContractEmbeddings(t *testing.T) {
	contract(t, func(t *testing.T, v vendor, open opener) {
		p := open(func(r fake.Request) fake.Reply {
			return fake.Reply{Text: "out", Vector: map[string][]float64{"ref": {3, 4}, "out": {1, 0}}[r.Prompt]}
		}, 1, "embedding: SELF\nassert: [{similarity: {reference: ref, min: 0.6}}]")
		if v.name == "anthropic" {
			contains(t, p.gauge(2, "run").all(), "has no embeddings")
			return
		}
		p.run(0).is("cases.0.score", "0.6")
	})
}

func TestAzureDatedAPI(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(1, "provider: azure/mine")
	p.run(0)
	p.env = append(p.env, "OPENAI_API_VERSION=2025-04-01", "AZURE_OPENAI_API_KEY=", "AZURE_OPENAI_AD_TOKEN=entra")
	p.run(0)
	calls := p.server.Requests()
	equal(t, "the v1 address", calls[0].URL, "/openai/v1/chat/completions")
	equal(t, "the dated address", calls[1].URL, "/openai/deployments/mine/chat/completions?api-version=2025-04-01")
	equal(t, "the token", calls[1].Header.Get("Authorization")+calls[1].Header.Get("Api-Key"), "Bearer entra")
}

func TestOddReplies(t *testing.T) {
	t.Parallel()
	replies := []fake.Reply{
		{Status: 200, Text: `{"error":{"code":400,"message":"upstream said no"}}`},
		{Status: 200, Text: `<html>Sign in</html>`},
		{Status: 200, Text: `{"choices":[]}`},
		{Status: 200, Text: `{"choices":[{"finish_reason":"stop","message":{"content":null}}]}`},
		{Status: 400, Text: `{"error":{"code":"content_filter","message":"blocked"}}`},
		{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}},
	}
	p := newProject(t, func(r fake.Request) fake.Reply { return replies[r.Prompt[1]-'0'] })
	p.numbered(len(replies), "provider: openai/m\nassert: [{not-contains: x}]")
	r := p.run(3).is("summary.errored", "6", "summary.retries", "0")
	for i, want := range []string{"upstream said no", "Sign in", "no choices", "no content", "content filter", "HTTP 500"} {
		r.has(fmt.Sprint("cases.", i, ".error"), want)
	}
}

func TestOneReplyInFiveIsAServerError(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	random, failures := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	p := newProject(t, func(r fake.Request) fake.Reply {
		mu.Lock()
		defer mu.Unlock()
		// The cap keeps the test short: each failure doubles that case's wait.
		if draw := random.Float64(); draw < 0.2 && failures[r.Prompt] < 4 {
			failures[r.Prompt]++
			return []fake.Reply{{Status: 500}, {Fate: fake.Drop}}[int(draw*100)/19]
		}
		return fake.Echo(r)
	})
	p.numbered(2000, "provider: openai/m\nassert: [{equals: '{{q}}'}]")
	if retries := p.run(0).is("summary.passed", "2000").Get("summary.retries").Int(); retries < 400 {
		t.Errorf("only %d retries", retries)
	}
}

func TestAServerThatNeverAnswers(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Fate: fake.Hang} })
	p.numbered(1, "provider: openai/m")
	run := p.start("run")
	eventually(t, "progress", func() bool { return strings.Contains(run.stderr.String(), "waiting for openai/m: 1 in flight") })
	p.must(run.Process.Kill())
	run.wait(-1)
	p.numbered(500, "provider: openai/m")
	p.run(3, "--timeout", "100ms").has("causes", "timed out").is("cases.499.status", "skipped")
}

func TestAServerThatIsNotThere(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Fate: fake.Drop} })
	p.numbered(3, "provider: openai/m")
	equal(t, "messages", strings.Count(p.gauge(3, "run").stdout.String(), "no answer from"), 1)
}

func TestConcurrencyCountsTheJudgeToo(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Text: `{"pass":true}`, Delay: 5 * time.Millisecond} })
	p.numbered(40, "provider: anthropic/m\nassert: [{llm-judge: good}]")
	p.run(0, "-c", "3").is("summary.calls", "80")
	if peak := p.server.Peak(); peak > 3 {
		t.Errorf("%d calls in flight", peak)
	}
}

func TestOneAtATimeIsInOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.numbered(100, "provider: openai/m")
	p.run(0, "-c", "1")
	for i, r := range p.server.Requests() {
		equal(t, "the next case", number(r), i)
	}
}

func TestAStoppedJudgeStopsTheSpending(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if isJudge(r) {
			return fake.Reply{Fate: fake.BadKey}
		}
		return fake.Echo(r)
	})
	p.numbered(500, "provider: anthropic/m\nassert: [{llm-judge: good}]")
	if p.run(3); p.calls() > 50 {
		t.Errorf("%d calls", p.calls())
	}
}

func TestSecretsAreScrubbed(t *testing.T) {
	t.Parallel()
	p := newProject(t, says("my key is "+fake.Key))
	p.write(".env", "DB_PASSWORD='hunter2\"hunter2'\n")
	p.write("a.eval.yaml", "provider: openai/m\nprompt: hi\nassert: [{not-contains: sk-fake}]")
	p.write("b.eval.yaml", "provider: {type: exec, command: 'echo $DB_PASSWORD; echo $OPENAI_API_KEY >&2; exit 1'}\nprompt: hi")
	out := p.gauge(1, "run", "--cache", "-u", "-r", "tty", "-r", "json", "-r", "junit", "-r", "html", "-r", "csv", "-r", "markdown").all()
	contains(t, out, "my key is [redacted]", "exit status 1: [redacted]")
	lacks(t, out+fmt.Sprint(p.stored(".gauge")), fake.Key, "hunter2")
	p.run(1, "--cache", "a.eval.yaml") // The check still sees the key.
}

func TestMaxCost(t *testing.T) {
	t.Parallel()
	p := newProject(t, says(`{"pass":true}`))
	p.write("gauge.config.yaml", "costPer1MTokens: {mine: {in: 1000, out: 0}}\njudge: openai/mine")
	p.numbered(20, "provider: openai/mine\nassert: [{llm-judge: good}]")
	r := p.run(3, "--max-cost", "1.1").is("summary.passed", "5", "summary.skipped", "15", "summary.errored", "0")
	if cost := r.Get("summary.costUSD").Num; math.Abs(cost-1) > 1e-9 {
		t.Errorf("the cost is %v", cost)
	}
	p.run(0, "--resume", "--max-cost", "10")
	equal(t, "calls", p.calls(), 40)
	contains(t, p.gauge(2, "run", "--max-cost", "1", "--provider", "openai/new").all(), "price of openai/new is unknown")
}
