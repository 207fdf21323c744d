package call

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/llm"
)

const (
	firstPoll, slowestPoll = 200 * time.Millisecond, 30 * time.Second
	// transferTimeout allows for hundreds of megabytes.
	transferTimeout = 30 * time.Minute
)

// Flush submits the deferred calls and waits for their batches. No job may be
// running. A batch that fails becomes the error of each of its calls.
func (b *Broker) Flush(ctx context.Context) {
	for _, step := range []func(context.Context, *batcher, *batch){b.submit, b.await} {
		for _, batcher := range b.batchers {
			batcher.filling = nil
			for _, one := range batcher.batches {
				if one.wanted && one.err == nil && one.results == nil && ctx.Err() == nil {
					step(ctx, batcher, one)
				}
			}
		}
	}
}

func (b *Broker) submit(ctx context.Context, from *batcher, one *batch) {
	if one.spool == nil {
		b.notify("%s: resuming batch %s", from.model.Label, one.ID)
		return
	}
	defer os.Remove(one.name + ".requests")
	one.err, one.spool = one.spool.Close(), nil
	if one.err != nil {
		return
	}
	// The record comes first, so that a crash cannot hide a batch that is billed.
	if one.err = disk.ReplaceJSON(one.name+".json", one); one.err != nil {
		return
	}
	err := b.lane(from.model).Do(ctx, 0, transferTimeout, func(ctx context.Context) error {
		lines, err := os.Open(one.name + ".requests")
		if err != nil {
			return err
		}
		defer lines.Close()
		one.ID, err = from.vendor.SubmitBatch(ctx, lines)
		if kind := llm.KindOf(err); kind == llm.Transient || kind == llm.Unreachable {
			// Not retried: the batch may exist, and a second would be billed too.
			return llm.Errorf(llm.Rejected, "%w; if the vendor's console shows the batch, cancel it there, then run again", err)
		}
		return err
	})
	if err != nil {
		one.err = fmt.Errorf("the batch was not submitted: %w", err)
		return
	}
	b.notify("%s: submitted batch %s of %d requests", from.model.Label, one.ID, len(one.Requests))
	one.err = disk.ReplaceJSON(one.name+".json", one)
}

func (b *Broker) await(ctx context.Context, from *batcher, one *batch) {
	path := one.name + ".results"
	_, err := os.Stat(path)
	if err != nil {
		if err = b.poll(ctx, from, one); err == nil {
			err = b.lane(from.model).Do(ctx, 0, transferTimeout, func(ctx context.Context) error {
				return disk.Replace(path, func(w io.Writer) error { return b.download(ctx, from, one, w) })
			})
		}
	}
	if err == nil {
		err = one.index(path)
	}
	if err != nil {
		one.err = fmt.Errorf("cannot get batch %s: %w; run again to retry, or delete %s.json to submit afresh", one.ID, err, one.name)
		one.doubtful = true
	}
}

func (b *Broker) poll(ctx context.Context, from *batcher, one *batch) error {
	for wait := firstPoll; ; wait = min(wait*3/2, slowestPoll) {
		var ended bool
		err := sched.Attempt(ctx, time.Minute, func(ctx context.Context) (err error) {
			ended, err = from.vendor.BatchEnded(ctx, one.ID)
			return err
		})
		// A batch takes hours, so an outage is no reason to stop waiting.
		if kind := llm.KindOf(err); ended || err != nil && !errors.Is(err, sched.ErrTimeout) && (kind == llm.Rejected || kind == llm.Fatal) {
			return err
		}
		pause := wait
		if err != nil {
			pause = max(wait, sched.Backoff(err, 1))
			b.notify("%s: cannot check batch %s, and will try again: %v", from.model.Label, one.ID, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Broker) download(ctx context.Context, from *batcher, one *batch, w io.Writer) error {
	enc := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true))
	for result, err := range from.vendor.BatchResults(ctx, one.ID) {
		if err != nil {
			return err
		}
		a := answer{ID: result.ID, Response: result.Response}
		if data, _ := json.Marshal(a.Response, jsontext.AllowInvalidUTF8(true)); b.opts.Secrets.In(string(data)) {
			a.Response, a.Error = llm.Response{Usage: a.Response.Usage}, "the reply holds a secret, so it cannot be stored for grading; use --mode sync"
		} else if result.Err != nil {
			a.Error = b.opts.Secrets.Scrub(result.Err.Error())
		}
		if err := json.MarshalEncode(enc, a); err != nil {
			return err
		}
	}
	return nil
}

func (one *batch) index(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	one.results, one.answers = f, make(map[string]journal.Span, len(one.Requests))
	for line, err := range journal.Scan(f) {
		if err != nil {
			return err
		}
		one.answers[gjson.GetBytes(line.Bytes, "id").String()] = line.Span
	}
	return nil
}
