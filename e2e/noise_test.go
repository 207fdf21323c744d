package e2e

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gauge/gauge/internal/fake"
)

var trials = flag.Int("trials", 5, "how often the tests of error rates run the command; the docs' figures use 100")

func number(r fake.Request) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(r.Prompt, "q"))
	return n
}

// chancy answers "ok" to case i with the given chance. Each case has its own
// seeded stream, so the order of the calls does not matter.
func chancy(seed int, chance func(i int) float64) func(fake.Request) fake.Reply {
	var mu sync.Mutex
	asked := map[int]int{}
	return func(r fake.Request) fake.Reply {
		mu.Lock()
		defer mu.Unlock()
		i := number(r)
		asked[i]++
		return fake.Reply{Text: map[bool]string{true: "ok", false: "no"}[rand.New(rand.NewPCG(uint64(seed), uint64(i*1000+asked[i]))).Float64() < chance(i)]}
	}
}

const rated = "provider: openai/gpt-4o\nassert: [{equals: ok}]\nminPassRate: "

func TestErrorRatesOfRegressions(t *testing.T) {
	t.Parallel()
	var falseAlarms, named int
	for trial := range *trials {
		var broken atomic.Bool
		p := newProject(t, chancy(trial, func(i int) float64 {
			switch {
			case i < 30:
				return 0.5 + rand.New(rand.NewPCG(uint64(trial), uint64(i))).Float64()/2
			case i == 199 && broken.Load():
				return 0
			}
			return 1
		}))
		p.numbered(200, rated+"0.5")
		contains(t, p.gauge(0, "run", "-u").all(), "each case runs 3 times")
		unchanged := p.start("run")
		if unchanged.Wait() != nil {
			falseAlarms++
		}
		broken.Store(true)
		if p.run(1).Get("cases.199.regression").Str != "" {
			named++
		}
		p.server.Close()
	}
	if t.Logf("in %d trials: %d false alarms, and the broken case named in %d", *trials, falseAlarms, named); falseAlarms > max(1, *trials/20) || named < *trials*98/100 {
		t.Error("that misses a target")
	}
}

func TestRerunsTellBrokenFromFlaky(t *testing.T) {
	t.Parallel()
	var phase, flakes atomic.Int32
	p := newProject(t, func(r fake.Request) fake.Reply {
		switch i := number(r); {
		case phase.Load() == 1 && i == 1 && flakes.Add(1) == 1, phase.Load() == 2 && i == 2, phase.Load() == 3 && i < 30:
			return fake.Reply{Text: "no"}
		case phase.Load() == 4 && i == 3:
			return fake.Reply{Status: 400}
		}
		return fake.Reply{Text: "ok"}
	})
	p.numbered(40, rated+"0.1")
	p.run(0, "-u").is("summary.calls", "120", "evals.0.passRate.n", "40")
	phase.Store(1)
	for range 2 { // The second time, the bad answer comes from the cache, and the rerun does not.
		p.run(0, "--cache").is("cases.1.change", "flaky", "cases.1.rerun.runs", "1", "summary.regressions", "0").has("notes", "too small")
	}
	p.run(1, "--cache", "-f", "1") // A part of the eval is judged case by case.
	phase.Store(2)
	contains(t, p.gauge(1, "run").all(), "⚠ regression — was passing, now fails (also in 7 of 7 reruns)")
	contains(t, p.gauge(1, "report").all(), "also in 7 of 7 reruns")
	phase.Store(3)
	p.run(1).is("suiteTest.beyondNoise", "true", "summary.regressions", "20").has("notes", "75.0 points below")
	phase.Store(4)
	p.run(3).has("notes", "1 case that passed in the baseline")

	phase.Store(0)
	p.run(0, "-u", "--repeat", "1")
	phase.Store(2)
	p.run(1).has("notes", "gauge run -u --repeat 3")
}

func TestMinPassRate(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		return map[bool]fake.Reply{true: {Text: "ok"}, false: {Text: "no", Status: []int{0, 400}[number(r)%2]}}[number(r) < 6]
	})
	p.numbered(10, rated+"0.6\nvars: {lang: en}\nslices: [lang, q]")
	p.run(0).is("summary.failed", "2", "summary.errored", "2", "evals.0.pass", "true", "evals.0.slices.#", "11", "evals.0.slices.0.passRate.value", "0.6", "evals.0.slices.1.value", "q6")
	for reporter, want := range map[string]string{"tty": "lang=en  60.0% (95% CI 31.3–83.2%, n=10)", "markdown": "`lang=en` | | 60.0% (95% CI", "junit": `lang=en" value="60.0% (95% CI`} {
		contains(t, p.gauge(0, "report", "-r", reporter).all(), want)
	}
	p.run(3, "--min-pass-rate", "0.8").has("notes", "only through errored")
	p.run(1, "--min-pass-rate", "0.81")
	p.gauge(2, "run", "--min-pass-rate", "85")
	p.edit("a.eval.yaml", "assert: [{equals: ok}]", "")
	contains(t, p.gauge(2, "run").all(), "needs an assertion on every case")
}

func TestProvidersAndRunsCompared(t *testing.T) {
	t.Parallel()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if r.Model == "erring" && number(r) == 0 {
			return fake.Reply{Status: 400}
		}
		return fake.Reply{Text: map[bool]string{true: "no", false: "ok"}[number(r) < map[string]int{"near": 2, "far": 10}[r.Model]]}
	})
	p.numbered(30, "provider: [openai/best, openai/near, anthropic/far]\nassert: [{equals: ok}]\nminPassRate: 0.9")
	p.run(1).is("evals.#.pass", "[true,true,false]", "evals.#.gap.beyondNoise", "[false,true]", "cases.#", "90", "cases.2.provider", "anthropic/far")
	contains(t, p.gauge(1, "report").all(), "33.3 points lower, which is beyond noise", "6.7 points lower, which could be noise")
	for i, model := range []string{"best", "near", "far", "erring"} {
		p.run([]int{0, 0, 1, 0}[i], "--provider", "openai/"+model)
	}
	contains(t, p.gauge(0, "compare", "last~3", "last~2").all(), "2 broke, 0 fixed", "Too few cases differ")
	p.gauge(1, "compare", "last~3", "last~1", "-r", "json").json().is("broke", "10", "cases.#", "10", "gap.p", "0.0009765625")
	contains(t, p.gauge(0, "compare", "last~1", "last~3").all(), "0 broke, 10 fixed", "higher, which is beyond noise")
	p.gauge(3, "compare", "last~3", "last")
}

func TestSavingsOfStopEarly(t *testing.T) {
	t.Parallel()
	for passes, c := range map[int]struct{ code, fewer int }{1900: {0, 5}, 1600: {1, 10}} {
		var failDelay atomic.Int64
		p := newProject(t, func(r fake.Request) fake.Reply {
			if number(r) < passes {
				return fake.Reply{Text: "ok", Delay: 2 * time.Millisecond}
			}
			return fake.Reply{Text: "no", Delay: time.Duration(failDelay.Load())}
		})
		p.numbered(2000, rated+"0.9")
		failDelay.Store(int64(10 * time.Millisecond))
		var last report
		wrong := 0
		for seed := range *trials {
			run := p.start("run", "-r", "json", "--stop-early", "--seed", fmt.Sprint(seed))
			if _ = run.Wait(); run.ProcessState.ExitCode() != c.code {
				wrong++
			}
			last = run.json().is("cases.1999.name", "1999", "summary.passRate.lower", "null").has("notes", "Regressions were not checked")
		}
		mean := p.calls() / *trials
		if t.Logf("with %d passes: %d calls on average, and %d wrong verdicts in %d", passes, mean, wrong, *trials); mean*c.fewer > 2000 || wrong > *trials/20 {
			t.Errorf("that is not %d times fewer", c.fewer)
		}
		failDelay.Store(0)
		p.run(c.code, "--stop-early", "--seed", fmt.Sprint(*trials-1), "-c", "50").is("evals.0.stoppedEarly", last.Get("evals.0.stoppedEarly").Raw)
		p.gauge(2, "run", "--stop-early", "-u")
	}
	p := newProject(t, func(fake.Request) fake.Reply { return fake.Reply{Status: 400} })
	p.numbered(500, rated+"0.9")
	p.run(3, "--stop-early").has("notes", "only through errors")
}

func TestAuditOfLLMBar(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(shared(t, "data/llmbar/verdicts.csv"))
	rows, csvErr := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || csvErr != nil {
		t.Fatal(err, csvErr)
	}
	for _, c := range []struct {
		subset       string
		column       int
		agree, kappa string
	}{{"natural", 3, "95 of 100", "0.898"}, {"natural", 4, "80 of 100", "0.603"}, {"mt-bench", 3, "159 of 200", "0.590"}} {
		p := newProject(t, func(r fake.Request) fake.Reply {
			var row int
			_, _ = fmt.Sscanf(r.Prompt[strings.Index(r.Prompt, "<output>"):], "<output>\nrow %d", &row)
			return fake.Reply{Text: fmt.Sprintf(`{"reason":"secret","pass":%t}`, rows[row][c.column] == "1")}
		})
		data := "row\n"
		for i, row := range rows {
			if row[1] == c.subset {
				data += fmt.Sprintln(i)
			}
		}
		p.write("rows.csv", data)
		p.write("a.eval.yaml", "provider: echo\nprompt: 'row {{row}}'\ncases: rows.csv\nassert: [{llm-judge: the first is better}]")
		p.run(1)
		shown := p.piped(3, strings.Repeat("k\n", 200), "audit", "--total", "200").stderr.String()
		lacks(t, shown, "secret", "judge")
		answers := ""
		for _, card := range strings.Split(shown, "OUTPUT\nrow ")[1:] {
			row, _ := strconv.Atoi(strings.Fields(card)[0])
			answers += map[bool]string{true: "pass\n", false: "fail\n"}[rows[row][2] == "1"]
		}
		p.piped(1, answers, "audit", "--total", "50")
		r := p.piped(0, answers, "audit", "-r", "json").json()
		n := r.Get("labelled").Int()
		equal(t, "agreement and kappa", fmt.Sprintf("%d of %d, %.3f", n-r.Get("disagreements.#").Int(), n, r.Get("kappa.value").Num), c.agree+", "+c.kappa)
		r.is("correctedPassRate.lower", r.Get("correctedPassRate.upper").Raw)
	}
}
