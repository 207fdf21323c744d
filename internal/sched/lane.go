package sched

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gauge/gauge/llm"
)

const (
	maxAttempts  = 10
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 4 * time.Second
	// maxWait is the longest that a server may ask gauge to wait.
	maxWait = 10 * time.Minute

	startSlots = 5
	autoSlots  = 100

	// A server that has never answered is given up sooner than one that has.
	patienceAtFirst = 3 * time.Second
	patienceLater   = 15 * time.Second
	// hopeless calls in a row, each timed out or out of attempts, stop a lane.
	hopeless = 5
)

var (
	// ErrTimeout marks an attempt that ran out of time. It is not retried.
	ErrTimeout = errors.New("timed out")
	// ErrStopped is a call that was never tried, as its lane had stopped.
	ErrStopped = errors.New("stopped")
)

// Lane paces and retries the calls to one model.
type Lane struct {
	s     *Scheduler
	name  string
	class llm.Class
	// stopped is closed once cause is set.
	stopped chan struct{}

	// The rest is guarded by s.mu.
	cause         error
	pace          pace
	queue, flying []*ticket
	asleep        int
	successes     int
	answered      bool
	// silentSince is when the current run of unanswered attempts began.
	silentSince time.Time
	// lost counts the hopeless calls since the last success.
	lost int
}

// ticket is one attempt's claim on a slot.
type ticket struct {
	order int
	ready chan struct{}
	sent  time.Time
	epoch int
}

// Lane adds a lane.
func (s *Scheduler) Lane(name string, class llm.Class) *Lane {
	start, most := startSlots, startSlots
	if s.limit > 0 {
		start, most = s.limit, s.limit
	} else if class == llm.Hosted {
		most = autoSlots
	}
	l := &Lane{s: s, name: name, class: class, stopped: make(chan struct{}), pace: newPace(start, most)}
	s.update(func() { s.lanes = append(s.lanes, l) })
	return l
}

// Err wraps ErrStopped once the lane has stopped, and is nil until then.
func (l *Lane) Err() error {
	select {
	case <-l.stopped:
		return fmt.Errorf("%s was %w", l.name, ErrStopped)
	default:
		return nil
	}
}

// Do runs attempt until it succeeds or is not worth another try. Calls with a
// lower order go first. attempt gets a context that ends at the timeout.
func (l *Lane) Do(ctx context.Context, order int, timeout time.Duration, attempt func(context.Context) error) error {
	var last error
	for used, seen := 0, 0; ; {
		t, err := l.acquire(ctx, order)
		if errors.Is(err, ErrStopped) && last != nil {
			return last
		} else if err != nil {
			return err
		}
		last = Attempt(ctx, timeout, attempt)
		if last != nil && ctx.Err() != nil {
			l.s.update(func() { l.release(t) })
			return context.Cause(ctx)
		}
		var wait time.Duration
		l.s.update(func() {
			l.release(t)
			// A rate limit uses up no attempt while other calls succeed.
			if llm.KindOf(last) != llm.RateLimited || l.successes == seen {
				used++
			}
			seen = l.successes
			if wait, last = l.settle(t, timeout, last, used); wait > 0 {
				l.asleep++
				l.s.asleep++
			}
		})
		if wait == 0 {
			return last
		}
		l.sleep(ctx, wait)
	}
}

// Attempt runs attempt with a time limit, and reports ErrTimeout if it is hit.
func Attempt(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := attempt(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w after %s; raise `timeout` if it needs longer", ErrTimeout, timeout)
	}
	return err
}

func (l *Lane) acquire(ctx context.Context, order int) (*ticket, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	t := &ticket{order: order, ready: make(chan struct{})}
	l.s.update(func() {
		if l.cause == nil {
			at, _ := slices.BinarySearchFunc(l.queue, order, func(t *ticket, order int) int { return t.order - order })
			l.queue = slices.Insert(l.queue, at, t)
		}
	})
	select {
	case <-t.ready:
		return t, nil
	case <-l.stopped:
	case <-ctx.Done():
	}
	l.s.update(func() {
		if at := slices.Index(l.queue, t); at >= 0 {
			l.queue = slices.Delete(l.queue, at, at+1)
		} else if !t.sent.IsZero() {
			l.release(t)
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, l.Err()
}

func (l *Lane) release(t *ticket) {
	at := slices.Index(l.flying, t)
	l.flying = slices.Delete(l.flying, at, at+1)
	l.pace.count(time.Now(), -1)
	l.s.inFlight--
}

// settle learns from an attempt. It returns how long to wait before the next
// one, or 0 and the call's outcome.
func (l *Lane) settle(t *ticket, timeout time.Duration, err error, used int) (time.Duration, error) {
	now, kind := time.Now(), llm.KindOf(err)
	timedOut := errors.Is(err, ErrTimeout)
	if !timedOut && kind != llm.Unreachable {
		l.answered, l.silentSince = true, time.Time{}
	}
	wait := Backoff(err, used)
	switch {
	case timedOut:
		if l.class != llm.Program { // One that hangs on some inputs is not overloaded.
			l.pace.timedOut(now, t.epoch)
			l.giveUp(err)
		}
		return 0, err
	case kind == llm.Rejected: // That is a success, or an answer about this call alone.
		l.successes, l.lost = l.successes+1, 0
		l.pace.succeeded(now, now.Sub(t.sent), timeout)
		return 0, err
	case kind == llm.Fatal:
		l.stop(err)
		return 0, l.cause // The calls in flight share one message.
	case wait > maxWait:
		err = fmt.Errorf("%w; it asks for a wait of %s", err, wait.Round(time.Second))
		l.stop(err)
		return 0, err
	case kind == llm.RateLimited:
		l.pace.refused(now, t.epoch, wait)
	case kind == llm.Unreachable && l.silentSince.IsZero():
		l.silentSince = now
	case kind == llm.Unreachable:
		if silence := now.Sub(l.silentSince); silence > patienceLater || silence > patienceAtFirst && !l.answered {
			l.stop(err)
			return 0, err
		}
	}
	if used == maxAttempts {
		err = fmt.Errorf("%w (after %d attempts)", err, used)
		l.giveUp(err)
		return 0, err
	}
	return wait, err
}

// Backoff returns the wait that the server asked for in err, or else one that
// doubles with the attempts used.
func Backoff(err error, used int) time.Duration {
	if e, ok := errors.AsType[*llm.Error](err); ok && e.RetryAfter > 0 {
		return e.RetryAfter
	}
	wait := min(firstBackoff<<max(0, used-1), maxBackoff)
	return wait - rand.N(wait/4)
}

// giveUp counts a hopeless call. A lane that has worked gets more patience, as
// the fault is more likely to be in those calls.
func (l *Lane) giveUp(err error) {
	if l.lost++; l.lost >= hopeless && l.successes == 0 || l.lost >= 10*hopeless {
		l.stop(err)
	}
}

func (l *Lane) stop(cause error) {
	if l.cause == nil {
		l.cause, l.queue = cause, nil
		close(l.stopped)
	}
}

func (l *Lane) sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-l.stopped:
	case <-ctx.Done():
	}
	l.s.update(func() {
		l.asleep--
		l.s.asleep--
	})
}
