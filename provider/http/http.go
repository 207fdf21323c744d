// Package http makes a provider of a deployed app.
package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	nethttp "net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/internal/web"
)

// Options are the keys of {type: http}.
type Options struct {
	URL     *syntax.Value `json:"url" required:""`
	Method  string
	Headers map[string]*syntax.Value
	Body    *syntax.Value
	// Output and ToolCalls are paths into a JSON reply.
	Output, ToolCalls string
}

type app struct {
	Options
	traits  llm.Traits
	url     *syntax.Template
	headers map[string]*syntax.Template
	body    func(vars *syntax.Value) (string, error)
}

// New is the llm.Factory of {type: http}.
func New(cfg llm.Config) (llm.Provider, error) {
	a := &app{traits: llm.Traits{Class: llm.Program, ReportsCalls: true}, headers: map[string]*syntax.Template{}}
	if err := cfg.Options.Decode(&a.Options); err != nil {
		return nil, err
	}
	address, _, err := expand(a.URL)
	if err == nil {
		_, err = web.BaseURL("the url", placeholder.ReplaceAllString(address.Text, "0"))
	}
	errs := []error{err}
	a.url, err = syntax.ParseTemplate(address)
	errs, a.traits.Endpoint, a.traits.Secrets = append(errs, err), address.Text, secret.InURL(address.Text)
	contentType := ""
	for name, written := range a.Headers {
		value, secrets, expandErr := expand(written)
		if strings.EqualFold(name, "Content-Type") {
			contentType = value.Text
		} else if credential.MatchString(name) {
			secrets = append(secrets, value.Text[strings.LastIndexByte(value.Text, ' ')+1:])
		}
		a.headers[name], err = syntax.ParseTemplate(value)
		errs, a.traits.Secrets = append(errs, expandErr, err), append(a.traits.Secrets, secrets...)
	}
	a.Method = strings.ToUpper(cmp.Or(a.Method, nethttp.MethodPost))
	return a, errors.Join(append(errs, a.parseBody(contentType))...)
}

var (
	variable    = regexp.MustCompile(`\$\{(\w+)\}`)
	placeholder = regexp.MustCompile(`\{\{[^}]*\}\}`)
	credential  = regexp.MustCompile(`(?i)auth|key|token|secret|cookie`)
)

// expand fills in ${VAR}. That comes before any var, so a var cannot read the environment.
func expand(v *syntax.Value) (_ *syntax.Value, values []string, err error) {
	out := *v
	out.Text = variable.ReplaceAllStringFunc(v.Text, func(ref string) string {
		name := ref[2 : len(ref)-1]
		if values = append(values, strings.TrimSpace(os.Getenv(name))); values[len(values)-1] == "" {
			err = errors.Join(err, &llm.MissingEnvError{Name: name})
		}
		return values[len(values)-1]
	})
	return &out, values, errors.Join(err, v.Decode(new(string)))
}

// parseBody picks the escaping that keeps each var a value.
func (a *app) parseBody(contentType string) error {
	if a.Body == nil && a.Method == nethttp.MethodGet {
		a.body = func(*syntax.Value) (string, error) { return "", nil }
		return nil
	}
	body, form := a.Body, strings.Contains(contentType, "x-www-form-urlencoded")
	if body == nil {
		body = syntax.Strings("prompt", "{{prompt}}", "system", "{{system}}", "messages", "{{messages}}", "conversationId", "{{conversationId}}")
	}
	start := strings.TrimSpace(body.Text)
	isJSON := !body.Scalar() || strings.Contains(contentType, "json") || strings.HasPrefix(start, "[") || strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "{{")
	if contentType == "" {
		a.headers["Content-Type"], _ = syntax.ParseTemplate(&syntax.Value{Text: map[bool]string{true: "application/json", false: "text/plain; charset=utf-8"}[isJSON]})
	}
	if body.Scalar() {
		t, err := syntax.ParseTemplate(body)
		a.body = func(vars *syntax.Value) (string, error) {
			if form {
				return t.Render(vars, url.QueryEscape)
			} else if isJSON {
				return t.RenderJSON(vars)
			}
			return t.Render(vars, nil)
		}
		return err
	}
	tree, err := syntax.ParseTree(body)
	a.body = func(vars *syntax.Value) (string, error) {
		v, err := tree.Render(vars)
		if err != nil {
			return "", err
		} else if !form {
			return v.String(), nil
		}
		fields := url.Values{}
		for i, key := range v.Keys {
			fields.Set(key, v.Items[i].String())
		}
		return fields.Encode(), nil
	}
	return err
}

func (a *app) Traits() llm.Traits { return a.traits }

// inURL escapes a var for a path or a query alike.
func inURL(text string) string {
	if strings.Trim(text, ".") == "" {
		return strings.ReplaceAll(text, ".", "%2E")
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

func (a *app) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	history, _ := json.Marshal(r.Messages) // Decoded text always encodes.
	messages, _ := syntax.ParseJSON(history)
	own, _ := syntax.ParseJSON(r.Vars) // A judge has none.
	vars := syntax.Merge(own, syntax.Strings("prompt", r.Prompt(), "system", r.System, "conversationId", r.ConversationID),
		&syntax.Value{Kind: syntax.Map, Keys: []string{"messages"}, Items: []*syntax.Value{messages}})
	address, urlErr := a.url.Render(vars, inURL)
	body, bodyErr := a.body(vars)
	errs, header := []error{urlErr, bodyErr}, nethttp.Header{}
	for name, t := range a.headers {
		value, err := t.Render(vars, nil)
		if strings.ContainsAny(value, "\r\n\x00") {
			err = fmt.Errorf("the header %s would hold a line break", name)
		}
		errs = append(errs, err)
		header.Set(name, value)
	}
	if err := errors.Join(errs...); err != nil {
		return llm.Response{}, err
	}
	reply, err := web.Send(ctx, a.Method, address, header, []byte(body))
	// Unlike a vendor's, an app's 403 or 404 may be about this case alone.
	if status, ok := errors.AsType[*web.StatusError](err); ok && llm.KindOf(err) == llm.Fatal && status.Status >= nethttp.StatusPaymentRequired {
		err = status
	}
	if err != nil {
		return llm.Response{}, err
	}
	return a.read(reply)
}

var index = regexp.MustCompile(`\[(\d+)\]`)

func follow(reply gjson.Result, path string) gjson.Result {
	return reply.Get(strings.TrimLeft(index.ReplaceAllString(path, ".$1"), "$."))
}

func (a *app) read(body []byte) (r llm.Response, err error) {
	var reply gjson.Result
	if syntax.IsJSON(body) {
		reply = gjson.ParseBytes(body)
	}
	calls := agent.CallsIn(reply)
	if a.ToolCalls != "" {
		calls = follow(reply, a.ToolCalls)
	}
	if r.ToolCalls, err = agent.Calls(calls); err != nil {
		return r, err
	}
	if r.Output, r.Usage = string(body), agent.Usage(reply.Get("usage")); a.Output == "" {
		return r, nil
	}
	output := follow(reply, a.Output)
	if output.Type == gjson.Null && r.ToolCalls == nil {
		return r, fmt.Errorf("the reply has no %q; check `output` against it: %s", a.Output, body)
	}
	r.Output = agent.Text(output)
	return r, nil
}
