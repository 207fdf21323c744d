// Package llm is the vocabulary of a model call: what gauge asks, what a
// provider answers, and how an attempt can fail. Implement [Provider] to add a
// model, and register it with gauge.RegisterProvider.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
)

// MaxOutput is the largest reply, in bytes, that gauge accepts.
const MaxOutput = 16 << 20

// Provider answers requests. Complete makes one attempt, and must be safe for
// concurrent use: gauge owns retries, timeouts, caching and concurrency.
//
// A reply that is paid for but unusable, such as a truncated one, is returned
// as an error together with its Usage, so that its cost is counted.
type Provider interface {
	Complete(context.Context, Request) (Response, error)
}

// Func makes a Provider of a function.
type Func func(context.Context, Request) (Response, error)

// Complete calls f.
func (f Func) Complete(ctx context.Context, r Request) (Response, error) { return f(ctx, r) }

// Embedder is a Provider that can also turn text into a vector.
type Embedder interface {
	Embed(ctx context.Context, text string) (Embedding, error)
}

// Validator is a Provider that cannot send every parameter. gauge asks before
// the run, so that a parameter is refused and never dropped.
type Validator interface {
	Validate(Params) error
}

// Role says who wrote a message.
type Role string

// The roles of a conversation. System text is a field of the Request.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolResult answers one of the calls of the Assistant message before it.
	ToolResult Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
	// ToolCalls and Native are those of an Assistant's Response.
	ToolCalls []ToolCall      `json:"toolCalls,omitzero"`
	Native    json.RawMessage `json:"native,omitzero"`
	// Call is what a ToolResult answers.
	Call *ToolCall `json:"call,omitzero"`
}

// Request is everything that decides a reply, apart from the model. Its JSON
// form is part of the cache key.
type Request struct {
	System   string    `json:"system,omitzero"`
	Messages []Message `json:"messages"`
	Params   Params    `json:"params,omitzero"`
	// Schema is a JSON Schema that the reply should follow.
	Schema json.RawMessage `json:"schema,omitzero"`
	Tools  []Tool          `json:"tools,omitzero"`
	// ConversationID is the same for the turns of one attempt at a case, and new
	// for each attempt. Only a Program is given one.
	ConversationID string `json:"-"`
	// Vars are the case's vars as a JSON object. Only a Program is given them.
	Vars json.RawMessage `json:"vars,omitzero"`
}

// Ask returns a request of one user message.
func Ask(system, prompt string) Request {
	return Request{System: system, Messages: []Message{{Role: User, Content: prompt}}}
}

// Prompt returns the last user message.
func (r Request) Prompt() string {
	for i := len(r.Messages) - 1; i >= 0; i-- {
		if r.Messages[i].Role == User {
			return r.Messages[i].Content
		}
	}
	return ""
}

// Params are sampling parameters. Only those that are set are sent, so zero is
// a value like any other.
type Params struct {
	MaxTokens   *int32   `json:"maxTokens,omitzero" min:"1"`
	Temperature *float64 `json:"temperature,omitzero" min:"0"`
	TopP        *float64 `json:"topP,omitzero" min:"0" max:"1"`
	Seed        *int64   `json:"seed,omitzero"`
	Stop        []string `json:"stop,omitzero"`
	Effort      string   `json:"effort,omitzero"`
}

// Over returns p, with base filling in what p leaves unset.
func (p Params) Over(base Params) Params {
	if p.Stop == nil {
		p.Stop = base.Stop
	}
	return Params{
		MaxTokens:   cmp.Or(p.MaxTokens, base.MaxTokens),
		Temperature: cmp.Or(p.Temperature, base.Temperature),
		TopP:        cmp.Or(p.TopP, base.TopP),
		Seed:        cmp.Or(p.Seed, base.Seed),
		Stop:        p.Stop,
		Effort:      cmp.Or(p.Effort, base.Effort),
	}
}

// Response is a finished reply.
type Response struct {
	Output string `json:"output"`
	// Reasoning is the model's thinking. It is stored and never graded.
	Reasoning string     `json:"reasoning,omitzero"`
	ToolCalls []ToolCall `json:"toolCalls,omitzero"`
	// Native is the vendor's own form of a reply that calls tools, if it wants that
	// sent back: it may hold signed reasoning.
	Native json.RawMessage `json:"native,omitzero"`
	Usage  Usage           `json:"usage,omitzero"`
}

// Embedding is a text's vector.
type Embedding struct {
	Vector []float64
	Usage  Usage
}

// Usage counts a call's tokens. Input includes CacheRead and CacheWrite, and
// Output includes reasoning, however the vendor reports them.
type Usage struct {
	Input      int `json:"inputTokens,omitzero"`
	Output     int `json:"outputTokens,omitzero"`
	CacheRead  int `json:"cacheReadTokens,omitzero"`
	CacheWrite int `json:"cacheWriteTokens,omitzero"`
}
