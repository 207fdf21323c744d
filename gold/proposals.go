package gold

import (
	"context"
	"slices"
	"sync"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/gate"
)

// ahead is how many proposals are fetched beyond the item being labelled. It is
// enough that nobody waits, and little is wasted when they stop.
const ahead = 20

type proposal struct {
	text, problem string
	// label is what accepting it writes. It is nil if there is a problem.
	label *gauge.Value
}

// proposals runs an extractor a little ahead of a labeller.
type proposals struct {
	places map[string]int
	stop   context.CancelFunc
	done   sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	// ready holds them in order. wanted is the furthest that was asked for.
	ready  []proposal
	wanted int
	err    error
	ended  bool
}

func (p *Project) propose(opts EvalOptions, entries []entry) (*proposals, error) {
	opts.Run.Batch, opts.Run.Progress = false, nil
	x, err := p.open(opts)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	w, err := x.prepare(entries)
	if err == nil {
		err = w.connect()
	}
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	all := &proposals{places: map[string]int{}, stop: stop}
	all.changed.L = &all.mu
	for i, e := range entries {
		all.places[e.ID] = i
	}
	jobs := func(yield func(gauge.Job, error) bool) {
		for job, err := range w.jobs {
			if !all.wait(ctx, func() bool { return all.places[job.ID.Case] <= all.wanted+ahead }) || !yield(job, err) {
				return
			}
		}
	}
	all.done.Go(func() {
		for r, err := range opts.Run.Runner("", 0).Run(ctx, jobs) {
			all.update(func() {
				if all.err = err; err == nil {
					all.ready = append(all.ready, w.proposal(r))
				}
			})
		}
		all.update(func() { all.ended = true })
	})
	return all, nil
}

func (w *work) proposal(r gauge.Result) proposal {
	a := w.answer(r)
	if a.problem != "" {
		return proposal{problem: "no proposal: " + a.problem}
	}
	pred := parse(a.output)
	if a.output == "" || a.output[0] != '{' {
		pred = &gauge.Value{Text: a.kind}
	}
	row, err := w.project.labeling.accept(r.ID.Case, pred)
	if err != nil {
		return proposal{problem: "no proposal: " + err.Error()}
	}
	text := a.kind
	if a.confidence != "" {
		text += " (" + a.confidence + ")"
	}
	for i, key := range row.Keys {
		if value := row.Items[i].String(); !slices.Contains([]string{r.ID.Case, Assisted, ""}, value) && w.project.canonical[gate.Fold(value)] != a.kind {
			text += ", " + key + ": " + value
		}
	}
	return proposal{text: text, label: row}
}

func (all *proposals) update(change func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	change()
	all.changed.Broadcast()
}

// wait waits for a condition on the state, and reports false if ctx ends first.
func (all *proposals) wait(ctx context.Context, holds func() bool) bool {
	defer context.AfterFunc(ctx, func() { all.update(func() {}) })()
	all.mu.Lock()
	defer all.mu.Unlock()
	for !holds() && ctx.Err() == nil {
		all.changed.Wait()
	}
	return ctx.Err() == nil
}

func (all *proposals) get(ctx context.Context, id string) (p proposal, err error) {
	at, planned := all.places[id]
	if !planned { // Someone else has retracted its label since this began.
		return p, nil
	}
	all.update(func() { all.wanted = max(all.wanted, at) })
	if !all.wait(ctx, func() bool { return at < len(all.ready) || all.ended }) {
		return p, ctx.Err()
	}
	all.update(func() {
		if err = all.err; at < len(all.ready) {
			p, err = all.ready[at], nil
		}
	})
	return p, err
}

func (all *proposals) close() {
	all.stop()
	all.done.Wait()
}
