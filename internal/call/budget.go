package call

import (
	"context"
	"errors"
	"sync"
)

// ErrBudget is a job that was not started, as it might pass the cost limit.
var ErrBudget = errors.New("the cost limit was reached")

// budget keeps spending under a limit. It lets whole jobs in, so that no answer
// is paid for and then left ungraded, and reckons that each will cost as much
// as the dearest so far. Until one has shown a cost, they go one at a time.
type budget struct {
	limit float64

	mu             sync.Mutex
	spent, dearest float64
	running        int
	// changed is closed and replaced when a job leaves.
	changed chan struct{}
}

func newBudget(limit *float64) *budget {
	if limit == nil {
		return nil
	}
	return &budget{limit: *limit, changed: make(chan struct{})}
}

func (b *budget) enter(ctx context.Context) error {
	for {
		b.mu.Lock()
		alone, changed := b.running == 0, b.changed
		fits := b.spent < b.limit && b.spent+float64(b.running+1)*b.dearest <= b.limit+1e-12 && (alone || b.dearest > 0)
		if fits {
			b.running++
		}
		b.mu.Unlock()
		if fits {
			return nil
		} else if alone {
			return ErrBudget
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// leave ends a job. A priced call that reports no usage uses up the budget,
// which could not be kept otherwise.
func (b *budget) leave(cost float64, unmetered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running--
	b.spent, b.dearest = b.spent+cost, max(b.dearest, cost)
	if unmetered {
		b.spent = b.limit
	}
	close(b.changed)
	b.changed = make(chan struct{})
}
