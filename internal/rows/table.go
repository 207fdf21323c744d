package rows

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

// headerWindow is how far into a file its header may be.
const headerWindow = 64 << 10

// readTable reads delimited text. The separators are in order of preference.
func readTable(separators ...rune) format {
	return func(src *source, want Columns, yield func(*syntax.Value, error) bool) {
		in := bufio.NewReaderSize(src, headerWindow)
		head, err := in.Peek(headerWindow)
		if err != nil && !errors.Is(err, io.EOF) {
			yield(nil, src.readError(1, err))
			return
		}
		if bytes.IndexByte(head, 0) >= 0 {
			yield(nil, src.at(1).Errorf("the file has NUL bytes, as UTF-16 with no byte order mark does; save it as UTF-8"))
			return
		}
		if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 { // Excel's "CSV (Macintosh)".
			in = bufio.NewReaderSize(transform.NewReader(in, runes.Map(crToLF)), headerWindow)
			head, _ = in.Peek(headerWindow) // Any error comes again with the rows.
		}
		h := findHeader(head, separators, want)
		if h.cells == nil {
			return
		}
		if len(head) == headerWindow && h.line > bytes.Count(head, []byte("\n")) {
			yield(nil, src.at(h.line).Errorf("the header does not end within the limit of 64 KiB; look for a missing line break, or use JSONL"))
			return
		}
		t, err := newTable(h.cells, src.at(h.line), want)
		if err != nil {
			yield(nil, err)
			return
		}
		for range h.line - 1 {
			_, _ = in.ReadSlice('\n') // These lines were just peeked at.
		}
		readBody(in, src, h, t, yield)
	}
}

func crToLF(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func readBody(in io.Reader, src *source, h header, t table, yield func(*syntax.Value, error) bool) {
	r := newCSVReader(in, h.separator)
	// A header such as "id, text" shows that the space belongs to the separator.
	spaced := len(h.cells) > 1 && !slices.ContainsFunc(h.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
	r.ReuseRecord, r.TrimLeadingSpace = true, spaced && h.separator != '\t'
	line := h.line
	for isHeader := true; ; isHeader = false {
		src.unclaimed = 0
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok && src.unclaimed <= maxRow {
			yield(nil, src.at(h.line-1+bad.StartLine).Errorf(`%v; put the cell in quotes, and double each " inside it`, bad.Err))
			return
		} else if ok {
			err = errRowTooLong
		}
		if err != nil {
			yield(nil, src.readError(line+1, err))
			return
		}
		line, _ = r.FieldPos(0)
		line += h.line - 1
		if !isHeader && !blank(cells) && !yield(t.record(cells, src.at(line))) {
			return
		}
	}
}

func newCSVReader(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord = separator, -1
	return r
}

// findHeader tries each separator on the start of a file.
func findHeader(head []byte, separators []rune, want Columns) (best header) {
	for _, separator := range separators {
		r, search := newCSVReader(bytes.NewReader(head), separator), headerSearch{want: want}
		for done := false; !done; {
			cells, err := r.Read()
			if done = errors.Is(err, io.EOF); err == nil {
				line, _ := r.FieldPos(0)
				done = search.offer(cells, line)
			}
		}
		if search.best.separator = separator; search.best.beats(best) {
			best = search.best
		}
	}
	return best
}

// table turns rows of cells into records.
type table struct {
	// names has an entry for each column; keys leaves out the unnamed ones.
	names, keys []string
}

func newTable(cells []string, at syntax.Pos, want Columns) (table, error) {
	var t table
	for _, cell := range cells {
		t.names = append(t.names, strings.TrimSpace(cell))
	}
	var errs []error
	for _, name := range want.spell(t.names) {
		if slices.Contains(t.keys, name) {
			errs = append(errs, at.Errorf("two columns are named %q; rename one", name))
		} else if name != "" {
			t.keys = append(t.keys, name)
		}
	}
	for _, name := range want.missingFrom(cells) {
		errs = append(errs, at.Errorf("there is no column %q; %s", name, syntax.Suggest(name, t.keys)))
	}
	return t, errors.Join(errs...)
}

func (t table) record(cells []string, at syntax.Pos) (*syntax.Value, error) {
	if len(cells) < len(t.names) {
		return nil, at.Errorf("the row has %s, and the header has %d; add the missing ones, even if empty", words.Count(len(cells), "cell"), len(t.names))
	}
	if len(cells) > len(t.names) {
		return nil, at.Errorf("the row has %d cells, and the header has %d; put quotes around any cell that holds the separator", len(cells), len(t.names))
	}
	values := make([]syntax.Value, 1, 1+len(t.keys))
	items := make([]*syntax.Value, 0, len(t.keys))
	for i, cell := range cells {
		if t.names[i] != "" {
			values = append(values, syntax.Value{Text: cell, Pos: at})
			items = append(items, &values[len(values)-1])
		}
	}
	values[0] = syntax.Value{Kind: syntax.Map, Keys: t.keys, Items: items, Pos: at}
	return &values[0], nil
}
