package gold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/agnivade/levenshtein"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
)

// The keys that gauge adds to each label that it writes.
const (
	keyBy        = "labeledBy"
	keyAt        = "labeledAt"
	keyRetracted = "retracted"
)

// label is a gold label.
type label struct {
	id, kind, provenance string
	// row is the label as JSON, without who made it and when.
	row       string
	at        time.Time
	line      int
	retracted bool
}

// blind reports whether a holdout may use the label.
func (l *label) blind() bool { return l.provenance == Hand || l.provenance == Synthetic }

// labelFile is a file of labels, and how to read a row of it.
type labelFile struct {
	path    string
	columns rows.Columns
	read    func(*gauge.Value) (label, error)
	// same reports whether two undated labels of one item agree.
	same   func(a, b *label) bool
	notify func(format string, args ...any)
}

func (p *Project) labelFile() labelFile {
	return labelFile{path: p.Paths.Labels, columns: p.labelColumns, notify: p.notify, same: p.sameLabel, read: func(row *gauge.Value) (label, error) {
		l, err := p.readGold(row)
		switch given := l.kind; {
		case err != nil || strings.TrimSpace(given) == "" && !isJSONL(p.Paths.Labels): // A blank cell is not labelled yet.
			l.kind = ""
		case l.id == "":
			err = errors.New("the label has no id; add it, or name its field under gold.id")
		case strings.TrimSpace(given) == "":
			err = errors.New("the label has no kind; add it, or name its field under gold.kind")
		default:
			if l.kind, err = p.kind(given); err != nil {
				err = errors.New(err.Error() + "; " + syntax.Suggest(given, p.kinds))
			}
		}
		return l, err
	}}
}

// loadLabels also refuses what can only be a slip in a field's name: a compared
// field that no label has, as absent would match absent every time, and likewise
// a provenance, which the default would then vouch for. It returns one id that the
// file has, too.
func (p *Project) loadLabels(wanted func(id string) bool) (_ map[string]*label, anID string, _ error) {
	file := p.labelFile()
	read, found, lacking := file.read, map[string]bool{}, map[string][]string{}
	var keys []string
	file.read = func(row *gauge.Value) (label, error) {
		l, err := read(row)
		for _, field := range p.fields {
			if !found[field.Key] && row.Lookup(field.Key) != nil {
				found[field.Key] = true
			} else if slices.Contains(field.Value.Kinds, l.kind) {
				lacking[field.Key] = row.Keys
			}
		}
		if name := p.vouched.Name; name != "" && !found[name] {
			found[name] = row.Lookup(name) != nil
		}
		anID, keys = cmp.Or(anID, l.id), row.Keys
		return l, err
	}
	labels, err := file.load(wanted)
	for _, field := range p.fields {
		if keys := lacking[field.Key]; keys != nil && !found[field.Key] {
			err = errors.Join(err, field.Value.Pos.Errorf("no label has the field %q, so nothing would be compared; %s", field.Key, syntax.Suggest(field.Key, keys)))
		}
	}
	if name := p.vouched.Name; name != "" && keys != nil && !found[name] {
		if near, _ := syntax.Nearest(name, keys); levenshtein.ComputeDistance(name, strings.ToLower(near)) <= 2 || name != "provenance" {
			err = errors.Join(err, p.vouched.Pos.Errorf("no label has the field %q, so defaultProvenance would vouch for them all; %s", name, syntax.Suggest(name, keys)))
		}
	}
	return labels, anID, err
}

func (p *Project) sameLabel(a, b *label) bool {
	return a.kind == b.kind && a.provenance == b.provenance && p.substance(a) == p.substance(b)
}

// substance is what a label says besides its kind.
func (p *Project) substance(l *label) string {
	if p.compare == nil {
		return ""
	}
	row := parse(l.row)
	if p.scoring == "" { // The fields of a Go task are not known by name.
		return row.Sorted().String()
	}
	fields, _ := p.compare(row, row) // A task file's rows always decode.
	return fmt.Sprint(fields)
}

func isJSONL(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".jsonl" || ext == ".ndjson"
}

// load returns the latest label of each wanted item, including retracted ones.
// A file that does not exist has none.
func (f labelFile) load(wanted func(id string) bool) (map[string]*label, error) {
	labels := map[string]*label{}
	if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		return labels, nil
	}
	var tail journal.Line
	if isJSONL(f.path) {
		tail, _ = journal.TornTail(f.path) // Reading it, below, reports any fault.
	}
	var problems syntax.Problems
	for row, err := range rows.ReadAhead(f.path, f.columns) {
		if placed, ok := errors.AsType[*syntax.Error](err); ok && tail.Torn && placed.Pos.Line == tail.Number {
			f.notify("%s:%d: the last line is cut short, and is ignored; the labels before it stand", f.path, tail.Number)
			continue
		}
		if err == nil {
			err = row.Pos.Wrap(f.add(labels, row, wanted))
		}
		if problems.Add(err); problems.Full() {
			break
		}
	}
	return labels, problems.Err()
}

func (f labelFile) add(labels map[string]*label, row *gauge.Value, wanted func(id string) bool) error {
	l, err := f.read(row)
	if err != nil || l.kind == "" || !wanted(l.id) {
		return err
	}
	l.provenance = unique.Make(l.provenance).Value()
	l.id, l.row, l.line = strings.Clone(l.id), row.Without(keyBy, keyAt).String(), row.Pos.Line
	l.retracted = strings.EqualFold(strings.TrimSpace(textAt(row, keyRetracted)), "true")
	if at := strings.TrimSpace(textAt(row, keyAt)); at != "" {
		if l.at = parseTime(at); l.at.IsZero() {
			return row.Pos.Errorf("%s is %q; write it like 2027-01-31T09:30:00Z", keyAt, at)
		}
	}
	switch old := labels[l.id]; {
	case old != nil && old.at.IsZero() && l.at.IsZero() && !f.same(old, &l):
		return row.Pos.Errorf("the label of %q conflicts with the one on line %d, and neither has a %s; remove one", l.id, old.line, keyAt)
	case old == nil || !l.at.Before(old.at):
		labels[l.id] = &l
	}
	return nil
}

// parseTime reads ISO 8601 as databases and data frames write it too. A time with
// no zone is UTC. What it cannot read is the zero time.
func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return at
		}
	}
	return time.Time{}
}

// current returns an item's label, or nil if it has none or it was retracted.
func current(labels map[string]*label, id string) *label {
	if l := labels[id]; l != nil && !l.retracted {
		return l
	}
	return nil
}
