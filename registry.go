package gauge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/provider/exec"
	"github.com/gauge/gauge/provider/http"
	"github.com/gauge/gauge/provider/rules"
)

// Registry holds the providers and assertions that eval files can name. It is
// safe for concurrent use.
type Registry struct {
	mu        sync.RWMutex
	providers map[string]llm.Factory
	scorers   map[string]ScorerFactory
}

// NewRegistry returns a Registry of the built-in assertions, and of the
// providers that need no vendor's SDK.
func NewRegistry() *Registry {
	return &Registry{
		providers: map[string]llm.Factory{"exec": exec.New, "http": http.New, "rules": rules.New, "echo": rules.NewEcho},
		scorers: map[string]ScorerFactory{
			"equals":       newEquals,
			"contains":     newSubstring(strings.Contains),
			"icontains":    newSubstring(containsFold),
			"starts-with":  newSubstring(strings.HasPrefix),
			"contains-any": newContainsSome(false),
			"contains-all": newContainsSome(true),
			"regex":        newRegex,
			"json-schema":  newJSONSchema,
			"is-json":      newIsJSON,
			"json":         newJSON,
			"max-words":    newMaxWords,
			"max-latency":  newMaxLatency,
			"calls":        newCalls,
			"javascript":   newJavaScript,
			"script":       newScript,
			"llm-judge":    newJudge,
			"llm-rate":     newRate,
			"similarity":   newSimilarity,
		},
	}
}

// DefaultRegistry is used where no other is given.
var DefaultRegistry = NewRegistry()

// RegisterProvider lets evals use "name/model" and {type: name}.
func RegisterProvider(name string, f llm.Factory) { DefaultRegistry.RegisterProvider(name, f) }

// RegisterScorer lets evals assert name and not-name.
func RegisterScorer(name string, f ScorerFactory) { DefaultRegistry.RegisterScorer(name, f) }

// RegisterProvider adds a provider, or replaces the one of that name.
func (r *Registry) RegisterProvider(name string, f llm.Factory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.providers[name] = f
}

// RegisterScorer adds an assertion, or replaces the one of that name.
func (r *Registry) RegisterScorer(name string, f ScorerFactory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scorers[name] = f
}

// Scorers returns the names of the assertions.
func (r *Registry) Scorers() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.scorers))
}

func (r *Registry) provider(name string) (llm.Factory, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if f := r.providers[name]; f != nil {
		return f, nil
	}
	remedy := syntax.Suggest(name, slices.Sorted(maps.Keys(r.providers)))
	if vendor, model, ok := strings.Cut(name, ":"); ok && r.providers[vendor] != nil {
		remedy = fmt.Sprintf("did you mean %q?", vendor+"/"+strings.TrimPrefix(model, "chat:"))
	} else if r.providers["openai"] == nil {
		remedy += " (the vendors come with the package provider/all)"
	}
	return nil, fmt.Errorf("unknown provider %q; %s", name, remedy)
}

// scorer finds an assertion, and says whether it is the opposite that is meant.
func (r *Registry) scorer(name string) (f ScorerFactory, negated bool, err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if f := r.scorers[name]; f != nil {
		return f, false, nil
	}
	base, negated := strings.CutPrefix(name, "not-")
	if f := r.scorers[base]; f != nil {
		return f, negated, nil
	}
	known := slices.Sorted(maps.Keys(r.scorers))
	remedy := syntax.Suggest(name, known)
	for _, k := range known {
		known = append(known, "not-"+k)
	}
	if near, ok := syntax.Nearest(name, known); ok {
		remedy = fmt.Sprintf("did you mean %q?", near)
	}
	return nil, false, fmt.Errorf("unknown assertion %q; %s", name, remedy)
}
