package gauge

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Progress is how far a run has got. It counts jobs, so each repeat of a case.
type Progress struct {
	// Total is 0 when the number of jobs is not known.
	Total int
	// Done includes the Reused results of an earlier pass.
	Done, Reused, Failed, Errored int
	// Spend leaves out what was reused.
	Spend   Spend
	Elapsed time.Duration
	// Waiting describes what is holding the run up.
	Waiting []string
}

const (
	progressEvery = 100 * time.Millisecond
	// slowCall is how long a call is out before progress names it.
	slowCall = time.Second
)

type tally struct {
	mu       sync.Mutex
	progress Progress
	inBatch  atomic.Bool
}

func (t *tally) add(r *Result, reused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := &t.progress
	p.Done++
	if reused {
		p.Reused++
	} else {
		p.Spend.Add(r.Spend)
	}
	switch r.Status {
	case Failed:
		p.Failed++
	case Errored:
		p.Errored++
	case Passed, Skipped:
	}
}

// reportProgress calls report from now until stop, which calls it a last time.
func (x *execution) reportProgress(report func(Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	began, done := time.Now(), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticks := time.NewTicker(progressEvery)
		defer ticks.Stop()
		for running := true; running; report(x.progress(began)) {
			select {
			case <-ticks.C:
			case <-done:
				running = false
			}
		}
	})
	return func() {
		close(done)
		ticking.Wait()
	}
}

func (x *execution) progress(began time.Time) Progress {
	x.tally.mu.Lock()
	p := x.tally.progress
	x.tally.mu.Unlock()
	p.Elapsed = time.Since(began)
	if x.tally.inBatch.Load() {
		p.Waiting = []string{"the vendor's batch, which may take up to a day"}
		return p
	}
	for _, lane := range x.broker.Status() {
		switch {
		case lane.Stopped != nil:
		case lane.Paused > 0:
			p.Waiting = append(p.Waiting, fmt.Sprintf("%s: rate limit, %.0fs", lane.Name, max(1, lane.Paused.Seconds())))
		case lane.Oldest > slowCall:
			p.Waiting = append(p.Waiting, fmt.Sprintf("%s: %d in flight, oldest %.0fs", lane.Name, lane.InFlight, lane.Oldest.Seconds()))
		case lane.Retrying > 0:
			p.Waiting = append(p.Waiting, fmt.Sprintf("%s: %d to retry", lane.Name, lane.Retrying))
		}
	}
	return p
}
