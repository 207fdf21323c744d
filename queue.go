package gauge

import (
	"sync"

	"github.com/gauge/gauge/internal/journal"
)

// maxHeld is how many bytes of results may wait in memory for an earlier one.
// The rest wait as spans, and are read back from the journal.
const maxHeld = 1 << 20

// finished is a job's place in the journal, and its result if that is held.
type finished struct {
	span   journal.Span
	result *Result
}

// queue takes results as they finish, and gives them out in the jobs' order.
type queue struct {
	mu      sync.Mutex
	changed sync.Cond
	// waiting[0] is job number next. A zero span is a job that has not finished.
	waiting []finished
	next    int
	held    int64
	closed  bool
}

func newQueue() *queue {
	q := &queue{}
	q.changed.L = &q.mu
	return q
}

func (q *queue) put(order int, span journal.Span, result *Result) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) <= order-q.next {
		q.waiting = append(q.waiting, finished{})
	}
	if order != q.next && q.held+span.Length > maxHeld {
		result = nil
	} else {
		q.held += span.Length
	}
	q.waiting[order-q.next] = finished{span, result}
	if order == q.next {
		q.changed.Signal()
	}
}

// has reports whether a job has finished.
func (q *queue) has(order int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := order - q.next
	return at < 0 || at < len(q.waiting) && q.waiting[at].span.Length > 0
}

// close says that no more results will come.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Signal()
}

// drained reports whether every result has been given out.
func (q *queue) drained() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closed && len(q.waiting) == 0
}

func (q *queue) inOrder(yield func(finished) bool) {
	for {
		done, ok := q.take()
		if !ok || !yield(done) {
			return
		}
	}
}

func (q *queue) take() (finished, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 || q.waiting[0].span.Length == 0 {
		if q.closed {
			return finished{}, false
		}
		q.changed.Wait()
	}
	done := q.waiting[0]
	q.waiting[0] = finished{}
	q.waiting, q.next = q.waiting[1:], q.next+1
	if done.result != nil {
		q.held -= done.span.Length
	}
	return done, true
}
