package exec

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// Once its stdin is closed, a worker has farewell to exit, and up to longestFarewell
// more if its answers were slow.
const farewell, longestFarewell = 200 * time.Millisecond, 2 * time.Second

// pool keeps the command running, once for each call in flight.
type pool struct {
	provider

	mu   sync.Mutex
	idle []*worker
	// surplus is set once a worker has printed an answer that nobody asked for.
	surplus atomic.Bool
}

func (*pool) Traits() llm.Traits { return llm.Traits{Class: llm.Program, ReportsCalls: true} }

func (p *pool) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	session, end := p.Session()
	defer end()
	return session.Complete(ctx, r)
}

// Session keeps one worker for a whole conversation. A worker that misbehaves is
// ended, as what it prints next could be taken for another case's answer.
func (p *pool) Session() (llm.Provider, func()) {
	var w *worker
	ask := func(ctx context.Context, r llm.Request) (_ llm.Response, err error) {
		if w == nil {
			if w, err = p.take(); err != nil {
				return llm.Response{}, err
			}
		}
		reply, err := w.exchange(ctx, r)
		if err != nil {
			w = nil
			return llm.Response{}, err
		}
		return readReply(reply)
	}
	return llm.Func(ask), func() {
		if p.mu.Lock(); w != nil {
			p.idle = append(p.idle, w)
		}
		p.mu.Unlock()
	}
}

func (p *pool) take() (*worker, error) {
	for {
		var w *worker
		if p.mu.Lock(); len(p.idle) > 0 {
			w, p.idle = p.idle[len(p.idle)-1], p.idle[:len(p.idle)-1]
		}
		if p.mu.Unlock(); w == nil {
			return startWorker(p.command, p.env)
		}
		select {
		case line := <-w.lines: // It has exited, or printed a line that nobody asked for.
			p.notice(line)
			_ = w.stop()
		default:
			return w, nil
		}
	}
}

// notice takes a line that nobody asked for. If it reads as an answer, and does not
// say to what, then the answers before it may have been one behind.
func (p *pool) notice(line []byte) {
	if reply := gjson.ParseBytes(line); syntax.IsJSON(line) && hasResult(reply) && reply.Get("conversationId").Str == "" {
		p.surplus.Store(true)
	}
}

// Close ends the workers, and reports if one gave more answers than it was asked
// for. A later call starts new ones.
func (p *pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var ending sync.WaitGroup
	for _, w := range p.idle {
		ending.Go(func() {
			_ = w.Stdin.Close()
			// One that is an answer behind is still at work on the last line.
			defer time.AfterFunc(farewell+min(2*w.slowest, longestFarewell), w.Kill).Stop()
			for line := range w.lines {
				p.notice(line)
			}
			_ = w.Stop() // Its answers are all in, so how it ends does not matter.
		})
	}
	ending.Wait()
	if p.idle = nil; p.surplus.Swap(false) {
		return fmt.Errorf("the worker %q %w; print exactly one line for each that is read", p.command, agent.ErrSurplus)
	}
	return nil
}
