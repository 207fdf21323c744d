package baseline

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/journal"
)

// Builder collects the entries of a new baseline. They wait in a scratch file,
// and only their names are held for sorting.
type Builder struct {
	path    string
	scratch *os.File
	out     *bufio.Writer
	size    int64
	// names holds each entry's name and variant, end to end.
	names []byte
	files map[string][]pending
}

type pending struct {
	offset                   int64
	length, name, nameLength uint32
}

// NewBuilder starts a baseline for path. It must be closed.
func NewBuilder(path string) (*Builder, error) {
	scratch, err := os.CreateTemp(filepath.Dir(path), "baseline-*.tmp")
	if err != nil {
		return nil, disk.WriteError(path, err)
	}
	return &Builder{path: path, scratch: scratch, out: bufio.NewWriterSize(scratch, 64<<10), files: map[string][]pending{}}, nil
}

// Add adds an entry. Of two with one key, the first is kept.
func (b *Builder) Add(e *Entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	start := len(b.names)
	b.names = append(append(append(b.names, e.Name...), 0), e.Variant...)
	b.files[e.File] = append(b.files[e.File], pending{b.size, uint32(len(line)), uint32(start), uint32(len(b.names) - start)})
	b.size += int64(len(line))
	_, err = b.out.Write(line)
	return disk.WriteError(b.path, err)
}

// Write replaces the baseline, and returns its number of entries. Of two evals
// with one file and variant, the first is kept.
func (b *Builder) Write(evals []Eval) (entries int, err error) {
	if err := b.out.Flush(); err != nil {
		return 0, disk.WriteError(b.path, err)
	}
	order := func(x, y Eval) int { return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Variant, y.Variant)) }
	slices.SortStableFunc(evals, order)
	evals = slices.CompactFunc(evals, func(x, y Eval) bool { return order(x, y) == 0 })
	err = disk.Replace(b.path, func(w io.Writer) error {
		// A failed write is reported when the file is flushed.
		fmt.Fprintf(w, "{\n  \"version\": %d,\n  \"evals\": [", version)
		separator := "\n    "
		for _, e := range evals {
			line, err := json.Marshal(e)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "%s%s", separator, line)
			separator = ",\n    "
		}
		fmt.Fprint(w, "\n  ],\n  \"cases\": [")
		separator = "\n    "
		var line []byte
		for span := range b.sorted {
			if line, err = journal.Read(b.scratch, span, line); err != nil {
				return err
			}
			fmt.Fprintf(w, "%s%s", separator, line)
			separator, entries = ",\n    ", entries+1
		}
		fmt.Fprint(w, "\n  ]\n}\n")
		return nil
	})
	return entries, err
}

func (b *Builder) sorted(yield func(journal.Span) bool) {
	name := func(p pending) []byte { return b.names[p.name:][:p.nameLength] }
	for _, file := range slices.Sorted(maps.Keys(b.files)) {
		list := b.files[file]
		slices.SortFunc(list, func(x, y pending) int {
			return cmp.Or(bytes.Compare(name(x), name(y)), cmp.Compare(x.offset, y.offset))
		})
		for _, p := range slices.CompactFunc(list, func(x, y pending) bool { return bytes.Equal(name(x), name(y)) }) {
			if !yield(journal.Span{Offset: p.offset, Length: int64(p.length)}) {
				return
			}
		}
	}
}

// Close removes the scratch file.
func (b *Builder) Close() {
	_ = b.scratch.Close()
	_ = os.Remove(b.scratch.Name())
}
