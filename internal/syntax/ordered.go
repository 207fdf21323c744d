package syntax

import "errors"

// Ordered is a mapping that keeps its order.
type Ordered[T any] []Entry[T]

// Entry is a key of an Ordered, with its value.
type Entry[T any] struct {
	Key   string
	Value T
}

// DecodeValue reads a mapping. A key with no value has the zero one.
func (o *Ordered[T]) DecodeValue(v *Value) error {
	if v.Kind != Map {
		return errors.New("this is not a mapping; write each entry as name: {…}")
	}
	*o = make(Ordered[T], len(v.Keys))
	errs := make([]error, len(v.Keys))
	for i, key := range v.Keys {
		item := v.Items[i]
		if item.Kind == Null {
			item = &Value{Kind: Map, Pos: item.Pos}
		}
		(*o)[i].Key, errs[i] = key, item.DecodeAs(key, &(*o)[i].Value)
	}
	return errors.Join(errs...)
}

// Keys returns the keys, in order.
func (o Ordered[T]) Keys() []string {
	keys := make([]string, len(o))
	for i, e := range o {
		keys[i] = e.Key
	}
	return keys
}
