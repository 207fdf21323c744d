package gauge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// open opens each distinct provider of a suite once. One that lacks a key is
// nil, and that is noted only if it is needed.
func (s *Suite) open(p *ProviderSpec, needed bool) (*Model, error) {
	plain := *p
	plain.Pos = Pos{}
	key, err := json.Marshal(struct {
		Spec    ProviderSpec
		Options *Value
	}{plain, p.Options})
	if err != nil {
		return nil, p.Pos.Wrap(err)
	}
	o, known := s.models[string(key)]
	if !known {
		o.model, o.err = s.opts.Registry.Open(p, s.opts.Prices)
		s.models[string(key)] = o
	}
	var faults []error
	for _, err := range syntax.Split(o.err) {
		missing, ok := errors.AsType[*llm.MissingEnvError](err)
		if !ok {
			faults = append(faults, err)
		} else if needed && !slices.ContainsFunc(s.missingKeys, func(noted error) bool { return lacks(noted, missing.Name) }) {
			s.missingKeys = append(s.missingKeys, p.Pos.Errorf("for %s, %w", p.Name(), missing))
		}
	}
	return o.model, errors.Join(faults...)
}

func lacks(err error, name string) bool {
	missing, ok := errors.AsType[*llm.MissingEnvError](err)
	return ok && missing.Name == name
}

func checkParams(m *Model, params llm.Params) error {
	if v, ok := m.Provider.(llm.Validator); ok {
		return v.Validate(m.Params.Over(params))
	}
	return nil
}

func checkEmbeds(m *Model) error {
	if _, ok := m.Provider.(llm.Embedder); !ok {
		return fmt.Errorf("%s has no embeddings; set `embedding` to a provider that does, such as openai/text-embedding-3-small", m.Label)
	}
	return nil
}

// Check reports whether a model under test can be called as the options say,
// with these params.
func (o Options) Check(m *Model, params llm.Params) error {
	return errors.Join(checkParams(m, params), o.checkBatch(m), o.checkPriced(m))
}

func (o Options) checkBatch(m *Model) error {
	switch _, ok := m.Provider.(llm.Batcher); {
	case !o.Batch || m.Traits.Class == llm.Offline:
		return nil
	case !ok:
		return fmt.Errorf("%s has no batch API; use --mode sync, or an openai or anthropic model", m.Label)
	case o.MaxCost != nil:
		return errors.New("a batch is paid for at once, so --max-cost could not be kept; drop it, or use --mode sync")
	}
	return nil
}

func (o Options) checkPriced(m *Model) error {
	if o.MaxCost == nil || m.Price != nil || m.Traits.Class == llm.Offline || m.Traits.Class == llm.Program {
		return nil
	}
	return fmt.Errorf("the price of %s is unknown, so --max-cost could not be kept; add it to costPer1MTokens in gauge.config.yaml", m.Label)
}

// secrets returns the keys of the suite's providers.
func (s *Suite) secrets() (all []string) {
	for _, o := range s.models {
		if o.model != nil {
			all = append(all, o.model.Traits.Secrets...)
		}
	}
	return all
}
