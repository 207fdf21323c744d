package promptfoo

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/gauge/gauge/internal/syntax"
)

// maxFlow is the length, as JSON, up to which a list or a mapping of scalars
// goes on one line.
const maxFlow = 70

func dumpYAML(v *syntax.Value) (string, error) {
	out, err := yaml.Dump(node(v, false), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
	return string(out), err
}

// node returns v for writing. mayFlow is false where a mapping reads better as a
// block however short it is: at the top, and as an item of a list.
func node(v *syntax.Value, mayFlow bool) *yaml.Node {
	if v.Scalar() {
		return scalarNode(v)
	}
	n := &yaml.Node{Kind: yaml.SequenceNode}
	if v.Kind == syntax.Map {
		n.Kind = yaml.MappingNode
	}
	for i, item := range v.Items {
		if v.Kind == syntax.Map {
			n.Content = append(n.Content, scalarNode(text(v.Keys[i])))
		}
		n.Content = append(n.Content, node(item, v.Kind == syntax.Map && v.Keys[i] != "assert"))
	}
	needsLines := func(item *syntax.Value) bool { return !item.Scalar() || strings.Contains(item.Text, "\n") }
	if mayFlow && !slices.ContainsFunc(v.Items, needsLines) && len(v.String()) <= maxFlow {
		n.Style = yaml.FlowStyle
	}
	return n
}

// blockText is text that a literal block holds exactly, wherever it is placed.
var blockText = regexp.MustCompile(`^[^\s\pC\pZ](?:[^\pC\p{Zl}\p{Zp}]|[\n\t])*[^\s\pC\pZ]\n?$`)

func scalarNode(v *syntax.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	switch {
	case v.Kind == syntax.Null:
		n.Value = "null"
	case v.Kind != syntax.String:
	case v.Block && strings.Contains(v.Text, "\n") && blockText.MatchString(v.Text):
		n.Tag, n.Style = "!!str", yaml.LiteralStyle
	case strings.ContainsAny(v.Text, "\n\u0085\u2028\u2029") || v.Text == "<<":
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
	default:
		n.Tag = "!!str"
	}
	return n
}
