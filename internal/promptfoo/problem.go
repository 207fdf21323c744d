package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// report records a problem once, however many cases share it.
func (im *importer) report(err error) {
	if !im.reported[err.Error()] {
		im.reported[err.Error()] = true
		im.Problems = append(im.Problems, err)
	}
}

// differs reports a change of meaning that leaves every check in place.
func (im *importer) differs(at syntax.Pos, format string, args ...any) {
	im.report(at.Errorf(format, args...))
}

// lost reports a problem that must keep a case from passing, and returns the
// placeholder that does so. err is placed at at, unless it has a place.
func (im *importer) lost(at syntax.Pos, err error) check {
	err = syntax.Split(at.Wrap(err))[0]
	im.report(err)
	// gauge refuses a {{var}} in code, and to JavaScript \{ is a brace.
	message := strings.ReplaceAll(jsString("TODO "+err.Error()), "{{", `\{\{`)
	return check{name: "javascript", arg: code("throw new Error(" + message + ")"), placeholder: true}
}

// lostf is lost for a new error.
func (im *importer) lostf(at syntax.Pos, format string, args ...any) check {
	return im.lost(at, fmt.Errorf(format, args...))
}

// unknownKeys returns a placeholder for each key of v that is not known, as
// nothing says that it did not decide a verdict.
func (im *importer) unknownKeys(v *syntax.Value, known []string) (placeholders []check) {
	if v == nil {
		return nil
	}
	for i, key := range v.Keys {
		if slices.Contains(known, key) || v.Items[i].Kind == syntax.Null {
			continue
		}
		remedy := cmp.Or(keyRemedies[key], "do without it, and delete the placeholder")
		if near, ok := syntax.Nearest(key, known); ok && keyRemedies[key] == "" {
			remedy = fmt.Sprintf("if you meant %q, fix it and import again", near)
		}
		placeholders = append(placeholders, im.lostf(v.Items[i].Pos, "%q has no counterpart in gauge; %s", key, remedy))
	}
	return placeholders
}

var keyRemedies = map[string]string{
	"transform":       "do the same work inside a javascript assertion",
	"postprocess":     "do the same work inside a javascript assertion",
	"transformVars":   "write out the vars that it makes",
	"rubricPrompt":    "put its instructions in the llm-judge rubric",
	"threshold":       "a case passes only if every assertion does, so keep those that must",
	"providerOutput":  "grade a saved output with the echo provider",
	"storeOutputAs":   "write the conversation as one case with turns",
	"extensions":      "run the hooks before or after gauge",
	"nunjucksFilters": "put the filtered text in a var",
}

func (im *importer) note(text string) {
	if !slices.Contains(im.Notes, text) {
		im.Notes = append(im.Notes, text)
	}
}

func byPlace(a, b error) int {
	place := func(err error) syntax.Pos {
		if placed, ok := errors.AsType[*syntax.Error](err); ok {
			return placed.Pos
		}
		return syntax.Pos{}
	}
	p, q := place(a), place(b)
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line))
}
