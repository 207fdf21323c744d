package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gauge/gauge"
)

var (
	// modelFlags are carried over by --failed as well as by --resume.
	modelFlags = []string{"provider", "judge", "repeat", "against"}
	// onceFlags are never carried over.
	onceFlags = []string{"reporter", "update-baseline", "dry-run", "resume"}
)

// invocation records what a later --resume or --failed needs.
func invocation(set *pflag.FlagSet, paths []string) gauge.Invocation {
	in := gauge.Invocation{Paths: paths, Flags: map[string][]string{}}
	set.Visit(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok {
			in.Flags[f.Name] = list.GetSlice()
		} else {
			in.Flags[f.Name] = []string{f.Value.String()}
		}
	})
	maps.DeleteFunc(in.Flags, func(name string, _ []string) bool { return slices.Contains(onceFlags, name) })
	return in
}

// inherit fills in the paths and flags that were not given from the run being
// continued: the last one of these paths, or else the last of all. It returns
// that run's folder if it is to be resumed.
func (a *app) inherit(f *runFlags, paths []string) (resume string, _ []string, _ error) {
	dirs, err := gauge.Store{}.Runs()
	if err != nil || len(dirs) == 0 {
		if err == nil && !f.failed {
			a.notify("there is no run to resume, so this is a new one")
		}
		return "", paths, err
	}
	if len(paths) == 0 && !f.resume {
		paths, err = a.inheritFailed(f, dirs)
		return "", paths, err
	}
	at := slices.IndexFunc(dirs, func(dir string) bool {
		info, err := gauge.ReadRunInfo(dir)
		return len(paths) == 0 || err == nil && slices.Equal(info.Invocation.Paths, paths)
	})
	dir := dirs[max(at, 0)]
	info, err := gauge.ReadRunInfo(dir)
	if err != nil {
		return "", nil, err
	}
	if f.resume {
		resume = dir
	}
	var carried []string
	if f.resume && info.Shard != nil && info.Update { // A shard's -u only sets its repeats, which must stay.
		f.update = true
	}
	if len(paths) == 0 {
		paths, carried = info.Invocation.Paths, slices.Clone(info.Invocation.Paths)
	} else if at < 0 {
		return resume, paths, nil
	}
	return resume, paths, a.carry(f, info, carried)
}

// carry sets the flags that were not given as they were in a run, and says which,
// after what else was carried.
func (a *app) carry(f *runFlags, info gauge.RunInfo, carried []string) (err error) {
	cacheGiven := f.set.Changed("cache") || f.set.Changed("no-cache")
	for _, name := range slices.Sorted(maps.Keys(info.Invocation.Flags)) {
		if f.set.Changed(name) || cacheGiven && strings.HasSuffix(name, "cache") || !f.resume && !slices.Contains(modelFlags, name) {
			continue
		}
		for _, value := range info.Invocation.Flags[name] {
			err, carried = errors.Join(err, f.set.Set(name, value)), append(carried, "--"+name+"="+value)
		}
	}
	if len(carried) > 0 {
		a.notify("as in that run: %s", strings.Join(carried, " "))
	}
	return err
}
