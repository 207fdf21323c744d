package gauge

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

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
		if (name == "assert" || name == "asserts") && !item.Scalar() || (name == "cases" || name == "turns") && holdsMaps && item.Items[0].Get("assert") != nil {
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

// varsOf lays a case's vars over the eval's and the scenario's.
func (e *eval) varsOf(c evalCase) (*Value, error) {
	var errs []error
	scope := syntax.Merge(e.plainVars, e.spec.Vars, c.vars)
	vars := scope
	for _, v := range e.renderedVars {
		if scope.Get(v.name) == nil {
			value, err := v.tree.Render(scope)
			if err != nil { // A stand-in keeps the one fault from causing others.
				errs, value = append(errs, err), &Value{Text: v.name}
			}
			vars = syntax.Merge(&Value{Kind: syntax.Map, Keys: []string{v.name}, Items: []*Value{value}}, vars)
		}
	}
	return vars, errors.Join(errs...)
}

// httpRefs returns the case's vars that an http provider's options use. It has
// the others from the request.
func httpRefs(options *Value) []syntax.Ref {
	tree, err := syntax.ParseTree(cmp.Or(options, &Value{}))
	if err != nil { // The provider reports it.
		return nil
	}
	return slices.DeleteFunc(tree.Refs(), func(r syntax.Ref) bool {
		head, _, _ := strings.Cut(r.Name, ".")
		return slices.Contains([]string{"prompt", "system", "messages", "conversationId"}, head)
	})
}
