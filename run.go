package gauge

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gauge/gauge/internal/secret"
)

// Run runs the suite into the Store, compares it with the baseline, and returns
// its Report. If ctx ends, the partial run is stored and reported with no error:
// its Verdict is Interrupted.
func (s *Suite) Run(ctx context.Context) (*Report, error) {
	if err := errors.Join(s.missingKeys...); err != nil {
		return nil, err
	}
	store := s.opts.Store
	dir, lock, err := store.claim(s.opts.Resume)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	report := &Report{Dir: dir, Info: s.info(filepath.Base(dir))}
	if err = report.snapshotBaseline(ctx, store); err == nil {
		err = errors.Join(StartJournal(dir), writeRunInfo(dir, report.Info))
	}
	if err != nil {
		if s.opts.Resume == "" {
			_, _ = lock.Close(), os.RemoveAll(dir)
		}
		return nil, err
	}
	err = report.fold(s.runner(dir).Run(ctx, s.Jobs()))
	if err != nil && ctx.Err() == nil {
		return nil, &RunError{err}
	}
	report.Info.Ended, report.Info.Interrupted = time.Now().UTC(), err != nil
	if report.Info.Update && !report.Info.Interrupted {
		if err := report.updateBaseline(ctx, store); err != nil {
			return nil, &RunError{err}
		}
	}
	if err := writeRunInfo(dir, report.Info); err != nil {
		return nil, &RunError{err}
	}
	report.decide()
	store.prune()
	return report, nil
}

// RunError is a fault that came after calls may have been made, such as a full
// disk. What had finished is in the journal.
type RunError struct{ Err error }

func (e *RunError) Error() string { return e.Err.Error() }
func (e *RunError) Unwrap() error { return e.Err }

func (s *Suite) info(id string) RunInfo {
	info := RunInfo{
		Version: infoVersion, ID: id, Started: time.Now().UTC(), Update: s.opts.UpdateBaseline, Against: s.opts.Against,
		Invocation: Invocation{Paths: s.opts.Invocation.Paths, Flags: map[string][]string{}},
	}
	secrets := secret.FromEnv()
	secrets.Add(s.secrets()...)
	for name, values := range s.opts.Invocation.Flags {
		for _, value := range values {
			info.Invocation.Flags[name] = append(info.Invocation.Flags[name], secrets.Scrub(value))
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
			info.Evals = append(info.Evals, EvalInfo{
				File: e.spec.File, Data: e.spec.DataFile(), Variant: v.name, Provider: v.label, Judge: label(e.judge), Embedding: label(e.embedding),
				Cases: e.selected[i], Repeat: e.repeat, Partial: e.selected[i] < e.total,
			})
		}
	}
	info.Filtered = s.opts.Filter != "" || s.opts.Failed
	return info
}
