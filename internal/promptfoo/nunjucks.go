package promptfoo

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// template is the part of Nunjucks that gauge can express: text and plain vars.
type template struct {
	// literals surround the paths: there is always one more of them.
	literals, paths []string
}

var (
	tagStart = regexp.MustCompile(`\{[{%#]`)
	varTag   = regexp.MustCompile(`^\{\{\s*([\pL_][\pL\pN_]*(?:\.[\pL_][\pL\pN_]*|\[\d+\]|\["\w+"\]|\['\w+'\])*)\s*\}\}`)
	// plainTag is a comment, or a raw block with its text.
	plainTag  = regexp.MustCompile(`(?s)^(?:\{#[^-].*?#\}|\{%\s*raw\s*%\}(.*?)\{%\s*endraw\s*%\})`)
	subscript = strings.NewReplacer("[", ".", "]", "", `"`, "", "'", "")
)

func parseTemplate(source string) (template, error) {
	var t template
	literal := ""
	for {
		at := tagStart.FindStringIndex(source)
		if at == nil {
			t.literals = append(t.literals, literal+source)
			return t, nil
		}
		literal, source = literal+source[:at[0]], source[at[0]:]
		if m := plainTag.FindStringSubmatch(source); m != nil {
			literal, source = literal+m[1], source[len(m[0]):]
		} else if m := varTag.FindStringSubmatch(source); m != nil {
			t.literals, t.paths = append(t.literals, literal), append(t.paths, subscript.Replace(m[1]))
			literal, source = "", source[len(m[0]):]
		} else {
			return template{}, fmt.Errorf("%q is Nunjucks beyond a plain {{var}}; put its result in a var", firstTag(source))
		}
	}
}

func firstTag(source string) string {
	line, _, _ := strings.Cut(source, "\n")
	if end := strings.IndexByte(line, '}'); end >= 0 {
		line = line[:len(line)-len(strings.TrimLeft(line[end:], "}"))]
	}
	return syntax.Clip(line, 40)
}

// join writes the template out, with each literal and each path passed through a function.
func (t template) join(literal, path func(string) string) string {
	var b strings.Builder
	for i, p := range t.paths {
		b.WriteString(literal(t.literals[i]) + path(p))
	}
	return b.String() + literal(t.literals[len(t.paths)])
}

func verbatim(s string) string { return s }

// escape keeps gauge from reading any of s as a placeholder.
func escape(s string) string { return strings.ReplaceAll(s, "{{", `\{{`) }

func escaped(v *syntax.Value) *syntax.Value {
	return mapTexts(v, func(v *syntax.Value) string { return escape(v.Text) })
}

// String returns the template in gauge's syntax.
func (t template) String() string {
	return t.join(escape, func(path string) string { return "{{" + path + "}}" })
}

// render returns the text that promptfoo makes, where a missing var is empty.
func (t template) render(vars *syntax.Value) (string, error) {
	var err error
	out := t.join(verbatim, func(path string) string {
		v := vars.Lookup(path)
		if v != nil {
			return printed(v)
		}
		if head, _, _ := strings.Cut(path, "."); head == "env" || head == "_conversation" || strings.HasSuffix(path, ".length") {
			err = fmt.Errorf("{{%s}} is not one of the test's vars; put its value in a var", path)
		}
		return ""
	})
	return out, err
}

// renders reports whether gauge makes want of its template source.
func renders(source string, vars *syntax.Value, want string) bool {
	t, err := syntax.ParseTemplate(text(source))
	if err != nil {
		return false
	}
	got, err := t.Render(vars, nil)
	return err == nil && got == want
}

// phrase is an assertion's text, for one case.
type phrase struct {
	// written is for gauge. It keeps its placeholders where gauge fills them as
	// promptfoo does, and has them filled in where it does not.
	written  string
	rendered string
}

func literally(s string) phrase { return phrase{escape(s), s} }

func parsePhrase(source string, vars *syntax.Value) (phrase, error) {
	t, err := parseTemplate(source)
	if err != nil {
		return phrase{}, err
	}
	rendered, err := t.render(vars)
	if renders(t.String(), vars, rendered) {
		return phrase{t.String(), rendered}, err
	}
	return literally(rendered), err
}
