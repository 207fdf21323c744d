package call

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/llm"
)

// Converse puts each of the turns to a program, and returns the replies that it
// got, also with an error.
//
// A program may keep a conversation's state, so all of it is one unit: cached
// whole, and after a fault in transport tried again from its start, under a new id.
func (c *Caller) Converse(ctx context.Context, m *Model, call Call, turns []string) (replies []Reply, _ error) {
	key := func() string {
		request, _ := json.Marshal(call.Request) // Its text was decoded, so it is valid.
		return Hash(append([]string{"converse", m.Fingerprint, string(request), strconv.Itoa(c.job.Repeat)}, turns...)...)
	}
	timeout := cmp.Or(call.Timeout, DefaultTimeout)
	entry, hit, err := c.remember(ctx, m, c.cacheDir(m), key, func() (s stored, err error) {
		_, err = c.send(ctx, m, time.Duration(len(turns)+1)*timeout, call.Needs, func(ctx context.Context) (usage llm.Usage, err error) {
			s.Turns, err = converse(ctx, m.Provider, call.Request, turns, timeout)
			for _, turn := range s.Turns {
				usage.Input, usage.Output = usage.Input+turn.Response.Usage.Input, usage.Output+turn.Response.Usage.Output
			}
			return usage, err
		})
		c.spend.Calls += max(0, len(s.Turns)-1)
		return s, err
	})
	if hit {
		c.spend.CachedCalls += len(entry.Turns) - 1
	}
	for _, turn := range entry.Turns {
		replies = append(replies, turn.reply(hit))
	}
	return replies, err
}

func converse(ctx context.Context, provider llm.Provider, r llm.Request, turns []string, timeout time.Duration) (done []stored, _ error) {
	if s, ok := provider.(llm.Sessioner); ok {
		var end func()
		provider, end = s.Session()
		defer end()
	}
	r.ConversationID, r.Messages = rand.Text(), nil
	for _, user := range turns {
		r.Messages = append(slices.Clip(r.Messages), llm.Message{Role: llm.User, Content: user})
		var response llm.Response
		began := time.Now()
		err := sched.Attempt(ctx, timeout, func(ctx context.Context) (err error) {
			if response, err = provider.Complete(ctx, r); err == nil {
				response, err = tidy(response)
			}
			return err
		})
		if done = append(done, stored{Response: response, LatencyMs: millisecondsSince(began)}); err != nil {
			return done, err
		}
		r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant, Content: response.Output})
	}
	return done, nil
}
