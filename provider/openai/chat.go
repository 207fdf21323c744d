package openai

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

func (c *client) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	var body []byte
	if _, err := c.chat.New(ctx, c.params(r), option.WithResponseBodyInto(&body)); err != nil {
		return llm.Response{}, web.Cause(err)
	}
	return readCompletion(body)
}

func (c *client) params(r llm.Request) sdk.ChatCompletionNewParams {
	p := sdk.ChatCompletionNewParams{Model: c.model, ReasoningEffort: shared.ReasoningEffort(r.Params.Effort)}
	if r.System != "" {
		p.Messages = append(p.Messages, sdk.SystemMessage(r.System))
	}
	for _, m := range r.Messages {
		p.Messages = append(p.Messages, message(m))
	}
	for _, t := range r.Tools {
		function, _ := json.Marshal(t) // Its schema was compiled, so it is JSON.
		p.Tools = append(p.Tools, sdk.ChatCompletionFunctionTool(param.Override[shared.FunctionDefinitionParam](stdjson.RawMessage(function))))
	}
	if n := r.Params.MaxTokens; n != nil && c.oldTokenCap {
		p.MaxTokens = sdk.Int(int64(*n))
	} else if n != nil {
		p.MaxCompletionTokens = sdk.Int(int64(*n))
	}
	if r.Params.Temperature != nil {
		p.Temperature = sdk.Float(*r.Params.Temperature)
	}
	if r.Params.TopP != nil {
		p.TopP = sdk.Float(*r.Params.TopP)
	}
	if r.Params.Seed != nil {
		p.Seed = sdk.Int(*r.Params.Seed)
	}
	p.Stop.OfStringArray = r.Params.Stop
	if r.Schema != nil {
		// Strict mode would refuse a schema with optional or open parts.
		p.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Schema: r.Schema, Strict: sdk.Bool(schema.Closed(r.Schema))},
		}
	}
	return p
}

func message(m llm.Message) sdk.ChatCompletionMessageParamUnion {
	switch m.Role {
	case llm.User:
		return sdk.UserMessage(m.Content)
	case llm.ToolResult:
		return sdk.ToolMessage(m.Content, m.Call.ID)
	}
	out := sdk.AssistantMessage(m.Content)
	for _, call := range m.ToolCalls {
		out.OfAssistant.ToolCalls = append(out.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Args)},
		}})
	}
	return out
}

// completion is the part of a reply that gauge reads. The SDK's type lacks the
// fields in which compatible hosts put their reasoning.
type completion struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content          jsontext.Value `json:"content"`
			Refusal          string         `json:"refusal"`
			Reasoning        string         `json:"reasoning"`
			ReasoningContent string         `json:"reasoning_content"`
			ToolCalls        []struct {
				ID       string `json:"id"`
				Function struct {
					Name      string `json:"name"`
					Arguments string `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
	Usage usage `json:"usage"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

func (u usage) tokens() llm.Usage {
	return llm.Usage{Input: u.Prompt, Output: u.Completion, CacheRead: u.Details.Cached, CacheWrite: u.Details.CacheWrite}
}

func readCompletion(body []byte) (llm.Response, error) {
	reply, err := web.Decode[completion](body)
	r := llm.Response{Usage: reply.Usage.tokens()}
	if err != nil {
		return r, err
	}
	if len(reply.Choices) == 0 {
		return r, errors.New("the reply has no choices")
	}
	choice := reply.Choices[0]
	text, hasText := readContent(choice.Message.Content)
	r.Output, r.Reasoning = cmp.Or(text, choice.Message.Refusal), cmp.Or(choice.Message.ReasoningContent, choice.Message.Reasoning)
	for _, call := range choice.Message.ToolCalls {
		r.ToolCalls = append(r.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Args: []byte(call.Function.Arguments)})
	}
	switch choice.FinishReason {
	case "stop", "eos", "end_turn", "tool_calls":
		if !hasText && r.Output == "" && r.ToolCalls == nil {
			return r, errors.New("the reply has no content")
		}
		return r, nil
	case "length":
		return r, web.Truncated("finish reason length")
	case "content_filter":
		return r, web.Filtered("finish reason content_filter")
	}
	return r, web.Unfinished(choice.FinishReason)
}

// readContent reads a string, or the list of parts that some hosts send.
func readContent(content jsontext.Value) (string, bool) {
	lenient := jsontext.AllowInvalidUTF8(true)
	if content.Kind() == '"' {
		var text string
		err := json.Unmarshal(content, &text, lenient)
		return text, err == nil
	}
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	if json.Unmarshal(content, &parts, lenient) != nil {
		return "", false
	}
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, ""), texts != nil
}

func (c *client) Embed(ctx context.Context, text string) (llm.Embedding, error) {
	var body []byte
	_, err := c.embeddings.New(ctx, sdk.EmbeddingNewParams{
		Model: c.model, Input: sdk.EmbeddingNewParamsInputUnion{OfArrayOfStrings: []string{text}},
		EncodingFormat: sdk.EmbeddingNewParamsEncodingFormatFloat,
	}, option.WithResponseBodyInto(&body))
	if err != nil {
		return llm.Embedding{}, web.Cause(err)
	}
	reply, err := web.Decode[struct {
		Data []struct {
			Embedding []float64 `json:"embedding"`
		} `json:"data"`
		Usage usage `json:"usage"`
	}](body)
	e := llm.Embedding{Usage: reply.Usage.tokens()}
	if len(reply.Data) > 0 {
		e.Vector = reply.Data[0].Embedding
	}
	return e, err
}
