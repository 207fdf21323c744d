package gold

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gauge/gauge/internal/seal"
)

var defaultDesign = seal.Design{Total: 600, BoostedShare: 0.4, HoldoutShare: 0.3, Seed: 7}

// SampleOptions say what to draw. A nil one is that of the sample so far, or
// else the default: a Total of 600, shares of 0.4 and 0.3, and a Seed of 7.
type SampleOptions struct {
	// Total is the size of the whole sample or, with NewRound, of the new holdout.
	Total                      *int
	BoostedShare, HoldoutShare *float64
	Seed                       *int64
	// Extend grows a sample whose holdout is unopened, and moves no item.
	Extend bool
	// NewRound turns the holdout into dev, and seals one of unseen items.
	NewRound bool
	// By stratifies the new holdout by a frozen extractor's predictions on a Pool
	// of unseen items. Its Split is not used.
	By   *EvalOptions
	Pool int
}

// Sampled describes a sample.
type Sampled struct {
	Round int
	// Counts are by stratum, then by split.
	Counts map[string]map[Split]int
	// Added counts the items that this call drew.
	Added int
	// Corpus counts its rows, and Repeats those that read the same as another.
	Corpus, Repeats int
	Ledger          string
}

func (o SampleOptions) design(base seal.Design) (seal.Design, error) {
	d := seal.Design{Total: or(o.Total, base.Total), BoostedShare: or(o.BoostedShare, base.BoostedShare), HoldoutShare: or(o.HoldoutShare, base.HoldoutShare), Seed: or(o.Seed, base.Seed)}
	var errs []error
	if d.Total < 1 {
		errs = append(errs, fmt.Errorf("--total is %d; make it 1 or more", d.Total))
	}
	for i, share := range []float64{d.BoostedShare, d.HoldoutShare} {
		if !(share >= 0 && share <= 1) {
			errs = append(errs, fmt.Errorf("--%s-share is %v; make it a share from 0 to 1, such as 0.3", []string{"boosted", "holdout"}[i], share))
		}
	}
	switch {
	case o.Extend && o.NewRound:
		errs = append(errs, errors.New("--extend contradicts --new-round; keep one"))
	case o.Extend && o.Total == nil:
		errs = append(errs, errors.New("--extend needs the new size of the whole sample; add --total"))
	case o.NewRound && o.HoldoutShare != nil:
		errs = append(errs, errors.New("all of a new round is holdout; drop --holdout-share, and give its size with --total"))
	case o.By != nil && !o.NewRound || o.By == nil && o.Pool != 0:
		errs = append(errs, errors.New("--by and --pool draw a new holdout; use them as in --new-round --by EXTRACTOR --pool 1000"))
	}
	return d, errors.Join(errs...)
}

// Sample draws a sample and seals it. The draw depends on the seed and the items,
// and not on their order. Over an existing sample it changes nothing: it succeeds
// if the draw is the same, and returns a [Refusal] if not.
func (p *Project) Sample(ctx context.Context, opts SampleOptions) (*Sampled, error) {
	design, err := opts.design(defaultDesign)
	if err != nil {
		return nil, err
	}
	state, err := p.sealed(ctx)
	if errors.Is(err, errNoSample) && !opts.Extend && !opts.NewRound {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	next := &seal.Seal{Round: 1, How: "sample", Design: design, Patterns: p.boost}
	var c census
	switch {
	case opts.Extend:
		c, err = p.extend(state, opts, next)
	case opts.NewRound:
		c, err = p.newRound(ctx, state, opts, next)
	default:
		c, err = p.draw(next, next.Design, nil)
		if err == nil && state.Seal != nil && sameSample(next.Items, state.Items) {
			return p.describe(state, c, 0), nil
		} else if err == nil && state.Seal == nil {
			err = p.checkLeftBehind(next.Items)
		} else if state.Seal != nil {
			err = refuse("%s is sealed, and drawing it again could move dev items into the holdout; grow it with --extend --total N, or seal a fresh holdout with --new-round", p.Paths.Sample)
		}
	}
	if err != nil {
		return nil, err
	}
	if state, err = p.record(ctx, state, next); err != nil {
		return nil, err
	}
	return p.describe(state, c, len(next.Items)), nil
}

// draw fills in next's items, from those of the corpus that are not in seen.
func (p *Project) draw(next *seal.Seal, d seal.Design, seen []seal.Item) (census, error) {
	draw, taken := seal.NewDraw(d, next.Round, p.hasContext), seal.NewSet(seen)
	c, err := p.census(next.Patterns, func(it seal.Item) {
		if !taken.Has(it) {
			draw.Offer(it)
		}
	})
	if next.Corpus = c.corpus; err == nil {
		next.Items, err = draw.Items()
	}
	return c, err
}

func (p *Project) extend(state seal.State, opts SampleOptions, next *seal.Seal) (c census, err error) {
	switch {
	case len(state.Looks) > 0:
		return c, refuse("the holdout has been opened, and topping it up until it passes would void the verdict; seal a fresh one with --new-round")
	case state.Seal.Pool != nil:
		return c, refuse("a holdout that was drawn by predictions cannot grow; seal a fresh one with --new-round --by")
	}
	next.Round, next.How, next.Patterns = state.Seal.Round, "extend", state.Seal.Patterns
	if next.Design, err = opts.design(state.Seal.Design); err != nil {
		return c, err
	}
	more := next.Design
	if more.Total -= len(state.Items); more.Total == 0 {
		return c, fmt.Errorf("the sample has %d items already; give a larger --total", len(state.Items))
	} else if more.Total < 0 {
		return c, refuse("the sample has %d items, and cannot shrink; give a larger --total", len(state.Items))
	}
	return p.draw(next, more, state.Items)
}

func (p *Project) newRound(ctx context.Context, state seal.State, opts SampleOptions, next *seal.Seal) (c census, err error) {
	next.Round, next.How = state.Seal.Round+1, "new-round"
	if !slices.Equal(p.boost, state.Seal.Patterns) { // The dev items are weighted by those.
		next.Patterns = state.Seal.Patterns
		p.notify("boostPatterns has changed since the sample was sealed; the sealed ones still apply")
	}
	base := state.Seal.Design
	if base.Total = len(ofSplit(state.Items, Holdout)); opts.By != nil {
		base.Total, base.BoostedShare = 300, 0.2
	}
	if next.Design, err = opts.design(base); err != nil {
		return c, err
	}
	if opts.By != nil {
		return p.drawByPrediction(ctx, state, opts, next)
	}
	all := next.Design
	all.HoldoutShare = 1
	return p.draw(next, all, state.Items)
}

// record seals next, unless the ledger has moved on since before was read.
func (p *Project) record(ctx context.Context, before seal.State, next *seal.Seal) (after seal.State, err error) {
	if !isJSONL(p.Paths.Sample) {
		return after, p.writeSample(nil)
	}
	err = p.withLedger(ctx, func(ledger *seal.Ledger) error {
		if now := ledger.State(); len(now.Items) != len(before.Items) || len(now.Looks) != len(before.Looks) {
			return errors.New("another command changed the seal meanwhile; run this one again")
		}
		if err := ledger.Append(seal.Event{Seal: next}); err != nil {
			return err
		}
		after = ledger.State()
		return p.writeSample(after.Items)
	})
	return after, err
}

func (p *Project) describe(state seal.State, c census, added int) *Sampled {
	s := &Sampled{
		Round: state.Seal.Round, Counts: map[string]map[Split]int{}, Added: added,
		Corpus: c.corpus[0] + c.corpus[1], Repeats: c.repeats, Ledger: seal.Beside(p.Paths.Sample).Path,
	}
	for _, it := range state.Items {
		if s.Counts[it.Stratum] == nil {
			s.Counts[it.Stratum] = map[Split]int{}
		}
		s.Counts[it.Stratum][it.Split]++
	}
	return s
}
