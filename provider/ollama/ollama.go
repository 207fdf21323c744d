// Package ollama calls Ollama's own API. Unlike its OpenAI-style one, that can
// be told not to cut a long prompt silently.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"

	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

type client struct {
	model  string
	traits llm.Traits
	header http.Header
}

// New is the llm.Factory of ollama/MODEL.
func New(cfg llm.Config) (llm.Provider, error) {
	if err := web.NeedModel(cfg, "ollama/llama3.2"); err != nil {
		return nil, err
	}
	base, err := web.BaseURL("OLLAMA_HOST", address(web.Env("OLLAMA_HOST")))
	if err != nil {
		return nil, err
	}
	c := &client{cfg.Model, llm.Traits{Class: llm.Local, Endpoint: base, Secrets: secret.InURL(base)}, http.Header{"Content-Type": {"application/json"}}}
	if key := web.Env("OLLAMA_API_KEY"); key != "" {
		c.header.Set("Authorization", "Bearer "+key)
		c.traits.Secrets = append(c.traits.Secrets, key)
	}
	return c, nil
}

// address reads OLLAMA_HOST as Ollama does: its own port is the default only
// when no scheme is given.
func address(setting string) string {
	setting = strings.TrimSpace(strings.Trim(setting, `"'`))
	if setting == "ollama.com" {
		return "https://ollama.com"
	}
	if strings.Contains(setting, "://") {
		return setting
	}
	authority, path, _ := strings.Cut(setting, "/")
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host, port = strings.Trim(authority, "[]"), "11434"
	}
	return "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/" + path
}

func (c *client) Traits() llm.Traits { return c.traits }

func post[Reply, Request any](ctx context.Context, c *client, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err == nil {
		body, err = web.Send(ctx, http.MethodPost, c.traits.Endpoint+path, c.header, body)
	}
	if err != nil {
		return reply, err
	}
	return web.Decode[Reply](body)
}

type message struct {
	Role      string     `json:"role"`
	Content   string     `json:"content"`
	Thinking  string     `json:"thinking,omitzero"`
	ToolCalls []toolCall `json:"tool_calls,omitzero"`
	ToolName  string     `json:"tool_name,omitzero"`
}

type toolCall struct {
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type tool struct {
	Type     string   `json:"type"`
	Function llm.Tool `json:"function"`
}

func newMessage(m llm.Message) message {
	out := message{Role: string(m.Role), Content: m.Content}
	if m.Call != nil {
		out.ToolName = m.Call.Name
	}
	for _, made := range m.ToolCalls {
		var call toolCall
		call.Function.Name, call.Function.Arguments = made.Name, made.Args
		out.ToolCalls = append(out.ToolCalls, call)
	}
	return out
}

type chatRequest struct {
	Model    string          `json:"model"`
	Messages []message       `json:"messages"`
	Tools    []tool          `json:"tools,omitzero"`
	Format   json.RawMessage `json:"format,omitzero"`
	Think    json.RawMessage `json:"think,omitzero"`
	Options  chatOptions     `json:"options,omitzero"`
	// These are always false, and Ollama's default for each is true.
	Stream   bool `json:"stream"`
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

type chatOptions struct {
	NumPredict  *int32   `json:"num_predict,omitzero"`
	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"top_p,omitzero"`
	Seed        *int64   `json:"seed,omitzero"`
	Stop        []string `json:"stop,omitzero"`
}

type chatReply struct {
	Message    message `json:"message"`
	DoneReason string  `json:"done_reason"`
	Input      int     `json:"prompt_eval_count"`
	Output     int     `json:"eval_count"`
}

func (c *client) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	p := r.Params
	request := chatRequest{Model: c.model, Format: r.Schema, Options: chatOptions{p.MaxTokens, p.Temperature, p.TopP, p.Seed, p.Stop}}
	if p.Effort == "none" {
		request.Think = []byte("false")
	} else if p.Effort != "" {
		request.Think, _ = json.Marshal(p.Effort) // A string always encodes.
	}
	if r.System != "" {
		request.Messages = []message{{Role: "system", Content: r.System}}
	}
	for _, m := range r.Messages {
		request.Messages = append(request.Messages, newMessage(m))
	}
	for _, t := range r.Tools {
		request.Tools = append(request.Tools, tool{"function", t})
	}
	reply, err := post[chatReply](ctx, c, "/api/chat", request)
	response := llm.Response{Output: reply.Message.Content, Reasoning: reply.Message.Thinking, Usage: llm.Usage{Input: reply.Input, Output: reply.Output}}
	for _, call := range reply.Message.ToolCalls {
		response.ToolCalls = append(response.ToolCalls, llm.ToolCall{Name: call.Function.Name, Args: call.Function.Arguments})
	}
	switch {
	case err != nil || reply.DoneReason == "stop":
		return response, err
	case reply.DoneReason == "length":
		return response, web.Truncated("done reason length")
	}
	return response, web.Unfinished(reply.DoneReason)
}

func (c *client) Embed(ctx context.Context, text string) (llm.Embedding, error) {
	reply, err := post[struct {
		Embeddings [][]float64 `json:"embeddings"`
		Input      int         `json:"prompt_eval_count"`
	}](ctx, c, "/api/embed", struct {
		Model    string   `json:"model"`
		Input    []string `json:"input"`
		Truncate bool     `json:"truncate"`
	}{Model: c.model, Input: []string{text}})
	e := llm.Embedding{Usage: llm.Usage{Input: reply.Input}}
	if len(reply.Embeddings) > 0 {
		e.Vector = reply.Embeddings[0]
	}
	return e, err
}
