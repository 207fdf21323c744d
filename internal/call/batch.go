package call

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/llm"
)

// ErrDeferred is a call that is waiting in a batch. Its job is run again after
// Flush, and then finds the answer. So no job is parked for the hours that a
// batch takes, and a run that starts afresh finds the same batch.
var ErrDeferred = errors.New("waiting for a batch")

const (
	batchVersion = 1
	batchShare   = 0.5
	// batchLife is how long the vendors keep results.
	batchLife = 30 * 24 * time.Hour
)

// batcher holds one model's batches.
type batcher struct {
	dir    string
	model  *Model
	vendor llm.Batcher
	lock   *flock.Flock

	mu      sync.Mutex
	batches []*batch
	// holder says which batch has each request.
	holder map[string]*batch
	// filling is the batch that new requests join.
	filling *batch
}

// batch is stored as name.json. Its requests are in name.requests until it is
// submitted, and its results in name.results once it has ended.
type batch struct {
	Version int `json:"version"`
	// ID is the vendor's. It is empty while the batch is being submitted.
	ID       string   `json:"id"`
	Requests []string `json:"requests"`

	name  string
	spool *journal.Writer
	bytes int
	// wanted is set once a job of this run has asked for one of its requests.
	wanted  bool
	results *os.File
	answers map[string]journal.Span
	// err fails all its requests. A batch with a doubtful fate is kept, so that
	// the next run can look again.
	err      error
	doubtful bool
}

// answer is a line of a results file.
type answer struct {
	ID       string       `json:"id"`
	Response llm.Response `json:"response"`
	Error    string       `json:"error,omitzero"`
}

func (c *Caller) fromBatch(m *Model, id string, request llm.Request) (llm.Response, error) {
	b, err := c.broker.batcher(m)
	if err != nil {
		return llm.Response{}, err
	}
	response, err := b.answer(id, request)
	if !errors.Is(err, ErrDeferred) {
		c.spend.Calls++
		c.spend.charge(m, response.Usage, err, batchShare)
	}
	return response, err
}

func (b *Broker) batcher(m *Model) (*batcher, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.batchers[m.Fingerprint]; known != nil {
		return known, nil
	}
	b.opts.Secrets.Add(m.Traits.Secrets...)
	dir := filepath.Join(b.opts.BatchDir, m.Fingerprint)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, disk.WriteError(dir, err)
	}
	opened := &batcher{dir: dir, model: m, vendor: m.Provider.(llm.Batcher), lock: flock.New(filepath.Join(dir, "lock")), holder: map[string]*batch{}}
	if locked, err := opened.lock.TryLock(); err != nil {
		return nil, disk.WriteError(dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another run is waiting for batches of %s; let it finish first", m.Label)
	}
	if err := opened.load(); err != nil {
		return nil, errors.Join(err, opened.lock.Unlock())
	}
	b.batchers[m.Fingerprint] = opened
	return opened, nil
}

// load finds the batches that earlier runs left.
func (b *batcher) load() error {
	entries, err := os.ReadDir(b.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path, ext := filepath.Join(b.dir, entry.Name()), filepath.Ext(entry.Name())
		if info, err := entry.Info(); err == nil && ext != "" && (ext == ".requests" || time.Since(info.ModTime()) > batchLife) {
			_ = os.Remove(path) // It was never sent, or the vendor has dropped it too.
			continue
		}
		if ext != ".json" {
			continue
		}
		found := &batch{name: path[:len(path)-len(ext)]}
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, found) != nil || found.Version != batchVersion {
			return fmt.Errorf("cannot read the batch in %s; delete that file to submit its requests again", path)
		}
		if found.ID == "" {
			found.err = errors.New("gauge was stopped while it submitted this batch; if the vendor's console shows it, cancel it there, then run again")
		}
		b.batches = append(b.batches, found)
		for _, id := range found.Requests {
			b.holder[id] = found
		}
	}
	return nil
}

func (b *batcher) answer(id string, request llm.Request) (llm.Response, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	holder := b.holder[id]
	if holder == nil {
		return llm.Response{}, b.add(id, request)
	}
	holder.wanted = true
	span, answered := holder.answers[id]
	if !answered {
		span, answered = holder.answers[""]
	}
	switch {
	case holder.err != nil:
		return llm.Response{}, holder.err
	case holder.results == nil:
		return llm.Response{}, ErrDeferred
	case !answered:
		return llm.Response{}, fmt.Errorf("batch %s has no result for this request", holder.ID)
	}
	var a answer
	line, err := journal.Read(holder.results, span, nil)
	if err == nil {
		err = json.Unmarshal(line, &a)
	}
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	return a.Response, err
}

// add puts a request in the batch being filled, and returns ErrDeferred.
func (b *batcher) add(id string, request llm.Request) error {
	line, err := b.vendor.BatchLine(id, request)
	if err != nil {
		return err
	}
	maxRequests, maxBytes := b.vendor.BatchLimits()
	if b.filling == nil || len(b.filling.Requests) == maxRequests || b.filling.bytes+len(line)+1 > maxBytes {
		next := &batch{Version: batchVersion, name: filepath.Join(b.dir, id), wanted: true}
		if next.spool, err = journal.Append(next.name + ".requests"); err != nil {
			return err
		}
		b.filling, b.batches = next, append(b.batches, next)
	}
	if _, err := b.filling.spool.Write(line); err != nil {
		b.filling.err = err
		return err
	}
	b.filling.Requests, b.filling.bytes = append(b.filling.Requests, id), b.filling.bytes+len(line)+1
	b.holder[id] = b.filling
	return ErrDeferred
}

func (b *batcher) close(finished bool) error {
	for _, one := range b.batches {
		if one.spool != nil {
			_ = one.spool.Close()
			_ = os.Remove(one.name + ".requests")
		}
		if one.results != nil {
			_ = one.results.Close()
		}
		if finished && one.wanted && !one.doubtful {
			_ = os.Remove(one.name + ".json")
			_ = os.Remove(one.name + ".results")
		}
	}
	return b.lock.Unlock()
}
