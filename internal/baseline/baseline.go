// Package baseline reads and writes baseline.json. The file is sorted, has an
// entry to a line and holds no times, so that it diffs well. Only a hash and an
// offset for each entry are kept in memory.
package baseline

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/syntax"
)

const version = 1

// Key identifies a case.
type Key struct {
	File    string `json:"file"`
	Name    string `json:"name,omitzero"`
	Variant string `json:"variant,omitzero"`
}

// Entry is how a case did.
type Entry struct {
	Key
	// Pass is set if every run passed. Score is their mean.
	Pass  bool    `json:"pass"`
	Score float64 `json:"score"`
	// Runs is left out when there was one.
	Runs   []Run  `json:"runs,omitzero"`
	Output string `json:"output"`
	// Scaled is set if an assertion gives scores between 0 and 1.
	Scaled bool `json:"scaled,omitzero"`
	// Varied is set if the runs' outputs differed.
	Varied bool `json:"varied,omitzero"`
}

// Run is one run of a case.
type Run struct {
	Pass  bool    `json:"pass"`
	Score float64 `json:"score"`
}

// Eval records the models that an eval's entries came from.
type Eval struct {
	File      string `json:"file"`
	Variant   string `json:"variant,omitzero"`
	Provider  string `json:"provider"`
	Judge     string `json:"judge,omitzero"`
	Embedding string `json:"embedding,omitzero"`
}

// Index finds the entries of a baseline file.
type Index struct {
	Evals []Eval
	// Entries counts the entries of each eval file.
	Entries map[string]int

	path  string
	seed  maphash.Seed
	slots []slot
}

type slot struct {
	hash uint64
	span journal.Span
}

// Load indexes the baseline at path, which errors call name.
func Load(path, name string) (*Index, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, syntax.OpenError(name, err)
	}
	defer f.Close()
	ix := &Index{Entries: map[string]int{}, path: path, seed: maphash.MakeSeed()}
	dec := jsontext.NewDecoder(bufio.NewReaderSize(f, 64<<10))
	if err = ix.read(dec); err == nil {
		slices.SortFunc(ix.slots, func(a, b slot) int { return cmp.Compare(a.hash, b.hash) })
		err = ix.checkRepeats(f)
	}
	if errors.Is(err, errNewer) {
		return nil, fmt.Errorf("%s %w", name, err)
	} else if err != nil {
		at := syntax.Pos{File: name, Line: lineAt(f, dec.InputOffset())}
		return nil, at.Errorf("the baseline is damaged: %v; restore it from git, or delete it and run with -u", syntax.JSONCause(err))
	}
	return ix, nil
}

var errNewer = errors.New("has a newer format than this gauge reads; upgrade gauge")

func lineAt(f io.ReaderAt, offset int64) (n int) {
	for line, err := range journal.Scan(io.NewSectionReader(f, 0, offset+1)) {
		if err == nil {
			n = line.Number
		}
	}
	return max(n, 1)
}

func expect(dec *jsontext.Decoder, kind jsontext.Kind) error {
	token, err := dec.ReadToken()
	if err == nil && token.Kind() != kind {
		err = fmt.Errorf("expected %s", kind)
	}
	return err
}

func (ix *Index) read(dec *jsontext.Decoder) error {
	found, hasCases := 0, false
	err := expect(dec, '{')
	for err == nil && dec.PeekKind() != '}' {
		var key string
		if err = json.UnmarshalDecode(dec, &key); err != nil {
			break
		}
		switch key {
		case "version":
			if err = json.UnmarshalDecode(dec, &found); found > version {
				return errNewer
			}
		case "evals":
			err = json.UnmarshalDecode(dec, &ix.Evals)
		case "cases":
			hasCases, err = true, ix.readCases(dec)
		default:
			err = dec.SkipValue()
		}
	}
	if err == nil {
		err = expect(dec, '}')
	}
	if err == nil && (found == 0 || !hasCases) {
		err = errors.New(`it lacks "version" or "cases"`)
	}
	if _, end := dec.ReadToken(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("more text follows it")
	}
	return err
}

func (ix *Index) readCases(dec *jsontext.Decoder) error {
	if err := expect(dec, '['); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		text, err := dec.ReadValue()
		if err != nil {
			return err
		}
		// A missing "pass" must not read as a case that was failing anyway.
		var e struct {
			Key
			Pass  *bool    `json:"pass"`
			Score *float64 `json:"score"`
		}
		if json.Unmarshal(text, &e) != nil || e.File == "" || e.Pass == nil || e.Score == nil {
			return errors.New(`an entry lacks its "file", "pass" or "score"`)
		}
		size := int64(len(text))
		ix.slots = append(ix.slots, slot{maphash.Comparable(ix.seed, e.Key), journal.Span{Offset: dec.InputOffset() - size, Length: size}})
		ix.Entries[e.File]++
	}
	return expect(dec, ']')
}

func (ix *Index) checkRepeats(f *os.File) error {
	r := Reader{ix: ix, file: f}
	for i := 1; i < len(ix.slots); i++ {
		if ix.slots[i].hash != ix.slots[i-1].hash {
			continue
		}
		a, errA := r.entry(ix.slots[i-1].span)
		b, errB := r.entry(ix.slots[i].span)
		if errA == nil && errB == nil && a.Key == b.Key {
			return fmt.Errorf("it has %s %q twice", a.File, a.Name)
		}
	}
	return nil
}

// Moved tells the index that its file has been renamed.
func (ix *Index) Moved(path string) { ix.path = path }

// Reader reads an indexed baseline. It is not safe for concurrent use.
type Reader struct {
	ix   *Index
	file *os.File
	buf  []byte
}

// Open returns a Reader, which must be closed. A nil Index has no entries.
func (ix *Index) Open() (*Reader, error) {
	if ix == nil {
		return &Reader{ix: &Index{}}, nil
	}
	f, err := os.Open(ix.path)
	return &Reader{ix: ix, file: f}, err
}

// Close closes the file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
	}
}

func (r *Reader) entry(span journal.Span) (e *Entry, err error) {
	if r.buf, err = journal.Read(r.file, span, r.buf); err == nil {
		err = json.Unmarshal(r.buf, &e)
	}
	if err != nil {
		return nil, fmt.Errorf("the baseline is damaged at byte %d: %w; restore it from git", span.Offset, err)
	}
	return e, nil
}

// Find returns a case's entry, or nil.
func (r *Reader) Find(key Key) (*Entry, error) {
	slots := r.ix.slots
	if len(slots) == 0 {
		return nil, nil
	}
	hash := maphash.Comparable(r.ix.seed, key)
	at, _ := slices.BinarySearchFunc(slots, hash, func(s slot, hash uint64) int { return cmp.Compare(s.hash, hash) })
	for ; at < len(slots) && slots[at].hash == hash; at++ {
		if e, err := r.entry(slots[at].span); err != nil || e.Key == key {
			return e, err
		}
	}
	return nil, nil
}

// All streams the entries, in no particular order.
func (r *Reader) All() iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for _, s := range r.ix.slots {
			if !yield(r.entry(s.span)) {
				return
			}
		}
	}
}
