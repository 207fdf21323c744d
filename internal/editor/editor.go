// Package editor makes JSON Schemas of gauge's files, for an editor to complete
// and check them. They come from the types that the loader fills.
package editor

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"time"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/taskfile"
	"github.com/gauge/gauge/provider/exec"
	"github.com/gauge/gauge/provider/http"
)

// node is the part of JSON Schema that is needed here.
type node struct {
	Schema     string           `json:"$schema,omitzero"`
	Type       []string         `json:"type,omitzero"`
	Enum       []string         `json:"enum,omitzero"`
	Pattern    string           `json:"pattern,omitzero"`
	Minimum    json.Number      `json:"minimum,omitzero"`
	Maximum    json.Number      `json:"maximum,omitzero"`
	Properties map[string]*node `json:"properties,omitzero"`
	Required   []string         `json:"required,omitzero"`
	// Additional is false, or a schema.
	Additional json.RawMessage  `json:"additionalProperties,omitzero"`
	MaxKeys    int              `json:"maxProperties,omitzero"`
	Items      *node            `json:"items,omitzero"`
	AnyOf      []*node          `json:"anyOf,omitzero"`
	Ref        string           `json:"$ref,omitzero"`
	Defs       map[string]*node `json:"$defs,omitzero"`
}

func of(types ...string) *node { return &node{Type: types} }

func listOf(item *node) *node { return &node{Type: []string{"array"}, Items: item} }

func mapOf(value *node) *node {
	additional, _ := json.Marshal(value) // A node always encodes.
	return &node{Type: []string{"object"}, Additional: additional}
}

func anyOf(choices ...*node) *node { return &node{AnyOf: choices} }

// text is any scalar, since values stay as they are written.
func text() *node { return of("string", "number", "boolean") }

// Schemas returns the schemas of eval, task and config files, by their file names.
func Schemas(registry *gauge.Registry) map[string]string {
	all := map[string]string{}
	for name, t := range map[string]reflect.Type{"eval": reflect.TypeFor[gauge.Spec](), "task": reflect.TypeFor[taskfile.Keys[gold.Gate, gold.Paths]](), "config": reflect.TypeFor[config.Config]()} {
		root := shape(t)
		root.Schema, root.Defs = "http://json-schema.org/draft-07/schema#", map[string]*node{"provider": provider()}
		if name == "eval" {
			root.Defs["assert"] = assertions(cmp.Or(registry, gauge.DefaultRegistry))
		}
		data, _ := json.MarshalIndent(root, "", " ") // A node always encodes.
		all[name+".schema.json"] = string(data) + "\n"
	}
	return all
}

// provider stays open, as a custom one has keys of its own.
func provider() *node {
	object := structShape(reflect.TypeFor[gauge.ProviderSpec]())
	object.Additional = nil
	maps.Copy(object.Properties, structShape(reflect.TypeFor[exec.Options]()).Properties)
	maps.Copy(object.Properties, structShape(reflect.TypeFor[http.Options]()).Properties)
	maps.Copy(object.Properties, map[string]*node{"baseUrl": text(), "apiKeyEnv": text(), "rules": of("array")})
	return anyOf(of("string"), object)
}

func assertions(registry *gauge.Registry) *node {
	bare, keyed := &node{}, &node{Type: []string{"object"}, Properties: map[string]*node{}, Additional: []byte("false"), MaxKeys: 1}
	for _, name := range registry.Scorers() {
		bare.Enum = append(bare.Enum, name, "not-"+name)
		keyed.Properties[name], keyed.Properties["not-"+name] = &node{}, &node{}
	}
	return listOf(anyOf(bare, keyed))
}

func shape(t reflect.Type) *node {
	providerRef := &node{Ref: "#/$defs/provider"}
	switch t {
	case reflect.TypeFor[gauge.Value]():
		return &node{}
	case reflect.TypeFor[gauge.ProviderSpec]():
		return providerRef
	case reflect.TypeFor[gauge.Providers]():
		return anyOf(providerRef, listOf(providerRef))
	case reflect.TypeFor[gauge.Assertions]():
		return &node{Ref: "#/$defs/assert"}
	case reflect.TypeFor[gauge.Cases]():
		return anyOf(of("string"), shape(reflect.TypeFor[[]gauge.CaseSpec]()))
	case reflect.TypeFor[time.Duration]():
		return &node{Type: []string{"string"}, Pattern: `^([\d.]+(ns|us|ms|s|m|h))+$`}
	case reflect.TypeFor[config.Concurrency]():
		return anyOf(&node{Enum: []string{"auto"}}, &node{Type: []string{"integer"}, Minimum: "1"})
	case reflect.TypeFor[[]config.Placed](), reflect.TypeFor[[]string]():
		return anyOf(text(), listOf(text()))
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shape(t.Elem())
	case reflect.Struct:
		return structShape(t)
	case reflect.Map:
		return mapOf(shape(t.Elem()))
	case reflect.Slice:
		if _, ordered := t.MethodByName("Keys"); ordered {
			return mapOf(shape(t.Elem().Field(1).Type))
		}
		return listOf(shape(t.Elem()))
	case reflect.String:
		return text()
	case reflect.Bool:
		return of("boolean")
	case reflect.Float64:
		return of("number")
	default:
		return of("integer")
	}
}

func structShape(t reflect.Type) *node {
	n := &node{Type: []string{"object"}, Properties: map[string]*node{}, Additional: []byte("false")}
	for key, field := range syntax.Fields(t) {
		property := shape(field.Type)
		property.Minimum, property.Maximum = json.Number(field.Tag.Get("min")), json.Number(field.Tag.Get("max"))
		if _, required := field.Tag.Lookup("required"); required {
			n.Required = append(n.Required, key)
		}
		n.Properties[key] = property
	}
	return n
}
