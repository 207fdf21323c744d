package gauge

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"strings"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/secret"
)

// RunAll runs specs and returns every result, in order. It holds them all in
// memory, stores no run and reads no baseline; see [Suite.Run] for that.
func RunAll(ctx context.Context, specs []*Spec, opts Options) ([]Result, error) {
	suite, err := Plan(specs, opts)
	if err != nil {
		return nil, err
	}
	var results []Result
	for result, err := range suite.runner("").Run(ctx, suite.Jobs()) {
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (s *Suite) runner(dir string) *Runner {
	r := s.opts.Runner(dir, s.Len())
	r.Secrets = s.secrets()
	return r
}

// Runner returns a Runner that makes calls as the options say, for total jobs
// that are journalled in dir.
func (o Options) Runner(dir string, total int) *Runner {
	r := &Runner{Dir: dir, Concurrency: o.Concurrency, MaxCost: o.MaxCost, Notify: o.Notify}
	if o.Cache || o.Batch {
		_ = o.Store.Prepare() // Writing to the store reports the same fault.
	}
	if o.Cache {
		r.CacheDir = filepath.Join(o.Store.dir(), "cache")
	}
	if o.Batch {
		r.BatchDir = filepath.Join(o.Store.dir(), "batches")
	}
	if o.Progress != nil {
		r.Progress = func(p Progress) {
			p.Total = total
			o.Progress(p)
		}
	}
	return r
}

// Len returns the number of jobs.
func (s *Suite) Len() (jobs int) {
	for _, e := range s.evals {
		for _, cases := range e.sharded {
			jobs += cases * e.repeat
		}
	}
	return jobs
}

// planned is a selected case of one provider.
type planned struct {
	eval    *eval
	variant variant
	id      ID
	// place counts the suite's jobs before its first, in any shard.
	place   int
	secrets *secret.Set
	rendered
}

func (s *Suite) plan(e *eval, c evalCase, variant int) (p planned, err error) {
	p = planned{eval: e, variant: e.variants[variant], id: ID{Source: e.spec.File, Case: c.name, Variant: e.variants[variant].name}, secrets: s.scrubber}
	p.rendered, err = e.render(c)
	return p, err
}

func (s *Suite) planned(yield func(planned, error) bool) {
	place := 0
	for _, e := range s.evals {
		for c, err := range e.cases() {
			// There is an error here only if a data file has changed since Plan.
			if err != nil {
				yield(planned{}, err)
				return
			}
			for i, v := range e.variants {
				id := ID{Source: e.spec.File, Case: c.name, Variant: v.name}
				if !s.selects(id) {
					continue
				}
				if place += e.repeat; !s.opts.Shard.has(id) {
					continue
				}
				p, err := s.plan(e, c, i)
				if p.place = place - e.repeat; !yield(p, err) || err != nil {
					return
				}
			}
		}
	}
}

// Jobs streams the suite's jobs: each case, then each provider, then each repeat.
func (s *Suite) Jobs() iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		if err := errors.Join(s.missingKeys...); err != nil {
			yield(Job{}, err)
			return
		}
		for p, err := range s.planned {
			if err != nil {
				yield(Job{}, err)
				return
			}
			for job := range p.jobs(p.place) {
				if !yield(job, nil) {
					return
				}
			}
		}
	}
}

// jobs are the case's repeats, which follow so many other jobs.
func (p planned) jobs(after int) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		job, contents := Job{ID: p.id, Do: p.try}, p.contents()
		if p.reported != nil {
			job.Vars = p.reported.AppendJSON(nil)
		}
		for job.ID.Repeat = range p.eval.repeat {
			if job.Digest, job.Place = job.ID.Digest(contents...), after+job.ID.Repeat+1; !yield(job) {
				return
			}
		}
	}
}

// contents are all that decides the case's result.
func (p planned) contents() []string {
	return append(p.parts(), p.variant.settings, p.vars.String(), strings.Join(p.eval.spec.Slices, ","))
}

func (e *eval) graders() (models []*Model) {
	for _, m := range []*Model{e.judge, e.embedding} {
		if m != nil {
			models = append(models, m)
		}
	}
	return models
}

// Preview is a case as it would be run, with secrets scrubbed.
type Preview struct {
	ID       ID
	Provider string
	System   string
	// Prompts has one for each turn.
	Prompts []string
	// Assertions are their labels.
	Assertions []string
	// Calls go to the provider, and GradingCalls to a judge or for an embedding.
	// Retries, cache hits and rounds of tool results are not foreseen.
	Calls, GradingCalls int
}

// Preview streams the cases that would run. It calls no model.
func (s *Suite) Preview() iter.Seq2[Preview, error] {
	return func(yield func(Preview, error) bool) {
		secrets, embedded := s.scrubber, map[string]bool{}
		for p, err := range s.planned {
			if err != nil {
				yield(Preview{}, err)
				return
			}
			view := Preview{ID: p.id, Provider: p.variant.label, System: secrets.Scrub(p.system), Calls: len(p.turns) * p.eval.repeat}
			for _, t := range p.turns {
				view.Prompts = append(view.Prompts, secrets.Scrub(t.user))
			}
			view.ID.Case = secrets.Scrub(view.ID.Case)
			for _, c := range p.allChecks() {
				view.Assertions = append(view.Assertions, secrets.Scrub(c.label))
				if c.notes.judge || c.notes.embedding {
					view.GradingCalls += p.eval.repeat
				}
				if key := call.Hash(c.identity); c.notes.embedding && !embedded[key] {
					embedded[key] = true
					view.GradingCalls++
				}
			}
			if !yield(view, err) {
				return
			}
		}
	}
}
