// Package secret scrubs keys and passwords from text, by value.
package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// mask stands in for a secret.
const mask = "[redacted]"

// minLength keeps a placeholder key such as "none" from masking ordinary words.
const minLength = 8

// Set is the secrets of a run. It is safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	values []string // Longest first, so that one inside another leaves no stub.
}

var (
	secretName = regexp.MustCompile(`(?i)(^|_)(API_?KEY|ACCESS_KEY|PRIVATE_KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)`)
	keyName    = regexp.MustCompile(`(?i)_KEY$`)
	pointsAway = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|URL|ENDPOINT|NAME|ENV|TYPE)$`)
)

// FromEnv returns a Set of the environment's values whose names say that they
// are secret. The user's own programs inherit those, and may print them.
func FromEnv() *Set {
	s := &Set{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		// A short value under a name like SORT_KEY is more likely a word.
		if secretName.MatchString(name) && !pointsAway.MatchString(name) || keyName.MatchString(name) && len(value) >= 2*minLength {
			s.Add(value)
		}
	}
	return s
}

// Add adds values, also in the forms that a URL or JSON would give them.
func (s *Set) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	jsonEscape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < minLength {
			continue
		}
		inJSON := jsonEscape.Replace(value)
		for _, form := range []string{value, url.QueryEscape(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)} {
			if !slices.Contains(s.values, form) {
				s.values = append(s.values, form)
			}
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Scrub masks every secret in text, and replaces bytes that are not UTF-8.
// Scrub before shortening a text: half a secret is no longer recognised.
func (s *Set) Scrub(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, mask)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.values, func(value string) bool { return strings.Contains(text, value) })
}

// InURL returns the secrets that an address carries: its password and the
// values of its query that are named like keys.
func InURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	found := []string{password}
	for name, values := range u.Query() {
		if name = "_" + strings.ReplaceAll(name, "-", "_"); secretName.MatchString(name) || keyName.MatchString(name) {
			found = append(found, values...)
		}
	}
	return found
}

// ScrubJSON is Scrub for JSON, which stays valid. If a secret is not inside a
// string, all of it is masked.
func (s *Set) ScrubJSON(text []byte) []byte {
	if !s.In(string(text)) {
		return text
	}
	if text = []byte(s.Scrub(string(text))); json.Valid(text) {
		return text
	}
	return []byte(`"` + mask + `"`)
}
