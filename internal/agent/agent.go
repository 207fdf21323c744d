// Package agent reads what a user's own program reports of its tool calls, and
// words a conversation.
package agent

import (
	"cmp"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// ErrSurplus voids the results of a run.
var ErrSurplus = errors.New("gave more answers than it was asked for, so some may have been graded as another case's")

// CallsIn returns the part of a JSON reply that lists tool calls, if it has one.
func CallsIn(reply gjson.Result) gjson.Result {
	if calls := reply.Get("toolCalls"); calls.Exists() {
		return calls
	}
	return reply.Get("tool_calls")
}

// Calls reads a list of {name, args}. It takes the vendors' own shapes too, as a
// program may pass those on.
func Calls(list gjson.Result) (calls []llm.ToolCall, _ error) {
	if list.Type != gjson.Null && !list.IsArray() {
		return nil, errors.New(`the tool calls are not a list; report them as [{"name": …, "args": {…}}]`)
	}
	for _, call := range list.Array() {
		if inner := call.Get("function"); inner.IsObject() {
			call = inner
		}
		args := gjson.Parse(cmp.Or(call.Get("args").Raw, call.Get("arguments").Raw, call.Get("input").Raw, "{}"))
		if args.Type == gjson.String && syntax.IsJSON([]byte(args.Str)) {
			args = gjson.Parse(args.Str)
		}
		name := cmp.Or(call.Get("name").Str, call.Str)
		if name == "" {
			return nil, errors.New(`a tool call has no name; report each as {"name": …, "args": {…}}`)
		}
		calls = append(calls, llm.ToolCall{Name: name, Args: []byte(args.Get("@ugly").Raw)})
	}
	return calls, nil
}

// Text returns a string's text, and anything else as JSON.
func Text(v gjson.Result) string {
	if v.Type == gjson.String || v.Type == gjson.Null {
		return v.Str
	}
	return v.Raw
}

// Usage reads token counts by gauge's names, or by the vendors'.
func Usage(u gjson.Result) llm.Usage {
	first := func(names ...string) (n int) {
		for _, name := range names {
			n = cmp.Or(n, max(0, int(u.Get(name).Int())))
		}
		return n
	}
	return llm.Usage{Input: first("inputTokens", "input", "input_tokens", "prompt_tokens"), Output: first("outputTokens", "output", "output_tokens", "completion_tokens")}
}
