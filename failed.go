package gauge

import (
	"errors"
	"hash/maphash"
	"slices"
)

// failedSet knows which cases did not pass when they were last run.
type failedSet struct {
	seed   maphash.Seed
	passed map[uint64]bool
	// killed are the evals of a run that ended before it had named all its cases.
	killed map[string]bool
	// failures counts the cases that are known not to have passed.
	failures int
}

func (f *failedSet) has(id ID) bool {
	passed, known := f.passed[maphash.Comparable(f.seed, id)]
	return !passed && (known || f.killed[id.Source])
}

// whyNothing explains a plan with no case. It is a success only if none failed.
func (f *failedSet) whyNothing() error {
	switch {
	case len(f.passed) == 0:
		return errors.New("these evals have not been run yet; run them without --failed")
	case f.failures > 0:
		return errors.New("the cases that failed have been renamed or deleted; run without --failed")
	}
	return ErrNothingFailed
}

// failed reads the stored runs, newest first, until each eval has been seen
// whole. So a run of one case that passed does not hide the others that failed.
// The run being resumed, and any after it, are left out.
func (s Store) failed(specs []*Spec, resuming string) (*failedSet, error) {
	dirs, err := s.Runs()
	if err != nil {
		return nil, err
	}
	if dirs = dirs[slices.Index(dirs, resuming)+1:]; len(dirs) == 0 {
		return nil, ErrNoRuns
	}
	f := &failedSet{seed: maphash.MakeSeed(), passed: map[uint64]bool{}, killed: map[string]bool{}}
	open := map[string]bool{}
	for _, spec := range specs {
		open[spec.File] = true
	}
	for _, dir := range dirs {
		if err := f.read(dir, open); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// read adds a run's cases of the open evals, and closes those that it ran whole.
func (f *failedSet) read(dir string, open map[string]bool) error {
	info, err := ReadRunInfo(dir)
	if err != nil || !slices.ContainsFunc(info.Evals, func(e EvalInfo) bool { return open[e.File] }) {
		return err
	}
	report, err := OpenReport(dir)
	if err != nil {
		return err
	}
	for c, err := range report.Cases() {
		if err != nil {
			return err
		}
		key := maphash.Comparable(f.seed, c.ID)
		if _, newer := f.passed[key]; open[c.ID.Source] && !newer {
			if f.passed[key] = c.Status == Passed; c.Status != Passed {
				f.failures++
			}
		}
	}
	for _, e := range info.Evals {
		if open[e.File] && !e.Partial && info.Shard == nil {
			f.killed[e.File] = info.Ended.IsZero()
			delete(open, e.File)
		}
	}
	return nil
}
