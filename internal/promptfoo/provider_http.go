package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

var httpKeys = []string{"url", "method", "headers", "body", "transformResponse", "responseParser", "maxRetries"}

func (im *importer) httpProvider(id string, config *syntax.Value) (provider, error) {
	p := provider{kind: "http", needs: needs{takesText: true, mayParseOutput: true}}
	if rest := config.Without(httpKeys...); len(rest.Keys) > 0 {
		return p, rest.Items[0].Pos.Errorf("gauge's http provider has no %s; write the call as {type: http, url, method, headers, body, output}, or as a command", rest.Keys[0])
	}
	address, addressErr := p.request(text(cmp.Or(textOf(config.Get("url")), id)), true)
	headers, headersErr := p.request(syntax.Merge(config.Get("headers")), true)
	output, outputErr := replyPath(cmp.Or(config.Get("transformResponse"), config.Get("responseParser")))
	method := strings.ToUpper(textOf(config.Get("method")))
	body, bodyErr := im.httpBody(&p, method, filled(config.Get("body")))
	if err := cmp.Or(addressErr, headersErr, outputErr, bodyErr); err != nil {
		return p, err
	}
	if !isURL(anyTag.ReplaceAllString(address.Text, "0")) && !strings.HasPrefix(address.Text, "${") {
		return p, errors.New("the http provider has no usable url; give it one, and import again")
	}
	if slices.ContainsFunc(headers.Items, func(v *syntax.Value) bool { return filled(v) == nil || !v.Scalar() }) {
		return p, headers.Pos.Errorf("a header is not a text; give each one, and import again")
	}
	im.note("gauge sends each var in an http body as the type that it has, and checks a JSON reply as the app wrote it; promptfoo converts both")
	p.options = mapping(field{"url", address}, field{"method", filled(text(method))}, field{"headers", filled(headers)}, field{"body", body}, field{"output", filled(text(output))})
	return p, nil
}

var anyTag = regexp.MustCompile(`\$\{\w+\}|\{\{[^}]*\}\}`)

func isURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func (im *importer) httpBody(p *provider, method string, v *syntax.Value) (*syntax.Value, error) {
	body, err := im.resolve(v)
	switch {
	case err != nil || body == nil && method == http.MethodGet:
		return nil, err
	case body == nil:
		return nil, errors.New("the http provider has no body; give it one that holds {{prompt}}, and import again")
	}
	if data, err := syntax.ParseJSON([]byte(body.Text)); err == nil && !data.Scalar() {
		body = data
	}
	return p.request(body, false)
}

// request translates the templates in a part of an HTTP request, and records the
// vars that they use. gauge reads the environment in a url and headers alone.
func (p *provider) request(v *syntax.Value, readsEnv bool) (_ *syntax.Value, err error) {
	placeholder := func(path string) string {
		switch head, name, _ := strings.Cut(path, "."); head {
		case "env":
			if readsEnv && envName.MatchString(name) {
				return "${" + name + "}"
			}
			err = fmt.Errorf("gauge does not fill {{%s}} here; send it in a header, as ${%s}", path, name)
		case "sessionId", "system", "messages", "conversationId":
			err = fmt.Errorf("{{%s}} means something else in gauge's requests; rename the var, or use {{conversationId}} for a session", path)
		case "prompt":
		default:
			p.vars = append(p.vars, path)
		}
		return "{{" + path + "}}"
	}
	out := mapTexts(v, func(v *syntax.Value) string {
		t, parseErr := parseTemplate(v.Text)
		if parseErr != nil {
			err = parseErr
			return ""
		}
		return t.join(escape, placeholder)
	})
	return out, err
}

var jsonPath = regexp.MustCompile(`^json((?:\??\.\w+|\[\d+\]|\["\w+"\]|\['\w+'\])*);?$`)

// replyPath turns an expression such as json.choices[0].text into a dotted path.
func replyPath(v *syntax.Value) (string, error) {
	expression := strings.TrimSpace(textOf(v))
	if expression == "" || expression == "text" {
		return "", nil
	}
	m := jsonPath.FindStringSubmatch(expression)
	if m == nil || strings.HasSuffix(m[1], ".length") {
		return "", v.Pos.Errorf("the reply is read by code, and gauge takes a path; set `output:` to one such as choices.0.text")
	}
	return strings.TrimPrefix(subscript.Replace(strings.ReplaceAll(m[1], "?", "")), "."), nil
}
