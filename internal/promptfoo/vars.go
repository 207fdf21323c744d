package promptfoo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

const (
	// maxCombinations bounds the cases that one test's lists may multiply into.
	maxCombinations = 10_000
	// maxVarDepth bounds a chain of vars that use one another.
	maxVarDepth = 5
	maxVarBytes = 4 << 20
)

// combinations returns the vars of each case that a test stands for. A list that
// starts with a text gives a case for each element, and a glob for each file.
func (im *importer) combinations(vars *syntax.Value) ([]*syntax.Value, error) {
	all := []*syntax.Value{mapping()}
	for i, name := range vars.Keys {
		choices, err := im.choices(vars.Items[i])
		if err != nil {
			return nil, vars.Items[i].Pos.Wrap(err)
		}
		if len(all)*len(choices) > maxCombinations {
			return nil, vars.Items[i].Pos.Errorf("the lists multiply into more than %d cases; put the cases in a data file", maxCombinations)
		}
		var next []*syntax.Value
		for _, earlier := range all {
			for _, choice := range choices {
				next = append(next, syntax.Merge(earlier, mapping(field{name, choice})))
			}
		}
		all = next
	}
	return all, nil
}

func (im *importer) choices(v *syntax.Value) (choices []*syntax.Value, err error) {
	if v.Kind == syntax.List && len(v.Items) > 0 && v.Items[0].Kind == syntax.String {
		return v.Items, nil
	}
	if !isReference(v) || !strings.Contains(v.Text, "*") {
		return []*syntax.Value{v}, nil
	}
	paths, err := im.matches(v.Text)
	for _, path := range paths {
		choices = append(choices, &syntax.Value{Text: fileScheme + im.reference(path), Pos: v.Pos})
	}
	return choices, err
}

// settle returns vars with the values that promptfoo's prompt would get, as
// gauge reads no file for a var and renders none.
func (im *importer) settle(vars *syntax.Value) (settled *syntax.Value, blocks []check) {
	loaded := &syntax.Value{Kind: syntax.Map, Keys: vars.Keys, Items: slices.Clone(vars.Items)}
	for i, v := range vars.Items {
		if value, err := im.load(v); err != nil {
			blocks = append(blocks, im.lost(v.Pos, err))
		} else {
			loaded.Items[i] = value
		}
	}
	settled = mapping()
	for i, v := range loaded.Items {
		name := vars.Keys[i]
		if (name == "assert" || name == "asserts") && !v.Scalar() || (name == "cases" || name == "turns") && v.Lookup("0.assert") != nil {
			blocks = append(blocks, im.lostf(v.Pos, "%s is indented under vars, where it never ran; line it up with vars, and import again", name))
			continue
		}
		value, err := renderVar(v, loaded, 0)
		if err != nil {
			value, blocks = v, append(blocks, im.lost(v.Pos, err))
		}
		settled.Keys, settled.Items = append(settled.Keys, name), append(settled.Items, value)
	}
	return settled, blocks
}

var mediaFile = regexp.MustCompile(`(?i)\.(pdf|png|jpe?g|gif|webp|bmp|svg|tiff?|mp[34]|m4a|wav|ogg|flac|webm|mov)$`)

func (im *importer) load(v *syntax.Value) (*syntax.Value, error) {
	switch {
	case v.Kind == syntax.Number || v.Kind == syntax.Bool:
		return &syntax.Value{Kind: v.Kind, Text: printed(v), Pos: v.Pos}, nil
	case v.Kind != syntax.String:
		return v, nil
	case strings.HasPrefix(v.Text, "package:") || isReference(v) && mediaFile.MatchString(v.Text):
		return nil, fmt.Errorf("%s is not a text file; put the text in the var", v.Text)
	case isReference(v) && extension(v.Text) == ".json": // Unlike YAML, it is not parsed.
		content, err := im.readText(im.locate(v.Text))
		return &syntax.Value{Text: strings.TrimSpace(content), Pos: v.Pos}, err
	}
	content, err := im.resolve(v)
	if err != nil {
		return nil, err
	}
	return &syntax.Value{Text: strings.TrimSuffix(content.String(), "\n"), Pos: v.Pos}, nil
}

// renderVar fills in the vars that a var uses. As in promptfoo, the placeholder
// of a var that is not set stays.
func renderVar(v, vars *syntax.Value, depth int) (*syntax.Value, error) {
	if v.Kind != syntax.String || !tagStart.MatchString(v.Text) {
		return v, nil
	}
	t, err := parseTemplate(v.Text)
	if err != nil {
		return nil, err
	}
	unset := 0
	rendered := t.join(verbatim, func(path string) string {
		used := vars.Lookup(path)
		switch {
		case err != nil:
		case used == nil:
			unset++
			_, err = template{[]string{"", ""}, []string{path}}.render(vars)
		case depth == maxVarDepth:
			err = fmt.Errorf("{{%s}} leads through more than %d vars; write its text out", path, maxVarDepth)
		default:
			if used, err = renderVar(used, vars, depth+1); err == nil {
				return printed(used)
			}
		}
		return "{{" + path + "}}"
	})
	if len(rendered) > maxVarBytes && err == nil {
		err = errors.New("the vars that this one uses make it over 4 MiB; move the text to the prompt")
	}
	if unset > 0 && unset == len(t.paths) {
		rendered = v.Text
	}
	return &syntax.Value{Text: rendered, Pos: v.Pos}, err
}
