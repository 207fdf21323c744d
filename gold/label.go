package gold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
)

// labeling is a Labeling without its types.
type labeling struct {
	guidelines string
	render     func(Input[*gauge.Value]) (string, error)
	make       func(Answer[*gauge.Value]) (*gauge.Value, error)
	// accept is nil if the task cannot make a label of a prediction.
	accept func(id string, pred *gauge.Value) (*gauge.Value, error)
}

func encode[G any](g G) (*gauge.Value, error) {
	text, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	if v, err := syntax.ParseJSON(text); err != nil || v.Kind == syntax.Map {
		return v, err
	}
	return nil, errors.New("the task's Gold does not encode as a JSON object; make it a struct")
}

func (l *Labeling[I, G, P]) erase(textOf func(I) string) *labeling {
	if l.PromptGold == nil {
		return nil
	}
	out := &labeling{guidelines: l.Guidelines, render: l.render}
	if out.render == nil {
		out.render = func(in Input[*gauge.Value]) (string, error) {
			typed, err := decodeInput[I](in)
			switch {
			case err != nil:
				return "", err
			case l.RenderItem != nil:
				return l.RenderItem(typed), nil
			case len(typed.Context) == 0:
				return textOf(typed.Target), nil
			}
			var text strings.Builder
			for _, earlier := range typed.Context {
				text.WriteString(textOf(earlier) + "\n")
			}
			return text.String() + ">>> " + textOf(typed.Target), nil
		}
	}
	out.make = func(a Answer[*gauge.Value]) (*gauge.Value, error) {
		target, err := decode[I](a.Target)
		if err != nil {
			return nil, err
		}
		return encode(l.PromptGold(Answer[I]{target, a.ID, a.Kind, a.Provenance, a.Ask}))
	}
	if l.GoldFromPrediction != nil {
		out.accept = func(id string, pred *gauge.Value) (*gauge.Value, error) {
			typed, err := decode[P](pred)
			if err != nil {
				return nil, err
			}
			return encode(l.GoldFromPrediction(id, typed, Assisted))
		}
	}
	return out
}

// LabelOptions say what to label.
type LabelOptions struct {
	Split Split
	// Context is how many earlier items are shown. The default is 10.
	Context *int
	// Assist, if set, names the extractor whose proposals are shown, which the
	// holdout refuses. Its Split and Context are not used.
	Assist *EvalOptions
}

// Label returns a Labeller of a split's items, which must be closed.
func (p *Project) Label(ctx context.Context, opts LabelOptions) (*Labeller, error) {
	window, err := p.window(opts.Context)
	if err = errors.Join(checkSplit(opts.Split), err); err != nil {
		return nil, err
	}
	if opts.Split == Holdout && opts.Assist != nil {
		return nil, refuse("the holdout is labelled blind, so that no model shapes its truth; drop --assist, which is for dev")
	}
	switch {
	case p.labeling == nil:
		return nil, errors.New("this task cannot be labelled; give it a Labeling with PromptGold, or bring your own labels")
	case opts.Assist != nil && p.labeling.accept == nil:
		return nil, errors.New("this task cannot take proposals; give its Labeling a GoldFromPrediction")
	case disk.SameFile(p.Paths.Labels, p.Paths.Corpus) || !isJSONL(p.Paths.Labels):
		return nil, fmt.Errorf("labels are written only as JSONL, and never to the corpus; point paths.labels at a .jsonl file of its own, and not at %s", p.Paths.Labels)
	}
	state, err := p.sealed(ctx)
	if err = cmp.Or(err, journal.CheckAppendable(p.Paths.Labels)); err != nil {
		return nil, err
	}
	items := ofSplit(state.Items, opts.Split)
	if opts.Split == Holdout { // The order must not tell the strata apart.
		items = seal.Shuffled(items, state.Seal.Design.Seed)
	}
	entries, _, err := p.fetch(state.Items, items, window)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.row == "" })
	l := p.newLabeller(opts.Split, entries)
	if err := l.refresh(); err != nil || opts.Assist == nil {
		return l, err
	}
	assist := *opts.Assist
	assist.Context = opts.Context
	l.proposals, err = p.propose(assist, slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return l.isDone(e.ID) }))
	return l, err
}

func (p *Project) newLabeller(split Split, entries []entry) *Labeller {
	l := &Labeller{
		Title: "Labelling " + string(split), Kinds: p.kinds, Guidelines: p.labeling.guidelines, File: p.Paths.Labels,
		file: p.labelFile(), blind: split == Holdout, shown: map[int]*proposal{},
		lock: func(ctx context.Context) (func(), error) { return seal.Beside(p.Paths.Sample).Lock(ctx, "labels") },
		show: func(at int) (text, stratum string, err error) {
			if text, err = p.labeling.render(entries[at].input()); split == Dev {
				stratum = entries[at].Stratum
			}
			return text, stratum, err
		},
		make: func(at int, kind, provenance string, ask func(string, string) string) (*gauge.Value, error) {
			return p.labeling.make(Answer[*gauge.Value]{parse(entries[at].row), entries[at].ID, kind, provenance, ask})
		},
	}
	for _, e := range entries {
		l.ids = append(l.ids, e.ID)
	}
	return l
}
