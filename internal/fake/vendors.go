package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

type openAI struct{}

func readMessages(r *Request) {
	r.Model = r.Body.Get("model").Str
	r.Prompt = r.Body.Get("input.0").Str
	for _, m := range r.Body.Get("messages").Array() {
		switch content := m.Get("content"); m.Get("role").Str {
		case "system":
			r.System = content.Str
		case "user":
			r.Prompt = cmp.Or(content.Str, content.Get(`#(type=="text").text`).Str, r.Prompt)
			r.Results = append(r.Results, texts(content.Get(`#(tool_use_id=="call1")#.content.0.text`))...)
		case "tool":
			if m.Get("tool_call_id").Str == "call1" || m.Get("tool_name").Exists() {
				r.Results = append(r.Results, content.Str)
			}
		}
	}
	r.Tools = append(texts(r.Body.Get("tools.#(function.parameters)#.function.name")), texts(r.Body.Get("tools.#(input_schema)#.name"))...)
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}

func (openAI) read(r *Request) {
	readMessages(r)
	r.Schema = r.Body.Get("response_format.json_schema.schema").Raw
}

func (openAI) write(r Request, reply Reply) (int, string) {
	switch {
	case reply.Fate == RateLimited:
		return http.StatusTooManyRequests, `{"error":{"message":"Rate limit reached","type":"requests","code":"rate_limit_exceeded"}}`
	case reply.Fate == QuotaSpent:
		return http.StatusTooManyRequests, `{"error":{"message":"You exceeded your current quota","type":"insufficient_quota","code":null}}`
	case reply.Fate == BadKey:
		return http.StatusUnauthorized, `{"error":{"message":"Incorrect API key provided: ` + Key + `","code":"invalid_api_key"}}`
	case r.Embed:
		return http.StatusOK, `{"data":[{"index":0,"embedding":` + quote(reply.Vector) + `}],"usage":{"prompt_tokens":100}}`
	}
	content, refusal := quote(reply.Text), "null"
	if reply.Fate == Refused {
		content, refusal = refusal, content
	}
	stop := cmp.Or(map[Fate]string{Truncated: "length", Filtered: "content_filter", OddStop: "odd"}[reply.Fate], "stop")
	if reply.Tool != "" {
		stop, content = "tool_calls", fmt.Sprintf(`null,"tool_calls":[{"id":"call1","type":"function","function":{"name":%q,"arguments":%s}}]`, reply.Tool, quote(reply.Args))
	}
	return http.StatusOK, fmt.Sprintf(`{"id":"c","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":%q,`+
		`"message":{"role":"assistant","content":%s,"refusal":%s,"reasoning_content":%s}}],"usage":{"prompt_tokens":100,"completion_tokens":20,"total_tokens":120,`+
		`"prompt_tokens_details":{"cached_tokens":40},"completion_tokens_details":{"reasoning_tokens":5}}}`, stop, content, refusal, quote(reply.Reasoning))
}

type anthropic struct{}

func (anthropic) read(r *Request) {
	readMessages(r)
	r.System, r.Schema = r.Body.Get("system.0.text").Str, r.Body.Get("output_config.format.schema").Raw
}

func (anthropic) write(_ Request, reply Reply) (int, string) {
	switch reply.Fate {
	case RateLimited:
		return http.StatusTooManyRequests, `{"type":"error","error":{"type":"rate_limit_error","message":"Slow down","details":{"error_code":"ramp_limit_exceeded"}}}`
	case QuotaSpent:
		return http.StatusTooManyRequests, `{"type":"error","error":{"type":"rate_limit_error","message":"Limit","details":{"error_code":"enforced_spend_limit_reached"}}}`
	case BadKey:
		return http.StatusUnauthorized, `{"type":"error","error":{"type":"authentication_error","message":"invalid key ` + Key + `"}}`
	}
	blocks := `{"type":"thinking","thinking":` + quote(reply.Reasoning) + `,"signature":"s"},{"type":"text","text":` + quote(reply.Text) + `}`
	if reply.Fate == Filtered {
		blocks = ""
	}
	stop := cmp.Or(map[Fate]string{Truncated: "max_tokens", Filtered: "refusal", Refused: "refusal", OddStop: "odd"}[reply.Fate], "end_turn")
	if reply.Tool != "" {
		stop, blocks = "tool_use", fmt.Sprintf(`{"type":"thinking","thinking":"","signature":"c2lnbmVk"},{"type":"tool_use","id":"call1","name":%q,"input":%s}`, reply.Tool, reply.Args)
	}
	return http.StatusOK, fmt.Sprintf(`{"type":"message","role":"assistant","content":[%s],"stop_reason":%q,"stop_details":null,`+
		`"usage":{"input_tokens":60,"cache_read_input_tokens":40,"cache_creation_input_tokens":null,"output_tokens":20}}`, blocks, stop)
}

type gemini struct{}

func (gemini) read(r *Request) {
	r.Model, _, _ = strings.Cut(strings.TrimPrefix(r.URL, "/v1beta/models/"), ":")
	r.System, r.Schema = r.Body.Get("systemInstruction.parts.0.text").Str, r.Body.Get("generationConfig.responseJsonSchema").Raw
	r.Prompt = r.Body.Get("requests.0.content.parts.0.text").Str
	for _, content := range r.Body.Get(`contents.#(role=="user")#`).Array() {
		r.Prompt = cmp.Or(content.Get("parts.0.text").Str, r.Prompt)
		r.Results = append(r.Results, texts(content.Get("parts.#.functionResponse.response.output"))...)
	}
	r.Tools = texts(r.Body.Get("tools.0.functionDeclarations.#(parametersJsonSchema)#.name"))
}

func (gemini) write(r Request, reply Reply) (int, string) {
	const exhausted = `{"error":{"code":429,"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED","details":[` +
		`{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPer%sPerProject"}]},` +
		`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"0.05s"}]}}`
	switch {
	case reply.Fate == RateLimited:
		return http.StatusTooManyRequests, fmt.Sprintf(exhausted, "Minute")
	case reply.Fate == QuotaSpent:
		return http.StatusTooManyRequests, fmt.Sprintf(exhausted, "Day")
	case reply.Fate == BadKey:
		return http.StatusBadRequest, `{"error":{"code":400,"message":"API key not valid: ` + Key + `","status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}`
	case r.Embed:
		return http.StatusOK, `{"embeddings":[{"values":` + quote(reply.Vector) + `}]}`
	}
	parts := `{"thought":true,"text":` + quote(reply.Reasoning) + `},{"text":` + quote(reply.Text) + `}`
	stop := cmp.Or(map[Fate]string{Truncated: "MAX_TOKENS", Filtered: "SAFETY", OddStop: "OTHER"}[reply.Fate], "STOP")
	if reply.Tool != "" {
		parts = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s},"thoughtSignature":"c2lnbmVk"}`, reply.Tool, reply.Args)
	}
	return http.StatusOK, fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%q}],`+
		`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":40,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`, parts, stop)
}

type ollama struct{}

func (ollama) read(r *Request) {
	readMessages(r)
	r.Schema = r.Body.Get("format").Raw
}

func (ollama) write(r Request, reply Reply) (int, string) {
	switch {
	case reply.Fate == RateLimited:
		return http.StatusTooManyRequests, `{"error":"too many requests"}`
	case reply.Fate == QuotaSpent:
		return http.StatusPaymentRequired, `{"error":"usage limit"}`
	case reply.Fate == BadKey:
		return http.StatusUnauthorized, `{"error":"unauthorized ` + Key + `"}`
	case r.Embed:
		return http.StatusOK, `{"embeddings":[` + quote(reply.Vector) + `],"prompt_eval_count":100}`
	}
	stop := cmp.Or(map[Fate]string{Truncated: "length", OddStop: "odd"}[reply.Fate], "stop")
	content := quote(reply.Text)
	if reply.Tool != "" {
		content += fmt.Sprintf(`,"tool_calls":[{"function":{"name":%q,"arguments":%s}}]`, reply.Tool, reply.Args)
	}
	return http.StatusOK, fmt.Sprintf(`{"message":{"role":"assistant","content":%s,"thinking":%s},"done":true,"done_reason":%q,"prompt_eval_count":100,"eval_count":20}`,
		content, quote(reply.Reasoning), stop)
}
