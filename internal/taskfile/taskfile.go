// Package taskfile is the shape of a task file, which the gate loads and editors check.
package taskfile

import (
	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// Keys are the keys of a *.task.yaml. Gate and Paths are package gold's.
type Keys[Gate, Paths any] struct {
	Kinds            []string `required:""`
	GatedKinds       []string `required:""`
	NegativeKind     string
	ConfidenceLevels []string
	Item             struct {
		ID   string `json:"id"`
		Text string
	}
	Gold struct {
		ID                                  string `json:"id"`
		Kind, Provenance, DefaultProvenance string
	}
	Prediction    struct{ Kind, Confidence string }
	CompareFields syntax.Ordered[ComparedField]
	BoostPatterns []string
	Context       *struct {
		GroupBy string
	}
	Gate         Gate
	ConfigHashes map[string]string
	Labeling     struct {
		Guidelines string
		RenderItem *gauge.Value
		Ask        syntax.Ordered[AskedField]
	}
	DefaultModel    string
	CostPer1MTokens map[string]gauge.Price `json:"costPer1MTokens"`
	Paths           Paths                  `required:""`
	Extractors      syntax.Ordered[Extractor]
}

// ComparedField is an entry of compareFields.
type ComparedField struct {
	Type  string `required:""`
	Kinds []string
	Pos   gauge.Pos
}

// AskedField is an entry of labeling.ask.
type AskedField struct {
	Kinds   []string
	Default string
	Pos     gauge.Pos
}

// Extractor is an extractor of a task file.
type Extractor struct {
	Provider *gauge.ProviderSpec
	Scenario struct {
		System *gauge.Value
	}
	Prompt *gauge.Value
	Params llm.Params
	Schema *gauge.Value
	// Inputs and Version may be written here or in the provider.
	Inputs      []string
	Version     string
	Predictions string
	Pos         gauge.Pos
}
