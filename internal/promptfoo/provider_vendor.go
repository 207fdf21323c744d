package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// vendor is how one of promptfoo's hosted providers maps to gauge's.
type vendor struct {
	kind string
	// routes may come between the vendor and the model in an id.
	routes string
	// baseURL and keyEnv are those of an OpenAI-compatible host.
	baseURL, keyEnv string
}

var vendors = map[string]vendor{
	"openai":     {kind: "openai", routes: "chat responses embedding embeddings"},
	"anthropic":  {kind: "anthropic", routes: "messages"},
	"ollama":     {kind: "ollama", routes: "chat completion embedding embeddings"},
	"google":     {kind: "google", routes: "embedding embeddings"},
	"azure":      {kind: "azure", routes: "chat embedding embeddings"},
	"openrouter": {kind: "openai-compat", baseURL: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY"},
}

// paramNames gives gauge's name for each key of a config that is a parameter.
var paramNames = map[string]string{
	"temperature": "temperature", "seed": "seed", "top_p": "topP", "topP": "topP", "reasoning_effort": "effort",
	"stop": "stop", "stop_sequences": "stop", "stopSequences": "stop",
	"max_tokens": "maxTokens", "max_completion_tokens": "maxTokens", "max_output_tokens": "maxTokens", "maxOutputTokens": "maxTokens", "num_predict": "maxTokens",
}

var (
	otherAPI       = regexp.MustCompile(`^(completion|assistant|image|video|realtime|moderation|agents|transcription|tts|live|codex[\w-]*|claude-[\w-]*(sdk|code))(:|$)`)
	reasoningModel = regexp.MustCompile(`(^|/|:)(o[134]|gpt-[56])`)
	envTag         = regexp.MustCompile(`\{\{\s*env\.(\w+)\s*\}\}`)
	envName        = regexp.MustCompile(`^\w+$`)
)

func (im *importer) vendorProvider(name, rest string, config *syntax.Value) (provider, error) {
	v, known := vendors[name]
	route, model, _ := strings.Cut(rest, ":")
	if !slices.Contains(strings.Fields(v.routes), route) {
		route, model = "", rest
	}
	model = strings.TrimSpace(cmp.Or(model, textOf(config.Get("model"))))
	if !known || model == "" || otherAPI.MatchString(model) || tagStart.MatchString(model) {
		return provider{}, fmt.Errorf("gauge has no provider like %s:%s; use vendor/model, or {type: openai-compat, baseUrl, model, apiKeyEnv}", name, rest)
	}
	p := provider{kind: v.kind, model: model}
	config, err := im.host(&p, v, config.Without("model", "showThinking", "maxRetries"))
	if err != nil {
		return p, err
	}
	if route == "responses" {
		im.note("gauge calls OpenAI's chat API, where promptfoo called the Responses API")
	} else if name == "ollama" && (route == "" || route == "completion") {
		im.note("gauge calls Ollama's chat API, where promptfoo called its generate API")
	}
	if !strings.HasPrefix(route, "embedding") && !isTrue(config.Get("omitDefaults")) {
		p.params = unaskedParams(name, model)
	}
	config = config.Without("omitDefaults")
	for i, key := range config.Keys {
		im.configure(&p, key, config.Items[i])
	}
	return p, nil
}

// unaskedParams are what promptfoo sends by default, and the vendor takes.
func unaskedParams(vendor, model string) *syntax.Value {
	limit := field{"maxTokens", number(1024)}
	switch {
	case vendor == "anthropic":
		return mapping(limit)
	case vendor == "ollama" || vendor == "google" || reasoningModel.MatchString(model):
		return nil
	}
	return mapping(field{"temperature", number(0)}, limit)
}

// host sets where p is called and with which key, and returns the rest of the
// config. A key itself is never copied.
func (im *importer) host(p *provider, v vendor, config *syntax.Value) (*syntax.Value, error) {
	base, key := cmp.Or(config.Get("apiBaseUrl"), config.Get("apiHost")), cmp.Or(config.Get("apiKey"), config.Get("apiKeyEnvar"))
	rest := config.Without("apiBaseUrl", "apiHost", "apiKey", "apiKeyEnvar", "apiKeyRequired")
	baseURL, keyEnv := cmp.Or(textOf(base), v.baseURL), textOf(config.Get("apiKeyEnvar"))
	if m := envTag.FindStringSubmatch(textOf(key)); m != nil && m[0] == key.Text {
		keyEnv = m[1]
	} else if key != nil && (config.Get("apiKey") != nil || !envName.MatchString(keyEnv)) {
		keyEnv = ""
		im.differs(key.Pos, "the API key is not copied into the eval; keep it in the environment or in .env")
	}
	if base != nil && config.Get("apiBaseUrl") == nil {
		baseURL = "https://" + baseURL + "/v1"
	}
	usual := cmp.Or(v.keyEnv, strings.ToUpper(v.kind)+"_API_KEY")
	switch keyEnv = cmp.Or(keyEnv, usual); {
	case baseURL == "" && keyEnv == usual:
		return rest, nil
	case v.kind != "openai" && v.kind != "openai-compat":
		// To call the vendor's usual host instead could send it a key that is not its own.
		return nil, errors.New("gauge reads this vendor's address and key from the environment alone; set them there, and write the provider as " + p.name())
	case baseURL == "":
		im.differs(key.Pos, "gauge reads OpenAI's key from OPENAI_API_KEY; set that to the value of %s", keyEnv)
		return rest, nil
	case !isURL(baseURL) || tagStart.MatchString(baseURL):
		return nil, base.Pos.Errorf("the base URL is not written out; use {type: openai-compat, baseUrl, model, apiKeyEnv} with the address itself")
	}
	if keyEnv == usual && textOf(config.Get("apiKeyRequired")) == "false" {
		keyEnv = ""
	}
	p.kind, p.options = "openai-compat", mapping(field{"baseUrl", text(baseURL)}, field{"apiKeyEnv", filled(text(keyEnv))})
	return rest, nil
}

// configure applies one key of a vendor's config.
func (im *importer) configure(p *provider, key string, v *syntax.Value) {
	name := paramNames[key]
	if name == "stop" {
		v = &syntax.Value{Kind: syntax.List, Items: items(v), Pos: v.Pos}
	}
	param := mapping(field{name, v})
	switch {
	case v.Kind == syntax.Null:
	case key == "response_format":
		if err := im.responseFormat(p, v); err != nil {
			p.blocks = append(p.blocks, im.lost(v.Pos, err))
		}
	case key == "tools" || key == "functions":
		p.tools = im.tools(v)
		p.blocks = append(p.blocks, im.lostf(v.Pos, "promptfoo checks a tool call as the output, and gauge keeps it apart; check it with `calls`, and review the other assertions"))
	case name == "" || param.Decode(new(llm.Params)) != nil:
		im.differs(v.Pos, "gauge cannot send this %s, so it is left out; check that the results hold without it", key)
	case p.kind == "anthropic" && (name == "temperature" || name == "topP" || name == "seed"):
		im.differs(v.Pos, "Anthropic's API takes no %s, so it is left out; use `repeat` if the answers vary", key)
	case p.kind == "openai" && reasoningModel.MatchString(p.model) && (key == "temperature" || key == "max_tokens"):
		// promptfoo does not send these to a model that would refuse them.
	default:
		p.params = syntax.Merge(p.params, param)
	}
}

func (im *importer) responseFormat(p *provider, v *syntax.Value) error {
	format, err := im.resolve(v)
	if err != nil {
		return err
	}
	switch textOf(format.Get("type")) {
	case "text":
		return nil
	case "json_object":
		p.schema = syntax.Strings("type", "object")
		im.differs(v.Pos, "gauge has no JSON mode, so it asks for the schema {type: object} and fails any other reply; list the properties in it")
		return nil
	}
	wanted, err := im.resolve(cmp.Or(format.Lookup("json_schema.schema"), format.Get("schema")))
	if err != nil {
		return err
	}
	if wanted == nil || strings.Contains(wanted.String(), "{{") {
		return errors.New("response_format has no fixed schema; write one under `schema:`")
	}
	if _, err := schema.Compile(wanted); err != nil {
		return err
	}
	p.schema, p.parsesOutput = wanted, true
	im.note("gauge fails a reply that breaks the schema that was asked for, and checks the reply's own text, which promptfoo first reformats")
	return nil
}

// tools returns the functions that a config offers, in any vendor's spelling, or
// nil if one cannot be read. The caller has blocked the cases either way.
func (im *importer) tools(v *syntax.Value) *syntax.Value {
	offered, err := im.resolve(v)
	if err != nil {
		return nil
	}
	tools := list()
	for _, tool := range items(offered) {
		tool = cmp.Or(tool.Get("function"), tool)
		name, parameters := textOf(tool.Get("name")), cmp.Or(tool.Get("parameters"), tool.Get("input_schema"), syntax.Strings("type", "object"))
		repeats := slices.ContainsFunc(tools.Items, func(other *syntax.Value) bool { return other.Get("name").Text == name })
		if _, err := schema.Compile(parameters); err != nil || repeats || !envName.MatchString(strings.ReplaceAll(name, "-", "_")) {
			return nil
		}
		tools.Items = append(tools.Items, mapping(field{"name", text(name)}, field{"description", filled(text(textOf(tool.Get("description"))))}, field{"parameters", parameters}))
	}
	return filled(tools)
}
