package syntax

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKeywordsNeverHideAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	some := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	filtered := 0
	for range 20_000 {
		re, err := compileRegex(some(7, "a", "A", "k", "ab", "|", "(", "(?:", "(?!", ")", "?", "*", "+", ".", `\b`, `\.`, `\d`, "^", "[ab]", "{0}", " "), some(1, "", "i", "iu"))
		if err != nil {
			continue
		}
		for range 10 {
			text := some(5, "a", "A", "b", "B", "K", "\u212a", ".", " ", "1")
			if re.keywords.ruleOut(text) {
				if filtered++; must(re.re.MatchString(text)) {
					t.Fatalf("%s matches %q, which its keywords %q rule out", re, text, re.keywords.any)
				}
			}
		}
	}
	if filtered < 1000 || !must(ParseRegex(`/\b(crash|fails?)\b/i`)).keywords.ruleOut("all is well") {
		t.Errorf("only %d texts were ruled out", filtered)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestNearest(t *testing.T) {
	for name, want := range map[string]string{"txet": "text", "Kind": "kind", "ids": "id", "qq": "q", "mid": "id", "x": "", "no": "", "label": ""} {
		if got, _ := Nearest(name, []string{"id", "q", "kind", "text"}); got != want {
			t.Errorf("the nearest to %q is %q, want %q", name, got, want)
		}
	}
	if got, ok := Nearest("kind", []string{"id", "label"}); ok {
		t.Errorf("the nearest to kind is %q", got)
	}
}

func FuzzFrontmatter(f *testing.F) {
	for _, seed := range []string{"---\na: 1\n---\nbody\n---\n", "\n---\n<<: [&a {b: 010}, *a]\n---", "---\np: {{q}}\n---\n", "---\n- !x y: z: \"\\d\n", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text, err := Text("f", []byte(text))
		if err != nil {
			return
		}
		head, start, body, err := SplitFrontmatter("f", text)
		if body != nil && !strings.Contains(text, body.Text) {
			t.Errorf("the body %q is not in the file", body.Text)
		}
		var v *Value
		if err == nil {
			v, err = ParseYAML(start, head)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "f:") || err == nil && len(text) < 1000 && !json.Valid(v.AppendJSON(nil)) {
			t.Errorf("%v, %v", v, err)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"a {{v}} b", `\{{v}} {{{ v }}}`, "{{v", "{{v.0}}{{"} {
		f.Add(seed, `{{v}} "\`)
	}
	f.Fuzz(func(t *testing.T, source, value string) {
		template, err := ParseTemplate(&Value{Text: source})
		if err != nil {
			return
		}
		empty, err := template.Render(Strings("v", ""), nil)
		filled, _ := template.Render(Strings("v", value), nil)
		if err == nil && len(filled) != len(empty)+len(template.Refs())*len(value) {
			t.Errorf("%q with %q gives %q", source, value, filled)
		}
		if body, _ := must(ParseTemplate(&Value{Text: `{"a": "<{{v}}>", "b": {{v}}}`})).RenderJSON(Strings("v", value)); len(must(ParseJSON([]byte(body))).Keys) != 2 {
			t.Errorf("%q breaks out of %s", value, body)
		}
	})
}
