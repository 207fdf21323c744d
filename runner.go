package gauge

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/secret"
)

// Runner turns a stream of jobs into a journal of results. Its zero value runs
// them with no cache and stores nothing.
type Runner struct {
	// Dir is the run's folder. If it has a journal already, the run is resumed:
	// a job with the same Digest and a result free of errors is not done again.
	Dir string
	// Concurrency caps the calls in flight. At 0, each provider finds its own.
	Concurrency int
	// CacheDir turns the response cache on.
	CacheDir string
	// BatchDir sends calls through the vendors' batch APIs, and keeps the batches
	// that are under way. The jobs must then be the same each time they are ranged over.
	BatchDir string
	// MaxCost, if set, skips the jobs that might take the cost past it, in USD.
	MaxCost *float64
	// Window, if set, says how many jobs may be started beyond those whose results
	// have been taken. It is asked again after each result.
	Window func() int
	// Secrets are scrubbed, besides the providers' keys and the environment's.
	Secrets []string
	// Progress is called several times a second, and Notify with events that the
	// user should see at once.
	Progress func(Progress)
	Notify   func(string)
}

// errAbandoned cancels a run whose results are no longer wanted.
var errAbandoned = errors.New("the run was abandoned")

// Run does the jobs and yields their results in the jobs' order. Each result is
// journalled as it finishes, so a slow job holds up no other. Breaking out of
// the loop cancels the run and waits for it.
//
// If ctx ends, the jobs that are left are yielded as Skipped, and then its
// error. Any other error is the jobs' own or the journal's, and ends the run.
func (r *Runner) Run(ctx context.Context, jobs iter.Seq2[Job, error]) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		x, err := r.start(ctx)
		if err != nil {
			yield(Result{}, err)
			return
		}
		var background sync.WaitGroup
		background.Go(func() { x.dispatch(jobs) })
		stopProgress := x.reportProgress(r.Progress)
		finish := sync.OnceValue(func() error {
			err := context.Cause(x.ctx)
			x.cancel(errAbandoned)
			background.Wait()
			stopProgress()
			return errors.Join(err, x.close(err == nil && x.queue.drained()))
		})
		defer finish() //nolint:errcheck // After a break, there is no one to tell.
		var buf []byte
		for done := range x.queue.inOrder {
			if done.result == nil {
				result, err := readResult(x.journal.file, x.journal.file.Name(), done.span, &buf)
				if err != nil {
					x.abort(err)
					break
				}
				done.result = &result
			}
			if !yield(*done.result, nil) {
				x.abort(errAbandoned)
				return
			}
			x.yielded.Add(1)
			select {
			case x.taken <- struct{}{}:
			default:
			}
		}
		if err := finish(); err != nil {
			yield(Result{}, err)
		}
	}
}

// execution is one call of Run.
type execution struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// aborted is set when the run ends at once, without accounting for each job.
	aborted atomic.Bool

	window  func() int
	yielded atomic.Int64
	taken   chan struct{}

	temporary string
	secrets   *secret.Set
	broker    *call.Broker
	journal   *runJournal
	queue     *queue
	tally     tally
}

func (r *Runner) start(ctx context.Context) (x *execution, err error) {
	x = &execution{secrets: secret.FromEnv(), queue: newQueue(), window: r.Window, taken: make(chan struct{}, 1)}
	x.secrets.Add(r.Secrets...)
	dir := r.Dir
	if dir == "" {
		dir, err = os.MkdirTemp("", "gauge-run-")
		x.temporary = dir
	} else {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return nil, disk.WriteError(dir, err)
	}
	if x.journal, err = openJournal(dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(x.temporary))
	}
	x.broker = call.NewBroker(call.Options{
		Concurrency: r.Concurrency, CacheDir: r.CacheDir, BatchDir: r.BatchDir, ScratchDir: filepath.Join(dir, "scratch"),
		MaxCost: r.MaxCost, Secrets: x.secrets, Notify: r.Notify,
	})
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	return x, nil
}

func (x *execution) abort(err error) {
	x.cancel(err)
	x.aborted.Store(true)
}

func (x *execution) close(finished bool) error {
	err := x.broker.Close(finished)
	if errors.Is(err, agent.ErrSurplus) {
		err = errors.Join(err, x.journal.void())
	}
	return errors.Join(err, x.journal.close(), os.RemoveAll(x.temporary))
}

// dispatch makes passes over the jobs until none is waiting for a batch.
func (x *execution) dispatch(jobs iter.Seq2[Job, error]) {
	defer x.queue.close()
	for x.pass(jobs) && !x.aborted.Load() {
		x.tally.inBatch.Store(true)
		x.broker.Flush(x.ctx)
		x.tally.inBatch.Store(false)
	}
}

// pass does each job that has no result yet, and reports whether any is deferred.
func (x *execution) pass(jobs iter.Seq2[Job, error]) bool {
	type task struct {
		order int
		job   Job
	}
	var workers sync.WaitGroup
	var deferred atomic.Bool
	idle := make(chan task)
	work := func(t task) {
		for ok := true; ok; t, ok = <-idle {
			if !x.do(t.order, t.job) {
				deferred.Store(true)
			}
			x.broker.Leave()
		}
	}
	order := -1
	for job, err := range x.windowed(jobs) {
		if order++; err != nil {
			x.abort(err)
		}
		if x.aborted.Load() {
			break
		}
		if x.queue.has(order) || x.reuse(order, job) {
			continue
		}
		if x.broker.Admit(x.ctx) != nil {
			x.record(order, job, skipped(job, errInterrupted))
			continue
		}
		t := task{order, job}
		select {
		case idle <- t:
		default:
			workers.Go(func() { work(t) })
		}
	}
	close(idle)
	workers.Wait()
	return deferred.Load()
}

// windowed does not ask for the next job until the Window has room for it.
func (x *execution) windowed(jobs iter.Seq2[Job, error]) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		started := 0
		for job, err := range jobs {
			if started++; !yield(job, err) {
				return
			}
			for x.window != nil && x.ctx.Err() == nil && started-int(x.yielded.Load()) >= x.window() {
				select {
				case <-x.taken:
				case <-x.ctx.Done():
				}
			}
		}
	}
}

var errInterrupted = errors.New("the run was interrupted")

func skipped(job Job, why error) Result {
	return Result{Digest: job.Digest, ID: job.ID, Vars: job.Vars, Status: Skipped, Error: why.Error()}
}

func (x *execution) reuse(order int, job Job) bool {
	result, span, ok := x.journal.reusable(job)
	if !ok {
		return false
	}
	if err := x.journal.writeSame(cmp.Or(job.Place, order+1), span); err != nil {
		x.abort(err)
		return true
	}
	x.tally.add(&result, true)
	x.queue.put(order, span, &result)
	return true
}

// do does a job and records its result, unless it is deferred to a batch.
func (x *execution) do(order int, job Job) (done bool) {
	caller := x.broker.Caller(call.Job{Key: string(job.ID.Digest()), Order: order, Repeat: job.ID.Repeat, Fresh: job.Fresh})
	outcome, err := func() (_ Outcome, err error) {
		defer call.Recover(&err)
		return job.Do(x.ctx, caller)
	}()
	result, spend := newResult(job, outcome, err), caller.Finish()
	switch {
	case errors.Is(err, call.ErrDeferred):
		return false
	case result.Status != Errored:
	case x.ctx.Err() != nil:
		result = skipped(job, errInterrupted)
	case call.NotRun(err) && spend.Calls == 0:
		result = skipped(job, err)
	}
	result.Spend = spend
	x.record(order, job, result)
	return true
}

func (x *execution) record(order int, job Job, result Result) {
	result.scrub(x.secrets)
	span, err := x.journal.writeResult(cmp.Or(job.Place, order+1), result)
	if err != nil {
		x.abort(err)
		return
	}
	x.tally.add(&result, false)
	x.queue.put(order, span, &result)
}
