package promptfoo

import (
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/gauge/gauge/internal/syntax"
)

const trimNote = "gauge trims white space around an output before it checks it, and promptfoo does not"

func (g *grading) equals(a assertion) ([]check, error) {
	if value, err := g.resolve(a.value); err == nil && !value.Scalar() {
		if value.Kind == syntax.List && tagStart.MatchString(value.String()) {
			return nil, errors.New("equals of a list with placeholders has no counterpart; check each part with `json: {path: value}`")
		}
		return fitsSchema(a, mapping(field{"const", value}))
	}
	want, err := g.phrase(a, a.value)
	if err == nil && want.rendered != strings.TrimSpace(want.rendered) {
		err = errors.New("the value starts or ends with white space, which gauge trims from outputs; compare with the trimmed text")
	}
	g.note(trimNote)
	return a.as("equals", text(want.written)), err
}

func (g *grading) substring(a assertion) ([]check, error) {
	want, err := g.phrase(a, a.value)
	if a.kind == "starts-with" {
		if g.note(trimNote); want.rendered != strings.TrimLeftFunc(want.rendered, unicode.IsSpace) {
			err = errors.New("the value starts with white space, which gauge trims from outputs; leave it out")
		}
	}
	g.noteEdges(want)
	return a.as(a.kind, text(want.written)), err
}

// noteEdges notes the trimming where it could hide a match.
func (g *grading) noteEdges(p phrase) {
	if p.rendered != strings.TrimSpace(p.rendered) {
		g.note(trimNote)
	}
}

func (g *grading) substrings(a assertion) (checks []check, err error) {
	parts, err := g.phrases(a)
	if err != nil {
		return nil, err
	}
	written, patterns := list(), make([]string, len(parts))
	for i, part := range parts {
		if part.rendered == "" {
			return nil, fmt.Errorf("%s of an empty value tests nothing; give it some text", a.kind)
		}
		g.noteEdges(part)
		written.Items, patterns[i] = append(written.Items, text(part.written)), regexp.QuoteMeta(part.rendered)
	}
	switch some := a.kind == "icontains-any"; {
	case !strings.HasPrefix(a.kind, "i"):
		return a.as(a.kind, written), nil
	case some == a.negated: // All are present, or none is.
		for _, part := range written.Items {
			checks = append(checks, a.as("icontains", part)...)
		}
		return checks, nil
	case some:
		return a.as("regex", text("/"+strings.Join(patterns, "|")+"/i")), nil
	}
	return a.as("regex", text("/^(?=.*"+strings.Join(patterns, ")(?=.*")+")/is")), nil
}

// phrases reads a value that is a list, or a text with commas.
func (g *grading) phrases(a assertion) (parts []phrase, err error) {
	value, err := g.resolve(a.value)
	if err != nil {
		return nil, err
	}
	if value.Kind == syntax.List && len(value.Items) > 0 {
		for _, item := range value.Items {
			part, err := g.phrase(a, item)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return parts, nil
	}
	whole, err := g.phrase(a, a.value)
	if err != nil {
		return nil, err
	}
	r := csv.NewReader(strings.NewReader(whole.rendered))
	r.TrimLeadingSpace = true
	records, err := r.ReadAll()
	if err != nil || len(records) != 1 || strings.Contains(whole.rendered, `\"`) {
		return nil, fmt.Errorf("the value of %s does not split plainly at its commas; write it as a list", a.kind)
	}
	for _, cell := range records[0] {
		if !strings.Contains(whole.rendered, `"`+cell+`"`) {
			cell = strings.TrimSpace(cell)
		}
		parts = append(parts, literally(cell))
	}
	return parts, nil
}

// regex always writes the slashes, as promptfoo reads any in the value as text.
func (g *grading) regex(a assertion) ([]check, error) {
	pattern, err := g.phrase(a, a.value)
	if err != nil {
		return nil, err
	}
	if inlineFlags.MatchString(pattern.rendered) {
		return nil, errors.New("JavaScript has no inline flags such as (?i), so this check always failed; write it as /pattern/i")
	}
	if strings.ContainsAny(pattern.rendered, "^$") {
		g.note(trimNote)
	}
	// promptfoo reads a var as part of the pattern, and gauge as a literal.
	written := text("/" + pattern.written + "/")
	if re, err := syntax.RenderRegex(written, g.vars); err != nil || re.String() != "/"+pattern.rendered+"/" {
		written = text("/" + escape(pattern.rendered) + "/")
	}
	return a.as("regex", written), nil
}

var inlineFlags = regexp.MustCompile(`(^|[^\\])\(\?[a-z]+\)`)

func (g *grading) wordCount(a assertion) ([]check, error) {
	const words = `(output.match(/\S+/g) || []).length`
	if limit, ok := numberOf(a.value.Get("max")); ok && len(a.value.Keys) == 1 && limit >= 1 {
		return a.as("max-words", number(limit)), nil
	}
	var tests []string
	for _, bound := range []field{{" === ", a.value}, {" >= ", a.value.Get("min")}, {" <= ", a.value.Get("max")}} {
		if n, ok := numberOf(bound.value); ok {
			tests = append(tests, words+bound.key+number(n).Text)
		}
	}
	if len(tests) != max(1, len(a.value.Keys)) {
		return nil, errors.New("word-count needs a number, or min and max; give it those")
	}
	return a.as("javascript", text(strings.Join(tests, " && "))), nil
}

func (g *grading) latency(a assertion) ([]check, error) {
	limit, ok := numberOf(a.threshold)
	if !ok {
		return nil, errors.New("latency has no threshold; write it like `max-latency: 2s`")
	}
	return a.as("max-latency", text(number(limit).Text+"ms")), nil
}
