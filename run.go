package gauge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gauge/gauge/internal/rundir"
)

// Run runs the suite into the Store, compares it with the baseline, and returns
// its Report. If ctx ends, the partial run is stored and reported with no error:
// its Verdict is Interrupted.
func (s *Suite) Run(ctx context.Context) (*Report, error) {
	if err := errors.Join(s.missingKeys...); err != nil {
		return nil, err
	}
	record := func(r *Report) error {
		if s.opts.StopEarly {
			return s.runEarly(ctx, r)
		}
		return r.fold(s.runner(r.Dir).Run(ctx, s.Jobs()))
	}
	return s.opts.Store.conduct(ctx, s.opts.Resume, s.info(), record, func(r *Report) error { return s.rerun(ctx, r) })
}

// conduct takes a run from its folder to its verdict. record fills its journal
// and folds it, and rerun is called if that leaves suspects.
func (s Store) conduct(ctx context.Context, resume string, info RunInfo, record, rerun func(*Report) error) (*Report, error) {
	dir, lock, err := s.claim(resume)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	info.ID = filepath.Base(dir)
	r := &Report{Dir: dir, Info: info}
	if err = r.snapshotBaseline(ctx, s); err == nil {
		err = errors.Join(rundir.StartJournal(dir), writeRunInfo(dir, r.Info))
	}
	if err != nil {
		if resume == "" {
			_, _ = lock.Close(), os.RemoveAll(dir)
		}
		return nil, err
	}
	if err = record(r); err == nil && r.Baseline != nil && r.Baseline.Changes[Suspect] > 0 {
		err = rerun(r)
	}
	if err != nil && ctx.Err() == nil {
		return nil, &RunError{err}
	}
	r.Info.Ended, r.Info.Interrupted = time.Now().UTC(), err != nil
	if r.Info.Update && !r.Info.Interrupted && r.Info.Shard == nil {
		if err := r.updateBaseline(ctx, s); err != nil {
			return nil, &RunError{err}
		}
	}
	if err := writeRunInfo(dir, r.Info); err != nil {
		return nil, &RunError{err}
	}
	r.decide()
	s.prune()
	return r, nil
}

// RunError is a fault that came after calls may have been made, such as a full
// disk. What had finished is in the journal.
type RunError struct{ Err error }

func (e *RunError) Error() string { return e.Err.Error() }
func (e *RunError) Unwrap() error { return e.Err }

func (s *Suite) info() RunInfo {
	o := s.opts
	info := RunInfo{
		Version: infoVersion, Started: time.Now().UTC(), Update: o.UpdateBaseline, Against: o.Against, Filtered: o.Filter != "" || o.Failed,
		Invocation: Invocation{Paths: o.Invocation.Paths, Flags: map[string][]string{}}, StopEarly: o.StopEarly, Shard: o.Shard, Suite: s.digest(),
	}
	if o.StopEarly {
		info.Seed = o.Seed
	}
	for name, values := range o.Invocation.Flags {
		for _, value := range values {
			info.Invocation.Flags[name] = append(info.Invocation.Flags[name], s.scrubber.Scrub(value))
		}
	}
	label := func(m *Model) string {
		if m == nil {
			return ""
		}
		return m.Label
	}
	for _, e := range s.evals {
		for i, v := range e.variants {
			each := EvalInfo{
				File: e.spec.File, Data: e.spec.DataFile(), Variant: v.name, Provider: v.label, Judge: label(e.judge), Embedding: label(e.embedding),
				Cases: e.sharded[i], Repeat: e.repeat, Partial: e.selected[i] < e.total, SliceBy: e.spec.Slices,
			}
			if !each.Partial { // The rate of a few chosen cases says nothing.
				each.MinPassRate = e.minPassRate
			}
			info.Evals = append(info.Evals, each)
		}
	}
	return info
}
