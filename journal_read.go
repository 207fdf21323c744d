package gauge

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/journal"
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
		file, err := os.Open(JournalPath(dir))
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s is not a stored run: it has no %s", dir, journalName)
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
func decodeAhead(file *os.File, spans []journal.Span, stop <-chan struct{}) <-chan chan decoded {
	const batchBytes = 128 << 10
	batches := make(chan chan decoded, min(runtime.GOMAXPROCS(0), 8))
	go func() {
		defer close(batches)
		for to := 0; to < len(spans); {
			from, pending := to, make(chan decoded, 1)
			for size := int64(0); to < len(spans) && size < batchBytes; to++ {
				size += spans[to].Length
			}
			select {
			case batches <- pending:
				go func(part []journal.Span) { pending <- decodeBatch(file, part, from) }(spans[from:to])
			case <-stop:
				return
			}
		}
	}()
	return batches
}

func decodeBatch(file *os.File, spans []journal.Span, firstPlace int) (out decoded) {
	window, buf := journal.NewWindow(file), []byte(nil)
	out.lines = make([]resultLine, 0, min(len(spans), 1024))
	for i, span := range spans {
		if span.Length == 0 {
			continue
		}
		var r Result
		if r, out.err = readResult(window, file.Name(), span, &buf); out.err != nil {
			break
		}
		out.lines = append(out.lines, resultLine{firstPlace + i, r})
	}
	return out
}

// maxPlace is the most jobs that a run can have. It keeps a damaged line from
// asking for an index of any size.
const maxPlace = 1 << 27

// lastPass returns where each place's result is.
func lastPass(file *os.File) ([]journal.Span, error) {
	var spans []journal.Span
	for line, err := range journal.Scan(file) {
		if err != nil {
			return nil, err
		}
		if starts, err := startsPass(file.Name(), line.Bytes); err != nil {
			return nil, err
		} else if starts {
			spans = nil
		}
		head := line.Bytes[:min(len(line.Bytes), 64)]
		found := gjson.GetBytes(head, "place")
		place := int(found.Int())
		if line.Torn || !found.Exists() {
			continue
		} else if place < 0 || place > maxPlace {
			return nil, fmt.Errorf("%s is damaged at line %d; use --resume to redo what was lost", file.Name(), line.Number)
		}
		if same := gjson.GetBytes(head, "same").Array(); len(same) == 2 {
			line.Span = journal.Span{Offset: same[0].Int(), Length: max(0, min(same[1].Int(), line.Offset))}
		}
		for len(spans) <= place {
			spans = append(spans, journal.Span{})
		}
		spans[place] = line.Span
	}
	return spans, nil
}
