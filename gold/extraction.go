package gold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// work is an extractor and the items to run it on.
type work struct {
	*configured
	entries []entry
	// saved holds the recorded predictions, by id.
	saved map[string]string
	// inputs is a hash of all that the extractor is given on the holdout.
	inputs string
	model  *gauge.Model
}

// prepare checks that each item can be put to the extractor. It makes no call.
func (x *configured) prepare(entries []entry) (*work, error) {
	w := &work{configured: x, entries: entries}
	if err := w.loadRecorded(); err != nil {
		return nil, err
	}
	for job, err := range w.jobs {
		if err != nil {
			return nil, err
		}
		if x.opts.Split == Holdout {
			w.inputs = call.Hash(w.inputs, string(job.Digest))
		}
	}
	return w, nil
}

// connect opens the provider, which needs its key.
func (w *work) connect() (err error) {
	prices := w.opts.Run.Prices
	if w.project.Prices != nil {
		prices = merged(prices, w.project.Prices)
	}
	switch {
	case w.model != nil || w.recorded != "":
		return nil
	case w.program != nil:
		provider := w.program(Setup{w.Model, w.opts.Effort, w.window})
		w.model = &gauge.Model{Label: w.Extractor, Provider: provider, Traits: llm.Traits{Class: llm.Program}, Fingerprint: w.Config, Pinned: true}
		if price, ok := prices[w.Model]; ok {
			w.model.Price = &price
		}
	default:
		if w.model, err = cmp.Or(w.opts.Run.Registry, gauge.DefaultRegistry).Open(w.provider, prices); err != nil {
			return err
		}
		if w.model.Traits.Class == llm.Program && !w.model.Pinned {
			return w.provider.Pos.Errorf("gauge cannot see when this extractor changes; add `inputs: [its files]` or a `version` to its provider")
		}
	}
	var params llm.Params
	for _, e := range w.entries {
		if e.row != "" {
			first, _ := w.request(e.input()) // prepare has made it once.
			params = first.Params
			break
		}
	}
	if err = w.opts.Run.Check(w.model, params); w.provider != nil {
		err = w.provider.Pos.Wrap(err)
	}
	return err
}

func merged(under, over map[string]gauge.Price) map[string]gauge.Price {
	all := map[string]gauge.Price{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// jobs has one job for each item that the corpus still has.
func (w *work) jobs(yield func(gauge.Job, error) bool) {
	for i := range w.entries {
		e := &w.entries[i]
		if e.row == "" {
			continue
		}
		job := gauge.Job{ID: gauge.ID{Source: w.Extractor, Case: e.ID}}
		var err error
		if saved := w.saved[e.ID]; w.recorded != "" {
			job.Digest, job.Do = job.ID.Digest(w.Config, saved), func(context.Context, *gauge.Caller) (gauge.Outcome, error) {
				if saved == "" {
					return settle(gauge.Outcome{}, errors.New("there is no recorded prediction"))
				}
				return gauge.Outcome{Output: saved}, nil
			}
		} else {
			var request llm.Request
			if request, err = w.request(e.input()); err != nil {
				err = fmt.Errorf("%w (in the item %q)", syntax.Split(err)[0], e.ID)
			}
			job.Digest, job.Do = job.ID.Digest(w.Config, request.System, request.Prompt(), string(request.Vars)), func(ctx context.Context, c *gauge.Caller) (gauge.Outcome, error) {
				return w.ask(ctx, c, request)
			}
		}
		if !yield(job, err) {
			return
		}
	}
}

func (w *work) ask(ctx context.Context, c *gauge.Caller, request llm.Request) (gauge.Outcome, error) {
	run := w.opts.Run
	reply, err := c.Complete(ctx, w.model, gauge.Call{Request: request, Timeout: cmp.Or(run.Override.Timeout, run.Defaults.Timeout), Check: func(r llm.Response) error {
		_, _, err := w.read(r.Output)
		return err
	}})
	out := gauge.Outcome{Output: reply.Output, LatencyMs: reply.Latency.Milliseconds(), Cached: reply.Cached}
	if err == nil || ctx.Err() != nil || llm.KindOf(err) != llm.Rejected || errors.Is(err, sched.ErrTimeout) || call.NotRun(err) {
		return out, err
	}
	return settle(out, err)
}

// settle records a fault of the extractor's own as a failed result. Unlike an
// error of transport it is not tried again, which would be a second roll of the dice.
func settle(out gauge.Outcome, err error) (gauge.Outcome, error) {
	out.Assertions = []gauge.Score{{Label: "prediction", Message: err.Error()}}
	return out, nil
}

// read parses an output, and returns it as JSON too. A bare kind is allowed.
func (w *work) read(output string) (prediction, *gauge.Value, error) {
	text, _ := schema.JSON(output)
	v, err := syntax.ParseJSON([]byte(text))
	if err != nil {
		v = &gauge.Value{Text: text}
	}
	pred, err := w.project.readPred(v)
	if err == nil && w.schema != nil {
		// A vendor may return an enum's value in another letter case.
		for _, field := range v.Items {
			for _, spelt := range []string{pred.kind, pred.confidence} {
				if field.Kind == syntax.String && strings.EqualFold(field.Text, spelt) {
					field.Text = spelt
				}
			}
		}
		var mismatch string
		if mismatch, err = w.schema.Mismatch(v.String()); mismatch != "" {
			err = errors.New("the reply does not fit the schema: " + mismatch)
		}
	}
	return pred, v, err
}

// answer is what the extractor made of an item.
type answer struct {
	prediction
	// output is the prediction as JSON.
	output string
	// problem says why there is no prediction. It is open if a retry could clear it.
	problem     string
	open, unrun bool
	latencyMs   int64
}

func (w *work) answer(r gauge.Result) answer {
	a := answer{problem: r.Error, open: r.Error != "", unrun: r.Status == gauge.Skipped, latencyMs: r.LatencyMs}
	if r.Status == gauge.Failed {
		a.problem = r.Assertions[0].Message
	} else if !a.open {
		pred, v, err := w.read(r.Output)
		if a.prediction, a.output = pred, v.String(); err != nil {
			a.prediction, a.problem = prediction{}, syntax.Clip(err.Error(), 500)
		}
	}
	return a
}

// collect returns each entry's answer. One that results lacks is open.
func (w *work) collect(results iter.Seq2[gauge.Result, error]) (answers []answer, spend gauge.Spend, _ error) {
	places := make(map[string]int, len(w.entries))
	answers = make([]answer, len(w.entries))
	for i, e := range w.entries {
		if places[e.ID], answers[i] = i, (answer{problem: "it was not run", open: true}); e.row == "" {
			answers[i] = answer{problem: "the corpus no longer has it"}
		}
	}
	for r, err := range results {
		if err != nil {
			return answers, spend, err
		}
		if i, ok := places[r.ID.Case]; ok && r.ID.Source == w.Extractor {
			answers[i] = w.answer(r)
			spend.Add(r.Spend)
		}
	}
	return answers, spend, nil
}

// run runs the extractor, journalling in dir, which it resumes.
func (w *work) run(ctx context.Context, dir string) ([]answer, gauge.Spend, error) {
	if err := w.connect(); err != nil {
		return nil, gauge.Spend{}, err
	}
	answers, spend, err := w.collect(w.opts.Run.Runner(dir, len(w.entries)).Run(ctx, w.jobs))
	if err != nil {
		err = &gauge.RunError{Err: err}
	}
	return answers, spend, err
}
