package gold

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/stats"
)

const (
	resultsName    = "results.json"
	resultsVersion = 1
)

// Results are a run's results.json. A figure with an empty denominator is nil.
type Results struct {
	Version int     `json:"version"`
	Config  Config  `json:"config"`
	Verdict Verdict `json:"verdict"`
	// PerThreshold has every confidence level on dev, and the verdict's alone on the holdout.
	PerThreshold []Threshold   `json:"perThreshold"`
	Calibration  []Calibration `json:"calibration"`
	TotalUsage   Usage         `json:"totalUsage"`
	Notes        []string      `json:"notes"`
	History      []Event       `json:"history"`
	Items        []ItemResult  `json:"items"`

	// Dir is the run's folder.
	Dir string `json:"-"`
}

// Config says what was run, on what.
type Config struct {
	RunID         string `json:"runId"`
	Split         Split  `json:"split"`
	Round         int    `json:"round"`
	Extractor     string `json:"extractor"`
	Model         string `json:"model"`
	Effort        string `json:"effort,omitzero"`
	Mode          string `json:"mode"`
	ContextWindow int    `json:"contextWindow"`
	// ConfigHash is what the seal knows the configuration by.
	ConfigHash   string            `json:"configHash"`
	ConfigHashes map[string]string `json:"configHashes"`
	Kinds        []string          `json:"kinds"`
	GatedKinds   []string          `json:"gatedKinds"`
	NegativeKind string            `json:"negativeKind,omitzero"`
	Weighted     bool              `json:"weighted"`
	// Of the split's Items, ItemsSkipped lack a label or a corpus row, and
	// ItemsErrored a usable prediction.
	Items        int `json:"items"`
	ItemsSkipped int `json:"itemsSkipped"`
	ItemsErrored int `json:"itemsErrored"`
	// Provenance counts the labels by where they came from.
	Provenance map[string]int `json:"provenance"`
}

// Verdict is the gate's decision. On dev it is a preview.
type Verdict struct {
	Pass      bool   `json:"pass"`
	Split     Split  `json:"split"`
	Threshold string `json:"threshold"`
	// Look numbers the opening of the holdout, out of Looks so far. It is nil on dev.
	Look   *int   `json:"look"`
	Looks  int    `json:"looks,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Open is set if only errors that a retry could clear stand in the way.
	Open bool `json:"open,omitzero"`
	// Advice says whether the extractor is short or the evidence is.
	Advice string `json:"advice,omitzero"`
}

// Outcome returns the verdict as the rest of gauge has it.
func (v Verdict) Outcome() gauge.Verdict {
	switch {
	case v.Pass:
		return gauge.Pass
	case v.Open:
		return gauge.Open
	}
	return gauge.Fail
}

// Threshold is the figures at one confidence level. Corpus and Gate are weighted
// and count what is missing at its worst. The rest are as sampled, over the items
// that have both a label and a prediction.
type Threshold struct {
	Threshold string    `json:"threshold"`
	Pooled    Counts    `json:"pooled"`
	PerKind   []PerKind `json:"perKind"`
	// Confusion counts items by their gold kind, then their predicted one.
	Confusion map[string]map[string]int `json:"confusion"`
	// NegativeFpRate leaves out boosted items.
	NegativeFpRate     *float64   `json:"negativeFpRate"`
	NegativeFpInterval stats.Rate `json:"negativeFpInterval"`
	Fields             Fields     `json:"fields"`
	Corpus             Corpus     `json:"corpus"`
	Gate               Decision   `json:"gate"`
	// Strata are what the gate and the planner read.
	Strata []gate.Observed `json:"strata"`
}

// Counts are the figures of one kind, or of the gated kinds together.
type Counts struct {
	TP                   int        `json:"tp"`
	FP                   int        `json:"fp"`
	FN                   int        `json:"fn"`
	PredictedPositives   int        `json:"predictedPositives"`
	Precision            *float64   `json:"precision"`
	PrecisionWilsonLower *float64   `json:"precisionWilsonLower"`
	Recall               *float64   `json:"recall"`
	F1                   *float64   `json:"f1"`
	Errored              int        `json:"errored"`
	PrecisionInterval    stats.Rate `json:"precisionInterval"`
	RecallInterval       stats.Rate `json:"recallInterval"`
}

// PerKind is one kind's figures.
type PerKind struct {
	Kind string `json:"kind"`
	Counts
	Corpus struct {
		Precision stats.Rate `json:"precision"`
		Recall    stats.Rate `json:"recall"`
	} `json:"corpus"`
}

// Fields are the field comparisons of the true positives.
type Fields struct {
	Comparisons          int        `json:"comparisons"`
	StructuredMatches    int        `json:"structuredMatches"`
	StructuredExactMatch *float64   `json:"structuredExactMatch"`
	StructuredInterval   stats.Rate `json:"structuredInterval"`
	FreetextComparisons  int        `json:"freetextComparisons"`
	FreetextMeanF1       *float64   `json:"freetextMeanF1"`
	Mismatches           []Mismatch `json:"mismatches"`
}

// Mismatch is a field for a person to review.
type Mismatch struct {
	ItemID string `json:"itemId"`
	FieldComparison
}

// Corpus is the figures that the gate reads.
type Corpus struct {
	Precision            stats.Rate `json:"precision"`
	Recall               stats.Rate `json:"recall"`
	NegativeFpRate       stats.Rate `json:"negativeFpRate"`
	StructuredExactMatch stats.Rate `json:"structuredExactMatch"`
}

// Criterion is one of the gate's checks: its Name, Limit, Rate and Pass.
type Criterion = gate.Criterion

// Decision is the gate at one threshold.
type Decision struct {
	Pass     bool        `json:"pass"`
	Reasons  []string    `json:"reasons"`
	Criteria []Criterion `json:"criteria"`
}

// Calibration is how often the predictions of one confidence level are right,
// leaving out those of the negative kind.
type Calibration struct {
	Confidence        string     `json:"confidence"`
	Predictions       int        `json:"predictions"`
	Correct           int        `json:"correct"`
	ObservedPrecision *float64   `json:"observedPrecision"`
	Interval          stats.Rate `json:"interval"`
	Corpus            stats.Rate `json:"corpus"`
}

// Usage is what the run's calls used.
type Usage struct {
	InputTokens   int         `json:"inputTokens"`
	OutputTokens  int         `json:"outputTokens"`
	CostUSD       *float64    `json:"costUSD"`
	MeanLatencyMs int64       `json:"meanLatencyMs"`
	Spend         gauge.Spend `json:"spend"`
}

// ItemResult is one item. Gold and Predicted are empty where they are missing.
type ItemResult struct {
	ItemID  string `json:"itemId"`
	Stratum string `json:"stratum"`
	// Text is left out on the holdout, and is cut at 2,000 characters.
	Text string `json:"text,omitzero"`
	Gold string `json:"gold"`
	// Predicted is the kind at the verdict's threshold.
	Predicted  string          `json:"predicted"`
	Confidence string          `json:"confidence,omitzero"`
	Prediction json.RawMessage `json:"prediction,omitzero"`
	Error      string          `json:"error,omitzero"`
}

// Decided returns the figures that the verdict was taken on.
func (r *Results) Decided() *Threshold {
	return &r.PerThreshold[max(0, slices.IndexFunc(r.PerThreshold, func(t Threshold) bool { return t.Threshold == r.Verdict.Threshold }))]
}

// WriteJSON writes the results as results.json has them.
func (r *Results) WriteJSON(w io.Writer) error {
	return jsonv2.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true)), r, jsonv2.Deterministic(true))
}

// ReadResults reads the results in a run's folder.
func ReadResults(dir string) (*Results, error) {
	path := filepath.Join(dir, resultsName)
	f, err := os.Open(path)
	if err != nil {
		return nil, syntax.OpenError(path, err)
	}
	defer f.Close()
	r := &Results{Dir: dir}
	if err := jsonv2.UnmarshalRead(f, r); r.Version > resultsVersion {
		return nil, fmt.Errorf("%s has format version %d, and this gauge reads up to %d; upgrade gauge", path, r.Version, resultsVersion)
	} else if err != nil || r.Version == 0 || len(r.PerThreshold) == 0 {
		return nil, fmt.Errorf("%s is damaged, or was not written by gauge; run `gauge eval` again", path)
	}
	return r, nil
}

// Runs returns the folders of the project's finished runs, newest first.
func (p *Project) Runs() []string {
	var dirs []string
	for _, dir := range p.runDirs() {
		if _, err := os.Stat(filepath.Join(dir, resultsName)); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (p *Project) runDirs() (dirs []string) {
	entries, _ := os.ReadDir(p.Paths.OutDir) // Without the folder, there are no runs.
	for _, entry := range slices.Backward(entries) {
		if entry.IsDir() && runID.MatchString(entry.Name()) {
			dirs = append(dirs, filepath.Join(p.Paths.OutDir, entry.Name()))
		}
	}
	return dirs
}
