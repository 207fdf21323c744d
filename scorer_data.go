package gauge

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

func newJSONSchema(a Arg) (Scorer, error) {
	compiled, err := schema.Compile(a.value)
	a.labelWith("")
	return schemaScorer(compiled), err
}

func schemaScorer(s *schema.Schema) Scorer {
	return func(_ context.Context, t Trial) (Score, error) {
		mismatch, err := s.Mismatch(t.Output)
		return Check(mismatch == "", mismatch), err
	}
}

func newIsJSON(a Arg) (Scorer, error) {
	if a.labelWith(""); a.value.Kind != syntax.Null && !strings.EqualFold(a.value.Text, "true") {
		return nil, errors.New("is-json takes no value; for the opposite use not-is-json, and for a shape json-schema")
	}
	return func(_ context.Context, t Trial) (Score, error) {
		_, problem := schema.JSON(t.Output)
		return Check(problem == "", problem), nil
	}, nil
}

func newJSON(a Arg) (Scorer, error) {
	if a.written.Kind != syntax.Map || len(a.written.Keys) == 0 {
		return nil, errors.New("json takes paths and their values; write it like { order.status: late }")
	}
	return func(_ context.Context, t Trial) (Score, error) {
		text, problem := schema.JSON(t.Output)
		if problem != "" {
			return Check(false, problem), nil
		}
		root, err := syntax.ParseJSON([]byte(text))
		if err != nil {
			return Score{}, err
		}
		var wrong []string
		for i, path := range a.value.Keys {
			got := root.Lookup(path)
			if got == nil {
				got = root.Lookup(strings.TrimLeft(strings.NewReplacer("[", ".", "]", "").Replace(path), "$."))
			}
			if got == nil {
				wrong = append(wrong, path+" is missing")
			} else if !matches(a.value.Items[i], a.written.Items[i], got, false) {
				wrong = append(wrong, fmt.Sprintf("%s is %s", path, got.AppendJSON(nil)))
			}
		}
		return Check(wrong == nil, strings.Join(wrong, "; ")), nil
	}, nil
}

// matches compares JSON with an assertion's value, which was written so. A value
// that came from a var matches by its text, as a table's cells have no types.
// With subset, a mapping may have more keys.
func matches(want, written, got *Value, subset bool) bool {
	fromVar := written == nil || written.Kind == syntax.String && strings.Contains(written.Text, "{{")
	part := func(i int) *Value {
		if fromVar {
			return nil
		}
		return written.Items[i]
	}
	if fromVar && want.Kind == syntax.String && got.Kind != syntax.String {
		if typed, err := syntax.ParseJSON([]byte(want.Text)); err == nil {
			want = typed
		}
	}
	switch {
	case want.Kind != got.Kind:
		return fromVar && want.Scalar() && got.Scalar() && want.Text == got.Text
	case want.Kind == syntax.Number:
		a, _, errA := big.ParseFloat(want.Text, 10, 256, big.ToNearestEven)
		b, _, errB := big.ParseFloat(got.Text, 10, 256, big.ToNearestEven)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	case want.Scalar():
		return string(want.AppendJSON(nil)) == string(got.AppendJSON(nil))
	case len(got.Items) != len(want.Items) && (!subset || want.Kind == syntax.List):
		return false
	}
	for i, item := range want.Items {
		var other *Value
		if want.Kind == syntax.Map {
			other = got.Get(want.Keys[i])
		} else {
			other = got.Items[i]
		}
		if other == nil || !matches(item, part(i), other, subset) {
			return false
		}
	}
	return true
}

// wantedCall is a call that must be made, with at least these arguments.
type wantedCall struct {
	Name string `required:""`
	Args *Value

	written *Value
}

func newCalls(a Arg) (Scorer, error) {
	items, written := []*Value{a.value}, []*Value{a.written}
	if a.value.Kind == syntax.List {
		if items, written = a.value.Items, a.written.Items; written == nil {
			written = make([]*Value, len(items))
		}
	}
	wanted := make([]wantedCall, len(items))
	for i, item := range items {
		if wanted[i].Name = item.Text; !item.Scalar() {
			if err := item.DecodeAs("a call", &wanted[i]); err != nil {
				return nil, err
			}
		}
		wanted[i].written, a.notes.tools = written[i].Get("args"), append(a.notes.tools, wanted[i].Name)
	}
	if len(wanted) == 0 || slices.Contains(a.notes.tools, "") {
		return nil, errors.New("calls names no tool; give a name, a list of names in order, or { name, args }")
	}
	return func(_ context.Context, t Trial) (Score, error) {
		calls, err := t.reportedCalls()
		next, made := 0, []string{}
		for _, call := range calls {
			if made = append(made, agent.Describe(call)); next < len(wanted) && wanted[next].is(call) {
				next++
			}
		}
		if len(made) == 0 {
			made = append(made, "no tool")
		}
		return Score{Pass: next == len(wanted), Score: Check(next == len(wanted), "").Score, Message: "it called " + strings.Join(made, ", ")}, err
	}, nil
}

func (w wantedCall) is(call llm.ToolCall) bool {
	args, err := syntax.ParseJSON(call.Args)
	return call.Name == w.Name && (w.Args == nil || err == nil && matches(w.Args, w.written, args, true))
}

// reportedCalls does not take a provider that cannot report calls to have made none.
func (t Trial) reportedCalls() ([]llm.ToolCall, error) {
	if t.knowsCalls {
		return t.ToolCalls, nil
	}
	text, problem := schema.JSON(t.Output)
	if listed := agent.CallsIn(gjson.Parse(text)); problem == "" && listed.Exists() {
		return agent.Calls(listed)
	}
	return nil, errors.New(`this provider reports no tool calls; offer a model some tools, use exec with protocol: jsonl, or print {"toolCalls": […]}`)
}
