package llm

import "encoding/json"

// Tool is a function that a model is offered.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Parameters is the JSON Schema of its arguments.
	Parameters json.RawMessage `json:"parameters"`
}

// ToolCall is a model's, or an agent's, use of a tool.
type ToolCall struct {
	// ID is the vendor's, which the tool's result must quote.
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Args is JSON, and usually an object.
	Args json.RawMessage `json:"args"`
}

// Sessioner is a Provider whose conversations must each stay with one instance
// of it, such as a process that keeps their state.
type Sessioner interface {
	// Session returns a Provider for the turns of one conversation.
	Session() (_ Provider, end func())
}
