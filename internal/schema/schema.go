// Package schema checks JSON text against a user's JSON Schema.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gauge/gauge/internal/syntax"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	// JSON is the schema as it is sent to a model. Its keywords are sorted, so
	// their order does not matter to the cache; its properties keep their order,
	// which the reply follows.
	JSON []byte
}

const location = "gauge:///schema.json"

// Compile checks and compiles a schema. A $ref may only point inside it.
func Compile(v *syntax.Value) (*Schema, error) {
	if v.Kind != syntax.Map {
		return nil, v.Pos.Errorf("the schema is not a mapping; write a JSON Schema, such as { type: object }")
	}
	var problems syntax.Problems
	s := &Schema{JSON: normalise(v, &problems).AppendJSON(nil)}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.UseRegexpEngine(compilePattern)
	c.AssertFormat()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.JSON))
	if err == nil {
		err = c.AddResource(location, doc)
	}
	if err == nil {
		s.compiled, err = c.Compile(location)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = errors.New(describe(invalid.Err))
	}
	if err != nil {
		return nil, v.Pos.Errorf("invalid JSON Schema: %s; fix the schema", strings.ReplaceAll(err.Error(), location, ""))
	}
	return s, nil
}

// Mismatch says how text breaks the schema, and is empty if it does not. An
// error means that it could not be checked.
func (s *Schema) Mismatch(text string) (mismatch string, err error) {
	text, mismatch = JSON(text)
	if mismatch != "" {
		return mismatch, nil
	}
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return "", err
	}
	defer func() {
		if cause := recover(); cause != nil {
			gaveUp, ok := cause.(patternError)
			if !ok {
				panic(cause)
			}
			err = gaveUp.error
		}
	}()
	if err := s.compiled.Validate(doc); err != nil {
		return describe(err), nil
	}
	return "", nil
}

var fence = regexp.MustCompile("(?s)^(?:```|~~~)[\\w-]*[ \\t]*\\r?\\n?(.*?)\\s*(?:```|~~~)$")

// JSON unwraps one code fence around the whole of text, and says why what is
// left is not JSON, if it is not.
func JSON(text string) (unwrapped, problem string) {
	if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
		if m := fence.FindStringSubmatch(text); m != nil {
			text = m[1]
		}
	}
	if !jsontext.Value(text).IsValid() {
		_, err := syntax.ParseJSON([]byte(text))
		return text, fmt.Sprintf("the output is not JSON: %v", err)
	}
	return text, ""
}

// describe puts the leaves of a validation error on one line.
func describe(err error) string {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	const maxShown = 5
	var leaves []string
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 {
			leaves = append(leaves, strings.TrimPrefix(e.Error(), "at '': "))
		}
		for _, cause := range e.Causes {
			walk(cause)
		}
	}
	walk(failure)
	slices.Sort(leaves)
	leaves = slices.Compact(leaves)
	return strings.Join(leaves[:min(len(leaves), maxShown)], "; ")
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("a $ref may only point inside the schema")
}

// pattern gives the validator JavaScript's regexes. Its interface has no room
// for an error, so one is carried out of it by a panic.
type pattern struct {
	*syntax.Regex
	source string
}

type patternError struct{ error }

func compilePattern(source string) (jsonschema.Regexp, error) {
	flags := "/"
	if strings.Contains(source, `\p{`) {
		flags = "/u"
	}
	re, err := syntax.ParseRegex("/" + source + flags)
	return pattern{re, source}, err
}

func (p pattern) String() string { return p.source }

func (p pattern) MatchString(text string) bool {
	ok, err := p.Match(text)
	if err != nil {
		panic(patternError{err})
	}
	return ok
}
