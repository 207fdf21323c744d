package gauge

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// Spec is an eval file, as plain data. [Plan] checks what it refers to.
type Spec struct {
	// File is the eval's name in reports and baselines. Its data file is
	// relative to it.
	File string `json:"-"`

	Provider Providers
	Scenario Scenario
	Vars     *Value
	// Prompt is a Markdown eval's body.
	Prompt *Value
	// Turns make each case a conversation. A Prompt comes before them.
	Turns  []Turn
	Tools  []Tool
	Params llm.Params
	Schema *Value
	Assert Assertions
	Cases  Cases

	Judge     *ProviderSpec
	Embedding *ProviderSpec
	Timeout   time.Duration
	Repeat    int `min:"1"`
	// MinPassRate judges the eval by its rate, and not by every case.
	MinPassRate *float64 `min:"0" max:"1"`
	// Slices are vars, for each value of which the rate is reported.
	Slices []string

	// faulty is set when the file had errors, so that parts may be missing.
	faulty bool
}

// Scenario sets up the world before the prompt runs.
type Scenario struct {
	System *Value
	// Vars are the base layer. They are rendered once with the case's vars.
	Vars *Value
}

// Turn is a user's message, and what to assert of the reply to it.
type Turn struct {
	User   *Value `required:""`
	Assert Assertions
}

// Tool is offered to the model. If it has a Result, gauge answers its calls with that.
type Tool struct {
	Name               string `required:""`
	Description        string
	Parameters, Result *Value
	Pos                Pos
}

// Cases are an eval's inputs: written inline, or the rows of a data file. With
// neither, the eval is one case.
type Cases struct {
	Inline []CaseSpec
	File   string
	Pos    Pos
}

// CaseSpec is one input. Its vars win over the eval's, and its assertions
// follow them. Its Turns replace the eval's prompt and turns.
type CaseSpec struct {
	Name   string
	Vars   *Value
	Turns  []Turn
	Assert Assertions
	Pos    Pos
}

// DecodeValue reads a list of cases, or a file's name.
func (c *Cases) DecodeValue(v *Value) error {
	c.Pos = v.Pos
	switch {
	case v.Kind == syntax.String && v.Text != "":
		c.File = v.Text
		return nil
	case v.Kind != syntax.List || len(v.Items) == 0:
		return errors.New(`there are no cases here; list them, each after "- ", or name a data file`)
	}
	return v.Decode(&c.Inline)
}

// Assertion is a check, such as `contains: refund`.
type Assertion struct {
	Name string
	Arg  *Value
}

// Assertions are an `assert` list.
type Assertions []Assertion

// DecodeValue reads a list of one-key mappings, or of bare names.
func (a *Assertions) DecodeValue(v *Value) error {
	if v.Kind != syntax.List {
		return errors.New(`assert is not a list; start each assertion with "- "`)
	}
	var errs []error
	for _, item := range v.Items {
		switch {
		case item.Kind == syntax.String:
			*a = append(*a, Assertion{item.Text, &Value{Kind: syntax.Null, Pos: item.Pos}})
		case item.Kind == syntax.Map && len(item.Keys) == 1:
			*a = append(*a, Assertion{item.Keys[0], item.Items[0]})
		default:
			errs = append(errs, item.Pos.Errorf(`an assertion has one key, as in "- contains: refund"; give each its own "- ", and indent its options under it`))
		}
	}
	return errors.Join(errs...)
}

// ParseSpec reads an eval: YAML if name ends in .yaml or .yml, and otherwise
// Markdown with YAML frontmatter. It reports every fault that it finds, and with
// them returns as much of the Spec as it could read, or nil.
func ParseSpec(name string, src []byte) (*Spec, error) {
	name = filepath.ToSlash(filepath.Clean(name))
	text, err := syntax.Text(name, src)
	if err != nil {
		return nil, err
	}
	top := Pos{File: name, Line: 1}
	start := top
	var body *Value
	if ext := strings.ToLower(filepath.Ext(name)); ext != ".yaml" && ext != ".yml" {
		if text, start, body, err = syntax.SplitFrontmatter(name, text); err != nil {
			return nil, err
		}
	}
	root, err := syntax.ParseYAML(start, text)
	if err != nil {
		return nil, err
	}
	if root.Kind == syntax.Null {
		root = &Value{Kind: syntax.Map, Pos: top}
	}
	spec := &Spec{File: name}
	var problems syntax.Problems
	problems.Add(root.Decode(spec))
	problems.Add(checkEmpty(root))
	if body != nil && spec.Prompt != nil {
		problems.Add(spec.Prompt.Pos.Errorf("there is a prompt here and another in the body; keep one"))
	} else if body != nil {
		spec.Prompt = body
	}
	spec.faulty = problems.Err() != nil
	return spec, problems.Err()
}

// checkEmpty finds an `assert:` or `cases:` with nothing under it, which is how
// a slip in the indentation looks.
func checkEmpty(v *Value) error {
	var errs []error
	for _, key := range []string{"assert", "cases", "turns"} {
		item := v.Get(key)
		if item != nil && item.Kind == syntax.Null {
			errs = append(errs, item.Pos.Errorf("%s is empty; indent its items under it, or remove it", key))
		} else if item != nil && key != "assert" {
			for _, c := range item.Items {
				errs = append(errs, checkEmpty(c))
			}
		}
	}
	return errors.Join(errs...)
}
