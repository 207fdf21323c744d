package gauge

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"strings"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/llm"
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

func (r rendered) parts() []string {
	parts := append(make([]string, 0, 8+len(r.checks)), r.system, r.prompt)
	for _, c := range r.checks {
		parts = append(parts, c.identity)
	}
	return parts
}

func (e *eval) graders() (models []*Model) {
	for _, m := range []*Model{e.judge, e.embedding} {
		if m != nil {
			models = append(models, m)
		}
	}
	return models
}

// try makes the case's call and grades the reply.
func (p planned) try(ctx context.Context, caller *Caller) (Outcome, error) {
	e := p.eval
	ask := Call{Request: llm.Ask(p.system, p.prompt), Timeout: e.timeout, Needs: e.graders()}
	ask.Params = e.spec.Params
	if e.schema != nil {
		ask.Schema = e.schema.JSON
	}
	reply, err := caller.Complete(ctx, p.variant.model, ask)
	out := Outcome{System: p.system, Prompt: p.prompt, Output: reply.Output, Reasoning: reply.Reasoning, LatencyMs: reply.Latency.Milliseconds(), Cached: reply.Cached}
	if err != nil {
		return out, err
	}
	trial := Trial{System: p.system, Prompt: p.prompt, Output: reply.Output, Vars: p.vars, Latency: reply.Latency, caller: caller, eval: e}
	grade := func(c *check) Score {
		score, gradeErr := c.grade(ctx, trial)
		if err == nil {
			err = gradeErr
		}
		return score
	}
	if e.schema != nil {
		// Not every vendor enforces a schema. It is an assertion only when broken.
		if score := grade(&check{label: "schema", score: schemaScorer(e.schema)}); !score.Pass {
			out.Assertions = append(out.Assertions, score)
		}
	}
	for _, c := range p.checks {
		out.Assertions = append(out.Assertions, grade(c))
	}
	return out, err
}

// Preview is a case as it would be run, with secrets scrubbed.
type Preview struct {
	ID             ID
	Provider       string
	System, Prompt string
	// Assertions are their labels.
	Assertions []string
	// Calls go to the provider, and GradingCalls to a judge or for an embedding.
	// Retries and cache hits are not foreseen.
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
			view := Preview{ID: p.id, Provider: p.variant.label, System: secrets.Scrub(p.system), Prompt: secrets.Scrub(p.prompt), Calls: p.eval.repeat}
			view.ID.Case = secrets.Scrub(view.ID.Case)
			for _, c := range p.checks {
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
