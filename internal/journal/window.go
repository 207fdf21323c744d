package journal

import "io"

// windowSize is how much a Window reads at once, and lookBack how much of that
// comes before the line that is wanted.
const windowSize, lookBack = 32 << 10, 4 << 10

// Window reads lines that lie near one another with few system calls. It is not
// safe for concurrent use.
type Window struct {
	file io.ReaderAt
	data []byte
	// data starts at offset. last is where the previous read did.
	offset, last int64
}

// NewWindow returns a Window on a file.
func NewWindow(file io.ReaderAt) *Window { return &Window{file: file} }

// ReadAt reads as the file would.
func (w *Window) ReadAt(p []byte, offset int64) (int, error) {
	near := max(offset-w.last, w.last-offset) < windowSize
	w.last = offset
	holds := func() bool { return offset >= w.offset && offset+int64(len(p)) <= w.offset+int64(len(w.data)) }
	if !holds() && near && len(p) < windowSize/4 {
		if w.data == nil {
			w.data = make([]byte, windowSize)
		}
		w.offset = max(0, offset-lookBack)
		n, _ := w.file.ReadAt(w.data[:windowSize], w.offset) // If that falls short, so will the read below.
		w.data = w.data[:n]
	}
	if holds() {
		return copy(p, w.data[offset-w.offset:]), nil
	}
	return w.file.ReadAt(p, offset)
}
