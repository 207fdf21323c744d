package gauge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/stats"
)

// Stop is how an eval's verdict was decided early.
type Stop struct {
	// After counts the cases that it took.
	After   int     `json:"after"`
	Verdict Verdict `json:"verdict"`
	// Certain is set if the other cases could not have changed it.
	Certain bool `json:"certain"`
}

var errDecided = fmt.Errorf("%w: the verdict was already decided", call.ErrNotNeeded)

// stopper runs each eval's cases in a shuffled order, until its verdict is decided.
// It reads results in that order, and never as they finish: failures are often
// slower, so the first to finish would flatter the eval.
type stopper struct {
	mu    sync.Mutex
	tests map[[2]string]*earlyTest
	// current is the test whose jobs are being handed out.
	current *earlyTest
}

type earlyTest struct {
	// strict takes an error as a failure, and lenient as a pass. Between them they
	// tell a failure from one that only errors caused.
	strict, lenient *stats.Sequential
	repeat          int
	// The case being read has had so many runs.
	runs, passed, open int
}

func (t *earlyTest) stop() *Stop {
	switch strict, lenient := t.strict, t.lenient; {
	case strict.Decided && strict.Pass:
		return &Stop{strict.Seen, Pass, strict.Certain}
	case strict.Decided && lenient.Decided && !lenient.Pass:
		return &Stop{lenient.Seen, Fail, lenient.Certain}
	case strict.Decided && lenient.Decided:
		return &Stop{max(strict.Seen, lenient.Seen), Open, false}
	}
	return nil
}

func (s *Suite) checkStopEarly() error {
	var errs []error
	if o := s.opts; o.UpdateBaseline || o.Against != "" || o.Shard != nil || o.Batch || o.Failed {
		errs = append(errs, errors.New("--stop-early leaves cases unrun, so it cannot go with -u, --against, --shard, --failed or --mode batch; drop one"))
	}
	for _, e := range s.evals {
		if e.minPassRate == nil || e.selected[0] < e.total {
			errs = append(errs, Pos{File: e.spec.File, Line: 1}.Errorf("--stop-early decides the rate of a whole eval; give it a minPassRate, and filter out none of its cases"))
		}
	}
	return errors.Join(errs...)
}

// window is how many jobs may be out beyond those whose results have been read.
func (st *stopper) window() int {
	st.mu.Lock()
	defer st.mu.Unlock()
	if t := st.current; t != nil && t.stop() == nil {
		return max(t.strict.Lookahead(), t.lenient.Lookahead()) * t.repeat
	}
	return math.MaxInt
}

func (st *stopper) decided(t *earlyTest) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return t.stop() != nil
}

func (st *stopper) read(r Result) {
	st.mu.Lock()
	defer st.mu.Unlock()
	t := st.tests[[2]string{r.ID.Source, r.ID.Variant}]
	if t.runs++; r.Status == Passed {
		t.passed++
	} else if r.Status != Failed {
		t.open++
	}
	if t.runs == t.repeat {
		t.strict.Add(float64(t.passed) / float64(t.repeat))
		t.lenient.Add(float64(t.passed+t.open) / float64(t.repeat))
		t.runs, t.passed, t.open = 0, 0, 0
	}
}

// runEarly runs the suite, and records in the report's Info where each eval stopped.
func (s *Suite) runEarly(ctx context.Context, r *Report) error {
	st := &stopper{tests: map[[2]string]*earlyTest{}}
	for _, e := range r.Info.Evals {
		st.tests[[2]string{e.File, e.Variant}] = &earlyTest{strict: stats.NewSequential(e.Cases, *e.MinPassRate), lenient: stats.NewSequential(e.Cases, *e.MinPassRate), repeat: e.Repeat}
	}
	runner := s.runner(r.Dir)
	runner.Window = st.window
	var runErr error
	for result, err := range runner.Run(ctx, s.shuffledJobs(st)) {
		if runErr = err; err == nil && ctx.Err() == nil {
			st.read(result)
		}
	}
	for i, e := range r.Info.Evals {
		r.Info.Evals[i].Stop = st.tests[[2]string{e.File, e.Variant}].stop()
	}
	return errors.Join(runErr, r.refold())
}

func (s *Suite) shuffledJobs(st *stopper) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		place := 0
		for _, e := range s.evals {
			for v, variant := range e.variants {
				test := st.tests[[2]string{e.spec.File, variant.name}]
				st.mu.Lock()
				st.current = test
				st.mu.Unlock()
				for c, err := range e.shuffledCases(s.opts.Seed, func() bool { return st.decided(test) }) {
					p, renderErr := s.plan(e, c, v)
					if err = errors.Join(err, renderErr); err != nil {
						yield(Job{}, err)
						return
					}
					skip := st.decided(test)
					for job := range p.jobs(place + (c.index*len(e.variants)+v)*e.repeat) {
						if skip {
							job.Do = func(context.Context, *Caller) (Outcome, error) { return Outcome{}, errDecided }
						}
						if !yield(job, nil) {
							return
						}
					}
				}
			}
			place += e.total * len(e.variants) * e.repeat
		}
	}
}

// shuffledCases streams the cases in a seeded order. To keep memory flat, it
// reads the data again for each part of that order. Once done reports true, the
// rest come as the file has them.
func (e *eval) shuffledCases(seed int64, done func() bool) iter.Seq2[evalCase, error] {
	const firstPart, maxPart = 2048, 50_000
	return func(yield func(evalCase, error) bool) {
		turn := rand.New(rand.NewPCG(uint64(seed), 0)).Perm(e.total)
		for from, size := 0, firstPart; from < e.total; from, size = from+size, min(4*size, maxPart) {
			part, rest := make([]evalCase, min(size, e.total-from)), done()
			for c, err := range e.cases() {
				if err == nil && c.index >= e.total {
					err = errors.New(e.spec.DataFile() + " has changed during the run; run it again")
				}
				if err != nil {
					yield(c, err)
					return
				}
				if at := turn[c.index] - from; rest && at >= 0 && !yield(c, nil) {
					return
				} else if !rest && at >= 0 && at < len(part) {
					part[at] = c
				}
			}
			if rest {
				return
			}
			for _, c := range part {
				if !yield(c, nil) {
					return
				}
			}
		}
	}
}
