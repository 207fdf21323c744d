package syntax

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size limit of a file that is read whole.
const MaxFile = 64 << 20

// NewReader decodes UTF-8, or UTF-16 with a byte order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
}

// ReadError explains an error of a NewReader at p.
func ReadError(p Pos, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return p.Errorf("the text is not UTF-8; save the file as UTF-8")
	}
	return p.Wrap(err)
}

// ReadFile reads a file of at most MaxFile bytes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, OpenError(path, err)
	}
	defer f.Close()
	src, err := io.ReadAll(io.LimitReader(f, MaxFile+1))
	if err != nil {
		return nil, OpenError(path, err)
	}
	if len(src) > MaxFile {
		return nil, Pos{File: path}.Errorf("the file is over the limit of 64 MiB; move its data to a CSV or JSONL file")
	}
	return src, nil
}

// Text turns a file's bytes into text with Unix line ends.
func Text(file string, src []byte) (string, error) {
	text, err := io.ReadAll(NewReader(bytes.NewReader(src)))
	if err != nil {
		return "", ReadError(Pos{file, 1 + bytes.Count(text, []byte("\n"))}, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// Clip shortens s to at most n characters, and marks the cut.
func Clip(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// ReadText reads the text file at path.
func ReadText(path string) (string, error) {
	src, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	return Text(path, src)
}

// ReadYAML reads the YAML file at path.
func ReadYAML(path string) (*Value, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return ParseYAML(Pos{path, 1}, text)
}
