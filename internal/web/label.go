package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/gold"
)

// sessions hold a Labeller for each tab, so that each has its own undo.
type sessions struct {
	mu   sync.Mutex
	open map[string]*session
}

type session struct {
	sync.Mutex
	*gold.Labeller
	audit *gold.Audit
}

func (all *sessions) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.open {
		s.Lock() // A label that is being written is finished first.
		s.Close()
		s.Unlock()
	}
}

// action is what a tab sends. Without a Session, it starts one.
type action struct {
	Session string     `json:"session"`
	Split   gold.Split `json:"split"`
	Audit   string     `json:"audit"`
	// Do is label, accept, skip or undo.
	Do      string   `json:"do"`
	Item    string   `json:"item"`
	Kind    string   `json:"kind"`
	Answers []string `json:"answers"`
}

// labelState is all that a tab is told. Its Card is the Labeller's own.
type labelState struct {
	Session    string            `json:"session"`
	Title      string            `json:"title"`
	Kinds      []string          `json:"kinds"`
	Guidelines string            `json:"guidelines"`
	Done       int               `json:"done"`
	Total      int               `json:"total"`
	Card       *gold.Card        `json:"card"`
	Question   *gold.Question    `json:"question,omitzero"`
	Result     *gold.AuditResult `json:"result,omitzero"`
}

func (s *Server) session(ctx context.Context, a *action) (found *session, err error) {
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	if a.Session != "" {
		if found = s.sessions.open[a.Session]; found == nil {
			return nil, errors.New("this tab's session has ended; reload the page")
		}
		return found, nil
	}
	found = &session{}
	switch opts := (gold.LabelOptions{Split: a.Split}); {
	case a.Audit != "":
		var dir string
		if dir, err = s.runDir(a.Audit); err == nil {
			found.audit, err = gold.OpenAudit(dir, nil, nil)
		}
		if err == nil {
			found.Labeller = found.audit.Labeller
		}
	case s.Project == nil:
		err = gold.ErrNoTask
	default:
		if a.Split == gold.Dev {
			opts.Assist = s.Assist
		}
		found.Labeller, err = s.Project.Label(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	if a.Session = rand.Text(); s.sessions.open == nil {
		s.sessions.open = map[string]*session{}
	}
	s.sessions.open[a.Session] = found
	return found, nil
}

func (s *Server) label(r *http.Request) (state labelState, _ error) {
	var a action
	if err := json.UnmarshalRead(r.Body, &a); err != nil {
		return state, err
	}
	ctx := r.Context()
	l, err := s.session(ctx, &a)
	if err != nil {
		return state, err
	}
	l.Lock()
	defer l.Unlock()
	state = labelState{Session: a.Session, Title: l.Title, Kinds: l.Kinds, Guidelines: l.Guidelines}
	switch a.Do {
	case "label":
		state.Question, err = l.Label(ctx, a.Item, a.Kind, a.Answers...)
	case "accept":
		err = l.Accept(ctx, a.Item)
	case "skip":
		err = l.Skip(a.Item)
	case "undo":
		_, err = l.Undo(ctx)
	}
	if err == nil && state.Question == nil { // While a field is asked for, the tab keeps its item.
		state.Card, err = l.Next(ctx)
	}
	// The judge's verdicts stay hidden until every output has its label.
	if state.Done, state.Total = l.Progress(); err == nil && l.audit != nil && state.Done == state.Total {
		state.Result, err = l.audit.Result()
	}
	return state, err
}
