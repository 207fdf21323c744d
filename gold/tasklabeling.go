package gold

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
)

func (f *taskFile) labeling(at func(string) gauge.Pos) (*Labeling[record, record, record], error) {
	newLabel := func(id, kind, provenance string) record {
		return syntax.Strings(f.Gold.ID, id, f.Gold.Kind, kind, f.Gold.Provenance, provenance)
	}
	l := &Labeling[record, record, record]{
		PromptGold: func(a Answer[record]) record {
			row := newLabel(a.ID, a.Kind, a.Provenance)
			for _, field := range f.Labeling.Ask {
				if kinds := field.Value.Kinds; slices.Contains(kinds, a.Kind) || kinds == nil && a.Kind != f.NegativeKind {
					if value := a.Ask(field.Key, field.Value.Default); value != "" {
						row = syntax.Merge(row, syntax.Strings(field.Key, value))
					}
				}
			}
			return row
		},
		GoldFromPrediction: func(id string, pred record, provenance string) record {
			row := newLabel(id, cmp.Or(pred.Text, textAt(pred, f.Prediction.Kind)), provenance)
			for _, name := range f.fieldNames() {
				if value := textAt(pred, name); value != "" {
					row = syntax.Merge(row, syntax.Strings(name, value))
				}
			}
			return row
		},
	}
	var errs []error
	if name := f.Labeling.Guidelines; name != "" {
		if _, err := os.Stat(f.path(name)); err != nil && strings.ContainsAny(name, " \n") { // It is the text itself.
			l.Guidelines = name
		} else if l.Guidelines, err = syntax.ReadText(f.path(name)); err != nil {
			errs = append(errs, at("labeling.guidelines").Wrap(err))
		}
	}
	if f.Labeling.RenderItem != nil {
		template, err := f.template(f.Labeling.RenderItem)
		errs, l.render = append(errs, err), func(in Input[record]) (string, error) { return template.Render(f.vars(in), nil) }
	}
	return l, errors.Join(errs...)
}
