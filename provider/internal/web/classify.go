package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/llm"
)

// StatusError is a reply that is not a success.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, e.Message), ": ")
}

// Classify decides what a failed reply means. It goes by codes and not by
// messages, which read alike for a minute's limit and for a spent quota.
func Classify(status int, header http.Header, body []byte) *llm.Error {
	problem := gjson.GetBytes(body, "error")
	cause := &StatusError{status, cmp.Or(problem.Get("message").Str, problem.Str, gjson.GetBytes(body, "message").Str, summary(body), http.StatusText(status))}
	e := &llm.Error{Err: cause, RetryAfter: cmp.Or(headerWait(header), geminiWait(problem))}
	switch code := problem.Get("code").Str; {
	case spent(problem) || status == http.StatusPaymentRequired:
		e.Kind, e.Err = llm.Fatal, fmt.Errorf("%w; the quota is spent, so check the account's billing and limits", cause)
	case code == "content_filter":
		e.Err = fmt.Errorf("%w: %w", Filtered(code), cause)
	case status == http.StatusForbidden && problem.Get("metadata.flagged_input").Exists(): // One prompt was moderated.
	case status == http.StatusUnauthorized || status == http.StatusForbidden || problem.Get(`details.#(reason=="API_KEY_INVALID")`).Exists():
		e.Kind, e.Err = llm.Fatal, fmt.Errorf("%w; check the API key", cause)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		e.Kind, e.Err = llm.Fatal, fmt.Errorf("%w; check the model's name and the base URL", cause)
	case status < http.StatusBadRequest:
		e.Kind, e.Err = llm.Fatal, fmt.Errorf("%w; gauge follows no redirect, so use the address that it points to: %s", cause, header.Get("Location"))
	case header.Get("X-Should-Retry") == "false":
	case status == http.StatusTooManyRequests:
		e.Kind = llm.RateLimited
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusConflict || header.Get("X-Should-Retry") == "true":
		e.Kind = llm.Transient
	}
	return e
}

var spentCode = regexp.MustCompile(`^(insufficient_quota|credit_balance_exhausted|.*_(usage|spend)_limit_exceeded|.*spend_limit_reached|billing_.*)$`)

// spent reports whether waiting would not help.
func spent(problem gjson.Result) bool {
	for _, path := range []string{"type", "code", "details.error_code"} {
		if spentCode.MatchString(problem.Get(path).Str) {
			return true
		}
	}
	return strings.Contains(problem.Get("details.#.violations.#.quotaId").Raw, "PerDay")
}

func headerWait(header http.Header) time.Duration {
	number := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n >= 0 {
			// No wait at all is still an answer, and not the lack of one.
			return max(time.Millisecond, time.Duration(min(n, 1e9)*float64(unit)))
		}
		return 0
	}
	if wait := cmp.Or(number("Retry-After-Ms", time.Millisecond), number("Retry-After", time.Second)); wait > 0 {
		return wait
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

func geminiWait(problem gjson.Result) time.Duration {
	wait, _ := time.ParseDuration(problem.Get("details.#.retryDelay|0").Str) // No hint is a wait of 0.
	return max(0, wait)
}

// errorIn finds the failure that some hosts report in the body of a 200.
func errorIn(body []byte) error {
	if !bytes.Contains(body, []byte(`"error"`)) {
		return nil
	}
	problem := gjson.GetBytes(body, "error")
	if !problem.IsObject() && problem.Str == "" {
		return nil
	}
	if status := int(problem.Get("code").Int()); status >= http.StatusBadRequest {
		return Classify(status, nil, body)
	}
	return errors.New("the server reports an error: " + cmp.Or(problem.Get("message").Str, problem.String()))
}

var markup = regexp.MustCompile(`(?s)<(style|script).*?</(style|script)>|<[^>]*>`)

// summary makes one line of a body that is not the API's, such as a proxy's page.
func summary(body []byte) string {
	const maxWords = 40
	words := strings.Fields(markup.ReplaceAllString(string(body), " "))
	return strings.Join(words[:min(len(words), maxWords)], " ")
}
