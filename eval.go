package gauge

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// eval is a Spec, compiled.
type eval struct {
	spec   *Spec
	system *syntax.Template
	// plainVars are the scenario's vars that have no placeholders, and
	// renderedVars those that do.
	plainVars    *Value
	renderedVars []scenarioVar
	// shared is what every case has, and own what each inline case adds.
	shared         script
	own            []script
	schema         *schema.Schema
	schemaOverruns overruns
	tools          []llm.Tool
	results        map[string]*syntax.Tree
	// providerRefs are the vars that its providers' own templates use.
	providerRefs []syntax.Ref
	// columns are what its templates use of a data file.
	columns rows.Columns
	// nameColumn names a data file's cases, if any column does.
	nameColumn string

	variants         []variant
	judge, embedding *Model
	timeout          time.Duration
	repeat           int
	minPassRate      *float64
	// Of the total cases, each variant has so many selected, and of those so many
	// in the shard.
	selected, sharded []int
	total             int
	// written is a hash of its providers as written, and contents of its cases.
	written  string
	contents *xxhash.Digest
}

// script is what to say, and what to assert of the end of it.
type script struct {
	turns  []scriptTurn
	checks []*checkMaker
}

type scriptTurn struct {
	user   *syntax.Template
	checks []*checkMaker
}

type scenarioVar struct {
	name string
	tree *syntax.Tree
}

// variant is one of an eval's providers.
type variant struct {
	// name is its ID.Variant.
	name, label string
	model       *Model
	// settings is a hash of what all its cases share.
	settings string
}

// compiler gathers an eval's faults, and the vars that it uses.
type compiler struct {
	syntax.Problems
	registry *Registry
	refs     []syntax.Ref
	// mentioned are the vars that code may read.
	mentioned []string
}

var varInCode = regexp.MustCompile(`\bvars(?:\.|\[['"])(\w+)`)

// compile parses a Spec's templates and assertions.
func compile(spec *Spec, providers Providers, registry *Registry) (*eval, error) {
	c := &compiler{registry: registry}
	e := &eval{spec: spec, system: c.template(spec.Scenario.System, "system"), shared: c.script(spec.Turns, spec.Assert)}
	if p := spec.Prompt; p != nil && (!p.Scalar() || strings.TrimSpace(p.Text) != "") {
		e.shared.turns = slices.Insert(e.shared.turns, 0, scriptTurn{user: c.template(p, "prompt")})
	}
	c.Add(errors.Join(checkVars(spec.Vars), checkVars(spec.Scenario.Vars), e.compileScenario()))
	speaks := len(spec.Cases.Inline) > 0
	for _, each := range spec.Cases.Inline {
		c.Add(checkVars(each.Vars))
		e.own, speaks = append(e.own, c.script(each.Turns, each.Assert)), speaks && len(each.Turns) > 0
	}
	if !spec.faulty && !speaks && e.shared.turns == nil {
		c.Add(Pos{File: spec.File, Line: 1}.Errorf("there is no prompt; write it below the frontmatter, or under `prompt:` or `turns:`"))
	}
	if spec.Schema != nil {
		var err error
		e.schema, err = schema.Compile(spec.Schema)
		c.Add(err)
	}
	c.tools(e)
	for _, p := range providers {
		if p != nil && p.Type == "http" {
			e.providerRefs = append(e.providerRefs, httpRefs(p.Options)...)
		}
	}
	for _, name := range spec.Slices {
		c.refs = append(c.refs, syntax.Ref{Name: name})
	}
	if spec.Cases.File != "" {
		e.findColumns(append(c.refs, e.providerRefs...))
		e.columns.Optional = append(e.columns.Optional, c.mentioned...)
	}
	return e, c.Err()
}

func (c *compiler) template(v *Value, name string) *syntax.Template {
	if v == nil {
		v = &Value{}
	}
	c.Add(v.DecodeAs(name, new(string)))
	t, err := syntax.ParseTemplate(v)
	if c.Add(err); err == nil {
		c.refs = append(c.refs, t.Refs()...)
	}
	return t
}

func (c *compiler) checks(assertions Assertions) (list []*checkMaker) {
	for _, a := range assertions {
		m, err := newCheckMaker(c.registry, a)
		if c.Add(err); err == nil {
			list, c.refs = append(list, m), append(c.refs, m.tree.Refs()...)
			for _, read := range varInCode.FindAllStringSubmatch(a.Arg.Text, -1) {
				c.mentioned = append(c.mentioned, read[1])
			}
		}
	}
	return list
}

func (c *compiler) script(turns []Turn, assertions Assertions) script {
	s := script{checks: c.checks(assertions)}
	for _, t := range turns {
		s.turns = append(s.turns, scriptTurn{c.template(t.User, "user"), c.checks(t.Assert)})
	}
	return s
}

func (c *compiler) tools(e *eval) {
	e.results = map[string]*syntax.Tree{}
	for _, t := range e.spec.Tools {
		tool := llm.Tool{Name: t.Name, Description: t.Description, Parameters: []byte(`{"type":"object","properties":{}}`)}
		if e.offers(t.Name) {
			c.Add(t.Pos.Errorf("two tools are named %q; keep one", t.Name))
		}
		if t.Parameters != nil {
			compiled, err := schema.Compile(t.Parameters)
			if c.Add(err); err == nil {
				tool.Parameters = compiled.JSON
			}
		}
		if e.tools = append(e.tools, tool); t.Result != nil {
			tree, err := syntax.ParseTree(t.Result)
			if c.Add(err); err == nil {
				e.results[t.Name], c.refs = tree, append(c.refs, tree.Refs()...)
			}
		}
	}
}

func (e *eval) offers(tool string) bool {
	return slices.ContainsFunc(e.tools, func(t llm.Tool) bool { return t.Name == tool })
}
