// Package web is the HTTP client of every provider. It turns each failure into
// an *llm.Error, so that the vendors' SDKs see only successes.
package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge/llm"
)

// maxBody leaves room for an output of the largest size, escaped as JSON.
const maxBody = 4 * llm.MaxOutput

// Client is shared, so that connections are. It follows no redirect, which
// could carry a key to another host.
var Client = &http.Client{Transport: transport{pool()}}

func pool() http.RoundTripper {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, 1024
	return t
}

type transport struct{ base http.RoundTripper }

type downloadKey struct{}

// Download marks a request whose reply is streamed, and so may be of any size.
func Download(ctx context.Context) context.Context {
	return context.WithValue(ctx, downloadKey{}, true)
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(r)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, llm.Errorf(llm.Fatal, "cannot trust %s: %w", r.URL.Host, err)
	} else if err != nil {
		return nil, llm.Errorf(llm.Unreachable, "no answer from %s: %w", r.URL.Host, rootCause(err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // The status says enough without it.
		return nil, Classify(response.StatusCode, response.Header, text)
	}
	response.Body = &body{ReadCloser: response.Body, unlimited: r.Context().Value(downloadKey{}) != nil}
	return response, nil
}

// rootCause drops the wrappers that name ports, so that like errors read alike.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

type body struct {
	io.ReadCloser
	read      int
	unlimited bool
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > maxBody && !b.unlimited {
		return n, &llm.Error{Err: llm.ErrTooLarge}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = llm.Errorf(llm.Transient, "the connection broke during the reply: %w", rootCause(err))
	}
	return n, err
}

// Cause strips an error of what the SDK and net/http wrapped around it.
func Cause(err error) error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e
	}
	return err
}

// Send makes a request, and returns the body of a 2xx reply.
func Send(ctx context.Context, method, address string, header http.Header, payload []byte) ([]byte, error) {
	r, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	r.Header = header.Clone()
	response, err := Client.Do(r)
	if err != nil {
		return nil, Cause(err)
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// Decode reads the body of a 2xx reply, which may still report an error.
func Decode[T any](text []byte) (T, error) {
	var reply T
	if err := errorIn(text); err != nil {
		return reply, err
	}
	if err := json.Unmarshal(text, &reply, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return reply, fmt.Errorf("the reply is not what this API returns; check the base URL: %s", summary(text))
	}
	return reply, nil
}

// Env returns the first of the named variables that is set.
func Env(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// Key is Env for a variable that must be set, and that goes into a header.
func Key(names ...string) (string, error) {
	key := Env(names...)
	if key == "" {
		return "", &llm.MissingEnvError{Name: names[0]}
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s holds a line break or another odd character; set it again", names[0])
	}
	return key, nil
}

// BaseURL checks an address that came from the named setting, and returns it
// without a final slash.
func BaseURL(setting, address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%s is not a web address; start it with https:// or http://", setting)
	}
	return strings.TrimRight(address, "/"), nil
}

// NeedModel is the error of a vendor that was given no model, or else nil.
func NeedModel(cfg llm.Config, example string) error {
	if cfg.Model == "" {
		return fmt.Errorf("no model is named; write it like %s", example)
	}
	return nil
}

// Truncated is a reply that stopped at a token limit, for the vendor's reason.
func Truncated(reason string) error {
	return fmt.Errorf("%w (%s); raise params.maxTokens", llm.ErrTruncated, reason)
}

// Filtered is a reply that a vendor blocked, for its reason.
func Filtered(reason string) error { return fmt.Errorf("%w (%s)", llm.ErrFiltered, reason) }

// Unfinished is a reply that stopped for a reason that gauge does not know.
func Unfinished(reason string) error {
	return fmt.Errorf("the reply may be unfinished: its stop reason is %q", reason)
}
