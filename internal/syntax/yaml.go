package syntax

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a document with its aliases expanded.
const (
	maxDepth         = 100
	maxExpandedBytes = 4 * MaxFile
	// maxValues bounds a piece of JSON. YAML may have aliasFactor more for each
	// value that is written out, so that any number of cases can share a few.
	maxValues, aliasFactor = 1_000_000, 10
)

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)

// ParseYAML reads one YAML document, whose first line is at start. An empty
// document is Null.
func ParseYAML(start Pos, text string) (*Value, error) {
	c := converter{start: start, text: text, anchored: map[*yaml.Node]converted{}}
	dec := yaml.NewDecoder(strings.NewReader(text))
	root := &Value{Kind: Null, Pos: start}
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, c.syntaxError(err)
		}
		if len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root.Kind != Null {
			return nil, c.pos(doc.Line).Errorf("a second YAML document starts here; keep one to a file")
		}
		top, err := c.convert(doc.Content[0], 0)
		if err != nil {
			return nil, err
		}
		root = top.value
	}
}

type converter struct {
	start    Pos
	text     string
	anchored map[*yaml.Node]converted
	// written counts the values so far, and aliased those that aliases stand for.
	written, aliased int
}

// converted is a value with the bytes, values and depth that it has once expanded.
type converted struct {
	value              *Value
	size, count, depth int
}

func (c *converter) pos(line int) Pos {
	if c.start.Line == 0 {
		return c.start
	}
	return Pos{c.start.File, c.start.Line + max(line, 1) - 1}
}

func (c *converter) convert(n *yaml.Node, level int) (converted, error) {
	at := c.pos(n.Line)
	if c.written++; n.Kind == yaml.AliasNode {
		target, done := c.anchored[n.Alias]
		if !done {
			return converted{}, at.Errorf("the alias *%s refers to itself; write the value out", n.Value)
		}
		if c.aliased += target.count; c.aliased > maxValues+aliasFactor*c.written {
			return converted{}, at.Errorf("aliases expand past the limit of a million values; repeat less, and put what all cases share at the top of the eval")
		}
		shared := *target.value
		shared.Pos, shared.Block = at, false
		target.value = &shared
		return target, nil
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.ShortTag(), "!!") {
		return converted{}, at.Errorf("YAML reads %s as a tag; %s", n.Tag, c.quoteRemedy(n.Line, "put the text in quotes"))
	}
	out := converted{value: &Value{Pos: at}, size: len(n.Value), count: 1}
	if n.Kind == yaml.ScalarNode {
		out.value.Kind, out.value.Text, out.value.Block = scalarKind(n), n.Value, n.Style&yaml.LiteralStyle != 0
	} else if level <= maxDepth {
		if err := c.fill(&out, n, level); err != nil {
			return converted{}, err
		}
	}
	if level+out.depth > maxDepth {
		return converted{}, at.Errorf("%w; flatten it", errTooDeep)
	}
	if out.size > maxExpandedBytes {
		return converted{}, at.Errorf("aliases expand past the limit of 256 MiB; repeat less")
	}
	if n.Anchor != "" {
		c.anchored[n] = out
	}
	return out, nil
}

// fill converts the children of a list or a mapping.
func (c *converter) fill(out *converted, n *yaml.Node, level int) error {
	v := out.value
	for _, child := range n.Content {
		item, err := c.convert(child, level+1)
		if err != nil {
			return err
		}
		out.size, out.count, out.depth = out.size+item.size, out.count+item.count, max(out.depth, item.depth+1)
		v.Items = append(v.Items, item.value)
	}
	if v.Kind = List; n.Kind == yaml.SequenceNode {
		return nil
	}
	pairs := v.Items
	v.Kind, v.Items = Map, make([]*Value, 0, len(pairs)/2)
	seen := make(map[string]int, len(pairs)/2)
	var merged []*Value
	for i := 0; i < len(pairs); i += 2 {
		key, item := pairs[i], pairs[i+1]
		switch first, repeated := seen[key.Text]; {
		case !key.Scalar():
			return key.Pos.Errorf("YAML reads {{…}} as a mapping; %s", c.quoteRemedy(n.Content[i].Line, `put it in quotes: "{{…}}"`))
		case n.Content[i].ShortTag() == "!!merge" && item.Kind == List:
			merged = append(merged, item.Items...)
		case n.Content[i].ShortTag() == "!!merge":
			merged = append(merged, item)
		case repeated:
			return key.Pos.Errorf("the key %q is already on line %d; keep one", key.Text, first)
		default:
			seen[key.Text], item.Pos = key.Pos.Line, key.Pos
			v.Keys, v.Items = append(v.Keys, key.Text), append(v.Items, item)
		}
	}
	for _, base := range merged {
		if base.Kind != Map {
			return base.Pos.Errorf("<< merges %s; give it a mapping", base.describe())
		}
		rest := base.Without(v.Keys...)
		v.Keys, v.Items = append(v.Keys, rest.Keys...), append(v.Items, rest.Items...)
	}
	return nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func scalarKind(n *yaml.Node) Kind {
	switch n.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		if strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false") {
			return Bool
		}
	case "!!int", "!!float":
		if jsonNumber.MatchString(n.Value) {
			return Number
		}
	}
	return String
}
