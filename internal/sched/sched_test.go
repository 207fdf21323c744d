package sched

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/gauge/gauge/llm"
)

// server is a model on the fake clock.
type server struct {
	latency time.Duration
	// spread is the sigma of a lognormal around latency.
	spread float64
	bucket *rate.Limiter
	// workers, if set, makes it queue requests beyond that many.
	workers chan struct{}
	// fail, if set, may fail a request before anything else.
	fail func(random float64) error

	mu                            sync.Mutex
	random                        *rand.Rand
	requests, refused, busy, peak int
}

var errRefused = &llm.Error{Kind: llm.RateLimited, RetryAfter: time.Second, Err: errors.New("429")}

func (s *server) serve(ctx context.Context) (err error) {
	s.mu.Lock()
	s.requests++
	s.busy++
	s.peak = max(s.peak, s.busy)
	took := time.Duration(float64(s.latency) * math.Exp(s.spread*s.random.NormFloat64()-s.spread*s.spread/2))
	if s.fail != nil {
		err = s.fail(s.random.Float64())
	}
	if s.bucket != nil && !s.bucket.Allow() {
		s.refused++
		err = errRefused
	}
	s.mu.Unlock()
	defer func() { s.mu.Lock(); s.busy--; s.mu.Unlock() }()
	if err != nil {
		time.Sleep(time.Millisecond)
		return err
	}
	if s.workers != nil {
		select {
		case s.workers <- struct{}{}:
			defer func() { <-s.workers }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	select {
	case <-time.After(took):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type outcome struct {
	took            time.Duration
	failed, skipped int
}

func drive(s *server, limit, calls int, timeout time.Duration) outcome {
	s.random = rand.New(rand.NewPCG(1, 2))
	var out outcome
	var mu sync.Mutex
	var wg sync.WaitGroup
	sched, began := New(limit), time.Now()
	lane := sched.Lane("model", llm.Hosted)
	for i := range calls {
		_ = sched.Admit(context.Background())
		wg.Go(func() {
			defer sched.Leave()
			err := lane.Do(context.Background(), i, timeout, s.serve)
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, ErrStopped) {
				out.skipped++
			} else if err != nil {
				out.failed++
			}
		})
	}
	wg.Wait()
	out.took = time.Since(began)
	return out
}

func TestAutoFindsTheRate(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		perSecond, burst, calls int
		latency                 time.Duration
		spread, within          float64
	}{
		"100 a second":      {100, 100, 1000, 200 * ms, 0, 1.3},
		"100, uneven":       {100, 100, 1000, 200 * ms, 0.5, 1.3},
		"10 a second":       {10, 10, 200, 200 * ms, 0, 1.3},
		"10, fast replies":  {10, 10, 200, 5 * ms, 0, 1.3},
		"10, slow replies":  {10, 10, 200, 2000 * ms, 0, 1.5},
		"400 a second":      {400, 400, 8000, 200 * ms, 0, 1.3},
		"400, fast replies": {400, 400, 8000, 10 * ms, 0, 1.3},
		"slow, no limit":    {0, 0, 1000, 2000 * ms, 0, 1.4},
		"slow and uneven":   {0, 0, 3000, 2000 * ms, 0.5, 1.4},
		"a minute's burst":  {10, 600, 3000, 1000 * ms, 0.5, 1.2},
		"hardly any burst":  {50, 5, 3000, 200 * ms, 0.3, 2.2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{latency: c.latency, spread: c.spread}
				best := float64(c.calls) / autoSlots * c.latency.Seconds()
				if c.perSecond > 0 {
					s.bucket = rate.NewLimiter(rate.Limit(c.perSecond), c.burst)
					best = max(best, float64(c.calls-c.burst)/float64(c.perSecond)+c.latency.Seconds())
				}
				out := drive(s, 0, c.calls, time.Minute)
				ratio, refused := out.took.Seconds()/best, float64(s.refused)/float64(s.requests)
				t.Logf("%.2f times the best, %.1f%% refused, peak %d", ratio, 100*refused, s.peak)
				if out.failed+out.skipped > 0 || ratio > c.within || refused > 0.15 || s.peak > autoSlots {
					t.Errorf("%+v", out)
				}
			})
		})
	}
}

func TestAServerThatQueuesIsNotDrivenIntoTimeouts(t *testing.T) {
	for _, workers := range []int{1, 4, 16} {
		for _, timeout := range []time.Duration{time.Second, time.Minute} {
			synctest.Test(t, func(t *testing.T) {
				s := &server{latency: 100 * time.Millisecond, spread: 0.1, workers: make(chan struct{}, workers)}
				out := drive(s, 0, 2000, timeout)
				best := 2000 * s.latency / time.Duration(workers)
				if out.failed+out.skipped > 0 || s.peak > 30+5*workers || out.took > best*5/4 {
					t.Errorf("%d workers, timeout %s: %+v, peak %d, best %s", workers, timeout, out, s.peak, best)
				}
			})
		}
	}
}

func TestAFixedLimitIsReachedAndNeverExceeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{latency: time.Second}
		if out := drive(s, 32, 320, time.Minute); s.peak != 32 || out.took != 10*time.Second {
			t.Errorf("peak %d, %+v", s.peak, out)
		}
	})
}

func TestScatteredFaultsAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		share  float64
		err    error
		within time.Duration
	}{
		"500": {0.2, llm.Errorf(llm.Transient, "500"), 25 * time.Second},
		"429": {0.05, errRefused, 90 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{latency: 200 * time.Millisecond, fail: func(random float64) error {
				if random < c.share {
					return c.err
				}
				return nil
			}}
			out := drive(s, 0, 2000, time.Minute)
			t.Log(name, out)
			if out.failed+out.skipped > 0 || out.took > c.within {
				t.Errorf("%s: %+v", name, out)
			}
		})
	}
}

func TestAHopelessProviderIsStopped(t *testing.T) {
	for name, c := range map[string]struct {
		err      error
		within   time.Duration
		requests int
	}{
		"bad key":     {llm.Errorf(llm.Fatal, "401"), time.Second, startSlots},
		"no answer":   {llm.Errorf(llm.Unreachable, "refused"), 5 * time.Second, 2500},
		"always 500":  {llm.Errorf(llm.Transient, "500"), 30 * time.Second, 4500},
		"always 429":  {errRefused, time.Minute, 100},
		"a long wait": {&llm.Error{Kind: llm.RateLimited, RetryAfter: time.Hour, Err: errRefused}, time.Second, startSlots},
		"hangs":       {nil, 10 * time.Second, 2 * startSlots},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{latency: time.Hour, fail: func(float64) error { return c.err }}
			out := drive(s, 0, 5000, 5*time.Second)
			if out.failed+out.skipped != 5000 || out.failed == 0 || out.took > c.within || s.requests > c.requests {
				t.Errorf("%s: %+v after %d requests", name, out, s.requests)
			}
		})
	}
}

func TestOneAtATimeObeysTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var arrivals []time.Time
		s := &server{fail: func(float64) error {
			if arrivals = append(arrivals, time.Now()); len(arrivals) == 1 {
				return errRefused
			}
			return nil
		}}
		drive(s, 1, 3, time.Minute)
		if gap := arrivals[1].Sub(arrivals[0]); gap < time.Second {
			t.Errorf("the next request came after %s", gap)
		}
	})
}
