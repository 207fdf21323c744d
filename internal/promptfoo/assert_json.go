package promptfoo

import (
	"errors"

	"github.com/gauge/gauge/internal/syntax"
)

// unfenced fails the fenced JSON that gauge's JSON assertions would unwrap, and
// that promptfoo's do not.
var unfenced = check{name: "not-regex", arg: text("/^(```|~~~)/")}

const parsesAsJSON = `try { JSON.parse(output); } catch (e) { return false; }
return true;`

const holdsJSONObject = `for (let start = output.indexOf("{"); start >= 0; start = output.indexOf("{", start + 1)) {
  for (let end = output.indexOf("}", start); end >= 0; end = output.indexOf("}", end + 1)) {
    try { JSON.parse(output.slice(start, end + 1)); return true; } catch (e) {}
  }
}
return false;`

func (g *grading) isJSON(a assertion) ([]check, error) {
	if filled(a.value) == nil && a.negated {
		return a.as("javascript", code(parsesAsJSON)), nil
	} else if filled(a.value) == nil {
		return []check{{name: "is-json"}, unfenced}, nil
	}
	schema, err := g.resolve(a.value)
	if err != nil {
		return nil, err
	}
	if schema.Kind == syntax.String {
		source, err := parsePhrase(schema.Text, g.vars)
		if err != nil {
			return nil, err
		}
		if schema, err = syntax.ParseYAML(a.pos, source.rendered); err != nil {
			return nil, err
		}
	}
	return fitsSchema(a, schema)
}

func fitsSchema(a assertion, schema *syntax.Value) ([]check, error) {
	if a.negated {
		return nil, errors.New("promptfoo passes any fenced JSON here, and gauge unwraps the fence; use not-json-schema if that suits you")
	}
	return []check{{name: "json-schema", arg: escaped(schema)}, unfenced}, nil
}

func (g *grading) containsJSON(a assertion) ([]check, error) {
	if filled(a.value) != nil {
		return nil, errors.New("gauge does not look for JSON of a schema inside prose; use json-schema, which unwraps one code fence")
	}
	if a.negated {
		return nil, errors.New("not-contains-json also rejects near-JSON such as {a: 1}; use `not-contains: \"{\"`, or a javascript assertion")
	}
	g.note("contains-json now needs a valid JSON object, where promptfoo also takes near-JSON such as {a: 1}")
	return a.as("javascript", code(holdsJSONObject)), nil
}
