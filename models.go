package gauge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// openModels gives an eval its providers, and its judge and embeddings if it
// needs them. One that it names and does not need is still checked.
func (s *Suite) openModels(e *eval, providers Providers, needs argNotes, running bool) error {
	var problems syntax.Problems
	spec, over, under := e.spec, s.opts.Override, s.opts.Defaults
	shared := e.describe()
	open := func(p *ProviderSpec, needed bool, fits func(*Model) error) *Model {
		m, err := s.open(p, needed)
		if problems.Add(err); !needed {
			return nil
		}
		e.written = call.Hash(e.written, shared, s.models[p.key()].digest)
		if m != nil {
			problems.Add(p.Pos.Wrap(errors.Join(fits(m), s.opts.checkPriced(m))))
		}
		return m
	}
	top := Pos{File: spec.File, Line: 1}
	if p := cmp.Or(over.Judge, spec.Judge, under.Judge); p != nil || needs.judge {
		e.judge = open(cmp.Or(p, defaultJudge(top)), needs.judge, func(m *Model) error { return checkParams(m, llm.Params{}) })
	}
	if p := cmp.Or(over.Embedding, spec.Embedding, under.Embedding); p != nil || needs.embedding {
		e.embedding = open(cmp.Or(p, &ProviderSpec{Type: "openai", Model: "text-embedding-3-small", Pos: top}), needs.embedding, checkEmbeds)
	}
	for i, p := range providers {
		v := &e.variants[i]
		v.model = open(p, running, func(m *Model) error {
			return errors.Join(s.opts.Check(m, spec.Params), e.checkGradable(m, needs, s.opts.Batch))
		})
		v.settings = s.models[p.key()].scripts
		for _, m := range append(e.graders(), v.model) {
			if m != nil {
				params, _ := json.Marshal(m.Params) // Decoded numbers are finite.
				v.settings = call.Hash(v.settings, shared, m.Fingerprint, string(params))
			}
		}
	}
	return problems.Err()
}

// checkGradable finds the assertions that would pass whatever a model did.
func (e *eval) checkGradable(m *Model, needs argNotes, batch bool) error {
	var errs []error
	if needs.latency && batch {
		errs = append(errs, errors.New("a batch has no latency for max-latency to check; use --mode sync"))
	}
	var offered []string
	for _, t := range e.tools {
		offered = append(offered, t.Name)
	}
	for _, name := range needs.tools {
		if class := m.Traits.Class; !e.offers(name) && !m.Traits.ReportsCalls && class != llm.Program && class != llm.Offline {
			remedy := "add it under `tools`"
			if near, ok := syntax.Nearest(name, offered); ok {
				remedy = fmt.Sprintf("did you mean %q?", near)
			}
			errs = append(errs, fmt.Errorf("an assertion names the tool %q, which %s is not offered; %s", name, m.Label, remedy))
		}
	}
	return errors.Join(errs...)
}

// describe returns what an eval sends with each of its prompts.
func (e *eval) describe() string {
	text, _ := json.Marshal(llm.Request{Params: e.spec.Params, Tools: e.tools}) // Decoded numbers are finite.
	if e.schema != nil {
		text = append(text, e.schema.JSON...)
	}
	return string(text)
}

// key is the same for providers that are written alike.
func (p *ProviderSpec) key() string {
	plain := *p
	plain.Pos = Pos{}
	key, _ := json.Marshal(struct { // Decoded text and numbers always encode.
		Spec    ProviderSpec
		Options *Value
	}{plain, p.Options})
	return string(key)
}

// open opens each distinct provider of a suite once. One that lacks a key is
// nil, and that is noted only if it is needed.
func (s *Suite) open(p *ProviderSpec, needed bool) (*Model, error) {
	o, known := s.models[p.key()]
	if !known {
		o.model, o.err = s.opts.Registry.Open(p, s.opts.Prices)
		o.digest, _ = p.Digest() // Open has reported any fault in its inputs.
		o.scripts = hashScripts(p.command())
		s.models[p.key()] = o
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
