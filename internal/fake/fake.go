// Package fake is a loopback server that speaks each vendor's protocol, for
// tests and benchmarks. One function answers for all of them.
package fake

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// Key is the API key that Env gives every vendor.
const Key = "sk-fake-0123456789abcdef"

// Request is a call, whichever vendor's it is.
type Request struct {
	Model, System, Prompt string
	// Schema is the JSON Schema that was asked for.
	Schema string
	// Tools are the names of those offered, and Results what was sent back for calls.
	Tools, Results []string
	// Embed is set for an embedding of Prompt.
	Embed  bool
	URL    string
	Header http.Header
	Body   gjson.Result
}

// Fate is how a call ends. Each vendor says it in its own way.
type Fate int

// The fates. The zero one is a success.
const (
	Done Fate = iota
	Truncated
	Filtered
	Refused
	OddStop
	RateLimited
	QuotaSpent
	BadKey
	// Hang never answers, and Drop closes the connection.
	Hang
	Drop
	// Expired and Absent are for a request in a batch.
	Expired
	Absent
)

// Reply is what to answer. Every success uses 100 input tokens, 40 of them
// cached, and 20 output tokens, 5 of them reasoning.
type Reply struct {
	Text, Reasoning string
	Vector          []float64
	// Tool, if set, is called with Args.
	Tool, Args string
	Fate       Fate
	Delay      time.Duration
	// Status, if set, sends Text as the whole body.
	Status int
	Header http.Header
}

// Server is a running fake.
type Server struct {
	*httptest.Server
	// HoldBatches keeps batches from ending.
	HoldBatches atomic.Bool
	// Forget stops it from keeping the requests.
	Forget atomic.Bool

	answer func(Request) Reply

	mu         sync.Mutex
	requests   []Request
	busy, peak int
	files      [][]string
	batches    [][]batchItem
	polls      int
}

// Echo answers with the prompt.
func Echo(r Request) Reply { return Reply{Text: r.Prompt, Vector: []float64{1, 0}} }

// Start starts a server, which must be closed.
func Start(answer func(Request) Reply) *Server {
	s := &Server{answer: answer}
	mux := http.NewServeMux()
	for pattern, v := range map[string]vendor{
		"POST /v1/chat/completions": openAI{}, "POST /v1/embeddings": openAI{}, "POST /openai/": openAI{},
		"POST /v1/messages": anthropic{}, "POST /v1beta/models/": gemini{}, "POST /api/": ollama{},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(v, w, r) })
	}
	s.routeBatches(mux)
	s.Server = httptest.NewServer(mux)
	return s
}

// Env points every vendor at the server.
func (s *Server) Env() []string {
	return []string{
		"OPENAI_BASE_URL=" + s.URL + "/v1", "ANTHROPIC_BASE_URL=" + s.URL, "GOOGLE_GEMINI_BASE_URL=" + s.URL,
		"AZURE_OPENAI_ENDPOINT=" + s.URL, "OLLAMA_HOST=" + s.URL,
		"OPENAI_API_KEY=" + Key, "ANTHROPIC_API_KEY=" + Key, "GEMINI_API_KEY=" + Key, "AZURE_OPENAI_API_KEY=" + Key,
	}
}

// Requests returns the calls so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Peak returns the most calls that were in flight at once.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// vendor is one protocol.
type vendor interface {
	read(r *Request)
	write(r Request, reply Reply) (status int, body string)
}

func (s *Server) ask(v vendor, r Request) Reply {
	v.read(&r)
	if !s.Forget.Load() {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
	}
	return s.answer(r)
}

func (s *Server) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy += change
	s.peak = max(s.peak, s.busy)
}

func (s *Server) serve(v vendor, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.count(+1)
	url := r.URL.RequestURI()
	request := Request{URL: url, Header: r.Header, Body: gjson.ParseBytes(body), Embed: strings.Contains(strings.ToLower(url[strings.LastIndexAny(url, "/:"):]), "embed")}
	reply := s.ask(v, request)
	if reply.Fate == Hang {
		reply.Delay = time.Hour
	}
	if reply.Delay > 0 {
		select {
		case <-time.After(reply.Delay):
		case <-r.Context().Done():
		}
	}
	if s.count(-1); reply.Fate == Drop {
		panic(http.ErrAbortHandler)
	}
	status, text := reply.Status, reply.Text
	if status == 0 {
		status, text = v.write(request, reply)
	}
	w.Header().Set("Content-Type", "application/json")
	if _, hintsInBody := v.(gemini); reply.Fate == RateLimited && !hintsInBody {
		w.Header().Set("Retry-After", "0.05")
	}
	for name, values := range reply.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

func quote[T any](v T) string {
	text, _ := json.Marshal(v)
	return string(text)
}
