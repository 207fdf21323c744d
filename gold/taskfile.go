package gold

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/taskfile"
)

// record is an item, a label or a prediction of a task file.
type record = *gauge.Value

// taskFile is a *.task.yaml, being made into a Task.
type taskFile struct {
	taskfile.Keys[Gate, Paths]
	dir string
	// ownID is set if the task names the id field, so that rows must have it.
	ownID bool
	// used are the item's fields that templates name.
	used []string
}

// FindTask returns the one task file in the working folder.
func FindTask() (string, error) {
	all, _ := filepath.Glob("*") // The pattern is well formed.
	switch found := slices.DeleteFunc(all, func(name string) bool { return !find.Named(name, ".task.yaml", ".task.yml") }); len(found) {
	case 0:
		return "", ErrNoTask
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("there are several tasks here; name one of %s with --config", strings.Join(found, ", "))
	}
}

// ErrNoTask is a working folder with no task file.
var ErrNoTask = errors.New("there is no *.task.yaml here; name one with --config, or start with `gauge init --task`")

// Load makes a Project of a task file. Its paths are relative to that file.
func Load(path string) (*Project, error) {
	root, err := syntax.ReadYAML(filepath.ToSlash(path))
	if err != nil {
		return nil, err
	}
	f := &taskFile{dir: filepath.Dir(path)}
	if err := root.DecodeAs("the task", &f.Keys); err != nil {
		return nil, err
	}
	at := func(key string) gauge.Pos { return cmp.Or(root.Lookup(key), root).Pos }
	f.fillDefaults()
	var problems syntax.Problems
	task, err := f.task(at)
	problems.Add(err)
	extractors := map[string]Extractor[record, record]{}
	for _, e := range f.Extractors {
		extractors[e.Key], err = f.extractor(e.Value)
		problems.Add(err)
	}
	p, err := bind(task, extractors, f.Paths, at)
	if problems.Add(err); err != nil {
		return nil, problems.Err()
	}
	problems.Add(f.finish(p, at))
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

func (f *taskFile) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.ToSlash(filepath.Join(f.dir, name))
}

func (f *taskFile) fillDefaults() {
	f.ownID = f.Item.ID != "" && f.Item.ID != "id"
	for field, value := range map[*string]string{
		&f.Item.ID: "id", &f.Item.Text: "text", &f.Gold.Kind: "kind", &f.Gold.Provenance: "provenance", &f.Gold.ID: "id",
		&f.Prediction.Kind: "kind", &f.Prediction.Confidence: "confidence",
		&f.Paths.Sample: "sample.jsonl", &f.Paths.Labels: "labels.jsonl", &f.Paths.OutDir: "runs",
	} {
		*field = cmp.Or(*field, value)
	}
	for _, path := range []*string{&f.Paths.Corpus, &f.Paths.Sample, &f.Paths.Labels, &f.Paths.OutDir} {
		*path = f.path(*path)
	}
	for i := range f.CompareFields {
		if field := &f.CompareFields[i].Value; field.Kinds == nil {
			field.Kinds = f.GatedKinds
		}
	}
}

// idOf finds the item that a label or a prediction is of.
func (f *taskFile) idOf(row record, field string) string {
	id := strings.TrimSpace(cmp.Or(textAt(row, field), textAt(row, f.Item.ID)))
	if id == "" && row.Lookup(f.Item.Text) != nil {
		return HashID(textAt(row, f.Item.Text))
	}
	return id
}

func (f *taskFile) task(at func(string) gauge.Pos) (Task[record, record, record], error) {
	t := Task[record, record, record]{
		Kinds: f.Kinds, GatedKinds: f.GatedKinds, NegativeKind: f.NegativeKind, ConfidenceLevels: f.ConfidenceLevels,
		BoostPatterns: f.BoostPatterns, Gate: f.Gate, ConfigHashes: f.ConfigHashes,
		IDOfItem:   func(r record) string { return strings.TrimSpace(textAt(r, f.Item.ID)) },
		TextOfItem: func(r record) string { return textAt(r, f.Item.Text) },
		IDOfGold:   func(r record) string { return f.idOf(r, f.Gold.ID) },
		KindOfGold: func(r record) string { return textAt(r, f.Gold.Kind) },
		ProvenanceOfGold: func(r record) string {
			return cmp.Or(strings.TrimSpace(textAt(r, f.Gold.Provenance)), f.Gold.DefaultProvenance)
		},
		ConfidenceOfPred: func(r record) string { return textAt(r, f.Prediction.Confidence) },
		KindOfPred: func(r record, _ string) string {
			if r.Scalar() {
				return r.Text
			}
			return textAt(r, f.Prediction.Kind)
		},
	}
	if len(f.CompareFields) > 0 {
		t.CompareFields = f.compare
	}
	if f.Context != nil {
		t.Context = func(r record) string { return textAt(r, f.Context.GroupBy) }
	}
	var err error
	t.Labeling, err = f.labeling(at)
	return t, err
}

func (f *taskFile) compare(gold, pred record) (out []FieldComparison) {
	kind := strings.TrimSpace(textAt(gold, f.Gold.Kind))
	value := func(r record, path string) string { return cmp.Or(strings.TrimSpace(textAt(r, path)), Absent) }
	for _, field := range f.CompareFields {
		if slices.ContainsFunc(field.Value.Kinds, func(k string) bool { return strings.EqualFold(k, kind) }) {
			out = append(out, FieldComparison{field.Key, FieldType(field.Value.Type), value(gold, field.Key), value(pred, field.Key)})
		}
	}
	return out
}

// fieldNames are the fields that are compared or asked for.
func (f *taskFile) fieldNames() []string {
	names := f.CompareFields.Keys()
	for _, name := range f.Labeling.Ask.Keys() {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// finish tells the project what a task file knows and Go code cannot.
func (f *taskFile) finish(p *Project, at func(string) gauge.Pos) error {
	var problems syntax.Problems
	p.DefaultModel, p.Prices, p.structured, p.fields = f.DefaultModel, f.CostPer1MTokens, 0, f.CompareFields
	p.reading, p.scoring = fmt.Sprint(f.Prediction, f.Item.Text, f.Context), "fields"
	for _, field := range f.CompareFields {
		p.scoring += fmt.Sprint(" ", field.Key, field.Value.Type, field.Value.Kinds)
		if problems.Add(p.checkKinds(field.Value.Pos, field.Value.Kinds)); FieldType(field.Value.Type) == Structured {
			p.structured++
		} else if FieldType(field.Value.Type) != Freetext {
			problems.Add(field.Value.Pos.Errorf("the type of %s is %q; make it structured or freetext", field.Key, field.Value.Type))
		}
	}
	for _, field := range f.Labeling.Ask {
		problems.Add(p.checkKinds(field.Value.Pos, field.Value.Kinds))
	}
	if given := f.Gold.DefaultProvenance; !slices.Contains([]string{"", Hand, Assisted, Synthetic}, given) {
		problems.Add(at("gold.defaultProvenance").Errorf("unknown provenance %q; use hand, assisted or synthetic", given))
	} else if given != "" {
		p.vouched = syntax.Ref{Name: f.Gold.Provenance, Pos: at("gold")}
	}
	required := []string{f.Item.Text}
	if f.ownID {
		required = append(required, f.Item.ID)
	}
	if f.Context != nil && f.Context.GroupBy != "" {
		required = append(required, f.Context.GroupBy)
	}
	p.corpusColumns = rows.Columns{Required: required, Optional: append(f.used, f.Item.ID)}
	keys := append(f.fieldNames(), f.Item.ID, f.Item.Text)
	p.labelColumns = rows.Columns{Required: []string{f.Gold.Kind}, Optional: slices.Concat(keys, []string{f.Gold.ID, f.Gold.Provenance, keyAt, keyRetracted})}
	p.predictionColumns = rows.Columns{Required: []string{f.Prediction.Kind}, Optional: slices.Concat(keys, []string{f.Prediction.Confidence})}
	p.predictionID = func(row record) string { return f.idOf(row, f.Item.ID) }
	read := p.readItem
	p.readItem = func(row record) (item, error) {
		for _, name := range required {
			if row.Lookup(name) == nil {
				return item{}, fmt.Errorf("the item has no %q; add it, or name the right field in the task (this row has %s)", name, strings.Join(row.Keys, ", "))
			}
		}
		it, err := read(row)
		if it.hashed && row.Lookup(f.Item.ID) != nil {
			err = fmt.Errorf("the item's %s is empty; give it one", f.Item.ID)
		}
		return it, err
	}
	if disk.SameFile(f.Paths.Corpus, f.Paths.Labels) {
		hidden := append(f.fieldNames(), f.Gold.Kind, f.Gold.Provenance)
		p.corpusColumns.Optional = append(p.corpusColumns.Optional, hidden...)
		p.visible = func(row record) record { return without(row, hidden) }
	}
	return problems.Err()
}

// without returns a row without the fields at paths.
func without(row record, paths []string) record {
	row = row.Without(paths...)
	for _, path := range paths {
		if head, rest, nested := strings.Cut(path, "."); nested && row.Get(head) != nil && row.Get(head).Kind == syntax.Map {
			row.Items[slices.Index(row.Keys, head)] = without(row.Get(head), []string{rest})
		}
	}
	return row
}
