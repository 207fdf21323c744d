package gold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/taskfile"
)

// Project is a task with its extractors and its files.
type Project struct {
	Paths Paths
	// DefaultModel is used where neither the options nor the extractor name one.
	DefaultModel string
	// Prices, by model, win over the built-in table.
	Prices map[string]gauge.Price
	// Notify, if set, is told what the user should know, such as a torn label.
	Notify func(string)

	kinds, gated, levels []string
	negative             string
	// canonical spells kinds as the task does, by their folded form.
	canonical    map[string]string
	boost        []string
	gate         Gate
	configHashes map[string]string
	hasContext   bool
	// structured is how many structured fields the task compares, or -1 if only
	// running its code would tell.
	structured int
	// fields are the compared fields of a task file.
	fields syntax.Ordered[taskfile.ComparedField]
	// vouched is the labels' provenance field, if a task file has a default for it.
	vouched syntax.Ref
	// reading is the task file's own say in how predictions are read, and scoring
	// in how they are compared. They join the hashes of a look.
	reading, scoring string

	// The task's accessors, without its types.
	readItem     func(*gauge.Value) (item, error)
	readGold     func(*gauge.Value) (label, error)
	readPred     func(*gauge.Value) (prediction, error)
	compare      func(gold, pred *gauge.Value) ([]FieldComparison, error)
	predictionID func(*gauge.Value) string
	// visible is a corpus row without anything that is a label.
	visible    func(*gauge.Value) *gauge.Value
	labeling   *labeling
	extractors map[string]extractor

	corpusColumns, labelColumns, predictionColumns rows.Columns
}

// item is a row of the corpus.
type item struct {
	id, text, group string
	// hashed is set if the id is the text's hash.
	hashed bool
}

// prediction is an extractor's answer, in the taxonomy's spelling.
type prediction struct {
	kind, confidence string
	// at is the kind at each threshold.
	at []string
}

// none is what a prediction below the threshold is, if there is no negative kind.
const none = "(none)"

// HashID is the id of an item that has none.
func HashID(text string) string { return fmt.Sprintf("%016x", seal.Exact(text)) }

// decode reads a row as a T. A task file's rows stay as they are.
func decode[T any](row *gauge.Value) (out T, err error) {
	if same, ok := any(&out).(**gauge.Value); ok {
		*same = row
		return out, nil
	}
	if err := json.Unmarshal(row.AppendJSON(nil), &out); err != nil {
		return out, fmt.Errorf("%w; make the row fit the Go type", err)
	}
	return out, nil
}

// Bind makes a Project of a Go task.
func Bind[I, G, P any](t Task[I, G, P], extractors map[string]Extractor[I, P], paths Paths) (*Project, error) {
	return bind(t, extractors, paths, func(string) gauge.Pos { return gauge.Pos{} })
}

// bind takes a function that says where each of the task's keys was written.
func bind[I, G, P any](t Task[I, G, P], extractors map[string]Extractor[I, P], paths Paths, at func(key string) gauge.Pos) (*Project, error) {
	p := &Project{
		Paths: Paths{paths.Corpus, cmp.Or(paths.Sample, "sample.jsonl"), cmp.Or(paths.Labels, "labels.jsonl"), cmp.Or(paths.OutDir, "runs")},
		kinds: t.Kinds, gated: t.GatedKinds, levels: t.ConfidenceLevels, negative: t.NegativeKind, boost: t.BoostPatterns,
		gate: t.Gate, configHashes: t.ConfigHashes, hasContext: t.Context != nil, extractors: map[string]extractor{},
		visible: func(row *gauge.Value) *gauge.Value { return row }, predictionID: func(row *gauge.Value) string { return textAt(row, "id") },
	}
	err := p.check(at)
	if t.TextOfItem == nil || t.IDOfGold == nil || t.KindOfGold == nil || t.ProvenanceOfGold == nil || t.KindOfPred == nil {
		err = errors.Join(err, errors.New("a task needs TextOfItem, IDOfGold, KindOfGold, ProvenanceOfGold and KindOfPred; set them all"))
	}
	if err != nil {
		return nil, err
	}
	p.readItem, p.readGold, p.readPred = t.readItem, t.readGold, func(v *gauge.Value) (prediction, error) { return t.readPred(p, v) }
	if t.CompareFields != nil {
		p.compare, p.structured = t.compare, -1
	}
	if t.Labeling != nil {
		p.labeling = t.Labeling.erase(t.TextOfItem)
	}
	for name, e := range extractors {
		p.extractors[name] = e.erased
	}
	return p, nil
}

func (p *Project) check(at func(key string) gauge.Pos) error {
	var problems syntax.Problems
	p.canonical = map[string]string{}
	for _, kind := range p.kinds {
		if p.canonical[gate.Fold(kind)] != "" || strings.TrimSpace(kind) == "" {
			problems.Add(at("kinds").Errorf("the kind %q is empty or listed twice; list each once", kind))
		}
		p.canonical[gate.Fold(kind)] = kind
	}
	if len(p.gated) == 0 {
		problems.Add(at("gatedKinds").Errorf("no kind is gated; list those that the release depends on"))
	}
	problems.Add(p.checkKinds(at("gatedKinds"), p.gated))
	if p.negative != "" {
		problems.Add(p.checkKinds(at("negativeKind"), []string{p.negative}))
	}
	if slices.Contains(p.gated, p.negative) {
		problems.Add(at("gatedKinds").Errorf("the negative kind %q is gated, so finding nothing would count as a find; remove it", p.negative))
	}
	for i, level := range p.levels {
		if slices.IndexFunc(p.levels, func(other string) bool { return strings.EqualFold(other, level) }) < i || level == "" {
			problems.Add(at("confidenceLevels").Errorf("the level %q is empty or listed twice; list each once, from low to high", level))
		}
	}
	_, err := newMatcher(p.boost)
	problems.Add(at("boostPatterns").Wrap(err))
	if p.Paths.Corpus == "" {
		problems.Add(at("paths").Errorf("there is no corpus; give its path"))
	}
	if disk.SameFile(p.Paths.Sample, p.Paths.Corpus) || disk.SameFile(p.Paths.Sample, p.Paths.Labels) {
		problems.Add(at("paths").Errorf("the sample would overwrite %s; give it a file of its own", p.Paths.Sample))
	}
	return problems.Err()
}

func (p *Project) checkKinds(at gauge.Pos, kinds []string) error {
	var errs []error
	for _, kind := range kinds {
		if !slices.Contains(p.kinds, kind) {
			errs = append(errs, at.Errorf("%q is not one of the kinds; %s", kind, syntax.Suggest(kind, p.kinds)))
		}
	}
	return errors.Join(errs...)
}

func (t Task[I, G, P]) readItem(row *gauge.Value) (item, error) {
	typed, err := decode[I](row)
	if err != nil {
		return item{}, err
	}
	it := item{text: t.TextOfItem(typed)}
	if t.IDOfItem != nil {
		it.id = t.IDOfItem(typed)
	}
	if it.hashed = it.id == ""; it.hashed {
		it.id = HashID(it.text)
	}
	if t.Context != nil {
		it.group = t.Context(typed)
	}
	return it, nil
}

func (t Task[I, G, P]) readGold(row *gauge.Value) (label, error) {
	g, err := decode[G](row)
	if err != nil {
		return label{}, err
	}
	return label{id: t.IDOfGold(g), kind: t.KindOfGold(g), provenance: gate.Fold(t.ProvenanceOfGold(g))}, nil
}

func (t Task[I, G, P]) readPred(p *Project, v *gauge.Value) (out prediction, _ error) {
	typed, err := decode[P](v)
	if err != nil {
		return out, err
	}
	if out.kind, err = p.kind(t.KindOfPred(typed, "")); err != nil {
		return out, err
	}
	rank := len(p.levels)
	if t.ConfidenceOfPred != nil && len(p.levels) > 0 {
		given := strings.TrimSpace(t.ConfidenceOfPred(typed))
		if rank = slices.IndexFunc(p.levels, func(level string) bool { return strings.EqualFold(level, given) }); rank >= 0 {
			out.confidence = p.levels[rank]
		} else if given != "" || out.kind != p.negative {
			return out, fmt.Errorf("the confidence %q is not one of %s", given, strings.Join(p.levels, ", "))
		}
	}
	for i, level := range p.thresholds() {
		kind := cmp.Or(p.negative, none)
		if given := t.KindOfPred(typed, level); i <= rank && given != "" {
			if kind, err = p.kind(given); err != nil {
				return out, err
			}
		}
		out.at = append(out.at, kind)
	}
	return out, nil
}

func (t Task[I, G, P]) compare(gold, pred *gauge.Value) ([]FieldComparison, error) {
	g, goldErr := decode[G](gold)
	p, err := decode[P](pred)
	if err := errors.Join(goldErr, err); err != nil {
		return nil, err
	}
	return t.CompareFields(g, p), nil
}

// kind spells a kind as the taxonomy does.
func (p *Project) kind(given string) (string, error) {
	if kind := cmp.Or(p.canonical[given], p.canonical[gate.Fold(given)]); kind != "" {
		return kind, nil
	}
	if given == "" {
		return "", errors.New("there is no kind")
	}
	return "", fmt.Errorf("the kind %q is not in the taxonomy", given)
}

// thresholds are the confidence levels, or a single "" if there are none.
func (p *Project) thresholds() []string {
	if len(p.levels) == 0 {
		return []string{""}
	}
	return p.levels
}

// threshold returns a level's place among the thresholds. The default is the lowest.
func (p *Project) threshold(level string) (int, error) {
	at := slices.Index(p.levels, level)
	if at < 0 && level != "" {
		return 0, fmt.Errorf("the threshold %q is not a confidence level of the task; %s", level, syntax.Suggest(level, p.levels))
	}
	return max(0, at), nil
}

func (p *Project) class(kind string) gate.Class {
	switch {
	case kind == "":
		return gate.Missing
	case kind == p.negative:
		return gate.Negative
	case slices.Contains(p.gated, kind):
		return gate.Gated
	}
	return gate.Other
}

// Extractors returns the extractors' names.
func (p *Project) Extractors() []string { return slices.Sorted(maps.Keys(p.extractors)) }

func (p *Project) notify(format string, args ...any) {
	if p.Notify != nil {
		p.Notify(fmt.Sprintf(format, args...))
	}
}

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// textAt returns a row's field as text. One that is missing or null is empty.
func textAt(row *gauge.Value, path string) string {
	if v := row.Lookup(path); v != nil && v.Kind != syntax.Null {
		return v.String()
	}
	return ""
}
