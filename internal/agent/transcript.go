package agent

import "github.com/gauge/gauge/llm"

// Lines words a message of a transcript: its text, and each call that it makes.
func Lines(m llm.Message) (lines []string) {
	if m.Content != "" || m.ToolCalls == nil {
		lines = append(lines, string(m.Role)+": "+m.Content)
	}
	for _, made := range m.ToolCalls {
		lines = append(lines, "assistant calls "+Describe(made))
	}
	return lines
}

// Describe reads like `lookup({"id":7})`.
func Describe(call llm.ToolCall) string { return call.Name + "(" + string(call.Args) + ")" }
