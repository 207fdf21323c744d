package gold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/seal"
)

// drawByPrediction runs a frozen extractor on a pool of unseen items, and draws
// the holdout from its predicted positives and from the rest.
func (p *Project) drawByPrediction(ctx context.Context, state seal.State, opts SampleOptions, next *seal.Seal) (c census, _ error) {
	size := cmp.Or(opts.Pool, 1000)
	level, err := p.threshold(opts.By.Threshold)
	if total := next.Design.Total; total <= seal.MinPredicted || size < total {
		err = errors.Join(err, fmt.Errorf("--total is %d and --pool is %d; the holdout needs more than %d items, and the pool at least as many", total, size, seal.MinPredicted))
	}
	x, openErr := p.open(*opts.By)
	if err := errors.Join(err, openErr); err != nil {
		return c, err
	}
	if !state.Frozen[x.Config] {
		return c, x.notFrozen()
	}
	draw, taken := seal.NewPoolDraw(size, next.Design.Seed, next.Round), seal.NewSet(state.Items)
	if c, err = p.census(next.Patterns, func(it seal.Item) {
		if !taken.Has(it) {
			draw.Offer(it)
		}
	}); err != nil {
		return c, err
	}
	pool := draw.Items(c.corpus)
	if len(pool) < next.Design.Total {
		return c, fmt.Errorf("the unseen items make a pool of only %d, in the corpus's proportions; lower --total, or add to the corpus", len(pool))
	} else if len(pool) < size {
		p.notify("the pool has %d items and not %d: a larger one would not have the corpus's share of boost matches", len(pool), size)
	}
	for i := range pool {
		pool[i].Split = Holdout
	}
	entries, _, err := p.fetch(nil, pool, x.window)
	if err != nil {
		return c, err
	}
	// The folder's name lets the same command resume it.
	dir := filepath.Join(p.Paths.OutDir, fmt.Sprintf("pool-%d-%.8s", next.Round, x.Config))
	work, err := x.prepare(entries)
	if err != nil {
		return c, err
	}
	answers, _, err := work.run(ctx, dir)
	if err != nil {
		return c, err
	}
	for i, a := range answers {
		if a.open {
			return c, &gauge.RunError{Err: fmt.Errorf("the pool is not finished (%s); run the same command again to resume it", a.problem)}
		}
		// An error counts against precision, so it goes where that is measured.
		if pool[i].Stratum = seal.Others; a.problem != "" || p.class(a.at[level]) == gate.Gated {
			pool[i].Stratum = seal.Predicted
		}
	}
	next.Corpus, next.Pool = c.corpus, &seal.Pool{Frozen: x.Frozen, Threshold: p.thresholds()[level]}
	if next.Items, next.Pool.Counts = seal.FromPool(pool, next.Design); next.Pool.Counts[0] < seal.MinPredicted {
		p.notify("the pool has only %d predicted positives, and %d are wanted; a larger --pool would find more", next.Pool.Counts[0], seal.MinPredicted)
	}
	if err := keepPredictions(ctx, dir, seal.Beside(p.Paths.Sample).LookDir(next.Round, 1), next.Items); err != nil {
		return c, err
	}
	return c, os.RemoveAll(dir)
}

// keepPredictions makes the chosen items' predictions those of the first look.
// Asking again could give others, which would not fit the strata.
func keepPredictions(ctx context.Context, from, to string, chosen []seal.Item) error {
	wanted := seal.NewSet(chosen)
	jobs := func(yield func(gauge.Job, error) bool) {
		for r, err := range gauge.ReadRun(from) {
			job := gauge.Job{ID: r.ID, Digest: r.Digest, Do: func(context.Context, *gauge.Caller) (gauge.Outcome, error) { return r.Outcome, nil }}
			if (err != nil || wanted.HasID(r.ID.Case)) && !yield(job, err) {
				return
			}
		}
	}
	if err := os.RemoveAll(to); err != nil { // It is left from a draw that was never sealed.
		return err
	}
	for _, err := range (&gauge.Runner{Dir: to}).Run(ctx, jobs) {
		if err != nil {
			return err
		}
	}
	return nil
}
