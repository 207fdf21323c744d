package gauge

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/journal"
	"github.com/gauge/gauge/internal/rundir"
)

// A run's journal has three kinds of line:
//
//	{"version":1}                       a pass over the plan starts
//	{"place":7,"digest":…}              the result of the plan's job 7
//	{"place":7,"same":[offset,length]}  job 7 reuses the result at that span
//
// Results are written as they finish. The run is what the last pass says, in
// order of place; earlier passes are there for a resumed run to reuse, unless a
// later one starts with "void":true.
const journalVersion = 1

type resultLine struct {
	Place int `json:"place"`
	Result
}

// runJournal is a journal that a run is writing.
type runJournal struct {
	*journal.Writer
	file *os.File
	// window is for the results of earlier passes, which no longer change.
	window *journal.Window
	// earlier finds the results of earlier passes by a hash of their Digest.
	earlier map[uint64]journal.Span
	seed    maphash.Seed
}

func openJournal(dir string) (*runJournal, error) {
	path := rundir.Journal(dir)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, disk.WriteError(path, err)
	}
	j := &runJournal{file: file, window: journal.NewWindow(file), earlier: map[uint64]journal.Span{}, seed: maphash.MakeSeed()}
	if err = j.indexEarlier(); err == nil {
		j.Writer, err = journal.Append(path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if _, err := j.Write(fmt.Appendf(nil, `{"version":%d}`, journalVersion)); err != nil {
		return nil, errors.Join(err, j.close())
	}
	return j, nil
}

func (j *runJournal) indexEarlier() error {
	for line, err := range journal.Scan(j.file) {
		if err != nil {
			return err
		}
		if line.Torn {
			return j.file.Truncate(line.Offset)
		}
		if starts, err := startsPass(j.file.Name(), line.Bytes); err != nil {
			return err
		} else if starts && gjson.GetBytes(line.Bytes, "void").Bool() {
			clear(j.earlier)
		}
		if digest := gjson.GetBytes(line.Bytes, "digest").Str; digest != "" {
			j.earlier[maphash.String(j.seed, digest)] = line.Span
		}
	}
	return nil
}

func startsPass(path string, line []byte) (bool, error) {
	if !bytes.HasPrefix(line, []byte(`{"version":`)) {
		return false, nil
	}
	return true, checkVersion(path, int(gjson.GetBytes(line, "version").Int()), journalVersion)
}

func checkVersion(path string, found, known int) error {
	if found > known {
		return fmt.Errorf("%s has format version %d, and this gauge reads up to %d; upgrade gauge", path, found, known)
	}
	return nil
}

// reusable returns an earlier result of the job, if it has a whole one.
func (j *runJournal) reusable(job Job) (Result, journal.Span, bool) {
	span, found := j.earlier[maphash.String(j.seed, string(job.Digest))]
	if !found {
		return Result{}, span, false
	}
	r, err := readResult(j.window, j.file.Name(), span, new([]byte))
	return r, span, err == nil && r.Digest == job.Digest && r.Error == ""
}

func (j *runJournal) writeResult(place int, r Result) (journal.Span, error) {
	line, err := json.Marshal(resultLine{place, r}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return journal.Span{}, err
	}
	return j.Write(line)
}

func (j *runJournal) writeSame(place int, span journal.Span) error {
	_, err := j.Write(fmt.Appendf(nil, `{"place":%d,"same":[%d,%d]}`, place, span.Offset, span.Length))
	return err
}

// void ends the journal with an empty pass, from which nothing can be resumed.
func (j *runJournal) void() error {
	_, err := j.Write(fmt.Appendf(nil, `{"version":%d,"void":true}`, journalVersion))
	return err
}

func (j *runJournal) close() error { return errors.Join(j.Close(), j.file.Close()) }

func readResult(file io.ReaderAt, name string, span journal.Span, buf *[]byte) (Result, error) {
	var line resultLine
	var err error
	if *buf, err = journal.Read(file, span, *buf); err == nil {
		err = json.Unmarshal(*buf, &line)
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s is damaged at byte %d; use --resume to redo what was lost", name, span.Offset)
	}
	return line.Result, nil
}

// joinJournals copies the results of the runs in from into the journal in dir,
// each at its own place.
func joinJournals(dir string, from []string) (err error) {
	j, err := openJournal(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.close()) }()
	for _, source := range from {
		for line, err := range readPlaced(source) {
			if err == nil {
				_, err = j.writeResult(line.Place, line.Result)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
