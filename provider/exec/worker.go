package exec

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/proc"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

type worker struct {
	*proc.Process
	// lines is closed when its stdout ends, with tooLong set if that is why.
	lines   chan []byte
	tooLong bool
	slowest time.Duration
}

func startWorker(command string, env []string) (*worker, error) {
	// Python would otherwise hold its answers in a buffer, and seem to hang.
	process, err := proc.Start(command, append(env, "PYTHONUNBUFFERED=1")...)
	if err != nil {
		return nil, err
	}
	w := &worker{Process: process, lines: make(chan []byte)}
	go func() {
		defer close(w.lines)
		scanner := bufio.NewScanner(process.Stdout)
		scanner.Buffer(nil, llm.MaxOutput)
		for scanner.Scan() {
			if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 {
				w.lines <- bytes.Clone(line)
			}
		}
		w.tooLong = errors.Is(scanner.Err(), bufio.ErrTooLong)
	}()
	return w, nil
}

func (w *worker) stop() error {
	err := w.Stop()
	for range w.lines { // This lets its reader end.
	}
	return err
}

// exchange sends a line and returns the reply. After an error, the worker has ended.
func (w *worker) exchange(ctx context.Context, r llm.Request) (gjson.Result, error) {
	vars := jsontext.Value(r.Vars)
	if vars == nil {
		vars = []byte("{}")
	}
	request, err := json.Marshal(struct {
		Prompt         string         `json:"prompt"`
		System         string         `json:"system"`
		Messages       []llm.Message  `json:"messages"`
		Vars           jsontext.Value `json:"vars"`
		ConversationID string         `json:"conversationId"`
		Tools          []llm.Tool     `json:"tools,omitzero"`
	}{r.Prompt(), r.System, r.Messages, vars, r.ConversationID, r.Tools})
	if err != nil {
		_ = w.stop()
		return gjson.Result{}, err
	}
	began := time.Now()
	go func() { _, _ = w.Stdin.Write(append(request, '\n')) }() // If it has gone, its stdout ends too.
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case line, ok := <-w.lines:
		reply := gjson.ParseBytes(line)
		switch {
		case !ok && w.tooLong:
			err = llm.ErrTooLarge
		case !ok:
			return reply, fmt.Errorf("the worker ended before it answered: %w", cmp.Or(w.stop(), errors.New("exit status 0; keep reading lines until stdin ends")))
		case !syntax.IsJSON(line) || !hasResult(reply) && !reply.Get("error").Exists():
			err = fmt.Errorf(`the worker printed a line that is not {"output": …}; send anything else to stderr: %s`, line)
		case cmp.Or(reply.Get("conversationId").Str, r.ConversationID) != r.ConversationID:
			err = errors.New("the worker answered another conversation; print exactly one line for each that is read")
		default:
			w.slowest = max(w.slowest, time.Since(began))
			return reply, nil
		}
	}
	_ = w.stop() // It was killed, so its status says nothing.
	return gjson.Result{}, err
}

func hasResult(reply gjson.Result) bool {
	return reply.Get("output").Exists() || agent.CallsIn(reply).Exists()
}

func readReply(reply gjson.Result) (r llm.Response, err error) {
	r = llm.Response{Output: agent.Text(reply.Get("output")), Usage: agent.Usage(reply.Get("usage"))}
	if problem := reply.Get("error"); problem.Type != gjson.False && agent.Text(problem) != "" {
		return r, errors.New(agent.Text(problem))
	}
	if r.ToolCalls, err = agent.Calls(agent.CallsIn(reply)); err == nil && reply.Get("output").Type == gjson.Null && r.ToolCalls == nil {
		err = errors.New("the worker's output is null")
	}
	return r, err
}
