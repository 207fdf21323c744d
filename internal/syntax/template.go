package syntax

import (
	"errors"
	"regexp"
	"strings"
)

// Template is text with {{name}} placeholders. It is filled in one pass, so a
// var's own text is never rendered.
type Template struct {
	// literals surround the refs: there is always one more of them.
	literals []string
	refs     []Ref
}

// Ref is a placeholder.
type Ref struct {
	Name string
	Pos  Pos
}

var reference = regexp.MustCompile(`^\{\{\s*([\pL\pN\pM_](?:[\pL\pN\pM_ ./-]*[\pL\pN\pM_])?)\s*\}\}`)

// ParseTemplate reads a scalar as a template. \{{ is a literal {{. Any other {{
// must open a placeholder, so that a slip such as {{name} is not sent as text.
func ParseTemplate(v *Value) (*Template, error) {
	t, rest, at := &Template{}, v.Text, v.Pos
	if v.Block {
		at.Line++
	}
	var literal strings.Builder
	for {
		before, after, found := strings.Cut(rest, "{{")
		if !found {
			t.literals = append(t.literals, literal.String()+rest)
			return t, nil
		}
		if v.Block {
			at.Line += strings.Count(before, "\n")
		}
		rest = rest[len(before):]
		switch m := reference.FindStringSubmatch(rest); {
		case strings.HasSuffix(before, `\`):
			literal.WriteString(before[:len(before)-1] + "{{")
			rest = after
		case strings.HasPrefix(after, "{"):
			literal.WriteString(before + "{")
			rest = rest[1:]
		case m == nil:
			line, _, _ := strings.Cut(rest, "\n")
			return nil, at.Errorf(`%q is not a placeholder; write {{name}}, or \{{ for literal braces`, Clip(line, 30))
		default:
			t.literals, t.refs = append(t.literals, literal.String()+before), append(t.refs, Ref{m[1], at})
			literal.Reset()
			rest = rest[len(m[0]):]
		}
	}
}

// Refs returns the placeholders, in order.
func (t *Template) Refs() []Ref { return t.refs }

// Render fills the template from a map of vars. escape, if given, is applied to
// each var's text.
func (t *Template) Render(vars *Value, escape func(string) string) (string, error) {
	if len(t.refs) == 0 {
		return t.literals[0], nil
	}
	var missing []error
	parts, size := append(make([]string, 0, 8), t.literals[0]), 0
	for i, ref := range t.refs {
		v, err := ref.Lookup(vars)
		if err != nil {
			missing = append(missing, err)
			continue
		}
		text := v.String()
		if escape != nil {
			text = escape(text)
		}
		if size += len(text); size > MaxFile {
			return "", ref.Pos.Errorf("the vars make this text longer than the limit of 64 MiB; use them less often")
		}
		parts = append(parts, text, t.literals[i+1])
	}
	return strings.Join(parts, ""), errors.Join(missing...)
}

// RenderJSON fills a template of JSON text, so that each var stays one value:
// escaped inside a string, and as JSON of its own outside one.
func (t *Template) RenderJSON(vars *Value) (string, error) {
	var out []byte
	inString := false
	for i, literal := range t.literals {
		if out = append(out, literal...); i == len(t.refs) {
			break
		}
		inString = inString != (strings.Count(escapes.Replace(literal), `"`)%2 == 1)
		v, err := t.refs[i].Lookup(vars)
		if err != nil {
			return "", err
		}
		if !inString {
			out = v.AppendJSON(out)
			continue
		}
		quoted := appendQuoted(nil, v.String())
		out = append(out, quoted[1:len(quoted)-1]...)
	}
	return string(out), nil
}

var escapes = strings.NewReplacer(`\\`, "", `\"`, "")

// Lookup returns the var that the placeholder names.
func (r Ref) Lookup(vars *Value) (*Value, error) {
	if v := vars.Lookup(r.Name); v != nil {
		return v, nil
	}
	known := vars.Keys
	if dot := strings.LastIndexByte(r.Name, '.'); dot > 0 {
		if parent := vars.Lookup(r.Name[:dot]); parent != nil {
			known = nil
			for _, key := range parent.Keys {
				known = append(known, r.Name[:dot+1]+key)
			}
		}
	}
	if near, ok := Nearest(r.Name, known); ok {
		return nil, r.Pos.Errorf("unknown variable %q; did you mean %q?", r.Name, near)
	}
	return nil, r.Pos.Errorf("unknown variable %q; set it under vars", r.Name)
}

// Tree is a Value whose texts, at any depth, are templates.
type Tree struct {
	source *Value
	text   *Template
	items  []*Tree
	refs   []Ref
}

// ParseTree reads every text in v as a template.
func ParseTree(v *Value) (*Tree, error) {
	t := &Tree{source: v}
	if v.Kind == String {
		text, err := ParseTemplate(v)
		if err != nil {
			return nil, err
		}
		t.text, t.refs = text, text.refs
	}
	for _, item := range v.Items {
		child, err := ParseTree(item)
		if err != nil {
			return nil, err
		}
		t.items, t.refs = append(t.items, child), append(t.refs, child.refs...)
	}
	return t, nil
}

// Literal returns a Tree of a scalar that renders as it is written.
func Literal(v *Value) *Tree { return &Tree{source: v} }

// Refs returns the placeholders of all the texts.
func (t *Tree) Refs() []Ref { return t.refs }

// Render fills every text. One that is a single placeholder becomes the var
// itself, so a list stays a list.
func (t *Tree) Render(vars *Value) (*Value, error) {
	out := *t.source
	if t.text == nil {
		out.Items = make([]*Value, len(t.items))
		errs := make([]error, len(t.items))
		for i, item := range t.items {
			out.Items[i], errs[i] = item.Render(vars)
		}
		return &out, errors.Join(errs...)
	}
	if len(t.refs) == 1 && t.text.literals[0] == "" && t.text.literals[1] == "" {
		return t.refs[0].Lookup(vars)
	}
	var err error
	out.Text, err = t.text.Render(vars, nil)
	return &out, err
}
