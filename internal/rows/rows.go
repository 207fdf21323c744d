// Package rows streams the records of a data file, as people really save it.
// One reader serves eval cases, corpora, labels and predictions.
package rows

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// maxRow is the size limit of one record.
const maxRow = 16 << 20

var errRowTooLong = errors.New("the row is over the limit of 16 MiB; look for an unclosed quote or a missing line break")

// Columns are the fields in use, which may be paths such as "user.name". A
// field that differs from one only in letter case or surrounding spaces is
// given that name.
type Columns struct {
	// Required fields identify a table's header: the first row that has them all.
	Required []string
	Optional []string
}

// format yields a file's records. It may go on after an error in one of them.
type format func(src *source, want Columns, yield func(*syntax.Value, error) bool)

var formats = map[string]format{
	".csv":    readTable(',', ';', '\t'),
	".tsv":    readTable('\t', ',', ';'),
	".jsonl":  readLines,
	".ndjson": readLines,
	".json":   readArray,
	".yaml":   readYAML,
	".yml":    readYAML,
	".xlsx":   readWorkbook,
}

// Endings returns those of the files that Read takes.
func Endings() []string { return slices.Sorted(maps.Keys(formats)) }

// Read streams the records of the file at path, each a map placed at its line.
// Errors that have no line, such as a missing file, have no position either.
func Read(path string, want Columns) iter.Seq2[*syntax.Value, error] {
	return func(yield func(*syntax.Value, error) bool) {
		read, ok := formats[strings.ToLower(filepath.Ext(path))]
		if !ok {
			yield(nil, errors.New("cannot tell the format of "+path+"; end its name with one of "+strings.Join(Endings(), " ")))
			return
		}
		f, err := os.Open(path)
		if err != nil {
			yield(nil, syntax.OpenError(path, err))
			return
		}
		defer f.Close()
		read(&source{path: filepath.ToSlash(path), text: syntax.NewReader(f)}, want, yield)
	}
}

// source is a file's text. It counts lines, and fails when a record is too long.
type source struct {
	path string
	text io.Reader
	// lines counts the line breaks read so far, and unclaimed the bytes since
	// the last record.
	lines, unclaimed int
}

// readAhead is more than any reader buffers beyond the record that it is on.
const readAhead = 1 << 20

func (s *source) Read(p []byte) (int, error) {
	if s.unclaimed > maxRow+readAhead {
		return 0, errRowTooLong
	}
	n, err := s.text.Read(p)
	s.lines += bytes.Count(p[:n], []byte("\n"))
	s.unclaimed += n
	return n, err
}

func (s *source) at(line int) syntax.Pos { return syntax.Pos{File: s.path, Line: line} }

// readError places an error of Read, met in the record that starts at line.
func (s *source) readError(line int, err error) error {
	if !errors.Is(err, errRowTooLong) {
		line = s.lines + 1
	}
	return syntax.ReadError(s.at(line), err)
}

// spell returns keys, with those in use spelt as they are used.
func (c Columns) spell(keys []string) []string {
	for _, names := range [][]string{c.Required, c.Optional} {
		for _, name := range names {
			head, _, _ := strings.Cut(name, ".")
			if slices.Contains(keys, name) || slices.Contains(keys, head) {
				continue
			}
			for i, key := range keys {
				if sameName(key, name) {
					keys[i] = name
					break
				} else if sameName(key, head) {
					keys[i] = head
					break
				}
			}
		}
	}
	return keys
}

func sameName(written, used string) bool {
	return strings.EqualFold(strings.TrimSpace(written), used)
}

// record checks that v, read from JSON or YAML, is a map, and spells its keys.
func (c Columns) record(v *syntax.Value) (*syntax.Value, error) {
	if v.Kind != syntax.Map {
		return nil, v.Pos.Errorf(`the row is not an object; write it as {"column": "value"}`)
	}
	v.Keys = c.spell(v.Keys)
	return v, nil
}
