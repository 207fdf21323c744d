// Package disk replaces files so that a crash or a full disk leaves the old
// contents whole.
package disk

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/natefinch/atomic"
)

// Replace gives path the bytes that write produces, or leaves it as it was.
// They reach the disk before the name does, so it survives a power cut too.
func Replace(path string, write func(io.Writer) error) error {
	return replace(path, true, write)
}

// ReplaceDerived is Replace for a file that can be made again. It does not
// wait for the disk.
func ReplaceDerived(path string, write func(io.Writer) error) error {
	return replace(path, false, write)
}

func replace(path string, durable bool, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return WriteError(path, err)
	}
	temp := path + "." + rand.Text()[:8] + ".tmp"
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return WriteError(path, err)
	}
	defer os.Remove(temp)
	out := bufio.NewWriterSize(f, 64<<10)
	writeErr := write(out)
	err = out.Flush()
	if err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return WriteError(path, err)
	}
	if writeErr != nil {
		return writeErr
	}
	return WriteError(path, atomic.ReplaceFile(temp, path))
}

// Create writes a file that must not exist, in a folder that it makes if need be.
// It leaves no file if it fails.
func Create(path string, data []byte) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	f, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		f, err = os.OpenFile(path, flags, 0o666)
	}
	if err != nil {
		return WriteError(path, err)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return WriteError(path, err)
}

// Writing is what Replace takes, for data that is at hand.
func Writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// ReplaceJSON replaces path with v as indented JSON.
func ReplaceJSON[T any](path string, v T) error {
	return Replace(path, func(w io.Writer) error {
		return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), v, json.Deterministic(true))
	})
}

// WriteError explains why path could not be written. It is nil if err is.
func WriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w; check the folder's permissions and free space", path, err)
}

// SameFile reports whether two paths name one file, which need not exist yet.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
