// Package web is the local server behind gauge view. It answers only its own
// page: on loopback, at an address that holds a secret token.
package web

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/page"
)

// Server serves a folder's runs, and its task if it has one.
type Server struct {
	Store gauge.Store
	// Project may be nil. Assist, if set, proposes labels on dev.
	Project *gold.Project
	Assist  *gold.EvalOptions

	token, port string
	runs        runCache
	sessions    sessions
}

// Listen takes a loopback port, or any free one for 0, and returns the page's address.
func (s *Server) Listen(port int) (net.Listener, string, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	s.token = strings.ToLower(rand.Text())
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	return listener, fmt.Sprintf("http://%s/%s/", listener.Addr(), s.token), nil
}

// Serve serves until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		out := bufio.NewWriter(w)
		_ = page.Write(out, "gauge", "view", func(data *page.Data) error { _, err := data.Add(s.Project != nil); return err })
		_ = out.Flush() // If the browser has left, there is no one to tell.
	})
	route(mux, "GET /api/runs", s.listRuns)
	route(mux, "GET /api/runs/{run}", s.runHead)
	route(mux, "GET /api/runs/{run}/cases", s.runCases)
	route(mux, "GET /api/compare", s.compare)
	route(mux, "GET /api/gates", s.listGates)
	route(mux, "GET /api/gates/{run}", s.gate)
	route(mux, "POST /api/label", s.label)
	server := &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	defer s.sessions.close()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

// guard refuses what another site, or another user of the machine, could send.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		ownHost := r.Host == "127.0.0.1:"+s.port || r.Host == "localhost:"+s.port
		if origin := r.Header.Get("Origin"); !ownHost || origin != "" && origin != "http://"+r.Host || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1 {
			http.Error(w, "Open the whole address that gauge view printed.", http.StatusForbidden)
			return
		}
		if r.URL.Path == "/"+s.token {
			http.Redirect(w, r, r.URL.Path+"/", http.StatusFound)
			return
		}
		for name, value := range map[string]string{"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"} {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		http.StripPrefix("/"+s.token, next).ServeHTTP(w, r)
	})
}

func route[T any](mux *http.ServeMux, pattern string, handle func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		reply, err := handle(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, reply, jsontext.AllowInvalidUTF8(true)) // If the browser has left, there is no one to tell.
	})
}
