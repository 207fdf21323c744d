// Package google calls the Gemini API.
package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"google.golang.org/genai"

	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

type client struct {
	model  string
	traits llm.Traits
	models *genai.Models
}

// New is the llm.Factory of google/MODEL.
func New(cfg llm.Config) (llm.Provider, error) {
	if err := web.NeedModel(cfg, "google/gemini-2.5-flash"); err != nil {
		return nil, err
	}
	key, keyErr := web.Key("GOOGLE_API_KEY", "GEMINI_API_KEY")
	base, err := web.BaseURL("GOOGLE_GEMINI_BASE_URL", cmp.Or(web.Env("GOOGLE_GEMINI_BASE_URL"), "https://generativelanguage.googleapis.com"))
	if err := errors.Join(keyErr, err); err != nil {
		return nil, err
	}
	// The SDK's default, v1, lacks the -latest aliases and some previews.
	version := cmp.Or(web.Env("GOOGLE_GENAI_API_VERSION"), "v1beta")
	sdk, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		APIKey: key, Backend: genai.BackendGeminiAPI, HTTPClient: web.Client,
		HTTPOptions: genai.HTTPOptions{BaseURL: base, APIVersion: version},
	})
	if err != nil {
		return nil, err
	}
	return &client{cfg.Model, llm.Traits{Endpoint: base + "/" + version, Vendor: "google", Secrets: append(secret.InURL(base), key)}, sdk.Models}, nil
}

func (c *client) Traits() llm.Traits { return c.traits }

func (c *client) Validate(p llm.Params) error {
	if p.Seed != nil && (*p.Seed > math.MaxInt32 || *p.Seed < math.MinInt32) {
		return fmt.Errorf("google/%s takes no seed above %d; use a smaller one", c.model, math.MaxInt32)
	}
	return nil
}

func (c *client) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	if err := c.Validate(r.Params); err != nil {
		return llm.Response{}, err
	}
	reply, err := c.models.GenerateContent(ctx, c.model, contents(r.Messages), config(r))
	if err != nil {
		return llm.Response{}, web.Cause(err)
	}
	return read(reply)
}

func contents(messages []llm.Message) (all []*genai.Content) {
	for i, m := range messages {
		next := genai.NewContentFromText(m.Content, genai.RoleUser)
		switch m.Role {
		case llm.Assistant:
			if next.Role = genai.RoleModel; m.Native != nil {
				next.Parts = nil
				_ = json.Unmarshal(m.Native, &next.Parts) // It is what read encoded.
			}
		case llm.ToolResult:
			next.Parts[0] = &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: m.Call.ID, Name: m.Call.Name, Response: map[string]any{"output": m.Content}}}
			if messages[i-1].Role == llm.ToolResult { // The results of a reply's calls go together.
				all[len(all)-1].Parts = append(all[len(all)-1].Parts, next.Parts...)
				continue
			}
		case llm.User:
		}
		all = append(all, next)
	}
	return all
}

func config(r llm.Request) *genai.GenerateContentConfig {
	p := r.Params
	c := &genai.GenerateContentConfig{StopSequences: p.Stop}
	if r.System != "" {
		c.SystemInstruction = genai.NewContentFromText(r.System, genai.RoleUser)
	}
	if p.MaxTokens != nil {
		c.MaxOutputTokens = *p.MaxTokens
	}
	if p.Temperature != nil {
		c.Temperature = new(float32(*p.Temperature))
	}
	if p.TopP != nil {
		c.TopP = new(float32(*p.TopP))
	}
	if p.Seed != nil {
		c.Seed = new(int32(*p.Seed))
	}
	if p.Effort != "" {
		c.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(p.Effort))}
	}
	if len(r.Tools) > 0 {
		c.Tools = []*genai.Tool{{}}
	}
	for _, t := range r.Tools {
		c.Tools[0].FunctionDeclarations = append(c.Tools[0].FunctionDeclarations, &genai.FunctionDeclaration{Name: t.Name, Description: t.Description, ParametersJsonSchema: t.Parameters})
	}
	if r.Schema != nil {
		// The SDK passes its own field through a map, which loses the properties' order.
		c.ResponseMIMEType = "application/json"
		c.HTTPOptions = &genai.HTTPOptions{ExtraBody: map[string]any{"generationConfig": map[string]any{"responseJsonSchema": r.Schema}}}
	}
	return c
}

func read(reply *genai.GenerateContentResponse) (llm.Response, error) {
	var r llm.Response
	if u := reply.UsageMetadata; u != nil { // Its candidates' count leaves out the thoughts.
		r.Usage = llm.Usage{
			Input: int(u.PromptTokenCount + u.ToolUsePromptTokenCount), Output: int(u.CandidatesTokenCount + u.ThoughtsTokenCount),
			CacheRead: int(u.CachedContentTokenCount),
		}
	}
	if len(reply.Candidates) == 0 {
		if reply.PromptFeedback != nil {
			return r, web.Filtered("the prompt was blocked: " + string(reply.PromptFeedback.BlockReason))
		}
		return r, errors.New("the reply has no candidates")
	}
	candidate := reply.Candidates[0]
	for _, part := range cmp.Or(candidate.Content, &genai.Content{}).Parts {
		if call := part.FunctionCall; call != nil {
			args, _ := json.Marshal(call.Args) // Both were decoded from JSON.
			r.Native, _ = json.Marshal(candidate.Content.Parts)
			r.ToolCalls = append(r.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Name, Args: bytes.TrimPrefix(args, []byte("null"))})
		} else if part.Thought {
			r.Reasoning += part.Text
		} else {
			r.Output += part.Text
		}
	}
	switch reason := candidate.FinishReason; reason {
	case genai.FinishReasonStop:
		return r, nil
	case genai.FinishReasonMaxTokens:
		return r, web.Truncated("finish reason " + string(reason))
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonProhibitedContent, genai.FinishReasonBlocklist, genai.FinishReasonSPII:
		return r, web.Filtered("finish reason " + string(reason))
	default:
		return r, web.Unfinished(string(reason))
	}
}

func (c *client) Embed(ctx context.Context, text string) (llm.Embedding, error) {
	reply, err := c.models.EmbedContent(ctx, c.model, genai.Text(text), nil)
	if err != nil {
		return llm.Embedding{}, web.Cause(err)
	}
	var e llm.Embedding
	if len(reply.Embeddings) > 0 {
		for _, x := range reply.Embeddings[0].Values {
			e.Vector = append(e.Vector, float64(x))
		}
	}
	return e, nil
}
