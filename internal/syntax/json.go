package syntax

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// ReadJSON reads the decoder's next value. Every part of it is placed at p.
func ReadJSON(dec *jsontext.Decoder, p Pos) (*Value, error) {
	if dec.StackDepth() > maxDepth {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	}
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	v := &Value{Pos: p}
	switch token.Kind() {
	case '{':
		v.Kind = Map
	case '[':
		v.Kind = List
	case '0':
		v.Kind = Number
	case 't', 'f':
		v.Kind = Bool
	case 'n':
		v.Kind = Null
	}
	if v.Scalar() {
		v.Text = token.String()
		return v, nil
	}
	for next := dec.PeekKind(); next != '}' && next != ']'; next = dec.PeekKind() {
		if v.Kind == Map {
			key, err := dec.ReadToken()
			if err != nil {
				return nil, err
			}
			v.Keys = append(v.Keys, key.String())
		}
		item, err := ReadJSON(dec, p)
		if err != nil {
			return nil, err
		}
		v.Items = append(v.Items, item)
	}
	_, err = dec.ReadToken()
	return v, err
}

// JSONCause strips a JSON error of the offsets and pointers around its cause.
func JSONCause(err error) error {
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %q is repeated", syntactic.JSONPointer.LastToken())
		}
		return syntactic.Err
	}
	return err
}

// ParseJSON reads one JSON value, with nothing after it.
func ParseJSON(text []byte) (*Value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimSpace(text)))
	v, err := ReadJSON(dec, Pos{})
	if err == nil && len(dec.UnreadBuffer()) > 0 {
		err = errors.New("more text follows the value")
	}
	return v, JSONCause(err)
}
