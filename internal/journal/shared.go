package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge/internal/disk"
)

// TornTail returns the last line of a JSONL file, if it has no newline and is
// CutShort. Otherwise the Line is not Torn.
func TornTail(path string) (tail Line, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return tail, err
	}
	defer f.Close()
	last := []byte{'\n'}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		_, _ = f.ReadAt(last, info.Size()-1) // If this fails, so will the caller's own read.
	}
	if last[0] == '\n' {
		return tail, nil
	}
	for line, err := range Scan(f) {
		if err != nil {
			return tail, err
		}
		if line.Number == 1 && isUTF16(line.Bytes) {
			return Line{}, nil
		}
		tail = line
	}
	tail.Torn = CutShort(tail.Bytes)
	return tail, nil
}

// CutShort reports whether line is the start of a JSON value, which is all that a
// crash can leave, besides zeros. Any other fault is someone's edit, and must not
// be passed over.
func CutShort(line []byte) bool {
	text := bytes.TrimRight(bytes.TrimPrefix(line, []byte("\ufeff")), "\x00")
	_, err := jsontext.NewDecoder(bytes.NewReader(text)).ReadValue()
	return errors.Is(err, io.ErrUnexpectedEOF) || len(text) == 0 && bytes.HasSuffix(line, []byte{0})
}

func isUTF16(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// AppendDurably adds a line to a JSONL file that people keep, and waits for the
// disk. A torn last line is first moved to path.torn. Writers must take turns.
func AppendDurably(path string, line []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return disk.WriteError(path, err)
	}
	if tail, err := TornTail(path); err == nil && tail.Torn {
		if err := appendAndSync(path+".torn", tail.Bytes); err != nil {
			return err
		}
		if err := os.Truncate(path, tail.Offset); err != nil {
			return disk.WriteError(path, err)
		}
	}
	return appendAndSync(path, line)
}

// CheckAppendable refuses a file in UTF-16, which a line of UTF-8 would ruin.
func CheckAppendable(path string) error {
	start := make([]byte, 2)
	if f, err := os.Open(path); err == nil {
		_, _ = f.Read(start) // A shorter file is not UTF-16.
		_ = f.Close()
	}
	if isUTF16(start) {
		return fmt.Errorf("%s is in UTF-16, so gauge cannot add to it; save it as UTF-8", path)
	}
	return nil
}

func appendAndSync(path string, line []byte) error {
	if err := CheckAppendable(path); err != nil {
		return err
	}
	w, err := Append(path)
	if err != nil {
		return err
	}
	if _, err = w.Write(line); err == nil {
		err = disk.WriteError(path, w.file.Sync())
	}
	return errors.Join(err, w.Close())
}
