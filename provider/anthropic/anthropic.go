// Package anthropic calls Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

// defaultMaxTokens is sent because the API requires a cap. Thinking spends it too.
const defaultMaxTokens = 8192

// unsupported are the schema keywords that the API refuses.
var unsupported = strings.Fields("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems")

type client struct {
	model  string
	traits llm.Traits
	sdk    sdk.Client
}

// New is the llm.Factory of anthropic/MODEL.
func New(cfg llm.Config) (llm.Provider, error) {
	if err := web.NeedModel(cfg, "anthropic/claude-haiku-4-5"); err != nil {
		return nil, err
	}
	key, keyErr := web.Key("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
	base, err := web.BaseURL("ANTHROPIC_BASE_URL", cmp.Or(web.Env("ANTHROPIC_BASE_URL"), "https://api.anthropic.com"))
	if err := errors.Join(keyErr, err); err != nil {
		return nil, err
	}
	auth := option.WithAPIKey(key)
	if web.Env("ANTHROPIC_API_KEY") == "" {
		auth = option.WithAuthToken(key)
	}
	return &client{
		model:  cfg.Model,
		traits: llm.Traits{Endpoint: base, Vendor: "anthropic", Secrets: append(secret.InURL(base), key)},
		sdk: sdk.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(base), auth, option.WithHTTPClient(web.Client), option.WithMaxRetries(0),
			// The context holds the real limit. Without one here, the SDK refuses a large max_tokens.
			option.WithRequestTimeout(24*time.Hour)),
	}, nil
}

func (c *client) Traits() llm.Traits { return c.traits }

func (c *client) Validate(p llm.Params) error {
	var refused []string
	if p.Temperature != nil {
		refused = append(refused, "temperature")
	}
	if p.TopP != nil {
		refused = append(refused, "topP")
	}
	if p.Seed != nil {
		refused = append(refused, "seed")
	}
	if refused != nil {
		return fmt.Errorf("anthropic/%s takes no %s; remove it, or move it to the params of the providers that take it", c.model, strings.Join(refused, " or "))
	}
	return nil
}

func (c *client) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	if err := c.Validate(r.Params); err != nil {
		return llm.Response{}, err
	}
	var body []byte
	if _, err := c.sdk.Messages.New(ctx, c.params(r), option.WithResponseBodyInto(&body)); err != nil {
		return llm.Response{}, web.Cause(err)
	}
	return readMessage(body)
}

func (c *client) params(r llm.Request) sdk.MessageNewParams {
	p := sdk.MessageNewParams{Model: c.model, MaxTokens: defaultMaxTokens, StopSequences: r.Params.Stop}
	if r.Params.MaxTokens != nil {
		p.MaxTokens = int64(*r.Params.MaxTokens)
	}
	if r.System != "" {
		p.System = []sdk.TextBlockParam{{Text: r.System}}
	}
	for _, m := range r.Messages {
		p.Messages = appendMessage(p.Messages, m)
	}
	for _, t := range r.Tools {
		tool := &sdk.ToolParam{Name: t.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](t.Parameters)}
		if t.Description != "" {
			tool.Description = sdk.String(t.Description)
		}
		p.Tools = append(p.Tools, sdk.ToolUnionParam{OfTool: tool})
	}
	p.OutputConfig.Effort = sdk.OutputConfigEffort(r.Params.Effort)
	if r.Schema != nil {
		// The SDK's field is a map, which would lose the properties' order.
		format := fmt.Appendf(nil, `{"type":"json_schema","schema":%s}`, schema.Narrow(r.Schema, unsupported...))
		p.OutputConfig.Format = param.Override[sdk.JSONOutputFormatParam](json.RawMessage(format))
	}
	return p
}

func appendMessage(all []sdk.MessageParam, m llm.Message) []sdk.MessageParam {
	block := sdk.NewTextBlock(cmp.Or(m.Content, "(empty)")) // The API refuses an empty one.
	switch {
	case m.Native != nil:
		whole := param.Override[sdk.AssistantMessageParam](json.RawMessage(fmt.Appendf(nil, `{"role":"assistant","content":%s}`, m.Native)))
		return append(all, sdk.MessageParam{OfAssistant: &whole})
	case m.Role == llm.Assistant:
		return append(all, sdk.NewAssistantMessage(block))
	case m.Role == llm.ToolResult:
		block = sdk.NewToolResultBlock(m.Call.ID, m.Content, false)
	}
	// The results of a reply's calls, and any text after them, are one message.
	if len(all) > 0 && all[len(all)-1].OfUser != nil {
		user := all[len(all)-1].OfUser
		user.Content = append(user.Content, block)
		return all
	}
	return append(all, sdk.NewUserMessage(block))
}

// message is the part of a reply that gauge reads.
type message struct {
	Content []struct {
		Type     string          `json:"type"`
		Text     string          `json:"text"`
		Thinking string          `json:"thinking"`
		ID       string          `json:"id"`
		Name     string          `json:"name"`
		Input    json.RawMessage `json:"input"`
	} `json:"content"`
	StopReason  string `json:"stop_reason"`
	StopDetails struct {
		Category    string `json:"category"`
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
	Usage struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

func readMessage(body []byte) (llm.Response, error) {
	m, err := web.Decode[message](body)
	if err != nil {
		return llm.Response{}, err
	}
	u := m.Usage // Its input leaves out the cached tokens.
	r := llm.Response{Usage: llm.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}}
	for _, block := range m.Content {
		switch block.Type {
		case "text":
			r.Output += block.Text
		case "thinking":
			r.Reasoning += block.Thinking
		case "tool_use":
			r.ToolCalls, r.Native = append(r.ToolCalls, llm.ToolCall{ID: block.ID, Name: block.Name, Args: block.Input}), []byte(gjson.GetBytes(body, "content").Raw)
		}
	}
	switch m.StopReason {
	case "end_turn", "stop_sequence", "tool_use":
		return r, nil
	case "max_tokens", "model_context_window_exceeded":
		return r, web.Truncated("stop reason " + m.StopReason)
	case "refusal":
		if strings.TrimSpace(r.Output) == "" {
			return r, web.Filtered(strings.TrimSpace("a refusal with no text " + m.StopDetails.Category + " " + m.StopDetails.Explanation))
		}
		return r, nil
	}
	return r, web.Unfinished(m.StopReason)
}
