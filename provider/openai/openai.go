// Package openai calls OpenAI, Azure OpenAI, and any host that speaks OpenAI's
// chat API.
package openai

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

// client is one model at one host. It is built from the SDK's services, which
// read no environment: the SDK's own client would send OPENAI_* to any host.
type client struct {
	model  string
	traits llm.Traits
	// oldTokenCap sends max_tokens, the only name that some hosts obey.
	oldTokenCap bool
	options     []option.RequestOption
	chat        sdk.ChatCompletionService
	embeddings  sdk.EmbeddingService
}

func newClient(model, setting, address string, secrets []string, options ...option.RequestOption) (*client, error) {
	address, err := web.BaseURL(setting, address)
	if err != nil {
		return nil, err
	}
	base, query, _ := strings.Cut(address, "?")
	options = append([]option.RequestOption{option.WithBaseURL(base), option.WithHTTPClient(web.Client), option.WithMaxRetries(0)}, options...)
	values, _ := url.ParseQuery(query) // The address has parsed already.
	for name := range values {
		options = append(options, option.WithQuery(name, values.Get(name)))
	}
	return &client{
		model: model, traits: llm.Traits{Endpoint: address, Secrets: append(secrets, secret.InURL(address)...)},
		options: options, chat: sdk.NewChatCompletionService(options...), embeddings: sdk.NewEmbeddingService(options...),
	}, nil
}

func (c *client) Traits() llm.Traits { return c.traits }

// New is the llm.Factory of openai/MODEL.
func New(cfg llm.Config) (llm.Provider, error) {
	if err := web.NeedModel(cfg, "openai/gpt-4o-mini"); err != nil {
		return nil, err
	}
	key, err := web.Key("OPENAI_API_KEY")
	if err != nil {
		return nil, err
	}
	secrets, options := []string{key}, []option.RequestOption{option.WithAPIKey(key)}
	if org := web.Env("OPENAI_ORG_ID"); org != "" {
		options = append(options, option.WithOrganization(org))
	}
	if project := web.Env("OPENAI_PROJECT_ID"); project != "" {
		options = append(options, option.WithProject(project))
	}
	for line := range strings.Lines(os.Getenv("OPENAI_CUSTOM_HEADERS")) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			options = append(options, option.WithHeader(strings.TrimSpace(name), strings.TrimSpace(value)))
			secrets = append(secrets, strings.TrimPrefix(strings.TrimSpace(value), "Bearer "))
		}
	}
	c, err := newClient(cfg.Model, "OPENAI_BASE_URL", cmp.Or(web.Env("OPENAI_BASE_URL"), "https://api.openai.com/v1"), secrets, options...)
	if err != nil {
		return nil, err
	}
	c.traits.Vendor = "openai"
	return batchClient{c, sdk.NewFileService(c.options...), sdk.NewBatchService(c.options...)}, nil
}

// NewCompat is the llm.Factory of {type: openai-compat, baseUrl, model,
// apiKeyEnv}. It sends the key that is named, or none.
func NewCompat(cfg llm.Config) (llm.Provider, error) {
	var host struct {
		BaseURL   string `json:"baseUrl" required:""`
		APIKeyEnv string `json:"apiKeyEnv"`
	}
	if err := errors.Join(cfg.Options.Decode(&host), web.NeedModel(cfg, "model: deepseek-chat")); err != nil {
		return nil, err
	}
	var secrets []string
	var options []option.RequestOption
	if host.APIKeyEnv != "" {
		if strings.ContainsAny(host.APIKeyEnv, "-${} ") {
			return nil, errors.New("apiKeyEnv is not a variable's name; give the name, such as DEEPSEEK_API_KEY, and keep the key in the environment")
		}
		key, err := web.Key(host.APIKeyEnv)
		if err != nil {
			return nil, err
		}
		secrets, options = []string{key}, []option.RequestOption{option.WithAPIKey(key)}
	}
	c, err := newClient(cfg.Model, "baseUrl", host.BaseURL, secrets, options...)
	if err != nil {
		return nil, err
	}
	c.oldTokenCap = true
	return c, nil
}

// NewAzure is the llm.Factory of azure/DEPLOYMENT. It uses Azure's v1 API, or
// the dated one if OPENAI_API_VERSION is set.
func NewAzure(cfg llm.Config) (llm.Provider, error) {
	if err := web.NeedModel(cfg, "azure/my-deployment"); err != nil {
		return nil, err
	}
	endpoint, endpointErr := web.Key("AZURE_OPENAI_ENDPOINT")
	key, err := web.Key("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")
	if err := errors.Join(endpointErr, err); err != nil {
		return nil, err
	}
	auth := option.WithHeader("Api-Key", key)
	if web.Env("AZURE_OPENAI_API_KEY") == "" {
		auth = option.WithAPIKey(key)
	}
	endpoint = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1"), "/openai")
	path := "/openai/v1"
	if version := web.Env("OPENAI_API_VERSION"); version != "" && version != "v1" && version != "preview" {
		path = "/openai/deployments/" + url.PathEscape(cfg.Model) + "?api-version=" + url.QueryEscape(version)
	}
	c, err := newClient(cfg.Model, "AZURE_OPENAI_ENDPOINT", endpoint+path, []string{key}, auth)
	if err != nil {
		return nil, err
	}
	return c, nil
}
