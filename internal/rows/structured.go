package rows

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"github.com/gauge/gauge/internal/syntax"
)

// readLines reads JSONL: an object a line.
func readLines(src *source, want Columns, yield func(*syntax.Value, error) bool) {
	in := bufio.NewReaderSize(src, 64<<10)
	for line := 1; ; line++ {
		src.unclaimed = 0
		text, readErr := in.ReadSlice('\n')
		if errors.Is(readErr, bufio.ErrBufferFull) {
			start := bytes.Clone(text)
			text, readErr = in.ReadBytes('\n')
			text = append(start, text...)
		}
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			yield(nil, src.readError(line, readErr))
			return
		}
		if text = bytes.TrimSpace(text); line == 1 && bytes.HasPrefix(text, []byte("[")) {
			yield(nil, src.at(line).Errorf("the file starts an array; name it .json, or write one whole object to a line"))
			return
		} else if len(text) > 0 && !yield(parseLine(text, src.at(line), want)) {
			return
		}
		if readErr != nil {
			return
		}
	}
}

func parseLine(text []byte, at syntax.Pos, want Columns) (*syntax.Value, error) {
	v, err := syntax.ParseJSONAt(at, text)
	if err != nil {
		return nil, at.Errorf("invalid JSON: %v; write one whole object to a line", err)
	}
	return want.record(v)
}

// readArray reads a JSON array of objects.
func readArray(src *source, want Columns, yield func(*syntax.Value, error) bool) {
	dec := jsontext.NewDecoder(bufio.NewReaderSize(src, 64<<10))
	// The decoder reads ahead, so the current line is counted back from there.
	var lines lineCounter
	src.text = io.TeeReader(src.text, &lines)
	fail := func(err error) {
		line := lines.at(dec.InputOffset())
		if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line = lines.at(syntactic.ByteOffset)
		}
		for _, cause := range []error{errRowTooLong, encoding.ErrInvalidUTF8} {
			if errors.Is(err, cause) {
				yield(nil, src.readError(line, cause))
				return
			}
		}
		yield(nil, src.at(line).Errorf("invalid JSON: %v; write one array of objects, or name the file .jsonl", syntax.JSONCause(err)))
	}
	if open, err := dec.ReadToken(); errors.Is(err, io.EOF) {
		return
	} else if err != nil {
		fail(err)
		return
	} else if open.Kind() != '[' {
		fail(errors.New("the file does not start with ["))
		return
	}
	for dec.PeekKind() != ']' {
		src.unclaimed = 0
		text, err := dec.ReadValue()
		if err != nil {
			fail(err)
			return
		}
		if !yield(parseLine(text, src.at(lines.at(dec.InputOffset()-int64(len(text)))), want)) {
			return
		}
	}
	_, _ = dec.ReadToken() // The closing bracket, which was just peeked at.
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		fail(errors.New("more text follows the array"))
	}
}

// lineCounter maps offsets, asked for in rising order, to lines.
type lineCounter struct {
	ahead  bytes.Buffer
	offset int64
	breaks int
}

func (c *lineCounter) Write(p []byte) (int, error) { return c.ahead.Write(p) }

func (c *lineCounter) at(offset int64) int {
	passed := c.ahead.Next(int(max(0, offset-c.offset)))
	c.offset += int64(len(passed))
	c.breaks += bytes.Count(passed, []byte("\n"))
	return c.breaks + 1
}

// readYAML reads a YAML list of mappings.
func readYAML(src *source, want Columns, yield func(*syntax.Value, error) bool) {
	list, err := syntax.ReadYAML(src.path)
	switch {
	case err != nil:
		yield(nil, err)
	case list.Kind == syntax.List:
		for _, item := range list.Items {
			own := *item // An alias shares its keys.
			if own.Keys = slices.Clone(own.Keys); !yield(want.record(&own)) {
				return
			}
		}
	case list.Kind != syntax.Null:
		yield(nil, list.Pos.Errorf(`the file is not a list; start each row with "- "`))
	}
}
