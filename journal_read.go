package gauge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/rundir"
)

// ReadRun streams the results stored in a run's folder, in the order that the
// Runner gave them. A run that was killed lacks the jobs it had not finished.
func ReadRun(dir string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		for line, err := range readPlaced(dir) {
			if !yield(line.Result, err) {
				return
			}
		}
	}
}

func readPlaced(dir string) iter.Seq2[resultLine, error] {
	return func(yield func(resultLine, error) bool) {
		file, err := os.Open(rundir.Journal(dir))
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s is not a stored run: it has no journal", dir)
		}
		if err != nil {
			yield(resultLine{}, err)
			return
		}
		defer file.Close()
		spans, err := lastPass(file)
		if err != nil {
			yield(resultLine{}, err)
			return
		}
		stop := make(chan struct{})
		batches := decodeAhead(file, spans, stop)
		defer func() {
			close(stop)
			for pending := range batches { // The file must outlive them.
				<-pending
			}
		}()
		for pending := range batches {
			batch := <-pending
			for _, line := range batch.lines {
				if !yield(line, nil) {
					return
				}
			}
			if batch.err != nil {
				yield(resultLine{}, batch.err)
				return
			}
		}
	}
}

type decoded struct {
	lines []resultLine
	err   error
}

// decodeAhead decodes a few batches of results at a time, each on its own
// goroutine, and hands them over in order.
func decodeAhead(file *os.File, spans []placed, stop <-chan struct{}) <-chan chan decoded {
	const batchBytes = 128 << 10
	batches := make(chan chan decoded, min(runtime.GOMAXPROCS(0), 8))
	go func() {
		defer close(batches)
		for to := 0; to < len(spans); {
			from, pending := to, make(chan decoded, 1)
			for size := int64(0); to < len(spans) && size < batchBytes; to++ {
				size += int64(spans[to].length)
			}
			select {
			case batches <- pending:
				go func(part []placed) { pending <- decodeBatch(file, part) }(spans[from:to])
			case <-stop:
				return
			}
		}
	}()
	return batches
}

func decodeBatch(file *os.File, spans []placed) (out decoded) {
	window, buf := journal.NewWindow(file), []byte(nil)
	out.lines = make([]resultLine, 0, len(spans))
	for _, at := range spans {
		var r Result
		if r, out.err = readResult(window, file.Name(), journal.Span{Offset: at.offset, Length: int64(at.length)}, &buf); out.err != nil {
			break
		}
		out.lines = append(out.lines, resultLine{int(at.place), r})
	}
	return out
}

// placed is where the result of one of the plan's jobs is.
type placed struct {
	offset        int64
	length, place int32
}

// lastPass returns the results of the last pass, in order of place. A line that
// is too damaged to have a place is a result that is missing.
func lastPass(file *os.File) ([]placed, error) {
	var all []placed
	for line, err := range journal.Scan(file) {
		if err != nil {
			return nil, err
		}
		if starts, err := startsPass(file.Name(), line.Bytes); err != nil {
			return nil, err
		} else if starts {
			all = all[:0]
		}
		head := line.Bytes[:min(len(line.Bytes), 64)]
		place := gjson.GetBytes(head, "place")
		if line.Torn || !place.Exists() {
			continue
		}
		if same := gjson.GetBytes(head, "same").Array(); len(same) == 2 {
			line.Span = journal.Span{Offset: same[0].Int(), Length: min(same[1].Int(), line.Offset)}
		}
		all = append(all, placed{line.Offset, max(0, int32(line.Length)), int32(place.Int())})
	}
	slices.SortFunc(all, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
	return slices.CompactFunc(all, func(a, b placed) bool { return a.place == b.place }), nil
}
