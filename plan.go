package gauge

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/internal/syntax"
)

// Settings are what a flag, an eval and the config may each set.
type Settings struct {
	Provider    Providers
	Judge       *ProviderSpec
	Embedding   *ProviderSpec
	Timeout     time.Duration
	Repeat      int      `min:"1"`
	MinPassRate *float64 `min:"0" max:"1"`
}

// Options say how to plan and run evals. The zero value works.
type Options struct {
	// Override wins over an eval's own keys, and Defaults fill in what it leaves out.
	Override, Defaults Settings
	// Filter keeps the cases whose "path › name" contains it.
	Filter string
	// Failed keeps the cases that did not pass when they were last run.
	Failed bool
	// Shard, if set, keeps one part of the cases.
	Shard *Shard
	// StopEarly runs each eval's cases, shuffled by Seed, only until the verdict on
	// its MinPassRate is decided.
	StopEarly bool
	Seed      int64
	// Registry defaults to DefaultRegistry.
	Registry *Registry
	// Prices, by model or label, win over the built-in table.
	Prices map[string]Price

	// Concurrency caps the calls in flight. At 0, each provider finds its own.
	Concurrency int
	// Cache serves identical calls from the Store.
	Cache bool
	// Batch sends the calls under test through the vendors' batch APIs.
	Batch bool
	// MaxCost, if set, skips the cases that might take the cost past it, in USD.
	MaxCost  *float64
	Progress func(Progress)
	Notify   func(string)

	// Store keeps the runs, the cache and the baseline.
	Store Store
	// Resume is the folder of a run to finish.
	Resume string
	// UpdateBaseline makes this run's results the baseline.
	UpdateBaseline bool
	// Against compares with the baseline that is committed at this git ref.
	Against string
	// Invocation is stored with the run, for whoever resumes it.
	Invocation Invocation
}

// ErrNothingFailed is what [Plan] returns when Options.Failed leaves no case.
var ErrNothingFailed = errors.New("nothing failed last time, so there is nothing to run")

// ErrNoMatch is what [Plan] wraps when Options.Filter leaves no case.
var ErrNoMatch = errors.New("no case matches the filter")

// Suite is evals that have been checked, and are ready to run.
type Suite struct {
	opts  Options
	evals []*eval
	// models holds each provider once, however many evals use it.
	models   map[string]opened
	failed   *failedSet
	scrubber *secret.Set
	// missingKeys stop a run, but not a preview of it.
	missingKeys []error
}

type opened struct {
	model *Model
	// digest is a hash of it as written, and scripts of the files that its command names.
	digest, scripts string
	err             error
}

// Plan checks specs, and reports together all that is wrong with them: it reads
// every case, fills every template and makes every assertion. It calls no model.
//
// If all that is wrong is that keys are missing, it returns the Suite with that
// error, so that the Suite can be previewed.
func Plan(specs []*Spec, opts Options) (*Suite, error) {
	opts.Registry = cmp.Or(opts.Registry, DefaultRegistry)
	s := &Suite{opts: opts, models: map[string]opened{}}
	var problems syntax.Problems
	if opts.Failed {
		if opts.Shard != nil {
			return nil, errors.New("--failed chooses cases by this folder's own runs, so shards would not agree; drop it, or --shard")
		} else if opts.UpdateBaseline {
			return nil, errors.New("--failed cannot update the baseline, which would keep only lucky reruns; run -u on its own")
		}
		var err error
		if s.failed, err = opts.Store.failed(specs, opts.Resume); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	for _, spec := range specs {
		if seen[spec.File] {
			problems.Add(fmt.Errorf("%s is given twice; give each eval its own name", spec.File))
		}
		seen[spec.File] = true
		problems.Add(s.add(spec))
		if spec.faulty && problems.Err() == nil {
			problems.Add(fmt.Errorf("%s: %w", spec.File, errFaulty))
		}
	}
	if opts.StopEarly {
		problems.Add(s.checkStopEarly())
	}
	s.scrubber = secret.FromEnv()
	s.scrubber.Add(s.secrets()...)
	switch err := problems.Err(); {
	case err != nil:
		problems.Add(errors.Join(s.missingKeys...))
		return nil, problems.Err()
	case len(s.evals) > 0:
		problems.Add(errors.Join(s.missingKeys...))
		return s, problems.Err()
	case opts.Failed && opts.Filter == "":
		return nil, s.failed.whyNothing()
	case opts.Filter != "" && len(specs) > 0:
		return nil, fmt.Errorf("%w %q; it is a part of \"path › case name\", in the same letter case", ErrNoMatch, opts.Filter)
	}
	return nil, errors.New("there is nothing to run; give at least one eval")
}

// errFaulty refuses a Spec that was returned together with errors.
var errFaulty = errors.New("it was read with errors")

// add checks an eval, and adds it if any of its cases is selected.
func (s *Suite) add(spec *Spec) error {
	over, under := s.opts.Override, s.opts.Defaults
	providers := over.Provider
	for _, next := range []Providers{spec.Provider, under.Provider} {
		if len(providers) == 0 {
			providers = next
		}
	}
	e, err := compile(spec, providers, s.opts.Registry)
	e.timeout = cmp.Or(over.Timeout, spec.Timeout, under.Timeout)
	e.minPassRate = cmp.Or(over.MinPassRate, spec.MinPassRate, under.MinPassRate)
	if e.repeat = cmp.Or(over.Repeat, spec.Repeat, under.Repeat); e.repeat == 0 && e.minPassRate != nil && s.opts.UpdateBaseline {
		if e.repeat = noisyRuns; s.opts.Notify != nil {
			s.opts.Notify(spec.File + " has a minPassRate, so each case runs 3 times: that lets later runs tell noise from regressions")
		}
	}
	e.repeat = max(1, e.repeat)
	var problems syntax.Problems
	problems.Add(err)
	if spec.faulty {
		return err
	}
	problems.Add(e.nameVariants(providers))
	var needs argNotes
	if err == nil {
		needs, err = s.scan(e)
		problems.Add(err)
	}
	running := slices.ContainsFunc(e.selected, func(n int) bool { return n > 0 })
	if problems.Add(s.openModels(e, providers, needs, running || err != nil)); running {
		s.evals = append(s.evals, e)
	}
	return problems.Err()
}

func (e *eval) nameVariants(providers Providers) error {
	if len(providers) == 0 {
		return Pos{File: e.spec.File, Line: 1}.Errorf("there is no provider; add one, such as `provider: openai/gpt-4o-mini`")
	}
	var errs []error
	for i, p := range providers {
		v := variant{label: p.Name()}
		if i > 0 {
			v.name = v.label
		}
		if slices.ContainsFunc(e.variants, func(other variant) bool { return other.label == v.label }) {
			errs = append(errs, p.Pos.Errorf("two providers are named %q; give one a `label`", v.label))
		}
		e.variants = append(e.variants, v)
	}
	return errors.Join(errs...)
}

// scan renders every case, counts those that will run, and finds what they need.
func (s *Suite) scan(e *eval) (needs argNotes, _ error) {
	var problems syntax.Problems
	var faults caseFaults
	e.findNameColumn()
	e.selected, e.sharded, e.contents = make([]int, len(e.variants)), make([]int, len(e.variants)), xxhash.New()
	for c, err := range e.cases() {
		if problems.Add(err); problems.Full() {
			break
		} else if err != nil {
			continue
		}
		e.total++
		r, err := e.render(c)
		faults.add(err, c.pos)
		for i, v := range e.variants {
			id := ID{Source: e.spec.File, Case: c.name, Variant: v.name}
			if !s.selects(id) {
				continue
			}
			if e.selected[i]++; s.opts.Shard.has(id) {
				e.sharded[i]++
			}
			for _, part := range append(r.parts(), c.name) {
				_, _ = e.contents.WriteString(part) // A hash never fails.
			}
			for _, made := range r.allChecks() {
				needs.add(made.notes)
			}
		}
	}
	problems.Add(faults.err())
	if e.total == 0 && problems.Err() == nil {
		problems.Add(e.spec.Cases.Pos.Errorf("%s has no rows; add some below its header", e.spec.DataFile()))
	}
	return needs, problems.Err()
}

func (s *Suite) selects(id ID) bool {
	if s.opts.Filter != "" && !strings.Contains(id.Title(), s.opts.Filter) {
		return false
	}
	return s.failed == nil || s.failed.has(id)
}

// caseFaults reports a fault once, however many cases have it.
type caseFaults struct {
	found []caseFault
}

type caseFault struct {
	err   error
	first Pos
	cases int
}

func (f *caseFaults) add(err error, at Pos) {
	const maxKinds = 50
	for _, err := range syntax.Split(err) {
		if i := slices.IndexFunc(f.found, func(known caseFault) bool { return known.err.Error() == err.Error() }); i >= 0 {
			f.found[i].cases++
		} else if len(f.found) < maxKinds {
			f.found = append(f.found, caseFault{err, at, 1})
		}
	}
}

func (f *caseFaults) err() error {
	var errs []error
	for _, fault := range f.found {
		switch {
		case fault.first.File == "":
			errs = append(errs, fault.err)
		case fault.cases == 1:
			errs = append(errs, fmt.Errorf("%w (in the case at %s)", fault.err, fault.first))
		default:
			errs = append(errs, fmt.Errorf("%w (in the case at %s, and %d more)", fault.err, fault.first, fault.cases-1))
		}
	}
	return errors.Join(errs...)
}

// defaultJudge is a small model of the vendor whose key is set.
func defaultJudge(at Pos) *ProviderSpec {
	if os.Getenv("OPENAI_API_KEY") == "" && os.Getenv("ANTHROPIC_API_KEY")+os.Getenv("ANTHROPIC_AUTH_TOKEN") != "" {
		return &ProviderSpec{Type: "anthropic", Model: "claude-haiku-4-5", Pos: at}
	}
	return &ProviderSpec{Type: "openai", Model: "gpt-4o-mini", Pos: at}
}
