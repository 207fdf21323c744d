package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/find"
)

// inheritFailed returns the evals for --failed with no paths, and gives them the
// flags that they failed with. So a later run of one eval hides no other's failures.
func (a *app) inheritFailed(f *runFlags, dirs []string) (paths []string, _ error) {
	open, err := unsettled(dirs)
	if err != nil {
		return nil, err
	}
	if len(open) == 0 { // Planning the last run's evals finds that nothing failed.
		info, err := gauge.ReadRunInfo(dirs[0])
		return slices.DeleteFunc(info.Invocation.Paths, func(path string) bool { _, err := find.Evals(path); return err != nil }), errors.Join(err, a.carry(f, info, nil))
	}
	paths = slices.Sorted(maps.Keys(open))
	first := open[paths[0]]
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s has been renamed or deleted, and is not known to have passed; run without --failed", path)
		}
		for _, name := range modelFlags {
			if !f.set.Changed(name) && !slices.Equal(open[path].Invocation.Flags[name], first.Invocation.Flags[name]) {
				return nil, fmt.Errorf("%s and %s were last run with another --%s; give that flag, or name the evals", paths[0], path, name)
			}
		}
	}
	return paths, a.carry(f, first, nil)
}

// unsettled returns the last run of each eval that is not known to have passed
// whole. It leaves out one that a later run would have found, and did not.
func unsettled(dirs []string) (map[string]gauge.RunInfo, error) {
	open, seen := map[string]gauge.RunInfo{}, map[string]bool{}
	var searched []string
	for _, dir := range dirs {
		info, err := gauge.ReadRunInfo(dir)
		if err != nil {
			return nil, err
		}
		isLatest := func(e gauge.EvalInfo) bool {
			return !seen[e.File] && !slices.ContainsFunc(searched, func(dir string) bool { return find.Within(filepath.Dir(e.File), dir) })
		}
		if slices.ContainsFunc(info.Evals, isLatest) {
			r, err := gauge.OpenReport(dir)
			if err != nil {
				return nil, err
			}
			for _, e := range r.Evals {
				if isLatest(e.EvalInfo) && (e.Passed < e.Total || e.Partial || info.Shard != nil) {
					open[e.File] = info
				}
			}
		}
		for _, e := range info.Evals {
			seen[e.File] = true
		}
		if info.Filtered {
			continue
		}
		if len(info.Invocation.Paths) == 0 {
			break
		}
		for _, path := range info.Invocation.Paths {
			searched = append(searched, find.Relative(path))
		}
	}
	return open, nil
}
