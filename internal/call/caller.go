package call

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/cache"
	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/llm"
)

// DefaultTimeout limits a call that sets no timeout of its own.
const DefaultTimeout = 5 * time.Minute

// Job says whose calls a Caller makes.
type Job struct {
	// Key tells the job from every other of its run.
	Key string
	// Order gives earlier jobs the first claim on a slot.
	Order int
	// Repeat joins the cache key, so that repeats do not share an answer.
	Repeat int
	// Fresh calls neither read nor write the cache, and are never batched.
	Fresh bool
}

// Caller makes one job's calls, one at a time, and adds up what they use.
type Caller struct {
	broker *Broker
	job    Job
	spend  Spend
	// inBudget is set once the job counts against the cost limit, and unmetered
	// if a call then failed to report its usage.
	inBudget, unmetered bool
}

// Caller returns the Caller of a job, which must end with Finish.
func (b *Broker) Caller(job Job) *Caller { return &Caller{broker: b, job: job} }

// Finish returns what the job's calls used.
func (c *Caller) Finish() Spend {
	if c.inBudget {
		c.inBudget = false
		c.broker.budget.leave(c.spend.KnownUSD, c.unmetered)
	}
	return c.spend
}

// Call is a request, and how to make it.
type Call struct {
	llm.Request
	Timeout time.Duration
	// Check, if set, may refuse a reply, which is then not cached.
	Check func(llm.Response) error
	// Grading calls are made at once, even in batch mode.
	Grading bool
	// Needs are the models that the job will call next. If one has stopped, this
	// call is not worth paying for.
	Needs []*Model
}

// Reply is a response, and how it came.
type Reply struct {
	llm.Response
	// Latency is that of the attempt that first got it. A batch has none.
	Latency time.Duration
	Cached  bool
}

// stored is a cache entry.
type stored struct {
	Response  llm.Response `json:"response,omitzero"`
	Vector    []float64    `json:"vector,omitzero"`
	LatencyMs float64      `json:"latencyMs"`
	// Turns are those of a conversation with a program.
	Turns []stored `json:"turns,omitzero"`
}

func (s stored) reply(cached bool) Reply {
	return Reply{s.Response, time.Duration(s.LatencyMs * float64(time.Millisecond)), cached}
}

func millisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

// Complete asks m. A reply that is an error may still hold the text that came.
func (c *Caller) Complete(ctx context.Context, m *Model, call Call) (Reply, error) {
	call.Params = m.Params.Over(call.Params)
	key := func() string {
		request, _ := json.Marshal(call.Request) // Its text was decoded, so it is valid.
		return Hash("complete", m.Fingerprint, string(request), strconv.Itoa(c.job.Repeat))
	}
	entry, hit, err := c.remember(ctx, m, c.cacheDir(m), key, func() (s stored, err error) {
		if _, can := m.Provider.(llm.Batcher); can && c.broker.opts.BatchDir != "" && !call.Grading && !c.job.Fresh {
			s.Response, err = c.fromBatch(m, Hash(key(), c.job.Key), call.Request)
		} else {
			s.LatencyMs, err = c.send(ctx, m, call.Timeout, call.Needs, func(ctx context.Context) (_ llm.Usage, err error) {
				if m.Traits.Class == llm.Program {
					call.ConversationID = rand.Text()
				}
				s.Response, err = m.Provider.Complete(ctx, call.Request)
				return s.Response.Usage, err
			})
		}
		if err == nil {
			s.Response, err = tidy(s.Response)
		} else { // Those of a reply that was cut off may not be JSON.
			s.Response.ToolCalls = nil
		}
		if err == nil && call.Check != nil {
			err = call.Check(s.Response)
		}
		return s, err
	})
	if hit && call.Check != nil {
		err = call.Check(entry.Response)
	}
	return entry.reply(hit), err
}

// Embed returns the vector of text, which has a direction. With once, the text
// is embedded once a run even when the cache is off.
func (c *Caller) Embed(ctx context.Context, m *Model, text string, timeout time.Duration, once bool) ([]float64, error) {
	embedder, ok := m.Provider.(llm.Embedder)
	if !ok {
		return nil, fmt.Errorf("%s has no embeddings", m.Label)
	}
	dir, repeat := c.cacheDir(m), c.job.Repeat
	if once {
		dir, repeat = cmp.Or(dir, c.broker.opts.ScratchDir), 0
	}
	key := func() string { return Hash("embed", m.Fingerprint, text, strconv.Itoa(repeat)) }
	entry, _, err := c.remember(ctx, m, dir, key, func() (s stored, err error) {
		s.LatencyMs, err = c.send(ctx, m, timeout, nil, func(ctx context.Context) (llm.Usage, error) {
			embedding, err := embedder.Embed(ctx, text)
			s.Vector = embedding.Vector
			return embedding.Usage, err
		})
		if err == nil && (slices.ContainsFunc(s.Vector, math.IsNaN) || !slices.ContainsFunc(s.Vector, func(x float64) bool { return x != 0 })) {
			err = errors.New("the embedding is empty or all zeros, so it has no direction")
		}
		return s, err
	})
	return entry.Vector, err
}

func (c *Caller) cacheDir(m *Model) string {
	if c.job.Fresh || !m.cacheable() {
		return ""
	}
	return c.broker.opts.CacheDir
}

// remember serves a call from the cache in dir, if there is one, or else makes
// it and caches its success.
func (c *Caller) remember(ctx context.Context, m *Model, dir string, keyOf func() string, fetch func() (stored, error)) (s stored, hit bool, err error) {
	if dir == "" {
		s, err = fetch()
		return s, false, err
	}
	b, key, store := c.broker, keyOf(), cache.Cache[stored]{Dir: dir}
	unlock, err := b.lock(ctx, key)
	if err != nil {
		return s, false, err
	}
	defer unlock()
	if s, hit = store.Get(key); hit {
		if dir == b.opts.CacheDir {
			c.spend.CachedCalls++
		}
		return s, true, nil
	}
	if s, err = fetch(); err != nil {
		return s, false, err
	}
	// A scrubbed copy would be graded differently, so such a reply is not kept.
	if data, _ := json.Marshal(stored{Response: s.Response, Turns: s.Turns}); !b.opts.Secrets.In(string(data)) {
		b.noteCached(m, key)
		if err := store.Put(key, s); err != nil {
			b.cacheFailed.Do(func() { b.notify("replies are not being cached: %v", err) })
		}
	}
	return s, false, nil
}

// send makes a call through m's lane, and returns the last attempt's latency.
func (c *Caller) send(ctx context.Context, m *Model, timeout time.Duration, needs []*Model, attempt func(context.Context) (llm.Usage, error)) (ms float64, err error) {
	for _, next := range needs {
		if err := c.broker.lane(next).Err(); err != nil {
			return 0, err
		}
	}
	priced := m.Price != nil && m.Price.In+m.Price.Out > 0
	if c.broker.budget != nil && !c.inBudget && (priced || slices.ContainsFunc(needs, func(m *Model) bool { return m.Price != nil })) {
		if err := c.broker.budget.enter(ctx); err != nil {
			return 0, err
		}
		c.inBudget = true
	}
	count := &c.spend.Calls
	try := func(ctx context.Context) (err error) {
		defer Recover(&err)
		*count++
		count = &c.spend.Retries
		began := time.Now()
		usage, err := attempt(ctx)
		ms = millisecondsSince(began)
		c.spend.charge(m, usage, err, 1)
		c.unmetered = c.unmetered || priced && err == nil && usage == llm.Usage{}
		return err
	}
	if m.Traits.Class == llm.Offline {
		err = try(ctx)
	} else {
		err = c.broker.lane(m).Do(ctx, c.job.Order, cmp.Or(timeout, DefaultTimeout), try)
	}
	return ms, err
}

// ErrNotNeeded is what a job returns when it turns out that it need not run.
var ErrNotNeeded = errors.New("not needed")

// NotRun reports whether err says that a call was never made, or was given up
// from outside, and so says nothing about the model.
func NotRun(err error) bool {
	return errors.Is(err, sched.ErrStopped) || errors.Is(err, ErrBudget) || errors.Is(err, ErrDeferred) || errors.Is(err, ErrNotNeeded)
}

// Recover, when deferred, turns a panic in a user's code into one case's error.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}
