package seal

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzLedger(f *testing.F) {
	const sealed = `{"version":1,"seal":{"round":1,"items":["holdout random false 1 2 an id"]}}` + "\n"
	for _, seed := range []string{sealed, sealed + `{"version":1,"look":{"round":1,"number":1}}` + "\n" + `{"vers`, `{"version":1,"look":{}}`, "<<<<<<< HEAD\n", `{"version":2}`, sealed + "0"} {
		f.Add([]byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		l := Beside(filepath.Join(dir, "sample.jsonl"))
		if err := os.WriteFile(l.Path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		if l.Read() != nil || len(l.Events) == 0 {
			return
		}
		// Whatever it can read, it can add to, and then read again.
		before := len(l.Events)
		if l.Append(Event{Frozen: &Frozen{Config: "c"}}) != nil {
			return
		}
		if err := l.Read(); err != nil || len(l.Events) != before+1 || !l.State().Frozen["c"] {
			t.Errorf("%d events became %d: %v", before, len(l.Events), err)
		}
	})
}
