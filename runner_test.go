package gauge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/rundir"
	"github.com/gauge/gauge/llm"
)

func jobs(n int, do func(context.Context, *gauge.Caller, int) (gauge.Outcome, error)) iter.Seq2[gauge.Job, error] {
	return func(yield func(gauge.Job, error) bool) {
		for i := range n {
			id := gauge.ID{Source: "s", Case: fmt.Sprint(i)}
			job := gauge.Job{ID: id, Digest: id.Digest(), Do: func(ctx context.Context, c *gauge.Caller) (gauge.Outcome, error) { return do(ctx, c, i) }}
			if !yield(job, nil) {
				return
			}
		}
	}
}

func TestResultsComeInOrderBehindASlowJob(t *testing.T) {
	const n = 300
	var left atomic.Int32
	left.Store(n - 1)
	others, padding := make(chan struct{}), strings.Repeat("x", 20_000) // More than is held in memory.
	seen := 0
	for r, err := range new(gauge.Runner).Run(t.Context(), jobs(n, func(_ context.Context, _ *gauge.Caller, i int) (gauge.Outcome, error) {
		if i == 0 {
			<-others
		} else if left.Add(-1) == 0 {
			close(others)
		}
		return gauge.Outcome{Output: fmt.Sprint(i, padding)}, nil
	})) {
		if err != nil || r.Output != fmt.Sprint(seen, padding) {
			t.Fatalf("result %d is %s, %v", seen, r.ID.Case, err)
		}
		seen++
	}
	if seen != n {
		t.Errorf("%d results", seen)
	}
}

func TestBreakCancelsAndWaits(t *testing.T) {
	var running atomic.Int32
	for _, err := range new(gauge.Runner).Run(t.Context(), jobs(math.MaxInt, func(ctx context.Context, _ *gauge.Caller, i int) (gauge.Outcome, error) {
		running.Add(1)
		defer running.Add(-1)
		if i > 0 {
			<-ctx.Done()
		}
		return gauge.Outcome{}, nil
	})) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	if n := running.Load(); n != 0 {
		t.Errorf("%d jobs outlived the run", n)
	}
}

func TestACancelledRunIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	results, err := gauge.RunAll(ctx, specs(greeter), gauge.Options{})
	if !errors.Is(err, context.Canceled) || len(results) != 2 || results[0].Status != gauge.Skipped {
		t.Errorf("%+v, %v", results, err)
	}
}

func TestAFaultyScorerErrorsItsCase(t *testing.T) {
	for name, scorer := range map[string]gauge.Scorer{
		"panics": func(context.Context, gauge.Trial) (gauge.Score, error) { panic("oops") },
		"NaN": func(context.Context, gauge.Trial) (gauge.Score, error) {
			return gauge.Score{Pass: true, Score: math.NaN()}, nil
		},
		"too high": func(context.Context, gauge.Trial) (gauge.Score, error) { return gauge.Score{Pass: true, Score: 7}, nil },
	} {
		registry := gauge.NewRegistry()
		registry.RegisterScorer("mine", func(gauge.Arg) (gauge.Scorer, error) { return scorer, nil })
		results, err := gauge.RunAll(t.Context(), specs("---\nprovider: echo\nassert: [not-mine]\n---\nhi"), gauge.Options{Registry: registry})
		if err != nil || results[0].Status != gauge.Errored {
			t.Errorf("%s: %+v, %v", name, results, err)
		}
	}
}

func TestASpecWithErrorsIsNeverRun(t *testing.T) {
	spec, _ := gauge.ParseSpec("a.eval.yaml", []byte("provider: echo\nprompt: hi\nasserts: [{equals: no}]"))
	if results, err := gauge.RunAll(t.Context(), []*gauge.Spec{spec}, gauge.Options{}); err == nil {
		t.Errorf("it ran: %+v", results)
	}
}

// smallBatches is a vendor whose batches hold 3 requests, or 20 bytes.
type smallBatches struct {
	llm.Func
	batches [][]string
	ids     map[string]string
}

func (*smallBatches) BatchLimits() (int, int) { return 3, 20 }

func (b *smallBatches) BatchLine(id string, r llm.Request) ([]byte, error) {
	b.ids[r.Prompt()] = id
	return []byte(r.Prompt()), nil
}

func (b *smallBatches) SubmitBatch(_ context.Context, lines io.Reader) (string, error) {
	text, err := io.ReadAll(lines)
	b.batches = append(b.batches, strings.Fields(string(text)))
	return string(text), err
}

func (*smallBatches) BatchEnded(context.Context, string) (bool, error) { return true, nil }

func (b *smallBatches) BatchResults(_ context.Context, batch string) iter.Seq2[llm.BatchResult, error] {
	return func(yield func(llm.BatchResult, error) bool) {
		for _, prompt := range strings.Fields(batch) {
			yield(llm.BatchResult{ID: b.ids[prompt], Response: llm.Response{Output: prompt}}, nil)
		}
	}
}

func TestBatchesSplitAtTheVendorsLimits(t *testing.T) {
	for prefix, want := range map[string]int{"q": 3, "longer": 4} {
		vendor := &smallBatches{ids: map[string]string{}}
		model, runner := &gauge.Model{Provider: vendor, Fingerprint: "f"}, gauge.Runner{BatchDir: t.TempDir()}
		for r, err := range runner.Run(t.Context(), jobs(7, func(ctx context.Context, c *gauge.Caller, i int) (gauge.Outcome, error) {
			reply, err := c.Complete(ctx, model, gauge.Call{Request: llm.Ask("", fmt.Sprint(prefix, i))})
			return gauge.Outcome{Output: reply.Output}, err
		})) {
			if err != nil || r.Output != prefix+r.ID.Case {
				t.Errorf("%+v, %v", r, err)
			}
		}
		if len(vendor.batches) != want {
			t.Errorf("the batches are %v", vendor.batches)
		}
	}
}

func FuzzJournal(f *testing.F) {
	const pass = `{"version":1}` + "\n"
	for _, seed := range []string{pass + `{"place":1,"digest":"d","id":{"source":"s"},"status":"passed"}` + "\n" + pass + `{"place":2,"same":[14,62]}` + "\n", pass + `{"place":1,"dig`, `{"place":3,"same":[-1,-1]}` + "\n", `{"place"-1` + "\n", pass + `{"place":2000000000}` + "\n"} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(rundir.Journal(dir), data, 0o666); err != nil {
			t.Fatal(err)
		}
		count := func(results iter.Seq2[gauge.Result, error]) (n int, failed error) {
			for _, err := range results {
				n, failed = n+1, err
			}
			return n, failed
		}
		_, _ = count(gauge.ReadRun(dir))
		// Whatever the damage, resuming gives a whole run, unless the format is newer.
		runner := gauge.Runner{Dir: dir}
		if _, err := count(runner.Run(t.Context(), jobs(2, func(context.Context, *gauge.Caller, int) (gauge.Outcome, error) { return gauge.Outcome{}, nil }))); err != nil {
			if !strings.Contains(err.Error(), "upgrade gauge") {
				t.Error(err)
			}
		} else if n, err := count(gauge.ReadRun(dir)); n != 2 || err != nil {
			t.Errorf("%d results, %v", n, err)
		}
	})
}
