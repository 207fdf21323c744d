package rows

import (
	"iter"

	"github.com/gauge/gauge/internal/syntax"
)

// ReadAhead is Read with the parsing done on another core, a little ahead.
func ReadAhead(path string, want Columns) iter.Seq2[*syntax.Value, error] {
	const maxRows, maxBytes = 256, 1 << 20
	type row struct {
		value *syntax.Value
		err   error
	}
	return func(yield func(*syntax.Value, error) bool) {
		batches, stop := make(chan []row, 2), make(chan struct{})
		go func() {
			defer close(batches)
			batch, size := make([]row, 0, maxRows), 0
			for v, err := range Read(path, want) {
				if batch, size = append(batch, row{v, err}), size+textSize(v); len(batch) < maxRows && size < maxBytes {
					continue
				}
				select {
				case batches <- batch:
					batch, size = make([]row, 0, maxRows), 0
				case <-stop:
					return
				}
			}
			batches <- batch
		}()
		defer func() {
			close(stop)
			for range batches { // The file is closed by the time this ends.
			}
		}()
		for batch := range batches {
			for _, r := range batch {
				if !yield(r.value, r.err) {
					return
				}
			}
		}
	}
}

func textSize(v *syntax.Value) (n int) {
	if v == nil {
		return 0
	}
	for _, item := range v.Items {
		n += textSize(item)
	}
	return n + len(v.Text)
}
