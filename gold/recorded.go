package gold

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
)

// loadRecorded reads the items' recorded predictions. It refuses a file in which
// not one find can be read: that is a slip in the file, and must not use up a look.
func (w *work) loadRecorded() error {
	if w.recorded == "" {
		return nil
	}
	p := w.project
	w.saved = make(map[string]string, len(w.entries))
	for _, e := range w.entries {
		w.saved[e.ID] = ""
	}
	var problems syntax.Problems
	var anID string
	var unreadable error
	found, usable := false, false
	for row, err := range rows.ReadAhead(w.recorded, p.predictionColumns) {
		if err != nil {
			if problems.Add(err); problems.Full() {
				break
			}
			continue
		}
		id := p.predictionID(row)
		if old, wanted := w.saved[id]; wanted {
			if w.saved[id], found = row.String(), true; old != "" && old != w.saved[id] {
				problems.Add(row.Pos.Errorf("%q has another prediction above; keep one", id))
			}
		}
		if anID = cmp.Or(anID, id); usable {
			continue
		}
		if pred, err := p.readPred(row); err == nil {
			usable = pred.kind != p.negative
		} else if unreadable == nil {
			unreadable = row.Pos.Errorf("%w, and no row that finds anything can be read; mend the file, or name its fields under `prediction` (this row has %s)", err, strings.Join(row.Keys, ", "))
		}
	}
	switch {
	case problems.Err() != nil:
		return problems.Err()
	case !found:
		return fmt.Errorf("%s has no prediction for any of these %d items; give each row its item's id (the first row has %q, and an item %q)", w.recorded, len(w.entries), anID, w.entries[0].ID)
	case !usable:
		return unreadable
	}
	return nil
}
