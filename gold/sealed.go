package gold

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
)

// sampleLine is a line of the sample file. The ledger is the truth, and this
// file is its readable form.
type sampleLine struct {
	ItemID  string `json:"itemId"`
	Stratum string `json:"stratum"`
	Split   Split  `json:"split"`
}

// withLedger runs change with the ledger locked and freshly read.
func (p *Project) withLedger(ctx context.Context, change func(*seal.Ledger) error) error {
	ledger := seal.Beside(p.Paths.Sample)
	unlock, err := ledger.Lock(ctx, "ledger")
	if err != nil {
		return err
	}
	defer unlock()
	if err := ledger.Read(); err != nil {
		return err
	}
	return change(ledger)
}

// errNoSample is a project that has not been sampled.
var errNoSample = errors.New("there is no sample; draw one with `gauge sample`")

// sealed returns what is sealed. It seals a sample that has no ledger yet, writes
// one that is missing, and refuses one that has been edited.
func (p *Project) sealed(ctx context.Context) (state seal.State, err error) {
	_, sampleErr := os.Stat(p.Paths.Sample)
	if _, err := os.Stat(seal.Beside(p.Paths.Sample).Path); errors.Is(err, fs.ErrNotExist) && errors.Is(sampleErr, fs.ErrNotExist) {
		return state, errNoSample
	}
	err = p.withLedger(ctx, func(ledger *seal.Ledger) error {
		state = ledger.State()
		if _, err := os.Stat(p.Paths.Sample); errors.Is(err, fs.ErrNotExist) && state.Seal != nil {
			p.notify("%s was missing, and has been written again from its ledger", p.Paths.Sample)
			return p.writeSample(state.Items)
		}
		written, err := p.readSample()
		switch {
		case err != nil:
			return err
		case state.Seal == nil:
			err = p.adopt(ledger, written)
			state = ledger.State()
			return err
		case !sameSample(written, state.Items):
			return refuse("%s has been edited since it was sealed; restore it from git, or delete it and gauge writes it again from %s", p.Paths.Sample, ledger.Path)
		}
		return nil
	})
	return state, err
}

func sameSample(a, b []seal.Item) bool {
	line := func(it seal.Item) sampleLine { return sampleLine{it.ID, it.Stratum, it.Split} }
	if slices.EqualFunc(a, b, func(x, y seal.Item) bool { return line(x) == line(y) }) {
		return true
	}
	left := make(map[sampleLine]bool, len(a))
	for _, it := range a {
		left[line(it)] = true
	}
	return len(a) == len(b) && !slices.ContainsFunc(b, func(it seal.Item) bool { return !left[line(it)] })
}

func (p *Project) readSample() (items []seal.Item, _ error) {
	var problems syntax.Problems
	lines := map[string]int{}
	for row, err := range rows.ReadAhead(p.Paths.Sample, rows.Columns{Required: []string{"itemId", "stratum", "split"}}) {
		if problems.Add(err); err != nil {
			continue
		}
		it := seal.Item{ID: textAt(row, "itemId"), Stratum: textAt(row, "stratum"), Split: Split(textAt(row, "split"))}
		if it.ID == "" || it.Split != Dev && it.Split != Holdout || !slices.Contains([]string{seal.Boosted, seal.Random, seal.Predicted, seal.Others}, it.Stratum) {
			problems.Add(row.Pos.Errorf(`this is not a line of a sample; write {"itemId": …, "stratum": "boosted" or "random", "split": "dev" or "holdout"}`))
		} else if line, repeated := lines[it.ID]; repeated {
			problems.Add(row.Pos.Errorf("the item %q is already on line %d; keep one", it.ID, line))
		}
		lines[it.ID], items = row.Pos.Line, append(items, it)
	}
	return items, problems.Err()
}

func (p *Project) writeSample(items []seal.Item) error {
	if !isJSONL(p.Paths.Sample) {
		return fmt.Errorf("the sample is written as JSONL; end %s with .jsonl", p.Paths.Sample)
	}
	return disk.Replace(p.Paths.Sample, func(w io.Writer) error {
		enc := jsontext.NewEncoder(w)
		for _, it := range items {
			if err := json.MarshalEncode(enc, sampleLine{it.ID, it.Stratum, it.Split}); err != nil {
				return err
			}
		}
		return nil
	})
}

// adopt seals a sample that another tool drew.
func (p *Project) adopt(ledger *seal.Ledger, items []seal.Item) error {
	if len(items) == 0 {
		return fmt.Errorf("%s is empty; delete it, and run `gauge sample`", p.Paths.Sample)
	}
	s := &seal.Seal{Round: 1, How: "adopt", Design: defaultDesign, Patterns: p.boost, Items: items}
	places, boosted := make(map[string]*seal.Item, len(items)), 0
	for i, it := range items {
		if places[it.ID] = &items[i]; it.Stratum == seal.Boosted {
			boosted++
		} else if it.Stratum != seal.Random {
			return refuse("%s was drawn by an extractor's predictions, and its ledger is missing; restore %s from git", p.Paths.Sample, ledger.Path)
		}
	}
	if boosted > 0 && len(p.boost) == 0 && or(p.gate.Weighted, true) {
		return fmt.Errorf("%s has boosted items, and the task has no boostPatterns to weight them by; add those that drew it", p.Paths.Sample)
	}
	found := 0
	census, err := p.census(p.boost, func(it seal.Item) {
		if place := places[it.ID]; place != nil {
			place.Matches, place.Exact, place.Folded = it.Matches, it.Exact, it.Folded
			found++
		}
	})
	if err != nil {
		return err
	} else if found == 0 {
		return fmt.Errorf("none of the items in %s is in %s; check the task's paths and item.id", p.Paths.Sample, p.Paths.Corpus)
	}
	if err := p.checkLeftBehind(items); err != nil {
		return err
	}
	s.Corpus, s.Design.Total = census.corpus, len(items)
	s.Design.BoostedShare, s.Design.HoldoutShare = float64(boosted)/float64(len(items)), float64(len(ofSplit(items, Holdout)))/float64(len(items))
	if err := ledger.Append(seal.Event{Seal: s}); err != nil {
		return err
	}
	p.notify("sealed %s as it is; commit %s", p.Paths.Sample, ledger.Path)
	return nil
}

// checkLeftBehind refuses to seal afresh the items of a sample that was moved or
// renamed without its ledger, which would forget every look at them.
func (p *Project) checkLeftBehind(items []seal.Item) error {
	own := seal.NewSet(items)
	dirs := []string{"."}
	for _, path := range []string{p.Paths.Sample, p.Paths.Labels, p.Paths.Corpus, p.Paths.OutDir} {
		dirs = append(dirs, filepath.Dir(path))
	}
	slices.Sort(dirs)
	for _, old := range seal.Orphans(slices.Compact(dirs)) {
		if old.Read() == nil && slices.ContainsFunc(ofSplit(old.State().Items, Holdout), own.HasSame) {
			now := seal.Beside(p.Paths.Sample)
			return refuse("these items were sealed in %s, which has no sample beside it; move it to %s, and what is in %s to %s (or, if it is only a copy, give it another ending)", old.Path, now.Path, old.Dir, now.Dir)
		}
	}
	return nil
}

// census is what a pass over the corpus counts.
type census struct {
	corpus [2]int
	// repeats read the same as an earlier item.
	repeats int
}

func (p *Project) census(patterns []string, visit func(seal.Item)) (c census, _ error) {
	m, err := newMatcher(patterns)
	if err != nil {
		return c, err
	}
	var texts []uint64
	err = p.scan(func(it item, _ *gauge.Value) error {
		described, err := m.describe(it)
		c.corpus[seal.Index(described.Matches)]++
		texts = append(texts, described.Folded)
		visit(described)
		return err
	})
	slices.Sort(texts)
	c.repeats = len(texts) - len(slices.Compact(texts))
	return c, err
}

// Event is something that the ledger records, in words.
type Event struct {
	At   string `json:"at"`
	By   string `json:"by"`
	What string `json:"what"`
}

func history(events []seal.Event) (all []Event) {
	for _, e := range events {
		var what string
		switch {
		case e.Seal != nil:
			verb := map[string]string{"adopt": "sealed an existing sample of", "extend": "added"}[e.Seal.How]
			if verb == "" {
				verb = "sealed"
			}
			what = fmt.Sprintf("round %d: %s %d items, %d of them holdout", e.Seal.Round, verb, len(e.Seal.Items), len(ofSplit(e.Seal.Items, Holdout)))
		case e.Frozen != nil:
			what = fmt.Sprintf("ran %s on dev, configuration %.8s", e.Frozen.Extractor, e.Frozen.Config)
		case e.Look != nil:
			what = strings.TrimSuffix(fmt.Sprintf("look %d: opened the holdout for %s, configuration %.8s: %s", e.Look.Number, e.Look.Extractor, e.Look.Config, e.Look.Reason), ": ")
		case e.Verdict != nil:
			what = fmt.Sprintf("look %d: %s", e.Verdict.Look, map[bool]string{true: "PASS", false: "FAIL"}[e.Verdict.Pass])
		}
		all = append(all, Event{e.At.Format("2006-01-02 15:04Z"), e.By, what})
	}
	return all
}
