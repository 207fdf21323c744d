package gold

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
)

// scan visits each item of the corpus, and then reports all that is wrong with
// it. It keeps only a hash of each id.
func (p *Project) scan(visit func(item, *gauge.Value) error) error {
	var problems syntax.Problems
	var ids []uint64
	seed, count := maphash.MakeSeed(), 0
	for row, err := range rows.ReadAhead(p.Paths.Corpus, p.corpusColumns) {
		var it item
		if err == nil {
			if it, err = p.readItem(row); err == nil {
				err = visit(it, row)
			}
			err = row.Pos.Wrap(err)
		}
		if count++; err != nil {
			if problems.Add(err); problems.Full() || errors.Is(err, syntax.ErrTimeLimit) {
				break
			}
		} else if !it.hashed {
			ids = append(ids, maphash.String(seed, it.id))
		}
	}
	if count == 0 {
		return fmt.Errorf("%s has no rows; add the items to sample from", p.Paths.Corpus)
	}
	slices.Sort(ids)
	repeated := map[uint64]bool{}
	for i := 1; i < len(ids) && len(repeated) < 100; i++ {
		if ids[i] == ids[i-1] {
			repeated[ids[i]] = true
		}
	}
	if len(repeated) > 0 {
		p.nameRepeats(&problems, func(id string) bool { return repeated[maphash.String(seed, id)] })
	}
	return problems.Err()
}

// nameRepeats reads the corpus again, to find the lines of the suspect ids.
func (p *Project) nameRepeats(problems *syntax.Problems, suspect func(id string) bool) {
	first := map[string]int{}
	for row, err := range rows.Read(p.Paths.Corpus, p.corpusColumns) {
		if err != nil {
			continue
		}
		if it, err := p.readItem(row); err == nil && !it.hashed && suspect(it.id) {
			if line, seen := first[it.id]; seen {
				problems.Add(row.Pos.Errorf("the id %q is already on line %d; give each item its own", it.id, line))
			} else {
				first[it.id] = row.Pos.Line
			}
		}
	}
}

// matcher is the boost patterns.
type matcher []*syntax.Regex

func newMatcher(patterns []string) (m matcher, _ error) {
	for _, pattern := range patterns {
		re, err := syntax.ParseRegex(pattern)
		if err != nil {
			return nil, err
		}
		m = append(m, re)
	}
	return m, nil
}

// describe returns an item as the seal records it.
func (m matcher) describe(it item) (seal.Item, error) {
	out := seal.Item{ID: it.id, Exact: seal.Exact(it.text), Folded: seal.Folded(it.text)}
	var err error
	for i := 0; i < len(m) && !out.Matches && err == nil; i++ {
		out.Matches, err = m[i].Match(it.text)
	}
	return out, err
}

// entry is a sampled item, with what an extractor or a labeller is shown of it.
// Rows are kept as JSON, which takes a fraction of the memory.
type entry struct {
	seal.Item
	// row is empty if the corpus no longer has it.
	row     string
	context []string
}

func (e *entry) input() (in Input[*gauge.Value]) {
	in.Target = parse(e.row)
	for _, row := range e.context {
		in.Context = append(in.Context, parse(row))
	}
	return in
}

// parse reads JSON that gauge wrote itself.
func parse(text string) *gauge.Value {
	v, _ := syntax.ParseJSON([]byte(text))
	return cmp.Or(v, &gauge.Value{Kind: syntax.Map})
}

// fetch finds the wanted items' rows, each with up to window items of context.
// It also returns the ids of any sealed items whose text has changed.
func (p *Project) fetch(sealed, wanted []seal.Item, window int) (entries []entry, edited []string, err error) {
	entries = make([]entry, len(wanted))
	type place struct {
		entry *entry
		exact uint64
	}
	places := make(map[string]place, len(sealed))
	for _, it := range sealed {
		places[it.ID] = place{exact: it.Exact}
	}
	for i, it := range wanted {
		entries[i].Item = it
		places[it.ID] = place{&entries[i], it.Exact}
	}
	groups := map[string][]string{}
	err = p.scan(func(it item, row *gauge.Value) error {
		at, sampled := places[it.id]
		if sampled && seal.Exact(it.text) != at.exact {
			edited = append(edited, strings.Clone(it.id))
		}
		if at.entry != nil && at.entry.row == "" {
			at.entry.row = p.visible(row).String()
			if window > 0 {
				groups[strings.Clone(it.group)] = nil
			}
		}
		return nil
	})
	if err != nil || len(groups) == 0 {
		return entries, edited, err
	}
	// Whoever works on dev must not read the holdout, not even as context.
	var hidden seal.Set
	if wanted[0].Split != Holdout {
		hidden = seal.NewSet(ofSplit(sealed, Holdout))
	}
	return entries, edited, p.scan(func(it item, row *gauge.Value) error {
		before, needed := groups[it.group]
		if !needed {
			return nil
		}
		if e := places[it.id].entry; e != nil && e.context == nil {
			e.context = slices.Clone(before)
		}
		if row = p.visible(row); hidden.Has(seal.Item{ID: it.id, Folded: seal.Folded(it.text)}) {
			row = mask(row, it)
		}
		groups[it.group] = append(before[max(0, len(before)+1-window):], row.String())
		return nil
	})
}

// Masked stands in for the text of a holdout item that is a dev item's context.
const Masked = "[holdout item]"

// mask keeps a row's id and group, replaces its text, and drops all else.
func mask(v *gauge.Value, it item) *gauge.Value {
	switch {
	case v.Kind == syntax.Map:
		out := &gauge.Value{Kind: syntax.Map}
		for i, key := range v.Keys {
			if kept := mask(v.Items[i], it); kept != nil {
				out.Keys, out.Items = append(out.Keys, key), append(out.Items, kept)
			}
		}
		return out
	case !v.Scalar() || v.Text == "":
		return nil
	case v.Text != it.text && (v.Text == it.id || v.Text == it.group):
		return v
	case v.Kind == syntax.String && strings.Contains(it.text, v.Text):
		return &gauge.Value{Text: Masked}
	}
	return nil
}

func ofSplit(items []seal.Item, split Split) []seal.Item {
	n := 0
	for _, it := range items {
		n += seal.Index(it.Split == split)
	}
	out := make([]seal.Item, 0, n)
	for _, it := range items {
		if it.Split == split {
			out = append(out, it)
		}
	}
	return out
}
