package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is a Value's type, as JSON would see it.
type Kind uint8

// The kinds of Value. A scalar that JSON cannot hold as written, such as 00501,
// is a String.
const (
	String Kind = iota
	Number
	Bool
	Null
	List
	Map
)

// Value is a piece of YAML, JSON or a table, exactly as it was written. Values
// are shared, and never changed once they are made.
type Value struct {
	Kind Kind
	// Block is set when the text starts on the line after Pos, and keeps its lines.
	Block bool
	// Text is a scalar's text.
	Text string
	// Keys are a Map's keys, in source order.
	Keys []string
	// Items are a List's elements, or a Map's values.
	Items []*Value
	// Pos is where the value's key is written, or else the value itself.
	Pos Pos
}

// Strings returns a map of texts, from each key followed by its value.
func Strings(pairs ...string) *Value {
	v := &Value{Kind: Map}
	for i := 0; i+1 < len(pairs); i += 2 {
		v.Keys, v.Items = append(v.Keys, pairs[i]), append(v.Items, &Value{Text: pairs[i+1]})
	}
	return v
}

// Scalar reports whether v is neither a list nor a map.
func (v *Value) Scalar() bool { return v.Kind < List }

// Get returns a map's value for key, or nil. v may be nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if i := slices.Index(v.Keys, key); i >= 0 {
		return v.Items[i]
	}
	return nil
}

// Lookup follows a path such as "order.items.0". A key that itself holds dots
// wins over the path. It returns nil where the path leads nowhere.
func (v *Value) Lookup(path string) *Value {
	if found := v.Get(path); found != nil || v == nil {
		return found
	}
	head, rest, nested := strings.Cut(path, ".")
	next := v.Get(head)
	if v.Kind == List {
		if i, err := strconv.Atoi(head); err == nil && i >= 0 && i < len(v.Items) {
			next = v.Items[i]
		}
	}
	if !nested {
		return next
	}
	return next.Lookup(rest)
}

// Without returns a map without the given keys.
func (v *Value) Without(keys ...string) *Value {
	const few = 32
	out, dropped := &Value{Kind: Map, Pos: v.Pos}, func(k string) bool { return slices.Contains(keys, k) }
	if len(keys) > few {
		sorted := slices.Sorted(slices.Values(keys))
		dropped = func(k string) bool { _, found := slices.BinarySearch(sorted, k); return found }
	}
	for i, k := range v.Keys {
		if !dropped(k) {
			out.Keys, out.Items = append(out.Keys, k), append(out.Items, v.Items[i])
		}
	}
	return out
}

// Merge lays maps over one another: the last wins. Any may be nil.
func Merge(layers ...*Value) *Value {
	var out *Value
	for _, layer := range layers {
		if layer == nil || len(layer.Keys) == 0 {
			continue
		}
		if out != nil {
			under := out.Without(layer.Keys...)
			layer = &Value{Kind: Map, Pos: layer.Pos, Keys: append(under.Keys, layer.Keys...), Items: append(under.Items, layer.Items...)}
		}
		out = layer
	}
	if out == nil {
		return &Value{Kind: Map}
	}
	return out
}

// Sorted returns v with the keys of every map in order, so that two values that
// differ only in key order have the same JSON.
func (v *Value) Sorted() *Value {
	if v.Scalar() {
		return v
	}
	out := *v
	out.Keys = slices.Sorted(slices.Values(v.Keys))
	out.Items = make([]*Value, len(v.Items))
	for i, item := range v.Items {
		if v.Kind == Map {
			at, _ := slices.BinarySearch(out.Keys, v.Keys[i])
			out.Items[at] = item.Sorted()
		} else {
			out.Items[i] = item.Sorted()
		}
	}
	return &out
}

// String returns a scalar as written, and a list or a map as JSON.
func (v *Value) String() string {
	if v.Scalar() {
		return v.Text
	}
	return string(v.AppendJSON(nil))
}

// MarshalJSON writes v in source order.
func (v *Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// AppendJSON appends v as compact JSON, in source order.
func (v *Value) AppendJSON(b []byte) []byte {
	switch v.Kind {
	case String:
		return appendQuoted(b, v.Text)
	case Number:
		return append(b, v.Text...)
	case Bool:
		return append(b, strings.ToLower(v.Text)...)
	case Null:
		return append(b, "null"...)
	}
	open, end := byte('['), byte(']')
	if v.Kind == Map {
		open, end = '{', '}'
	}
	b = append(b, open)
	for i, item := range v.Items {
		if i > 0 {
			b = append(b, ',')
		}
		if v.Kind == Map {
			b = append(appendQuoted(b, v.Keys[i]), ':')
		}
		b = item.AppendJSON(b)
	}
	return append(b, end)
}

func appendQuoted(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // It reports only invalid UTF-8, which it has replaced.
	return b
}

// describe names v's kind for an error message.
func (v *Value) describe() string {
	switch v.Kind {
	case List:
		return "a list"
	case Map:
		return "a mapping"
	case Null:
		return "empty"
	}
	return strconv.Quote(Clip(v.Text, 40))
}
