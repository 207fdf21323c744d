package gauge

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/gauge/gauge/internal/baseline"
	"github.com/gauge/gauge/internal/disk"
)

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
	recorded := map[int]bool{}
	for c, err := range foldRepeats(r.Info, ReadRun(r.Dir)) {
		entry := c.entry()
		if err == nil && c.Error != "" {
			entry, err = old.Find(entry.Key)
		} else {
			recorded[c.Eval] = true
		}
		if err == nil && entry != nil {
			err = next.Add(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	replaced := map[string]bool{}
	for i, e := range r.Info.Evals {
		models := baseline.Eval{File: e.File, Variant: e.Variant, Provider: e.Provider, Judge: e.Judge, Embedding: e.Embedding}
		if current != nil && !recorded[i] { // Its entries are still those of the earlier models.
			if at := slices.IndexFunc(current.Evals, func(was baseline.Eval) bool { return was.File == e.File && was.Variant == e.Variant }); at >= 0 {
				models = current.Evals[at]
			}
		}
		evals, replaced[e.File] = append(evals, models), !r.Info.Filtered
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
