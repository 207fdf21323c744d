package gauge

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gauge/gauge/internal/baseline"
)

// findLostEntries looks for the entries of evals that seem to have none: under
// another name in this baseline, or in the baseline of another folder.
func (r *Report) findLostEntries(store Store) {
	var entries map[string]int
	if r.baseline != nil {
		entries = r.baseline.Entries
	}
	planned := map[string]bool{}
	var unknown []fs.FileInfo
	here, _ := os.Getwd() // Without it, no other baseline is found.
	// That a ref lacks what this folder's own baseline has is no sign of a wrong folder.
	_, noneHere := os.Stat(store.Path(baselineName))
	others, lookAround := otherBaselines{}, store.Dir == "" && (r.Info.Against == "" || noneHere != nil)
	for _, e := range r.Info.Evals {
		if planned[e.File] = true; entries[e.File] > 0 || e.Variant != "" {
			continue
		}
		if entries != nil {
			info, _ := os.Lstat(e.File) // An eval that is not a file is the same as none.
			unknown = append(unknown, info)
		}
		if !lookAround {
			continue
		}
		if dir := others.holder(here, e.File); dir != "" {
			r.Info.Elsewhere = append(r.Info.Elsewhere, [2]string{e.File, dir})
		}
	}
	for _, file := range slices.Sorted(maps.Keys(entries)) {
		if planned[file] {
			continue
		}
		// A link, or a disk that ignores letter case, gives one file two names.
		info, _ := os.Lstat(file)
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(unknown, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			r.Info.Gone = append(r.Info.Gone, file)
		}
	}
}

// otherBaselines says, for each folder that has been looked in, which evals its baseline has.
type otherBaselines map[string]func(file string) bool

// holder returns the folder above an eval, if there is one besides the working
// folder, whose baseline has entries for it.
func (known otherBaselines) holder(here, file string) string {
	whole := filepath.Join(here, file)
	for dir := filepath.Dir(whole); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if dir == here {
			continue
		}
		if known[dir] == nil {
			known[dir] = evalsInBaseline(filepath.Join(dir, Store{}.Path(baselineName)))
		}
		if known[dir](filepath.ToSlash(whole[len(dir)+1:])) {
			name, _ := filepath.Rel(here, dir)
			return filepath.ToSlash(name)
		}
	}
	return ""
}

// evalsInBaseline takes a baseline that is there, but cannot be read, to have any eval.
func evalsInBaseline(path string) func(file string) bool {
	index, err := baseline.Load(path, path)
	if err != nil {
		_, missing := os.Stat(path)
		return func(string) bool { return missing == nil }
	}
	entries := index.Entries
	return func(file string) bool { return entries[file] > 0 }
}

// checkElsewhere keeps a run in the wrong folder from passing for want of a baseline.
func (r *Report) checkElsewhere() {
	if len(r.Info.Elsewhere) == 0 {
		return
	}
	var files []string
	for _, pair := range r.Info.Elsewhere {
		files = append(files, pair[0])
	}
	if dir := r.Info.Elsewhere[0][1]; r.Info.Update {
		r.note("The folder %s has a baseline of %s too, which is unchanged.", dir, some(files))
	} else {
		r.note("The baseline of %s is in the folder %s, so regressions cannot be seen from here. Run gauge there, or start another baseline here with -u.", some(files), dir)
	}
	for i := range r.Evals {
		if e := &r.Evals[i]; !r.Info.Update && slices.Contains(files, e.File) {
			e.Verdict = e.Verdict.and(Open)
		}
	}
}

// checkBaseline keeps a baseline from being lost quietly: renaming an eval or
// all its cases must not turn its regressions into new cases that pass.
func (r *Report) checkBaseline() {
	if r.baseline == nil {
		if r.Info.Against != "" && r.Info.Shard == nil {
			r.note("%s has no baseline, so regressions were not checked.", r.Info.Against)
		}
		return
	}
	matched, partial := map[string]int{}, map[string]bool{}
	for _, e := range r.Evals {
		matched[e.File] += e.matched
		partial[e.File] = partial[e.File] || e.Partial || r.Info.Ended.IsZero()
	}
	var orphaned, added []string
	for i := range r.Evals {
		e := &r.Evals[i]
		entries, first := r.baseline.Entries[e.File], e.Variant == ""
		if first && !partial[e.File] {
			r.Baseline.Unmatched += entries - matched[e.File]
		}
		list := &orphaned
		if entries == 0 && len(r.Info.Gone) > 0 {
			list = &added
		} else if entries == 0 || matched[e.File] > 0 || partial[e.File] {
			continue
		}
		if first {
			*list = append(*list, e.File)
		}
		if !r.Info.Update {
			e.Verdict = e.Verdict.and(Open)
		}
	}
	for _, file := range r.Info.Gone {
		r.Baseline.Unmatched += r.baseline.Entries[file]
	}
	if r.Info.Update {
		return
	}
	if orphaned != nil {
		r.note("No case of %s matches its baseline entries, so regressions cannot be seen. If the cases were renamed, run with -u.", some(orphaned))
	}
	if added != nil {
		r.note("The baseline has %s, which is gone, and lacks %s. If that is a rename, its regressions cannot be seen: check the results, then run with -u.", some(r.Info.Gone), some(added))
	}
}
