// Package rundir names a run's folder, and the files in it that evals and the
// gate both use.
package rundir

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gauge/gauge/internal/disk"
)

// NewID returns a name that sorts by time, and that no other run has.
func NewID() string {
	return strings.Replace(time.Now().UTC().Format("20060102-150405.000"), ".", "-", 1) + strings.ToLower(rand.Text()[:3])
}

// Journal returns the path of the journal in a run's folder.
func Journal(dir string) string { return filepath.Join(dir, "journal.jsonl") }

// StartJournal makes a run's folder and an empty journal, unless they exist.
func StartJournal(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return disk.WriteError(dir, err)
	}
	f, err := os.OpenFile(Journal(dir), os.O_CREATE|os.O_WRONLY, 0o666)
	if err == nil {
		err = f.Close()
	}
	return disk.WriteError(Journal(dir), err)
}

// AuditPlan returns the path of what an audit of the run drew.
func AuditPlan(dir string) string { return filepath.Join(dir, "audit.json") }

// AuditLabels returns the path of a person's labels of the run.
func AuditLabels(dir string) string { return filepath.Join(dir, "audit.jsonl") }
