package gauge

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
)

// eval is a Spec, compiled.
type eval struct {
	spec           *Spec
	prompt, system *syntax.Template
	// plainVars are the scenario's vars that have no placeholders, and
	// renderedVars those that do.
	plainVars    *Value
	renderedVars []scenarioVar
	shared       []*checkMaker
	// own holds the assertions of each inline case.
	own    [][]*checkMaker
	schema *schema.Schema
	// columns are what its templates use of a data file.
	columns rows.Columns
	// nameColumn names a data file's cases, if any column does.
	nameColumn string

	variants         []variant
	judge, embedding *Model
	timeout          time.Duration
	repeat           int
	minPassRate      *float64
	// Of the total cases, each variant has so many selected, and of those so many
	// in the shard.
	selected, sharded []int
	total             int
	// written is a hash of its providers as written, and contents of its cases.
	written  string
	contents *xxhash.Digest
}

type scenarioVar struct {
	name string
	tree *syntax.Tree
}

// variant is one of an eval's providers.
type variant struct {
	// name is its ID.Variant.
	name, label string
	model       *Model
	// settings is a hash of what all its cases share.
	settings string
}

// compile parses a Spec's templates and assertions.
func compile(spec *Spec, registry *Registry) (*eval, error) {
	e := &eval{spec: spec}
	var problems syntax.Problems
	var refs []syntax.Ref
	template := func(v *Value, name string) *syntax.Template {
		if v == nil {
			v = &Value{}
		}
		problems.Add(v.DecodeAs(name, new(string)))
		t, err := syntax.ParseTemplate(v)
		if problems.Add(err); err == nil {
			refs = append(refs, t.Refs()...)
		}
		return t
	}
	makers := func(assertions Assertions) (list []*checkMaker) {
		for _, a := range assertions {
			m, err := newCheckMaker(registry, a)
			if problems.Add(err); err == nil {
				list, refs = append(list, m), append(refs, m.tree.Refs()...)
			}
		}
		return list
	}
	if !spec.faulty && (spec.Prompt == nil || spec.Prompt.Scalar() && strings.TrimSpace(spec.Prompt.Text) == "") {
		problems.Add(Pos{File: spec.File, Line: 1}.Errorf("there is no prompt; write it below the frontmatter, or under `prompt:`"))
	}
	e.prompt, e.system = template(spec.Prompt, "prompt"), template(spec.Scenario.System, "system")
	e.shared = makers(spec.Assert)
	problems.Add(errors.Join(checkVars(spec.Vars), checkVars(spec.Scenario.Vars), e.compileScenario()))
	for _, c := range spec.Cases.Inline {
		problems.Add(checkVars(c.Vars))
		e.own = append(e.own, makers(c.Assert))
	}
	if spec.Schema != nil {
		var err error
		e.schema, err = schema.Compile(spec.Schema)
		problems.Add(err)
	}
	for _, name := range spec.Slices {
		refs = append(refs, syntax.Ref{Name: name})
	}
	if spec.Cases.File != "" {
		e.findColumns(refs)
	}
	return e, problems.Err()
}

// checkVars finds what was indented under `vars` by mistake: it would be a var,
// and its checks would never run.
func checkVars(vars *Value) error {
	if vars == nil || vars.Kind == syntax.Null {
		return nil
	}
	if vars.Kind != syntax.Map {
		return vars.Pos.Errorf("vars is not a mapping; write each as name: value")
	}
	for i, name := range vars.Keys {
		item := vars.Items[i]
		holdsMaps := item.Kind == syntax.List && len(item.Items) > 0 && item.Items[0].Kind == syntax.Map
		if (name == "assert" || name == "asserts") && !item.Scalar() || name == "cases" && holdsMaps && item.Items[0].Get("assert") != nil {
			return item.Pos.Errorf("%s is indented under vars, where it would never run; line it up with vars", name)
		}
	}
	return nil
}

func (e *eval) compileScenario() error {
	vars := e.spec.Scenario.Vars
	if vars == nil {
		return nil
	}
	e.plainVars = &Value{Kind: syntax.Map}
	for i, name := range vars.Keys {
		tree, err := syntax.ParseTree(vars.Items[i])
		if err != nil {
			return err
		}
		if len(tree.Refs()) > 0 {
			e.renderedVars = append(e.renderedVars, scenarioVar{name, tree})
			continue
		}
		plain, _ := tree.Render(nil) // With no placeholders, this only unescapes.
		e.plainVars.Keys, e.plainVars.Items = append(e.plainVars.Keys, name), append(e.plainVars.Items, plain)
	}
	return nil
}

// findColumns works out which vars must come from the data file.
func (e *eval) findColumns(refs []syntax.Ref) {
	var indirect []syntax.Ref
	for _, v := range e.renderedVars {
		indirect = append(indirect, v.tree.Refs()...)
	}
	given := syntax.Merge(e.spec.Scenario.Vars, e.spec.Vars)
	e.columns.Optional = []string{"id", "name"}
	for _, ref := range slices.Concat(refs, indirect) {
		list := &e.columns.Required
		if head, _, _ := strings.Cut(ref.Name, "."); given.Get(ref.Name) != nil || given.Get(head) != nil {
			list = &e.columns.Optional
		}
		if !slices.Contains(*list, ref.Name) {
			*list = append(*list, ref.Name)
		}
	}
}

// rendered is a case with its templates filled in.
type rendered struct {
	// reported are the case's own vars, and those that it is sliced by.
	vars, reported *Value
	system, prompt string
	checks         []*check
}

func (e *eval) render(c evalCase) (rendered, error) {
	var errs []error
	r := rendered{vars: syntax.Merge(e.plainVars, e.spec.Vars, c.vars)}
	scope := r.vars
	for _, v := range e.renderedVars {
		if scope.Get(v.name) == nil {
			value, err := v.tree.Render(scope)
			if err != nil {
				errs, value = append(errs, err), &Value{Text: v.name}
			}
			r.vars = syntax.Merge(&Value{Kind: syntax.Map, Keys: []string{v.name}, Items: []*Value{value}}, r.vars)
		}
	}
	r.reported = c.vars
	for _, name := range e.spec.Slices {
		if v := r.vars.Lookup(name); v == nil {
			errs = append(errs, Pos{File: e.spec.File, Line: 1}.Errorf("slices has %q, which is not a var; %s", name, syntax.Suggest(name, r.vars.Keys)))
		} else if c.vars.Get(name) == nil {
			r.reported = syntax.Merge(r.reported, &Value{Kind: syntax.Map, Keys: []string{name}, Items: []*Value{v}})
		}
	}
	if e.minPassRate != nil && len(e.shared)+len(c.checks) == 0 {
		errs = append(errs, Pos{File: e.spec.File, Line: 1}.Errorf("minPassRate needs an assertion on every case, or it would count unchecked ones as passes; add one"))
	}
	var systemErr, promptErr error
	r.system, systemErr = e.system.Render(r.vars, nil)
	r.prompt, promptErr = e.prompt.Render(r.vars, nil)
	r.checks = make([]*check, 0, len(e.shared)+len(c.checks))
	for _, makers := range [][]*checkMaker{e.shared, c.checks} {
		for _, m := range makers {
			made, err := m.make(r.vars)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			r.checks = append(r.checks, made)
		}
	}
	return r, errors.Join(systemErr, promptErr, errors.Join(errs...))
}
