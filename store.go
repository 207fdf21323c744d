package gauge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/rundir"
	"github.com/gauge/gauge/internal/syntax"
)

// Store is the folder that keeps runs, the cache and the baseline.
type Store struct {
	// Dir defaults to ".gauge".
	Dir string
	// KeepRuns is how many runs are kept; the default is 20.
	KeepRuns int
}

const (
	infoName     = "run.json"
	infoVersion  = 1
	baselineName = "baseline.json"
)

// RunInfo is a run's run.json: what was planned, and how it ended.
type RunInfo struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Ended is zero while the run goes on, and if it was killed.
	Ended       time.Time  `json:"ended,omitzero"`
	Interrupted bool       `json:"interrupted,omitzero"`
	Invocation  Invocation `json:"invocation,omitzero"`
	Evals       []EvalInfo `json:"evals"`
	// Filtered is set if cases were chosen by name or by their last result.
	Filtered bool `json:"filtered,omitzero"`

	// Update is set if the run was to become the baseline, and Updated if it did.
	Update  bool `json:"update,omitzero"`
	Updated bool `json:"updated,omitzero"`
	// Against is the git ref that its baseline came from.
	Against string `json:"against,omitzero"`
	// Gone are the baseline's eval files that no longer existed.
	Gone []string `json:"gone,omitzero"`
	// Elsewhere pairs each eval that this baseline lacks with a folder whose own has it.
	Elsewhere [][2]string `json:"elsewhere,omitzero"`
	// Reran is set once suspects have been rerun. RerunProblem says why they could not be.
	Reran        bool   `json:"reran,omitzero"`
	RerunProblem string `json:"rerunProblem,omitzero"`

	// Seed shuffled the cases of a run that was to stop early.
	StopEarly bool  `json:"stopEarly,omitzero"`
	Seed      int64 `json:"seed,omitzero"`
	// Suite is a hash of all the cases, by which shards are known to belong together.
	Shard *Shard `json:"shard,omitzero"`
	Suite string `json:"suite"`
}

// Invocation is the paths and flags that chose a run's cases and models.
type Invocation struct {
	Paths []string            `json:"paths,omitzero"`
	Flags map[string][]string `json:"flags,omitempty"`
}

// EvalInfo is one provider's part of an eval, as planned.
type EvalInfo struct {
	File      string `json:"file"`
	Data      string `json:"data,omitzero"`
	Variant   string `json:"variant,omitzero"`
	Provider  string `json:"provider"`
	Judge     string `json:"judge,omitzero"`
	Embedding string `json:"embedding,omitzero"`
	Cases     int    `json:"cases"`
	Repeat    int    `json:"repeat"`
	// Partial is set if some of the eval's cases were left out.
	Partial     bool     `json:"partial,omitzero"`
	MinPassRate *float64 `json:"minPassRate,omitzero"`
	SliceBy     []string `json:"slices,omitzero"`
	Stop        *Stop    `json:"stop,omitzero"`
}

func (s Store) dir() string { return cmp.Or(s.Dir, ".gauge") }

// Path returns the path of a file in the store.
func (s Store) Path(name string) string { return filepath.Join(s.dir(), name) }

// Runs returns the stored runs' folders, the one last worked on first.
func (s Store) Runs() ([]string, error) {
	entries, err := os.ReadDir(s.Path("runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, syntax.OpenError(s.Path("runs"), err)
	}
	var dirs []string
	touched := map[string]time.Time{}
	for _, entry := range entries {
		dir := filepath.Join(s.Path("runs"), entry.Name())
		if info, err := os.Stat(filepath.Join(dir, infoName)); err == nil {
			dirs, touched[dir] = append(dirs, dir), info.ModTime()
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(touched[b].Compare(touched[a]), cmp.Compare(b, a)) })
	return dirs, nil
}

// ErrNoRuns is a Store in which nothing has been run.
var ErrNoRuns = errors.New("there is no stored run; start with `gauge run`")

// FindRun returns the folder of a run: given as a folder, by its id or a part
// of one, as "last" or "", or as "last~N" for the Nth before that.
func (s Store) FindRun(name string) (string, error) {
	if _, err := os.Stat(filepath.Join(name, infoName)); name != "" && err == nil {
		return name, nil
	}
	dirs, err := s.Runs()
	if err != nil || len(dirs) == 0 {
		return "", cmp.Or(err, ErrNoRuns)
	}
	var ids, matches []string
	for back, dir := range dirs {
		id := filepath.Base(dir)
		if id == name || name == fmt.Sprint("last~", back) || back == 0 && (name == "" || name == "last") {
			return dir, nil
		}
		if ids = append(ids, id); strings.Contains(id, name) {
			matches = append(matches, dir)
		}
	}
	if len(matches) != 1 {
		return "", fmt.Errorf("%d stored runs match %q; use last, last~1, a run's folder, or one of %s", len(matches), name, strings.Join(ids[:min(len(ids), 5)], ", "))
	}
	return matches[0], nil
}

// ReadRunInfo reads what a stored run planned.
func ReadRunInfo(dir string) (RunInfo, error) {
	var info RunInfo
	path := filepath.Join(dir, infoName)
	data, err := os.ReadFile(path)
	if err != nil {
		return info, syntax.OpenError(path, err)
	}
	err = json.Unmarshal(data, &info)
	if newer := checkVersion(path, info.Version, infoVersion); newer != nil {
		return info, newer
	} else if err != nil || info.Version == 0 {
		return info, fmt.Errorf("%s is damaged; delete that run's folder", path)
	}
	return info, nil
}

func writeRunInfo(dir string, info RunInfo) error {
	return disk.ReplaceJSON(filepath.Join(dir, infoName), info)
}

// Prepare makes the store, which ignores itself in git, apart from the baseline.
func (s Store) Prepare() error {
	if err := os.MkdirAll(s.Path("runs"), 0o777); err != nil {
		return disk.WriteError(s.dir(), err)
	}
	path := s.Path(".gitignore")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return disk.WriteError(path, os.WriteFile(path, []byte("*\n!"+baselineName+"\n"), 0o666))
}

// claim makes a run's folder, or takes the one to resume, and locks it.
func (s Store) claim(resume string) (dir string, lock *flock.Flock, err error) {
	if err := s.Prepare(); err != nil {
		return "", nil, err
	}
	if dir = resume; dir == "" {
		dir = filepath.Join(s.Path("runs"), rundir.NewID())
		if err := os.Mkdir(dir, 0o777); err != nil {
			return "", nil, disk.WriteError(dir, err)
		}
	}
	lock = flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return "", nil, disk.WriteError(dir, err)
	} else if !locked {
		return "", nil, fmt.Errorf("the run in %s is still going; wait for it, or stop it first", dir)
	}
	return dir, lock, nil
}

// prune removes the oldest runs, but none that is going on, or holds a person's labels.
func (s Store) prune() {
	dirs, _ := s.Runs() // A run that cannot be pruned now will be later.
	for _, dir := range dirs[min(len(dirs), cmp.Or(s.KeepRuns, 20)):] {
		if _, err := os.Stat(rundir.AuditLabels(dir)); err == nil {
			continue
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if free, _ := lock.TryLock(); free {
			_ = os.Remove(filepath.Join(dir, infoName))
			_ = lock.Unlock()
			_ = os.RemoveAll(dir)
		}
	}
}
