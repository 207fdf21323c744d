package call

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/cache"
	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/internal/secret"
)

// Options set up a Broker.
type Options struct {
	// Concurrency caps the calls in flight; 0 lets each model find its own.
	Concurrency int
	// CacheDir turns the cache on.
	CacheDir string
	// BatchDir turns batch mode on, and keeps the batches that are under way.
	BatchDir string
	// ScratchDir holds what is worked out once a run. Close removes it.
	ScratchDir string
	// MaxCost, if set, is the most that the calls may cost, in USD.
	MaxCost *float64
	Secrets *secret.Set
	// Notify is told of events that the user should see as they happen.
	Notify func(string)
}

// Broker is the state that all the calls of a run share.
type Broker struct {
	*sched.Scheduler
	opts        Options
	budget      *budget
	cacheFailed sync.Once

	mu       sync.Mutex
	lanes    map[string]*sched.Lane
	batchers map[string]*batcher
	// running are the providers that keep processes, each with the keys of the
	// replies that it has had cached.
	running map[*Model][]string
	// busy has a channel for each cache key that a call is filling.
	busy map[string]chan struct{}
}

// NewBroker returns a Broker, which must be closed.
func NewBroker(opts Options) *Broker {
	return &Broker{
		Scheduler: sched.New(opts.Concurrency), opts: opts, budget: newBudget(opts.MaxCost),
		lanes: map[string]*sched.Lane{}, batchers: map[string]*batcher{}, busy: map[string]chan struct{}{}, running: map[*Model][]string{},
	}
}

// Close releases what the Broker holds. When the run has finished, so that its
// journal has every answer, the batches that it used are forgotten.
func (b *Broker) Close(finished bool) error {
	errs := []error{os.RemoveAll(b.opts.ScratchDir)}
	for _, batcher := range b.batchers {
		errs = append(errs, batcher.close(finished))
	}
	for m, keys := range b.running {
		err := m.Provider.(io.Closer).Close()
		if errs = append(errs, err); errors.Is(err, agent.ErrSurplus) {
			errs = append(errs, cache.Cache[stored]{Dir: b.opts.CacheDir}.Forget(keys))
		}
	}
	return errors.Join(errs...)
}

func (b *Broker) lane(m *Model) *sched.Lane {
	b.mu.Lock()
	defer b.mu.Unlock()
	lane := b.lanes[m.Fingerprint]
	if lane == nil {
		b.opts.Secrets.Add(m.Traits.Secrets...)
		lane = b.Lane(m.Label, m.Traits.Class)
		b.lanes[m.Fingerprint] = lane
	}
	if _, ok := m.Provider.(io.Closer); ok && b.running[m] == nil {
		b.running[m] = []string{}
	}
	return lane
}

func (b *Broker) noteCached(m *Model, key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if keys, ok := b.running[m]; ok {
		b.running[m] = append(keys, key)
	}
}

// lock makes identical calls take turns, so that only the first is paid for.
func (b *Broker) lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		b.mu.Lock()
		other, taken := b.busy[key]
		if !taken {
			done := make(chan struct{})
			b.busy[key] = done
			b.mu.Unlock()
			return func() {
				b.mu.Lock()
				defer b.mu.Unlock()
				delete(b.busy, key)
				close(done)
			}, nil
		}
		b.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (b *Broker) notify(format string, args ...any) {
	if b.opts.Notify != nil {
		b.opts.Notify(b.opts.Secrets.Scrub(fmt.Sprintf(format, args...)))
	}
}
