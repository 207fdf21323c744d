package gauge

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
	}
	if r.findLostEntries(store); r.baseline == nil {
		return os.RemoveAll(path)
	}
	r.baseline.Moved(path)
	return os.Rename(path+".new", path)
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
