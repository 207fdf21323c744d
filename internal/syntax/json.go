package syntax

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// ParseJSON reads one JSON value, with nothing after it.
func ParseJSON(text []byte) (*Value, error) { return ParseJSONAt(Pos{}, text) }

// ParseJSONAt is ParseJSON for a value whose every part is placed at p.
func ParseJSONAt(p Pos, text []byte) (*Value, error) {
	if !jsontext.Value(text).IsValid() {
		copied := jsontext.Value(text).Clone()
		return nil, JSONCause(copied.Format(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)))
	}
	v, room := &Value{}, maxValues
	return v, v.fill(gjson.Parse(string(text)), p, 0, &room)
}

// IsJSON reports whether a program's reply is JSON that is safe to walk: unlike
// gjson's own test, this one gives up on endless nesting.
func IsJSON(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// fill builds a value from valid JSON. Its texts share that JSON's memory.
func (v *Value) fill(r gjson.Result, p Pos, depth int, room *int) (err error) {
	if *room--; *room < 0 {
		return errors.New("over the limit of a million values")
	}
	switch v.Pos, v.Text = p, strings.TrimSpace(r.Raw); r.Type {
	case gjson.String:
		v.Text = r.Str
	case gjson.Number:
		v.Kind = Number
	case gjson.True, gjson.False:
		v.Kind = Bool
	case gjson.Null:
		v.Kind = Null
	case gjson.JSON:
		if depth >= maxDepth {
			return errTooDeep
		}
		// Most of the garbage of a large run is rows, so each takes few allocations, of its exact size.
		const usual = 8
		keys, items := make([]string, 0, usual), make([]Value, 0, usual)
		r.ForEach(func(key, item gjson.Result) bool {
			keys, items = append(keys, key.Str), append(items, Value{})
			err = items[len(items)-1].fill(item, p, depth+1, room)
			return err == nil
		})
		if v.Kind, v.Text = List, ""; r.IsObject() {
			v.Kind, v.Keys = Map, append(make([]string, 0, len(keys)), keys...)
		}
		kept := append(make([]Value, 0, len(items)), items...)
		v.Items = make([]*Value, len(kept))
		for i := range kept {
			v.Items[i] = &kept[i]
		}
	}
	return err
}

// JSONCause strips a JSON error of the offsets and pointers around its cause.
func JSONCause(err error) error {
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q is repeated", syntactic.JSONPointer.LastToken())
		}
		if strings.Contains(syntactic.Err.Error(), "max depth") {
			return errTooDeep
		}
		return syntactic.Err
	}
	return err
}
