package gauge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/gauge/gauge/internal/baseline"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/syntax"
)

// BaselineEntry is how a case did in the baseline: Pass, Score and Output.
type BaselineEntry = baseline.Entry

type baselineRun = baseline.Run

// copyBaseline copies the store's baseline, or the one at a git ref, to path,
// and indexes the copy. It returns nil if there is no baseline.
func (s Store) copyBaseline(ctx context.Context, ref, path string) (*baseline.Index, error) {
	name, found := s.Path(baselineName), true
	if _, err := os.Stat(name); ref == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err := disk.ReplaceDerived(path, func(w io.Writer) (err error) {
		if ref != "" {
			found, err = baseline.AtRef(ctx, ref, name, w)
			name = ref + ":" + name
			return err
		}
		f, err := os.Open(name)
		if err != nil {
			return syntax.OpenError(name, err)
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	})
	if err != nil || !found {
		return nil, err
	}
	return baseline.Load(path, filepath.ToSlash(name))
}

// CheckBaseline reports whether the baseline, or the one at a git ref, is
// unreadable. Having none is not an error.
func (s Store) CheckBaseline(ctx context.Context, ref string) error {
	dir, err := os.MkdirTemp("", "gauge-baseline-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	_, err = s.copyBaseline(ctx, ref, filepath.Join(dir, baselineName))
	return err
}

// snapshotBaseline keeps the baseline with the run, so that its report stays
// the same when the baseline moves on.
func (r *Report) snapshotBaseline(ctx context.Context, store Store) (err error) {
	path := filepath.Join(r.Dir, baselineName)
	if r.Info.Shard != nil || r.Info.StopEarly { // Neither has all the cases to compare.
		return os.RemoveAll(path)
	}
	defer os.Remove(path + ".new")
	if r.baseline, err = store.copyBaseline(ctx, r.Info.Against, path+".new"); err != nil {
		return err
	} else if r.baseline == nil {
		return os.RemoveAll(path)
	}
	planned := map[string]bool{}
	for _, e := range r.Info.Evals {
		planned[e.File] = true
	}
	for _, file := range slices.Sorted(maps.Keys(r.baseline.Entries)) {
		if _, err := os.Stat(file); !planned[file] && errors.Is(err, fs.ErrNotExist) {
			r.Info.Gone = append(r.Info.Gone, file)
		}
	}
	r.baseline.Moved(path)
	return os.Rename(path+".new", path)
}

// updateBaseline merges the run into the store's baseline. A case that was left
// out or has an error keeps its entry; one that no longer exists loses it.
func (r *Report) updateBaseline(ctx context.Context, store Store) error {
	path := store.Path(baselineName)
	lock := flock.New(store.Path("baseline.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return disk.WriteError(path, err)
	}
	defer lock.Close()
	var current *baseline.Index
	if _, err := os.Stat(path); err == nil {
		if current, err = baseline.Load(path, path); err != nil {
			return err
		}
	}
	next, err := baseline.NewBuilder(path)
	if err != nil {
		return err
	}
	defer next.Close()
	evals, err := r.mergeInto(next, current)
	if err == nil {
		_, err = next.Write(evals)
	}
	r.Info.Updated = err == nil
	return err
}

func (r *Report) mergeInto(next *baseline.Builder, current *baseline.Index) (evals []baseline.Eval, err error) {
	old, err := current.Open()
	if err != nil {
		return nil, err
	}
	defer old.Close()
	for c, err := range foldRepeats(r.Info, ReadRun(r.Dir)) {
		entry := c.entry()
		if err == nil && c.Error != "" {
			entry, err = old.Find(entry.Key)
		}
		if err == nil && entry != nil {
			err = next.Add(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	replaced := map[string]bool{}
	for _, e := range r.Info.Evals {
		evals = append(evals, baseline.Eval{File: e.File, Variant: e.Variant, Provider: e.Provider, Judge: e.Judge, Embedding: e.Embedding})
		replaced[e.File] = !r.Info.Filtered
	}
	for _, file := range r.Info.Gone {
		replaced[file] = !r.Info.Filtered
	}
	if current == nil {
		return evals, nil
	}
	evals = append(evals, slices.DeleteFunc(current.Evals, func(e baseline.Eval) bool { return replaced[e.File] })...)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(current.Entries)), func(file string) bool { return !replaced[file] }) {
		return evals, nil
	}
	for entry, err := range old.All() {
		if err == nil && !replaced[entry.File] {
			err = next.Add(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return evals, nil
}

func (id ID) key() baseline.Key {
	return baseline.Key{File: id.Source, Name: id.Case, Variant: id.Variant}
}

func (c *Case) entry() *BaselineEntry {
	e := &BaselineEntry{Key: c.ID.key(), Pass: c.Status == Passed, Score: c.Score, Output: c.Output, Varied: c.varied, Scaled: c.scaled}
	if len(c.Runs) > 1 {
		for _, run := range c.Runs {
			if run.Status == Passed || run.Status == Failed {
				e.Runs = append(e.Runs, baselineRun{Pass: run.Status == Passed, Score: run.Score})
			}
		}
	}
	return e
}

// Change is how a case differs from its baseline entry.
type Change string

// The changes. The first three are regressions.
const (
	Broke         Change = "broke"
	ScoreDropped  Change = "dropped"
	OutputChanged Change = "changed"
	Fixed         Change = "fixed"
	// A Suspect had a run worse than any of a baseline of several. It is Flaky once
	// its reruns have been good enough.
	Suspect Change = "suspect"
	Flaky   Change = "flaky"
	// New is a case that the baseline lacks.
	New Change = "new"
)

// maxDrop is how far a score may fall without being a regression.
const maxDrop = 0.05

// compare sets the case's Change from its baseline entry, and returns the words
// for one that is for the worse.
func (c *Case) compare() (worse string) {
	was := c.Baseline
	switch {
	case was == nil:
		c.Change = New
	case c.Status == Errored || c.Status == Skipped:
	case was.Pass && c.Status == Failed:
		c.Change, worse = Broke, "was passing, now fails"
		if c.Error == "" && was.Score-c.Score > maxDrop+slack && (was.Score < 1 || c.Score > 0) {
			worse += "; " + c.drop()
		}
	case c.Error == "" && was.Score-c.Score > maxDrop+slack:
		c.Change, worse = ScoreDropped, c.drop()
	case !was.Pass && c.Status == Passed:
		c.Change = Fixed
	case len(c.Assertions) == 0 && !was.Varied && (c.varied || c.Output != was.Output):
		c.Change, worse = OutputChanged, "output changed"
	}
	return worse
}

func (c *Case) drop() string {
	return fmt.Sprintf("score dropped %.2f → %.2f", c.Baseline.Score, c.Score)
}
