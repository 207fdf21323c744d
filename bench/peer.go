package main

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/gauge/gauge/internal/fake"
)

// suite writes the same suite for gauge and for promptfoo: n rows of a CSV, a
// one-line prompt, two `contains` and one `regex`.
func (w *workspace) suite(n int, gaugeProvider, promptfooProvider string) {
	w.generate("cases.csv", "id,text\n", n, func(out io.Writer, i int) {
		fmt.Fprintf(out, "%d,my order %d has not arrived and I want a refund\n", i, 1000+i)
	})
	w.write("suite.eval.yaml", "provider: "+gaugeProvider+"\nprompt: 'Route this ticket: {{text}}'\ncases: cases.csv\n"+
		`assert: [{contains: order}, {contains: refund}, {regex: 'order \d+'}]`)
	w.write("promptfooconfig.yaml", "providers: ['"+promptfooProvider+"']\nprompts: ['Route this ticket: {{text}}']\ntests: file://cases.csv\n"+
		`defaultTest: {assert: [{type: contains, value: order}, {type: contains, value: refund}, {type: regex, value: 'order \d+'}]}`)
}

const gaugeModel, promptfooModel = "openai/gpt-4o-mini", "openai:chat:gpt-4o-mini"

func (w *workspace) timePromptfoo(flags ...string) sample {
	if w.promptfoo == "" {
		return sample{}
	}
	return w.median(append([]string{w.promptfoo, "eval", "--no-table", "--no-progress-bar"}, flags...)...)
}

// peer runs gauge beside promptfoo, and beside the SDK alone.
func peer(b *bench) {
	header("Workload", "gauge", "promptfoo", "Faster by", "SDK alone", "gauge ÷ SDK")
	workload := func(name string, run func(w *workspace) (gauge, promptfoo, floor sample)) {
		if b.wants(name) {
			w := b.workspace(fake.Echo)
			defer w.close()
			gauge, promptfoo, floor := run(w)
			row(name, gauge.String(), promptfoo.String(), times(promptfoo, gauge), floor.String(), times(gauge, floor))
		}
	}
	for i, name := range []string{"1 case", "1,000 cases, 32 at a time", "10,000 cases, 32 at a time"} {
		workload(name, func(w *workspace) (_, _, _ sample) {
			w.suite([]int{1, 1000, 10_000}[i], gaugeModel, promptfooModel)
			return w.median(b.gauge, "run", "-c", "32"), w.timePromptfoo("--no-cache", "-j", "32"), w.median(b.floor)
		})
	}
	workload("1,000 cases, all cached", func(w *workspace) (_, _, _ sample) {
		w.suite(1000, gaugeModel, promptfooModel)
		w.measure(b.gauge, "run", "-c", "32", "--cache")
		w.timePromptfoo("-j", "32")
		return w.median(b.gauge, "run", "-c", "32", "--cache"), w.timePromptfoo("-j", "32"), sample{}
	})
	workload("1,000 cases through exec, 8 at a time", func(w *workspace) (_, _, _ sample) {
		w.suite(1000, "{type: exec, command: cat}", "exec: echo")
		return w.median(b.gauge, "run", "-c", "8"), w.timePromptfoo("--no-cache", "-j", "8"), sample{}
	})
	workload("report on 10,000 cases, as JSON", func(w *workspace) (_, _, _ sample) {
		w.suite(10_000, gaugeModel, promptfooModel)
		w.measure(b.gauge, "run")
		return w.median(b.gauge, "report", "-r", "json"), sample{}, sample{}
	})
}

// rateLimits runs default settings against a server that allows a second's burst
// and then a steady rate, and refuses the rest with Retry-After: 1.
func rateLimits(b *bench) {
	header("Workload", "Best possible", "gauge", "gauge ÷ best", "Refused", "promptfoo")
	for i, load := range []struct {
		cases, perSecond int
		reply            time.Duration
	}{{1000, 100, 200 * time.Millisecond}, {200, 10, 200 * time.Millisecond}, {8000, 400, 200 * time.Millisecond}, {1000, 400, 2 * time.Second}} {
		name := fmt.Sprintf("%d cases, %s a reply, %d requests a second", load.cases, load.reply, load.perSecond)
		if !b.wants(name) {
			continue
		}
		var asked, refused atomic.Int64
		bucket := rate.NewLimiter(rate.Limit(load.perSecond), load.perSecond)
		w := b.workspace(func(r fake.Request) fake.Reply {
			if asked.Add(1); !bucket.Allow() {
				refused.Add(1)
				return fake.Reply{Fate: fake.RateLimited, Header: http.Header{"Retry-After": {"1"}}}
			}
			return fake.Reply{Text: r.Prompt, Delay: load.reply}
		})
		w.suite(load.cases, gaugeModel, promptfooModel)
		const mostInFlight = 100
		best := sample{seconds: max(float64(load.cases-load.perSecond)/float64(load.perSecond)+load.reply.Seconds(), float64(load.cases)/mostInFlight*load.reply.Seconds())}
		gauge, promptfoo := w.measure(b.gauge, "run"), sample{}
		share := fmt.Sprintf("%.1f%%", 100*float64(refused.Load())/float64(asked.Load()))
		if i == 0 {
			promptfoo = w.timePromptfoo("--no-cache")
		}
		row(name, fmt.Sprintf("%.1f s", best.seconds), gauge.String(), times(gauge, best), share, promptfoo.String())
		w.close()
	}
}
