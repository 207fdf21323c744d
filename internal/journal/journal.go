// Package journal is an append-only file of lines that survives a crash in the
// middle of one.
package journal

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"os"
	"sync"

	"github.com/gauge/gauge/internal/disk"
)

// Span is where a line is, without its newline. The zero Span is no line.
type Span struct{ Offset, Length int64 }

// Writer appends lines. It is safe for concurrent use.
type Writer struct {
	mu   sync.Mutex
	file *os.File
	size int64
	err  error
}

// Append opens path for appending, and creates it if need be. A last line that
// lacks its newline is given one, so that the next line stands alone.
func Append(path string) (*Writer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, disk.WriteError(path, err)
	}
	w := &Writer{file: f}
	last := []byte{'\n'}
	if w.size, err = f.Seek(0, io.SeekEnd); err == nil && w.size > 0 {
		_, err = f.ReadAt(last, w.size-1)
	}
	if err == nil && last[0] != '\n' {
		_, err = w.Write(nil)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return w, nil
}

// Write appends line and a newline in one system call, so the line outlives
// the process as soon as Write returns. After one failure, every Write fails.
func (w *Writer) Write(line []byte) (Span, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return Span{}, w.err
	}
	span := Span{w.size, int64(len(line))}
	n, err := w.file.Write(append(line, '\n'))
	w.size, w.err = w.size+int64(n), disk.WriteError(w.file.Name(), err)
	return span, w.err
}

// Close closes the file.
func (w *Writer) Close() error { return disk.WriteError(w.file.Name(), w.file.Close()) }

// Line is a line of a journal. Bytes is valid until the next one is read.
type Line struct {
	Span
	Number int
	Bytes  []byte
	// Torn marks a last line that has no newline.
	Torn bool
}

// Scan reads the lines of r, of any length.
func Scan(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		var line Line
		for {
			line.Number++
			line.Bytes = line.Bytes[:0]
			err := bufio.ErrBufferFull
			for errors.Is(err, bufio.ErrBufferFull) {
				var part []byte
				part, err = in.ReadSlice('\n')
				line.Bytes = append(line.Bytes, part...)
			}
			if line.Torn = errors.Is(err, io.EOF); line.Torn {
				if line.Length = int64(len(line.Bytes)); line.Length > 0 {
					yield(line, nil)
				}
				return
			}
			if err != nil {
				yield(line, err)
				return
			}
			line.Length = int64(len(line.Bytes)) - 1
			line.Bytes = line.Bytes[:line.Length]
			if !yield(line, nil) {
				return
			}
			line.Offset += line.Length + 1
		}
	}
}

// Read returns the line at span, in buf if it fits.
func Read(file io.ReaderAt, span Span, buf []byte) ([]byte, error) {
	if int64(cap(buf)) < span.Length {
		buf = make([]byte, span.Length)
	}
	buf = buf[:span.Length]
	_, err := file.ReadAt(buf, span.Offset)
	return buf, err
}
