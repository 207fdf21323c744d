// Package report turns a run's Report into text and pages. It scores nothing.
package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/syntax"
)

// format writes a report. It leaves failed writes for the flush to find.
type format func(w *bufio.Writer, r *gauge.Report, style Style) error

var formats = map[string]format{
	"tty": writeTTY, "json": writeJSON, "junit": writeJUnit, "html": writeHTML, "markdown": writeMarkdown, "csv": writeCSV,
}

// Names returns the reporters' names.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// Output is a reporter, and the file that it writes. With none, it is stdout.
type Output struct{ Name, File string }

// ParseOutput reads "name" or "name=file".
func ParseOutput(text string) (Output, error) {
	name, file, toFile := strings.Cut(text, "=")
	switch {
	case formats[name] == nil:
		return Output{}, fmt.Errorf("unknown reporter %q; %s", name, syntax.Suggest(name, Names()))
	case toFile && file == "":
		return Output{}, fmt.Errorf("%q names no file; write %s=FILE, or just %[2]s", text, name)
	case file == "-":
		file = ""
	}
	return Output{name, file}, nil
}

// Check finds out, before a run is paid for, whether the file can be written.
func (o Output) Check() error {
	info, missing := os.Stat(o.File)
	if o.File == "" || missing == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	f, err := o.open(0)
	if err != nil {
		return err
	}
	if err = f.Close(); missing != nil {
		err = os.Remove(o.File)
	}
	return err
}

func (o Output) open(flag int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(o.File), 0o777); err != nil {
		return nil, disk.WriteError(o.File, err)
	}
	f, err := os.OpenFile(o.File, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	return f, disk.WriteError(o.File, err)
}

// Write writes each output: the files side by side, and those for stdout in
// turn. If lastRun is a path, it gets the JSON report too.
func Write(r *gauge.Report, outputs []Output, lastRun string, stdout io.Writer, style Style) error {
	errs := make([]error, len(outputs)+1)
	var files sync.WaitGroup
	if lastRun != "" {
		files.Go(func() {
			errs[len(outputs)] = errors.Join(saveSummary(r), disk.ReplaceDerived(lastRun, func(w io.Writer) error { return writeTo(w, writeJSON, r, Style{}) }))
		})
	}
	// The JSON report is written once, and then copied.
	lastRunDone := sync.OnceValue(func() bool { files.Wait(); return lastRun != "" && errs[len(outputs)] == nil })
	var others sync.WaitGroup
	write := func(w io.Writer, o Output, style Style) error {
		if o.Name == "json" && lastRunDone() {
			if copied, err := copyOwn(w, lastRun, r.Info.ID); copied {
				return err
			}
		}
		return writeTo(w, formats[o.Name], r, style)
	}
	for i, o := range outputs {
		if o.File == "" {
			errs[i] = write(stdout, o, style)
			continue
		}
		others.Go(func() {
			f, err := o.open(os.O_TRUNC)
			if err == nil {
				err = disk.WriteError(o.File, errors.Join(write(f, o, Style{}), f.Close()))
			}
			errs[i] = err
		})
	}
	others.Wait()
	files.Wait()
	return errors.Join(errs...)
}

// copyOwn copies the JSON report at path, unless another run has replaced it.
func copyOwn(w io.Writer, path, id string) (copied bool, err error) {
	f, err := os.Open(path)
	if err != nil {
		return false, nil
	}
	defer f.Close()
	in := bufio.NewReader(f)
	if head, _ := in.Peek(128); !strings.Contains(string(head), id) {
		return false, nil
	}
	_, err = in.WriteTo(w)
	return true, err
}

func writeTo(w io.Writer, write format, r *gauge.Report, style Style) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := write(out, r, style)
	if flushErr := out.Flush(); flushErr != nil {
		return flushErr
	}
	return err
}
