package schema

import (
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

var (
	// holdSchemas have a schema, or a list of them, as their value.
	holdSchemas = strings.Fields(`additionalItems additionalProperties allOf anyOf contains contentSchema else if items not
		oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties`)
	// nameSchemas map names of the user's choosing to schemas.
	nameSchemas = strings.Fields(`$defs definitions dependencies dependentSchemas patternProperties properties`)
	keywords    = slices.Concat(holdSchemas, nameSchemas, strings.Fields(`$anchor $comment $dynamicAnchor $dynamicRef $id
		$recursiveAnchor $recursiveRef $ref $schema $vocabulary const contentEncoding contentMediaType default
		dependentRequired deprecated description enum examples exclusiveMaximum exclusiveMinimum format maxContains maxItems
		maxLength maxProperties maximum minContains minItems minLength minProperties minimum multipleOf pattern readOnly
		required title type uniqueItems writeOnly
		discriminator example id nullable propertyOrdering`))
)

// normalise sorts a schema's keywords, and reports unknown ones. JSON Schema
// ignores those, so a misspelt "required" would check nothing.
func normalise(v *syntax.Value, problems *syntax.Problems) *syntax.Value {
	if v.Kind == syntax.List {
		return eachItem(v, problems)
	}
	if v.Kind != syntax.Map {
		return v
	}
	out := &syntax.Value{Kind: syntax.Map, Keys: slices.Sorted(slices.Values(v.Keys))}
	for _, key := range out.Keys {
		item := v.Get(key)
		switch {
		case slices.Contains(holdSchemas, key):
			item = normalise(item, problems)
		case slices.Contains(nameSchemas, key):
			item = eachItem(item, problems)
		case !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-"):
			remedy := `put a property under "properties", and start a key of your own with "x-"`
			if _, ok := syntax.Nearest(key, keywords); ok {
				remedy = syntax.Suggest(key, keywords)
			}
			problems.Add(item.Pos.Errorf("unknown JSON Schema keyword %q; %s", key, remedy))
		}
		out.Items = append(out.Items, item)
	}
	return out
}

func eachItem(v *syntax.Value, problems *syntax.Problems) *syntax.Value {
	out := *v
	out.Items = make([]*syntax.Value, len(v.Items))
	for i, item := range v.Items {
		out.Items[i] = normalise(item, problems)
	}
	return &out
}

// Closed reports whether every object of a schema requires all its properties
// and allows no others, and the schema uses no conditions. OpenAI's strict mode
// accepts only such schemas, with an object at the root.
func Closed(schemaJSON []byte) bool {
	root, err := syntax.ParseJSON(schemaJSON)
	return err == nil && root.Get("properties") != nil && closed(root)
}

func closed(v *syntax.Value) bool {
	if v.Kind == syntax.List {
		return !slices.ContainsFunc(v.Items, func(item *syntax.Value) bool { return !closed(item) })
	}
	if kind := v.Get("type"); v.Get("properties") != nil || kind != nil && strings.Contains(kind.String(), "object") {
		properties, required, others := v.Get("properties"), v.Get("required"), v.Get("additionalProperties")
		if properties == nil || required == nil || len(required.Items) < len(properties.Keys) || others == nil || others.String() != "false" {
			return false
		}
	}
	for i, key := range v.Keys {
		switch key {
		case "allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "patternProperties":
			return false
		case "anyOf", "items":
			if !closed(v.Items[i]) {
				return false
			}
		case "properties", "$defs", "definitions":
			if !closed(&syntax.Value{Kind: syntax.List, Items: v.Items[i].Items}) {
				return false
			}
		}
	}
	return true
}

// Narrow fits a schema to a vendor that takes a subset of JSON Schema. It leaves
// out the keywords to drop, and closes each object that lists its properties.
// The reply is still checked against the whole schema.
func Narrow(schemaJSON []byte, drop ...string) []byte {
	root, err := syntax.ParseJSON(schemaJSON)
	if err != nil {
		return schemaJSON
	}
	narrow(root, drop)
	return root.AppendJSON(nil)
}

func narrow(v *syntax.Value, drop []string) {
	if v.Kind == syntax.Map {
		*v = *v.Without(drop...)
		if v.Get("properties") != nil && v.Get("additionalProperties") == nil {
			v.Keys, v.Items = append(v.Keys, "additionalProperties"), append(v.Items, &syntax.Value{Kind: syntax.Bool, Text: "false"})
		}
	}
	for i, item := range v.Items {
		if v.Kind == syntax.List || slices.Contains(holdSchemas, v.Keys[i]) {
			narrow(item, drop)
		} else if slices.Contains(nameSchemas, v.Keys[i]) {
			narrow(&syntax.Value{Kind: syntax.List, Items: item.Items}, drop)
		}
	}
}
