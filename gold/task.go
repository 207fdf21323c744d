// Package gold is the release gate: is this extractor good enough to ship, and
// how sure are we?
//
// A [Project] comes from a task file, by [Load], or from a Go [Task], by [Bind].
// Its methods are the protocol: Sample seals a holdout, Label collects gold
// labels, Eval gives the verdict, and Plan says how large a holdout must be. The
// seal is enforced here, so it holds for a library's user as for the command's.
package gold

import (
	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/seal"
)

// Task says how to read items, gold labels and predictions, which are of your
// own types and are decoded from JSON. An optional field that is left out
// switches off what depends on it.
type Task[Item, Gold, Pred any] struct {
	// Kinds are the whole taxonomy, and GatedKinds those that the gate pools.
	Kinds, GatedKinds []string
	// NegativeKind, if set, is the "nothing here" kind.
	NegativeKind string
	// ConfidenceLevels, if set, run from low to high.
	ConfidenceLevels []string

	// IDOfItem is optional. Without it, or where it is empty, the id is HashID of the text.
	IDOfItem   func(Item) string
	TextOfItem func(Item) string

	IDOfGold, KindOfGold func(Gold) string
	// ProvenanceOfGold gives Hand, Assisted or Synthetic.
	ProvenanceOfGold func(Gold) string

	// KindOfPred gives the kind at a confidence level, or the raw kind for "". If
	// ConfidenceOfPred is set it may ignore the level: a prediction below it is
	// counted as the negative kind.
	KindOfPred       func(p Pred, minLevel string) string
	ConfidenceOfPred func(Pred) string
	// CompareFields, if set, is called for each true positive.
	CompareFields func(Gold, Pred) []FieldComparison

	// BoostPatterns are JavaScript regexes whose matches are oversampled.
	BoostPatterns []string
	// Context, if set, names an item's group. The items before it in that group
	// are shown to the extractor and the labeller.
	Context func(Item) string
	Gate    Gate
	// ConfigHashes are recorded with each run, and are part of its configuration.
	ConfigHashes map[string]string
	// Labeling, if set, makes the task one that can be labelled.
	Labeling *Labeling[Item, Gold, Pred]
}

// The provenances of a label. A holdout refuses any but Hand and Synthetic, and
// a report says so when it rests on synthetic labels.
const (
	Hand      = "hand"
	Assisted  = "assisted"
	Synthetic = "synthetic"
)

// FieldType says how a field is compared.
type FieldType string

// The types of field.
const (
	// Structured fields must match, but for letter case, spacing and a leading @.
	Structured FieldType = "structured"
	// Freetext fields get a token F1, and are not gated.
	Freetext FieldType = "freetext"
)

// Absent is the value of a field that a label or a prediction lacks.
const Absent = "(absent)"

// FieldComparison is one field of a true positive.
type FieldComparison struct {
	Field     string    `json:"field"`
	Type      FieldType `json:"type"`
	Gold      string    `json:"gold"`
	Predicted string    `json:"predicted"`
}

// Gate overrides the criteria. A nil one keeps its default.
type Gate struct {
	MinPooledPrecision      *float64 `min:"0" max:"1"` // 0.90
	MinWilsonLower          *float64 `min:"0" max:"1"` // 0.80
	MinPooledRecall         *float64 `min:"0" max:"1"` // 0.60
	MinPredictedPositives   *int     `min:"0"`         // 40
	MaxNegativeFpRate       *float64 `min:"0" max:"1"` // 0.05
	MinStructuredExactMatch *float64 `min:"0" max:"1"` // 0.85
	// Weighted, if false, gates on the sample as drawn and not on the corpus.
	Weighted *bool
}

func or[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

func (g Gate) limits(negative, structured bool) gate.Limits {
	l := gate.Limits{
		MinPooledPrecision: or(g.MinPooledPrecision, 0.9), MinWilsonLower: or(g.MinWilsonLower, 0.8),
		MinPooledRecall: or(g.MinPooledRecall, 0.6), MinPredictedPositives: or(g.MinPredictedPositives, 40),
	}
	if negative {
		l.MaxNegativeFpRate = new(or(g.MaxNegativeFpRate, 0.05))
	}
	if structured {
		l.MinStructuredExactMatch = new(or(g.MinStructuredExactMatch, 0.85))
	}
	return l
}

// Labeling says how labels are made.
type Labeling[Item, Gold, Pred any] struct {
	// PromptGold makes the label of an item that was given a kind. It may ask for
	// fields. It is run again after each answer, so it must do nothing else.
	PromptGold func(Answer[Item]) Gold
	// GoldFromPrediction makes the label of an accepted proposal.
	GoldFromPrediction func(id string, p Pred, provenance string) Gold
	// RenderItem, if set, is what the labeller sees.
	RenderItem func(Input[Item]) string
	Guidelines string

	// render is a task file's RenderItem, which can fail.
	render func(Input[*gauge.Value]) (string, error)
}

// Answer is a labeller's choice of kind.
type Answer[Item any] struct {
	Target               Item
	ID, Kind, Provenance string
	// Ask asks the labeller for a field.
	Ask func(field, defaultValue string) string
}

// Input is an item with its context, oldest first. It never holds a label.
type Input[Item any] struct {
	Target  Item   `json:"target"`
	Context []Item `json:"context"`
}

// Paths are a project's files. Corpus is required. The others default to
// sample.jsonl, labels.jsonl and runs.
type Paths struct {
	Corpus                 string `required:""`
	Sample, Labels, OutDir string
}

// Split is a side of the sample: Dev or Holdout.
type Split = seal.Split

// The splits.
const (
	Dev     = seal.Dev
	Holdout = seal.Holdout
)

// Refusal is an attempt that the seal forbids. It says what to do instead. No
// call was made for it.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return "refused: " + r.Message }
