package gold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
)

// Labeller takes one person through the items that lack a label. The terminal,
// the browser and an audit all drive it, so none can show what it does not give.
// Each label is on disk before its method returns, and any number of Labellers
// may share a file. One is not safe for concurrent use.
type Labeller struct {
	Title      string
	Kinds      []string
	Guidelines string
	// File is where the labels go.
	File string

	ids []string
	// show returns an item's text and its stratum, if that may be seen.
	show func(at int) (text, stratum string, err error)
	// make returns the label of a choice, asking for any fields.
	make func(at int, kind, provenance string, ask func(field, defaultValue string) string) (*gauge.Value, error)
	// blind is set if only a blind label counts as done.
	blind     bool
	proposals *proposals

	file   labelFile
	lock   func(context.Context) (unlock func(), err error)
	labels map[string]*label
	// size is that of the file as this Labeller knows it.
	size int64

	// at is the current item, and steps what led there, for Undo.
	at    int
	steps []step
	// shown holds the proposals that the person has seen.
	shown map[int]*proposal
}

// step is a label that was written, or a skip.
type step struct {
	at  int
	row *gauge.Value
}

// Card is an item to label.
type Card struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Stratum and Proposal are never set on the holdout, or in an audit.
	Stratum  string `json:"stratum,omitzero"`
	Proposal string `json:"proposal,omitzero"`
	// Note says why a proposal is missing.
	Note string `json:"note,omitzero"`
}

// Question is a field that a label needs.
type Question struct {
	Field   string `json:"field"`
	Default string `json:"default"`
}

func (l *Labeller) isDone(id string) bool {
	got := current(l.labels, id)
	return got != nil && (!l.blind || got.blind())
}

// Progress counts the items that have a label.
func (l *Labeller) Progress() (done, total int) {
	for _, id := range l.ids {
		done += seal.Index(l.isDone(id))
	}
	return done, len(l.ids)
}

// refresh reads the file again if someone else has written to it.
func (l *Labeller) refresh() error {
	size := sizeOf(l.File)
	if l.labels != nil && size == l.size {
		return nil
	}
	wanted := make(map[string]bool, len(l.ids))
	for _, id := range l.ids {
		wanted[id] = true
	}
	labels, err := l.file.load(func(id string) bool { return wanted[id] })
	if err == nil {
		l.labels, l.size, l.file.notify = labels, size, func(string, ...any) {}
	}
	return err
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// Next returns the item to label now, or nil if none is left.
func (l *Labeller) Next(ctx context.Context) (*Card, error) {
	if err := l.refresh(); err != nil {
		return nil, err
	}
	for l.at < len(l.ids) && l.isDone(l.ids[l.at]) {
		l.at++
	}
	if l.at == len(l.ids) {
		return nil, nil
	}
	card := &Card{ID: l.ids[l.at]}
	var err error
	if card.Text, card.Stratum, err = l.show(l.at); err != nil || l.proposals == nil {
		return card, err
	}
	p, err := l.proposals.get(ctx, card.ID)
	if card.Note = p.problem; err == nil && p.label != nil {
		card.Proposal, l.shown[l.at] = p.text, &p
	}
	return card, err
}

var errStale = errors.New("that is not the current item; reload, and label the one that is shown")

func (l *Labeller) expect(id string) error {
	if l.at == len(l.ids) || l.ids[l.at] != id {
		return errStale
	}
	return nil
}

// Label gives the current item a kind, and the answers to its questions so far.
// If it needs another, Label returns that Question and writes nothing. An empty
// answer takes the default.
func (l *Labeller) Label(ctx context.Context, id, kind string, answers ...string) (*Question, error) {
	if err := l.expect(id); err != nil {
		return nil, err
	}
	if !slices.Contains(l.Kinds, kind) {
		return nil, fmt.Errorf("%q is not one of the kinds; %s", kind, syntax.Suggest(kind, l.Kinds))
	}
	provenance := Hand
	if l.shown[l.at] != nil {
		provenance = Assisted
	}
	var next *Question
	row, err := l.make(l.at, kind, provenance, func(field, defaultValue string) string {
		if len(answers) == 0 {
			if next == nil {
				next = &Question{field, defaultValue}
			}
			return defaultValue
		}
		given := strings.TrimSpace(answers[0])
		if answers = answers[1:]; given == "" {
			return defaultValue
		}
		return given
	})
	if err != nil || next != nil {
		return next, err
	}
	return nil, l.commit(ctx, row, provenance)
}

// Accept takes the current item's proposal as its label.
func (l *Labeller) Accept(ctx context.Context, id string) error {
	if err := l.expect(id); err != nil {
		return err
	}
	if l.shown[l.at] == nil {
		return errors.New("there is no proposal to accept")
	}
	return l.commit(ctx, l.shown[l.at].label, Assisted)
}

// Skip leaves the current item for another time.
func (l *Labeller) Skip(id string) error {
	err := l.expect(id)
	if err == nil {
		l.steps, l.at = append(l.steps, step{at: l.at}), l.at+1
	}
	return err
}

// Undo takes back this Labeller's last label or skip, and makes that item the
// current one. It reports false if there is none.
func (l *Labeller) Undo(ctx context.Context) (bool, error) {
	if len(l.steps) == 0 {
		return false, nil
	}
	last := l.steps[len(l.steps)-1]
	if last.row != nil {
		retracted := &gauge.Value{Kind: syntax.Map, Keys: []string{keyRetracted}, Items: []*gauge.Value{{Kind: syntax.Bool, Text: "true"}}}
		if err := l.write(ctx, l.ids[last.at], syntax.Merge(last.row, retracted), last.row); err != nil {
			return false, err
		}
	}
	l.at, l.steps = last.at, l.steps[:len(l.steps)-1]
	return true, nil
}

func (l *Labeller) commit(ctx context.Context, row *gauge.Value, provenance string) error {
	id := l.ids[l.at]
	if got, err := l.file.read(row); err != nil {
		return err
	} else if got.id != id || got.provenance != provenance {
		return fmt.Errorf("the task made a label of %q that is %q; it must use the id %q and the provenance %q that it is given", got.id, got.provenance, id, provenance)
	}
	if err := l.write(ctx, id, row, nil); err != nil {
		return err
	}
	l.steps, l.at = append(l.steps, step{l.at, row}), l.at+1
	return nil
}

// write appends a row, dated after any other label of its item. A row that undoes
// another is not written if someone has since replaced that one.
func (l *Labeller) write(ctx context.Context, id string, row, undoes *gauge.Value) error {
	unlock, err := l.lock(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	defer unlock()
	if err := l.refresh(); err != nil {
		return err
	}
	now, old := time.Now().UTC().Truncate(time.Microsecond), l.labels[id]
	if undoes != nil && old != nil && old.row != undoes.String() {
		return nil
	}
	if old != nil && !now.After(old.at) {
		now = old.at.Add(time.Microsecond)
	}
	row = syntax.Merge(row, syntax.Strings(keyBy, seal.Who(), keyAt, now.Format(time.RFC3339Nano)))
	if err := journal.AppendDurably(l.File, row.AppendJSON(nil)); err != nil {
		return err
	}
	l.size = sizeOf(l.File)
	return l.file.add(l.labels, row, func(string) bool { return true })
}

// Close stops fetching proposals.
func (l *Labeller) Close() {
	if l.proposals != nil {
		l.proposals.close()
	}
}
