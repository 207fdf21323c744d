package promptfoo

import (
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// eval is one file to write.
type eval struct {
	setting
	repeat *syntax.Value
	vars   *syntax.Value
	checks []check
	cases  []evalCase
}

// tidy says once what all the cases share, and makes their names distinct.
func (e *eval) tidy(defaults *syntax.Value) {
	e.liftVars(defaults)
	for _, c := range e.cases[0].shared {
		lacks := func(other evalCase) bool { return !slices.ContainsFunc(other.shared, c.same) }
		if !slices.ContainsFunc(e.cases, lacks) && !slices.ContainsFunc(e.checks, c.same) {
			e.checks = append(e.checks, c)
		}
	}
	taken := uniqueNames{}
	for i := range e.cases {
		c := &e.cases[i]
		own := slices.DeleteFunc(c.shared, func(c check) bool { return slices.ContainsFunc(e.checks, c.same) })
		c.shared, c.checks = nil, append(own, c.checks...)
		if c.name != "" {
			c.name = taken.claim(c.name, "%s (%d)")
		}
	}
}

// liftVars gives the eval each default var that some case has as it was written,
// or that all the cases agree on.
func (e *eval) liftVars(defaults *syntax.Value) {
	e.vars = mapping()
	for _, name := range syntax.Merge(defaults).Keys {
		value := e.cases[0].vars.Get(name)
		has := func(c evalCase) bool { return sameValue(c.vars.Get(name), value) }
		if slices.ContainsFunc(e.cases, func(c evalCase) bool { return !has(c) }) {
			value = defaults.Get(name)
		}
		for i, c := range e.cases {
			if has(c) {
				e.vars, e.cases[i].vars = syntax.Merge(e.vars, mapping(field{name, value})), c.vars.Without(name)
			}
		}
	}
}

func sameValue(a, b *syntax.Value) bool {
	return a != nil && b != nil && a.Kind == b.Kind && a.String() == b.String()
}

// blocked counts the cases that hold a placeholder.
func (e *eval) blocked() (n int) {
	isPlaceholder := func(c check) bool { return c.placeholder }
	for _, c := range e.cases {
		if slices.ContainsFunc(e.checks, isPlaceholder) || slices.ContainsFunc(c.checks, isPlaceholder) {
			n++
		}
	}
	return n
}

// yaml returns the file. Its cases are in dataFile, if there is one.
func (e *eval) yaml(origin, dataFile string) (string, error) {
	providers := list(e.target.providers...)
	if len(providers.Items) == 1 {
		providers = providers.Items[0]
	}
	var cases *syntax.Value
	if dataFile != "" {
		cases = text(dataFile)
	} else if c := e.cases[0]; len(e.cases) > 1 || c.name != "" || len(c.vars.Keys)+len(c.checks) > 0 {
		cases = list()
		for _, c := range e.cases {
			cases.Items = append(cases.Items, mapping(field{"name", filled(text(c.name))}, field{"vars", filled(blockTexts(c.vars))}, field{"assert", assertList(c.checks)}))
		}
	}
	parts := []string{"# Imported from " + jsString(origin) + ".\n"}
	if e.blocked() > 0 {
		parts[0] += "# A case errors until each TODO assertion that it has is replaced or deleted.\n"
	}
	for _, section := range []*syntax.Value{
		syntax.Merge(mapping(field{"provider", providers}), e.keys(), mapping(field{"schema", e.target.schema}, field{"tools", e.target.tools}, field{"repeat", e.repeat})),
		mapping(field{"scenario", filled(mapping(field{"system", filled(code(e.system))}))}, field{"prompt", code(e.prompt)}),
		mapping(field{"vars", filled(blockTexts(e.vars))}, field{"assert", assertList(e.checks)}),
		mapping(field{"cases", cases}),
	} {
		if len(section.Keys) == 0 {
			continue
		}
		part, err := dumpYAML(section)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n"), nil
}

func blockTexts(vars *syntax.Value) *syntax.Value {
	out := mapping()
	for i, v := range vars.Items {
		if v.Kind == syntax.String {
			v = code(v.Text)
		}
		out.Keys, out.Items = append(out.Keys, vars.Keys[i]), append(out.Items, v)
	}
	return out
}

func assertList(checks []check) *syntax.Value {
	out := list()
	for _, c := range checks {
		if c.arg == nil {
			out.Items = append(out.Items, text(c.name))
		} else {
			out.Items = append(out.Items, mapping(field{c.name, c.arg}))
		}
	}
	return filled(out)
}
