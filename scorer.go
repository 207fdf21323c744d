package gauge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// Scorer grades a trial. An error means that it could not, which makes the case
// errored, also under "not-". It must be safe for concurrent use.
type Scorer func(context.Context, Trial) (Score, error)

// ScorerFactory makes a Scorer from an assertion's value. It runs before any
// call, so that a bad value costs no tokens: once, or once for each case if the
// value has placeholders.
type ScorerFactory func(Arg) (Scorer, error)

// Trial is an output, with what led to it.
type Trial struct {
	System, Prompt, Output string
	// Vars is a map of the case's vars.
	Vars    *Value
	Latency time.Duration
	// ToolCalls are the turn's or, for a case's own assertions, all of them.
	ToolCalls []llm.ToolCall

	caller  *Caller
	eval    *eval
	outcome *Outcome
	// turn counts from 1, and is 0 for the case's own assertions.
	turn int
	// knowsCalls is set if the provider can report calls.
	knowsCalls bool
}

// Score is one assertion's grade.
type Score struct {
	// Label defaults to the assertion as it was written.
	Label string `json:"label"`
	Pass  bool   `json:"pass"`
	// Score is from 0 to 1.
	Score float64 `json:"score"`
	// Message says why, above all for a failure.
	Message string `json:"message,omitzero"`
	// Error is set by gauge when the Scorer could not grade.
	Error string `json:"error,omitzero"`
	// Scaled marks an assertion whose scores lie between 0 and 1, so that a fall in
	// them is tested. gauge sets it on any such score.
	Scaled bool `json:"scaled,omitzero"`
	// Turn is set by gauge for an assertion of one turn, from 1.
	Turn int `json:"turn,omitzero"`
	// Judged is set if a judge gave the grade.
	Judged *Judged `json:"judged,omitzero"`
}

// Judged is what a judge was asked, and what it said. An error is not a Pass.
type Judged struct {
	Rubric string `json:"rubric"`
	Pass   bool   `json:"pass"`
}

// Check returns the Score of a test that passes or fails. whyNot is the message
// of a failure.
func Check(pass bool, whyNot string) Score {
	if pass {
		return Score{Pass: true, Score: 1}
	}
	return Score{Message: whyNot}
}

// Arg is an assertion's value, with the case's vars filled in.
type Arg struct {
	name          string
	value         *Value
	written, vars *Value
	notes         *argNotes
}

// argNotes are what a built-in factory tells the plan.
type argNotes struct {
	// label follows the assertion's name, in place of its value.
	label                     *string
	judge, embedding, latency bool
	// scripts is a hash of the files that its command names.
	scripts string
	// tools are those that it names.
	tools []string
}

func (n *argNotes) add(other argNotes) {
	n.judge, n.embedding, n.latency = n.judge || other.judge, n.embedding || other.embedding, n.latency || other.latency
	for _, tool := range other.tools {
		if !slices.Contains(n.tools, tool) {
			n.tools = append(n.tools, tool)
		}
	}
}

// Value returns the value itself.
func (a Arg) Value() *Value { return a.value }

// Decode fills a string, a number, a list or a struct from the value. A struct's
// keys are its fields' json tags; an unknown key is an error that names its line.
func (a Arg) Decode(into any) error { return a.value.DecodeAs(a.name, into) }

// Text returns a scalar as it was written, and a list or a map as JSON.
func (a Arg) Text() (string, error) {
	if a.written.Kind == syntax.Null && a.written.Text == "" {
		return "", fmt.Errorf("%s has no value; give it one, in quotes if it starts with #", a.name)
	}
	return a.value.String(), nil
}

func (a Arg) labelWith(format string, args ...any) { a.notes.label = new(fmt.Sprintf(format, args...)) }

// check is an assertion that is ready to grade.
type check struct {
	label   string
	score   Scorer
	negated bool
	// identity joins the job's Digest.
	identity string
	notes    argNotes
	// overruns is its maker's.
	overruns *overruns
}

// checkMaker makes the check of an assertion for a case.
type checkMaker struct {
	Assertion
	factory ScorerFactory
	negated bool
	tree    *syntax.Tree
	// constant is the check of every case, when the value has no placeholders.
	constant *check
	overruns overruns
}

func newCheckMaker(registry *Registry, a Assertion) (*checkMaker, error) {
	m := &checkMaker{Assertion: a}
	var err error
	if m.factory, m.negated, err = registry.scorer(a.Name); err != nil {
		return nil, a.Arg.Pos.Wrap(err)
	}
	if isCode[strings.TrimPrefix(a.Name, "not-")] {
		m.tree = syntax.Literal(a.Arg)
	} else {
		m.tree, err = syntax.ParseTree(a.Arg)
	}
	if err == nil && len(m.tree.Refs()) == 0 {
		m.constant, err = m.make(nil)
	}
	return m, err
}

func (m *checkMaker) make(vars *Value) (*check, error) {
	if m.constant != nil {
		return m.constant, nil
	}
	value, err := m.tree.Render(vars)
	if err != nil {
		return nil, err
	}
	c := &check{label: m.Name, negated: m.negated, identity: m.Name + " " + value.String(), overruns: &m.overruns}
	if c.score, err = m.factory(Arg{m.Name, value, m.Arg, vars, &c.notes}); err != nil {
		return nil, m.Arg.Pos.Wrap(err)
	}
	c.identity += c.notes.scripts
	shown := value.String()
	if c.notes.label != nil {
		shown = *c.notes.label
	} else if value.Kind == syntax.String {
		shown = strconv.Quote(shown)
	}
	if shown != "" {
		c.label += " " + shown
	}
	return c, nil
}

// grade scores a trial. The Score of an error has that error's text.
func (c *check) grade(ctx context.Context, t Trial) (Score, error) {
	s, err := func() (_ Score, err error) {
		defer call.Recover(&err)
		return c.overruns.guard(ctx, c.score, t)
	}()
	if inRange := s.Score >= 0 && s.Score <= 1; err == nil && !inRange {
		err = fmt.Errorf("the score %v is not from 0 to 1", s.Score)
	}
	if err != nil {
		return Score{Label: c.label, Error: cmp.Or(err.Error(), "it could not be graded"), Judged: s.Judged}, err
	}
	if c.negated {
		s.Pass, s.Score = !s.Pass, 1-s.Score
		if s.Label != "" {
			s.Label = "not-" + s.Label
		}
		if !s.Pass {
			s.Message = cmp.Or(s.Message, "the output matches")
		} else if !c.notes.judge {
			s.Message = ""
		}
	}
	s.Label, s.Error, s.Scaled = cmp.Or(s.Label, c.label), "", s.Scaled || s.Score > 0 && s.Score < 1
	return s, nil
}

// overruns counts the times in a row that an assertion has hit its time limit.
type overruns struct{ atomic.Int32 }

// guard gives up on an assertion that would hold up every case for that long.
func (o *overruns) guard(ctx context.Context, score Scorer, t Trial) (Score, error) {
	const hopeless = 5
	if o.Load() >= hopeless {
		return Score{}, fmt.Errorf("it was given up, as it %w %d times in a row", syntax.ErrTimeLimit, hopeless)
	}
	s, err := score(ctx, t)
	if errors.Is(err, syntax.ErrTimeLimit) {
		o.Add(1)
	} else if n := o.Load(); n > 0 && n < hopeless {
		o.Store(0)
	}
	return s, err
}
