package gauge

import (
	"errors"
	"maps"
	"slices"

	"github.com/gauge/gauge/internal/syntax"
)

// rendered is a case with its templates filled in.
type rendered struct {
	// reported are the case's own vars, and those that it is sliced by.
	vars, reported *Value
	system         string
	turns          []turn
	// checks are of the last output, and of all the tool calls.
	checks []*check
	// results are the tools' canned ones.
	results map[string]string
}

type turn struct {
	user   string
	checks []*check
}

// renderer gathers the faults of one case.
type renderer struct {
	vars *Value
	errs []error
}

func (r *renderer) keep(err error) {
	if err != nil {
		r.errs = append(r.errs, err)
	}
}

func (r *renderer) text(t *syntax.Template) string {
	text, err := t.Render(r.vars, nil)
	r.keep(err)
	return text
}

func (r *renderer) checks(lists ...[]*checkMaker) (made []*check) {
	for _, makers := range lists {
		for _, m := range makers {
			c, err := m.make(r.vars)
			if r.keep(err); err == nil {
				made = append(made, c)
			}
		}
	}
	return made
}

func (e *eval) render(c evalCase) (rendered, error) {
	vars, err := e.varsOf(c)
	r := renderer{vars: vars}
	r.keep(err)
	out := rendered{vars: vars, reported: c.vars, system: r.text(e.system), checks: r.checks(e.shared.checks, c.checks)}
	turns := c.turns
	if turns == nil {
		turns = e.shared.turns
	}
	for _, t := range turns {
		out.turns = append(out.turns, turn{r.text(t.user), r.checks(t.checks)})
	}
	if len(e.results) > 0 {
		out.results = map[string]string{}
	}
	for name, tree := range e.results {
		result, err := tree.Render(vars)
		if r.keep(err); err == nil {
			out.results[name] = result.String()
		}
	}
	for _, ref := range e.providerRefs {
		_, err := ref.Lookup(vars)
		r.keep(err)
	}
	top := Pos{File: e.spec.File, Line: 1}
	for _, name := range e.spec.Slices {
		if v := vars.Lookup(name); v == nil {
			r.keep(top.Errorf("slices has %q, which is not a var; %s", name, syntax.Suggest(name, vars.Keys)))
		} else if c.vars.Get(name) == nil {
			out.reported = syntax.Merge(out.reported, &Value{Kind: syntax.Map, Keys: []string{name}, Items: []*Value{v}})
		}
	}
	if e.minPassRate != nil && r.errs == nil && len(out.allChecks()) == 0 {
		r.keep(top.Errorf("minPassRate needs an assertion on every case, or it would count unchecked ones as passes; add one"))
	}
	return out, errors.Join(r.errs...)
}

func (r rendered) allChecks() []*check {
	all := slices.Clip(r.checks)
	for _, t := range r.turns {
		all = append(all, t.checks...)
	}
	return all
}

// parts are the texts that make the case what it is.
func (r rendered) parts() []string {
	parts := append(make([]string, 0, 8+len(r.checks)), r.system)
	for _, c := range r.checks {
		parts = append(parts, c.identity)
	}
	for _, t := range r.turns {
		parts = append(parts, "user "+t.user)
		for _, c := range t.checks {
			parts = append(parts, c.identity)
		}
	}
	if r.results != nil {
		for _, name := range slices.Sorted(maps.Keys(r.results)) {
			parts = append(parts, name, r.results[name])
		}
	}
	return parts
}
