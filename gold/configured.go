package gold

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
)

const defaultWindow = 10

// configured is an extractor with a run's model, effort and context.
type configured struct {
	extractor
	seal.Frozen
	project *Project
	opts    EvalOptions
	window  int
}

func (p *Project) window(given *int) (int, error) {
	switch {
	case given != nil && *given < 0:
		return 0, fmt.Errorf("--context is %d; make it 0 or more", *given)
	case p.hasContext:
		return or(given, defaultWindow), nil
	}
	return 0, nil
}

// open finds an extractor, and works out its configuration. It needs no key.
func (p *Project) open(opts EvalOptions) (*configured, error) {
	name := opts.Extractor
	if names := p.Extractors(); name == "" && len(names) == 1 {
		name = names[0]
	}
	e, known := p.extractors[cmp.Or(name, p.DefaultModel)]
	switch {
	case len(p.extractors) == 0:
		return nil, errors.New("the task has no extractors; add one")
	case !known && name == "":
		return nil, fmt.Errorf("no extractor is named; add --extractor with one of %s", strings.Join(p.Extractors(), ", "))
	case !known || e.identity == nil:
		return nil, fmt.Errorf("unknown extractor %q; %s", name, syntax.Suggest(name, p.Extractors()))
	}
	x := &configured{extractor: e, project: p, opts: opts, Frozen: seal.Frozen{Extractor: cmp.Or(name, p.DefaultModel), Model: cmp.Or(opts.Model, p.DefaultModel)}}
	own, err := e.identity()
	var windowErr error
	if x.window, windowErr = p.window(opts.Context); err != nil || windowErr != nil {
		return nil, errors.Join(err, windowErr)
	}
	var provider string
	if e.provider != nil {
		spec := *e.provider
		x.Model = cmp.Or(strings.TrimPrefix(opts.Model, spec.Type+"/"), spec.Model, p.DefaultModel)
		spec.Model, spec.Params.Effort = x.Model, cmp.Or(opts.Effort, spec.Params.Effort)
		x.provider = &spec
		if provider, err = spec.Digest(); err != nil {
			return nil, err
		}
	}
	hashes, _ := json.Marshal(p.configHashes, json.Deterministic(true)) // It is a map of strings.
	x.Config = call.Hash(x.Extractor, own, provider, x.Model, opts.Effort, strconv.Itoa(x.window), p.reading, string(hashes))
	return x, nil
}

func (x *configured) notFrozen() error {
	return refuse("this configuration of %s (its model, prompt, params, context and inputs) has never finished a dev run; run `gauge eval --split dev` with the same flags, and change nothing after it", x.Extractor)
}
