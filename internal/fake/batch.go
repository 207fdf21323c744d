package fake

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

type batchItem struct {
	id   string
	fate Fate
	// status and body are what a call would have got.
	status int
	body   string
}

// Batches returns the size of each batch that was submitted, and how often any
// was polled.
func (s *Server) Batches() (sizes []int, polls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, items := range s.batches {
		sizes = append(sizes, len(items))
	}
	return sizes, s.polls
}

func (s *Server) routeBatches(mux *http.ServeMux) {
	route := func(pattern string, handle func(r *http.Request, id int) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			id, _ := strconv.Atoi(strings.Trim(r.PathValue("id"), "e"))
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, handle(r, id))
		})
	}
	route("POST /v1/files", s.upload)
	route("POST /v1/batches", func(r *http.Request, _ int) string {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		lines := s.files[gjson.GetBytes(body, "input_file_id").Int()]
		s.mu.Unlock()
		return s.submit(openAI{}, gjson.Parse("["+strings.Join(lines, ",")+"]"), "body")
	})
	route("POST /v1/messages/batches", func(r *http.Request, _ int) string {
		body, _ := io.ReadAll(r.Body)
		return s.submit(anthropic{}, gjson.GetBytes(body, "requests"), "params")
	})
	route("GET /v1/batches/{id}", s.poll)
	route("GET /v1/messages/batches/{id}", s.poll)
	route("GET /v1/files/{id}/content", func(r *http.Request, id int) string {
		errorFile := strings.HasPrefix(r.PathValue("id"), "e")
		return s.results(id, func(item batchItem) string {
			switch failed := item.fate == Expired || item.status != http.StatusOK; {
			case failed != errorFile:
				return ""
			case item.fate == Expired:
				return fmt.Sprintf(`{"custom_id":%q,"response":null,"error":{"code":"batch_expired","message":"not run in time"}}`+"\n", item.id)
			}
			return fmt.Sprintf(`{"custom_id":%q,"response":{"status_code":%d,"body":%s},"error":null}`+"\n", item.id, item.status, item.body)
		})
	})
	route("GET /v1/messages/batches/{id}/results", func(_ *http.Request, id int) string {
		return s.results(id, func(item batchItem) string {
			result := `{"type":"succeeded","message":` + item.body + `}`
			if item.fate == Expired {
				result = `{"type":"expired"}`
			} else if item.status != http.StatusOK {
				result = `{"type":"errored","error":` + item.body + `}`
			}
			return fmt.Sprintf(`{"custom_id":%q,"result":%s}`+"\n", item.id, result)
		})
	})
}

func (s *Server) upload(r *http.Request, _ int) string {
	file, _, err := r.FormFile("file")
	if err != nil || r.FormValue("purpose") != "batch" {
		return "not a batch file"
	}
	text, _ := io.ReadAll(file)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, strings.Split(strings.TrimSpace(string(text)), "\n"))
	return fmt.Sprintf(`{"id":"%d"}`, len(s.files)-1)
}

func (s *Server) submit(v vendor, requests gjson.Result, bodyKey string) string {
	var items []batchItem
	for _, line := range requests.Array() {
		r := Request{URL: "batch", Body: line.Get(bodyKey)}
		reply := s.ask(v, r)
		item := batchItem{id: line.Get("custom_id").Str, fate: reply.Fate}
		item.status, item.body = v.write(r, reply)
		items = append(items, item)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches = append(s.batches, items)
	return fmt.Sprintf(`{"id":"%d"}`, len(s.batches)-1)
}

func (s *Server) poll(_ *http.Request, id int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.polls++; s.HoldBatches.Load() {
		return `{"status":"in_progress","processing_status":"in_progress"}`
	}
	return fmt.Sprintf(`{"status":"completed","processing_status":"ended","output_file_id":"%d","error_file_id":"e%[1]d"}`, id)
}

// results come backwards, as a vendor keeps no order.
func (s *Server) results(id int, line func(batchItem) string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	for _, item := range slices.Backward(s.batches[id]) {
		if item.fate != Absent {
			text.WriteString(line(item))
		}
	}
	return text.String()
}
