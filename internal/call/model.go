// Package call is the only road to a model: cache, then retries and pacing or
// a batch, then the provider, with the cost counted on the way back.
package call

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge/internal/price"
	"github.com/gauge/gauge/llm"
)

// Model is a provider that is ready to be called.
type Model struct {
	// Label names it in reports.
	Label    string
	Provider llm.Provider
	Traits   llm.Traits
	// Params are its own, and win over a request's.
	Params llm.Params
	// Fingerprint changes with anything, apart from the request, that gauge can
	// see deciding its replies.
	Fingerprint string
	// Pinned says that a program has declared its inputs or its version.
	Pinned bool
	// Price is nil when it is unknown.
	Price *price.Price
}

func (m *Model) cacheable() bool {
	return m.Traits.Class != llm.Offline && (m.Traits.Class != llm.Program || m.Pinned)
}

// Hash returns a hex hash of parts, which cannot run into one another.
func Hash(parts ...string) string {
	text := make([]byte, 0, 1024)
	for _, part := range parts {
		text = append(binary.BigEndian.AppendUint64(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Spend is what some calls used.
type Spend struct {
	// Calls reached a provider, and took Retries further attempts. CachedCalls
	// did not, and add no tokens or cost.
	Calls        int `json:"calls,omitzero"`
	CachedCalls  int `json:"cachedCalls,omitzero"`
	Retries      int `json:"retries,omitzero"`
	InputTokens  int `json:"inputTokens,omitzero"`
	OutputTokens int `json:"outputTokens,omitzero"`
	// KnownUSD leaves out the Unpriced calls, whose price or usage is unknown.
	KnownUSD float64 `json:"knownUSD,omitzero"`
	Unpriced int     `json:"unpriced,omitzero"`
}

// Add adds other to s.
func (s *Spend) Add(other Spend) {
	s.Calls += other.Calls
	s.CachedCalls += other.CachedCalls
	s.Retries += other.Retries
	s.InputTokens += other.InputTokens
	s.OutputTokens += other.OutputTokens
	s.KnownUSD += other.KnownUSD
	s.Unpriced += other.Unpriced
}

// USD returns the whole cost, or nil if some of it is unknown.
func (s Spend) USD() *float64 {
	if s.Unpriced > 0 {
		return nil
	}
	return &s.KnownUSD
}

// charge counts the tokens of one attempt, at a share of the list price.
func (s *Spend) charge(m *Model, u llm.Usage, err error, share float64) {
	s.InputTokens += u.Input
	s.OutputTokens += u.Output
	switch unmetered := u == (llm.Usage{}); {
	case m.Traits.Class == llm.Offline || unmetered && err != nil:
	case m.Price == nil || unmetered && m.Price.In+m.Price.Out > 0:
		s.Unpriced++
	default:
		s.KnownUSD += share * m.Price.Cost(u)
	}
}

// tidy trims a reply, and moves a leading <think> block out of what is graded.
func tidy(r llm.Response) (llm.Response, error) {
	if len(r.Output) > llm.MaxOutput {
		return llm.Response{Usage: r.Usage}, llm.ErrTooLarge
	}
	for i, call := range r.ToolCalls {
		if len(call.Args) == 0 {
			r.ToolCalls[i].Args = []byte("{}")
		} else if !jsontext.Value(call.Args).IsValid() {
			r.ToolCalls = nil
			return r, fmt.Errorf("the arguments of its call to %s are not JSON: %s", call.Name, call.Args)
		}
	}
	r.Output = strings.TrimSpace(strings.ToValidUTF8(r.Output, "\uFFFD"))
	if rest, ok := strings.CutPrefix(r.Output, "<think>"); ok {
		thought, answer, closed := strings.Cut(rest, "</think>")
		r.Reasoning, r.Output = r.Reasoning+thought, strings.TrimSpace(answer)
		if !closed {
			return r, errors.New("the reply ends inside its <think> block; raise the token limit")
		}
	}
	r.Reasoning = strings.TrimSpace(strings.ToValidUTF8(r.Reasoning, "\uFFFD"))
	return r, nil
}
