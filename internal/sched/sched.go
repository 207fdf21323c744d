// Package sched decides when each call may go out. A Scheduler admits jobs as
// fast as its Lanes can serve them; a Lane paces and retries the calls to one
// model.
package sched

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// maxAsleep bounds the jobs that may be waiting out a backoff.
const maxAsleep = 400

// Scheduler shares slots among lanes. A slot is held for one attempt, never
// across a backoff or a job, so a judge cannot deadlock behind its own case.
type Scheduler struct {
	// limit caps the attempts in flight over all lanes; 0 leaves it to each.
	limit int

	mu    sync.Mutex
	lanes []*Lane
	// Of the admitted jobs, inFlight are in an attempt and asleep in a backoff.
	admitted, inFlight, asleep int
	room                       chan struct{}
	timer                      *time.Timer
}

// New returns a Scheduler with at most limit attempts in flight. With a limit
// of 0, each lane finds its own.
func New(limit int) *Scheduler {
	s := &Scheduler{limit: limit, room: make(chan struct{}, 1)}
	s.timer = time.AfterFunc(time.Hour, func() { s.update(func() {}) })
	s.timer.Stop()
	return s
}

// Admit waits until another job could be put to work. Few jobs queue at a time,
// so memory stays flat, and a crash finds few of them paid for but unfinished.
// Only one goroutine may call it.
func (s *Scheduler) Admit(ctx context.Context) error {
	ready := 4 + 2*runtime.GOMAXPROCS(0)
	if s.limit == 1 { // Whoever asks for one at a time expects them in order.
		ready = 1
	}
	for ctx.Err() == nil {
		s.mu.Lock()
		ok := s.admitted-s.inFlight-s.asleep < ready && s.asleep < maxAsleep
		if ok {
			s.admitted++
		}
		s.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-s.room:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Leave ends an admitted job.
func (s *Scheduler) Leave() { s.update(func() { s.admitted-- }) }

// update changes the state under the lock, then acts on the change.
func (s *Scheduler) update(change func()) {
	s.mu.Lock()
	change()
	s.grant()
	s.mu.Unlock()
	select {
	case s.room <- struct{}{}:
	default:
	}
}

// grant gives the free slots to the earliest jobs that can use them.
func (s *Scheduler) grant() {
	for s.limit == 0 || s.inFlight < s.limit {
		var next *Lane
		var now, wake time.Time
		for _, l := range s.lanes {
			if len(l.queue) == 0 || l.pace.inFlight >= l.pace.slots() {
				continue
			}
			if now.IsZero() {
				now = time.Now()
			}
			if at := l.pace.notBefore; at.After(now) {
				if wake.IsZero() || at.Before(wake) {
					wake = at
				}
			} else if next == nil || l.queue[0].order < next.queue[0].order {
				next = l
			}
		}
		if next == nil {
			if !wake.IsZero() {
				s.timer.Reset(wake.Sub(now))
			}
			return
		}
		t := next.queue[0]
		next.queue = slices.Delete(next.queue, 0, 1)
		next.flying = append(next.flying, t)
		t.sent, t.epoch = now, next.pace.send(now)
		s.inFlight++
		close(t.ready)
	}
}

// Status is what a lane is doing.
type Status struct {
	Name string
	// InFlight attempts have been out for up to Oldest.
	InFlight int
	Oldest   time.Duration
	// Retrying calls are waiting out a backoff.
	Retrying int
	// Paused is what is left of a wait that the server asked for.
	Paused time.Duration
	// Stopped is why the lane takes no more calls.
	Stopped error
}

// Status describes each lane.
func (s *Scheduler) Status() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]Status, len(s.lanes))
	for i, l := range s.lanes {
		all[i] = Status{Name: l.name, InFlight: len(l.flying), Retrying: l.asleep, Paused: max(0, time.Until(l.pace.pausedUntil)), Stopped: l.cause}
		if len(l.flying) > 0 {
			all[i].Oldest = time.Since(l.flying[0].sent)
		}
	}
	return all
}
