package promptfoo

import (
	"math"
	"strconv"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

func text(s string) *syntax.Value { return &syntax.Value{Text: s} }

// code is text that is written as a block if it has several lines.
func code(s string) *syntax.Value { return &syntax.Value{Text: s, Block: true} }

func number(f float64) *syntax.Value {
	return &syntax.Value{Kind: syntax.Number, Text: strconv.FormatFloat(f, 'f', -1, 64)}
}

func list(items ...*syntax.Value) *syntax.Value {
	return &syntax.Value{Kind: syntax.List, Items: items}
}

// field is a key of a mapping, with its value.
type field struct {
	key   string
	value *syntax.Value
}

// mapping leaves out the fields that have no value.
func mapping(fields ...field) *syntax.Value {
	v := &syntax.Value{Kind: syntax.Map}
	for _, f := range fields {
		if f.value != nil {
			v.Keys, v.Items = append(v.Keys, f.key), append(v.Items, f.value)
		}
	}
	return v
}

// filled returns v, or nil if it holds nothing.
func filled(v *syntax.Value) *syntax.Value {
	if v == nil || v.Kind == syntax.Null || v.Text == "" && len(v.Items) == 0 {
		return nil
	}
	return v
}

// items reads a value that may be a list, a single item or absent.
func items(v *syntax.Value) []*syntax.Value {
	switch {
	case v == nil || v.Kind == syntax.Null:
		return nil
	case v.Kind == syntax.List:
		return v.Items
	}
	return []*syntax.Value{v}
}

// textOf returns a scalar's text, and nothing for any other value.
func textOf(v *syntax.Value) string {
	if v == nil || v.Kind == syntax.Null {
		return ""
	}
	return v.Text
}

func isTrue(v *syntax.Value) bool { return strings.EqualFold(textOf(v), "true") }

func numberOf(v *syntax.Value) (float64, bool) {
	f, err := strconv.ParseFloat(textOf(v), 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

// printed returns v as JavaScript prints it, which is what promptfoo sent and
// compared: 1.10 is 1.1.
func printed(v *syntax.Value) string {
	switch f, ok := numberOf(v); {
	case v.Kind == syntax.Number && ok:
		return number(f).Text
	case v.Kind == syntax.Bool:
		return strings.ToLower(v.Text)
	case v.Kind == syntax.Map:
		return "[object Object]"
	case v.Kind == syntax.List:
		parts := make([]string, len(v.Items))
		for i, item := range v.Items {
			parts[i] = printed(item)
		}
		return strings.Join(parts, ",")
	}
	return textOf(v)
}

// mapTexts returns v with each of its texts, at any depth, passed through f.
func mapTexts(v *syntax.Value, f func(*syntax.Value) string) *syntax.Value {
	out := *v
	if v.Kind == syntax.String {
		out.Text = f(v)
	}
	out.Items = make([]*syntax.Value, len(v.Items))
	for i, item := range v.Items {
		out.Items[i] = mapTexts(item, f)
	}
	return &out
}

func jsString(s string) string { return string(text(s).AppendJSON(nil)) }
