package syntax

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Decoder is a type that reads itself from a Value.
type Decoder interface {
	DecodeValue(*Value) error
}

// Decode fills into, a pointer, from v, and reports every fault together.
//
// A struct's keys are its fields' json tags, or their names with a small first
// letter. An unknown key is an error. The tags required, min and max constrain
// a field; an empty value leaves it unset. A *Value field takes the value as it
// is, a Pos field takes the struct's position, and a list of text accepts a
// single text.
func (v *Value) Decode(into any) error { return v.DecodeAs("the value", into) }

// DecodeAs is Decode, with the name that errors should give v.
func (v *Value) DecodeAs(name string, into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("cannot decode into %T, which is not a pointer", into)
	}
	return decode(v, target.Elem(), name)
}

// DecodeBeside is Decode into a struct, for a map whose other keys were taken
// out already. Those are still suggested for a misspelt one.
func (v *Value) DecodeBeside(into any, others []string) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return v.Decode(into)
	}
	return decodeStruct(v, target.Elem(), "the value", others)
}

func decode(v *Value, out reflect.Value, name string) error {
	switch target := out.Addr().Interface().(type) {
	case **Value:
		*target = v
		return nil
	case Decoder:
		return v.Pos.Wrap(target.DecodeValue(v))
	case *time.Duration:
		d, err := time.ParseDuration(v.Text)
		if err != nil || d <= 0 {
			return mismatch(v, name, "a time with its unit, such as 30s or 2m")
		}
		*target = d
		return nil
	case encoding.TextUnmarshaler:
		if !v.Scalar() {
			return mismatch(v, name, "text")
		}
		return v.Pos.Wrap(target.UnmarshalText([]byte(v.Text)))
	}
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		return decode(v, out.Elem(), name)
	case reflect.Struct:
		return decodeStruct(v, out, name, nil)
	case reflect.Slice:
		return decodeList(v, out, name)
	case reflect.Map:
		return decodeMap(v, out, name)
	}
	return decodeScalar(v, out, name)
}

func mismatch(v *Value, name, want string) error {
	return v.Pos.Errorf("%s is %s; make it %s", name, v.describe(), want)
}

func decodeScalar(v *Value, out reflect.Value, name string) error {
	text := strings.TrimSpace(v.Text)
	switch {
	case out.Kind() == reflect.String:
		if !v.Scalar() {
			return mismatch(v, name, "text, in quotes if it has brackets or a colon")
		}
		out.SetString(v.Text)
	case out.Kind() == reflect.Bool:
		if text = strings.ToLower(text); text != "true" && text != "false" {
			return mismatch(v, name, "true or false")
		}
		out.SetBool(text == "true")
	case out.CanInt():
		n, err := strconv.ParseInt(text, 10, out.Type().Bits())
		if err != nil {
			return mismatch(v, name, "a whole number")
		}
		out.SetInt(n)
	case out.CanFloat():
		f, err := strconv.ParseFloat(text, out.Type().Bits())
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return mismatch(v, name, "a number")
		}
		out.SetFloat(f)
	default:
		return fmt.Errorf("cannot decode into a %s", out.Type())
	}
	return nil
}

func decodeList(v *Value, out reflect.Value, name string) error {
	items := v.Items
	if v.Kind != List {
		elem := out.Type().Elem()
		if v.Kind == Null || !v.Scalar() || elem.Kind() != reflect.String && !reflect.PointerTo(elem).Implements(reflect.TypeFor[Decoder]()) {
			return mismatch(v, name, `a list, with "- " before each item`)
		}
		items = []*Value{v}
	}
	out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
	errs := make([]error, len(items))
	for i, item := range items {
		errs[i] = decode(item, out.Index(i), "an item of "+name)
	}
	return errors.Join(errs...)
}

func decodeMap(v *Value, out reflect.Value, name string) error {
	if v.Kind != Map {
		return mismatch(v, name, "a mapping of key: value")
	}
	out.Set(reflect.MakeMapWithSize(out.Type(), len(v.Keys)))
	errs := make([]error, len(v.Keys))
	for i, key := range v.Keys {
		item := reflect.New(out.Type().Elem()).Elem()
		errs[i] = decode(v.Items[i], item, key)
		out.SetMapIndex(reflect.ValueOf(key).Convert(out.Type().Key()), item)
	}
	return errors.Join(errs...)
}

func decodeStruct(v *Value, out reflect.Value, name string, others []string) error {
	layout := layoutOf(out.Type())
	if v.Kind != Map {
		return mismatch(v, name, "a mapping with the keys "+strings.Join(layout.keys, ", "))
	}
	if layout.pos != nil {
		out.FieldByIndex(layout.pos).Set(reflect.ValueOf(v.Pos))
	}
	var errs []error
	var misspelt []string
	for i, key := range v.Keys {
		item, at := v.Items[i], slices.Index(layout.keys, key)
		if at < 0 {
			near, _ := Nearest(key, layout.keys)
			misspelt = append(misspelt, near)
			errs = append(errs, item.Pos.Errorf("unknown key %q; %s", key, Suggest(key, slices.Concat(layout.keys, others))))
			continue
		}
		field := layout.fields[at]
		if item.Kind == Null && field.Type != reflect.TypeOf(item) {
			continue
		}
		err := decode(item, out.FieldByIndex(field.Index), key)
		if err == nil {
			err = checkRange(item, key, field.Tag)
		}
		errs = append(errs, err)
	}
	for i, key := range layout.keys {
		_, required := layout.fields[i].Tag.Lookup("required")
		if item := v.Get(key); required && (item == nil || item.Kind == Null) && !slices.Contains(misspelt, key) {
			errs = append(errs, v.Pos.Errorf("%q is missing; add it", key))
		}
	}
	return errors.Join(errs...)
}

func checkRange(v *Value, name string, tag reflect.StructTag) error {
	least, most := tag.Get("min"), tag.Get("max")
	if least == "" {
		return nil
	}
	// The value has decoded as a number already, and the tags are constants.
	n, _ := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
	low, _ := strconv.ParseFloat(least, 64)
	high, _ := strconv.ParseFloat(cmp.Or(most, "Inf"), 64)
	switch {
	case n >= low && n <= high:
		return nil
	case most == "":
		return mismatch(v, name, least+" or more")
	}
	return mismatch(v, name, "a number from "+least+" to "+most)
}

// layout is how a struct type maps to keys.
type layout struct {
	keys   []string
	fields []reflect.StructField
	pos    []int
}

// Fields streams the keys that Decode takes for a struct type, with their fields.
func Fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		l := layoutOf(t)
		for i, key := range l.keys {
			if !yield(key, l.fields[i]) {
				return
			}
		}
	}
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{}
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous || !f.IsExported():
		case f.Type == reflect.TypeFor[Pos]():
			l.pos = f.Index
		case key != "-":
			l.keys = append(l.keys, cmp.Or(key, strings.ToLower(f.Name[:1])+f.Name[1:]))
			l.fields = append(l.fields, f)
		}
	}
	layouts.Store(t, l)
	return l
}
