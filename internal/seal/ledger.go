// Package seal draws samples, and keeps the ledger that says what was sealed
// and who has looked. The rules that read the ledger are in package gold.
package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
)

const version, ledgerEnding = 1, ".ledger.jsonl"

// Event is a line of the ledger. It has one of the last four fields.
type Event struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	By      string    `json:"by"`

	Seal    *Seal    `json:"seal,omitzero"`
	Frozen  *Frozen  `json:"frozen,omitzero"`
	Look    *Look    `json:"look,omitzero"`
	Verdict *Verdict `json:"verdict,omitzero"`
}

// Seal records a draw. It adds its items to those sealed before. One that starts
// a round first turns the holdout into dev.
type Seal struct {
	Round int `json:"round"`
	// How is "sample", "adopt", "extend" or "new-round".
	How    string `json:"how"`
	Design Design `json:"design"`
	// Patterns tell the two post-strata apart, and Corpus counts the items that
	// do not match them, and that do.
	Patterns []string `json:"patterns,omitzero"`
	Corpus   [2]int   `json:"corpus"`
	// Pool is set if the holdout was drawn by an extractor's predictions.
	Pool  *Pool  `json:"pool,omitzero"`
	Items []Item `json:"items"`
}

// Pool is the items that a frozen extractor ran on, to stratify a holdout.
type Pool struct {
	Frozen
	Threshold string `json:"threshold,omitzero"`
	// Counts are those predicted gated, and the others.
	Counts [2]int `json:"counts"`
}

// Frozen is a configuration that has finished a dev run.
type Frozen struct {
	Extractor string `json:"extractor"`
	Model     string `json:"model,omitzero"`
	Config    string `json:"config"`
}

// Look is an opening of the holdout, recorded before its first call.
type Look struct {
	Round  int    `json:"round"`
	Number int    `json:"number"`
	Reason string `json:"reason,omitzero"`
	Terms
}

// Terms are all that a verdict depends on. Apart from the names, each is a hash.
type Terms struct {
	Frozen
	Threshold string `json:"threshold,omitzero"`
	Gate      string `json:"gate"`
	Labels    string `json:"labels"`
	// Inputs covers what the extractor is shown, or its recorded predictions.
	Inputs string `json:"inputs"`
}

// Verdict is how a look ended.
type Verdict struct {
	Round int  `json:"round"`
	Look  int  `json:"look"`
	Pass  bool `json:"pass"`
	// Settled counts the items whose prediction, or whose error, is final.
	Settled int `json:"settled"`
	// Figures can be shown again without the predictions.
	Figures jsontext.Value `json:"figures"`
}

// Ledger is the append-only file beside a sample.
type Ledger struct {
	Path string
	// Dir keeps each look's predictions.
	Dir    string
	Events []Event
}

// Beside returns the ledger of the sample at path, unread.
func Beside(sample string) *Ledger {
	base := strings.TrimSuffix(sample, filepath.Ext(sample))
	return &Ledger{Path: base + ledgerEnding, Dir: base + ".looks"}
}

// Orphans returns the ledgers that have no sample beside them, unread. It looks
// in dirs, and in their own folders.
func Orphans(dirs []string) (orphans []*Ledger) {
	for _, dir := range dirs {
		near, _ := find.Glob(dir, "*"+ledgerEnding) // A folder that cannot be read has none.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() && !find.Ignored(entry.Name()) {
				below, _ := find.Glob(filepath.Join(dir, entry.Name()), "*"+ledgerEnding)
				near = append(near, below...)
			}
		}
		for _, path := range near {
			base := strings.TrimSuffix(path, ledgerEnding)
			if !slices.ContainsFunc(rows.Endings(), func(ending string) bool { _, err := os.Stat(base + ending); return err == nil }) {
				orphans = append(orphans, Beside(base+".jsonl"))
			}
		}
	}
	return orphans
}

// Read reads the events. A last line that a crash cut short never took effect.
func (l *Ledger) Read() error {
	l.Events = nil
	f, err := os.Open(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return syntax.OpenError(l.Path, err)
	}
	defer f.Close()
	for line, err := range journal.Scan(syntax.NewReader(f)) {
		at := syntax.Pos{File: l.Path, Line: line.Number}
		if err != nil {
			return syntax.ReadError(at, err)
		}
		if len(bytes.TrimSpace(line.Bytes)) == 0 {
			continue
		}
		var e Event
		switch err := json.Unmarshal(line.Bytes, &e); {
		case e.Version > version:
			return at.Errorf("the ledger has format version %d, and this gauge reads up to %d; upgrade gauge", e.Version, version)
		case line.Torn && journal.CutShort(line.Bytes) && len(l.Events) > 0:
		case err != nil || e.Version == 0 || e.Seal == nil && (len(l.Events) == 0 || e.Frozen == nil && e.Look == nil && e.Verdict == nil):
			return at.Errorf("the ledger is damaged; restore it from git, keeping both sides of any merge conflict")
		default:
			l.Events = append(l.Events, e)
		}
	}
	return nil
}

// Lock takes a lock that all processes share, waiting for it.
func (l *Ledger) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(l.Dir, 0o777); err != nil {
		return nil, disk.WriteError(l.Dir, err)
	}
	// Git must keep the predictions' bytes, which their journals point into.
	for name, text := range map[string]string{".gitignore": "*.lock\n", ".gitattributes": "* -text\n"} {
		if _, err := os.Stat(filepath.Join(l.Dir, name)); err != nil {
			if err := os.WriteFile(filepath.Join(l.Dir, name), []byte(text), 0o666); err != nil {
				return nil, disk.WriteError(l.Dir, err)
			}
		}
	}
	return LockFile(ctx, filepath.Join(l.Dir, name+".lock"))
}

// LockFile locks path, waiting for any other process that has it.
func LockFile(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, disk.WriteError(path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// Append records an event. The caller holds the "ledger" lock, and has read the
// ledger since taking it.
func (l *Ledger) Append(e Event) error {
	e.Version, e.At, e.By = version, time.Now().UTC().Truncate(time.Second), Who()
	line, err := json.Marshal(e)
	if err == nil {
		err = journal.AppendDurably(l.Path, line)
	}
	if err == nil {
		l.Events = append(l.Events, e)
	}
	return err
}

// Who names the person at the keyboard.
func Who() string {
	if name := os.Getenv("GAUGE_USER"); name != "" {
		return name
	}
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "unknown"
}

// LookDir is where a look's predictions are.
func (l *Ledger) LookDir(round, number int) string {
	return filepath.Join(l.Dir, fmt.Sprintf("round-%d-look-%d", round, number))
}

// State is what the events come to.
type State struct {
	// Seal is the latest, or nil if nothing is sealed.
	Seal  *Seal
	Items []Item
	// Frozen holds the configurations that have finished a dev run, in any round.
	Frozen map[string]bool
	// Looks are this round's, and Verdicts the latest of each by its number.
	Looks    []Look
	Verdicts map[int]*Verdict
}

// State folds the events.
func (l *Ledger) State() State {
	s := State{Frozen: map[string]bool{}, Verdicts: map[int]*Verdict{}}
	for _, e := range l.Events {
		switch {
		case e.Seal != nil:
			if s.Seal != nil && e.Seal.Round > s.Seal.Round {
				for i := range s.Items {
					s.Items[i].Split = Dev
				}
				s.Looks, s.Verdicts = nil, map[int]*Verdict{}
			}
			s.Seal, s.Items = e.Seal, append(s.Items, e.Seal.Items...)
		case e.Frozen != nil:
			s.Frozen[e.Frozen.Config] = true
		case e.Look != nil && e.Look.Round == s.Seal.Round:
			s.Looks = append(s.Looks, *e.Look)
		case e.Verdict != nil && e.Verdict.Round == s.Seal.Round:
			s.Verdicts[e.Verdict.Look] = e.Verdict
		}
	}
	return s
}
