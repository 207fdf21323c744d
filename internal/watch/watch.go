// Package watch waits for files to change.
package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fsnotify/fsnotify"

	"github.com/gauge/gauge/internal/find"
)

const (
	// An editor saves in several steps. settle is the quiet that ends them, and
	// maxSettle ends the wait beside a file that is written without pause.
	settle, maxSettle = 40 * time.Millisecond, 500 * time.Millisecond
	// A file up to maxHashed is told by its contents, and a larger one by its time.
	maxHashed = 1 << 20
)

// Files watches folders rather than files, so that it sees a save by rename.
type Files struct {
	events *fsnotify.Watcher
	// added holds what was added since the last Wait.
	added map[string]bool
	err   error
}

// New returns Files, which do not look into the folders that a search for evals skips.
func New() (*Files, error) {
	events, err := fsnotify.NewWatcher()
	return &Files{events: events, added: map[string]bool{}}, err
}

// Close stops watching.
func (f *Files) Close() { _ = f.events.Close() }

// Add watches paths, which are files, folders or globs, and need not exist yet.
func (f *Files) Add(paths ...string) {
	for _, path := range paths {
		if f.added[path] {
			continue
		}
		f.added[path] = true
		f.walk(path, func(path string, isDir bool) {
			if isDir {
				f.addFolder(path)
			} else if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
				f.addFolder(filepath.Dir(target))
			}
		})
		f.addFolder(filepath.Dir(base(path)))
	}
}

// addFolder watches dir, or the nearest folder above it that exists.
func (f *Files) addFolder(dir string) {
	err := f.events.Add(dir)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		f.addFolder(filepath.Dir(dir))
	} else if err != nil && !errors.Is(err, fs.ErrPermission) {
		f.err = fmt.Errorf("cannot watch %s: %w; watch fewer folders, or raise the system's limit on watches", dir, err)
	}
}

// base returns the part of a path before any wildcard.
func base(path string) string {
	if _, err := os.Stat(path); err == nil || !strings.ContainsAny(path, "*?[{") {
		return path
	}
	dir, _ := doublestar.SplitPattern(filepath.ToSlash(path))
	return dir
}

// walk visits the folders in which path may match, and the files that it does.
func (f *Files) walk(path string, visit func(path string, isDir bool)) {
	root := base(path)
	if info, err := os.Stat(root); err != nil {
		return
	} else if !info.IsDir() {
		visit(root, false)
		return
	}
	// What cannot be read is passed over: reading it for a run gives the error.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name != "." && entry.IsDir() && (find.Ignored(entry.Name()) || entry.Name() == "__pycache__") {
			return fs.SkipDir
		}
		name = filepath.Join(root, name)
		if matches, _ := doublestar.PathMatch(filepath.Clean(path), name); entry.IsDir() || root == path || matches {
			visit(name, entry.IsDir())
		}
		return nil
	})
}

// Stamp returns a text that changes when the files at paths do.
func (f *Files) Stamp(paths ...string) string {
	h := sha256.New()
	for _, path := range paths {
		f.walk(path, func(name string, isDir bool) {
			if info, err := os.Stat(name); err != nil || isDir {
				return
			} else if info.Size() > maxHashed || !info.Mode().IsRegular() {
				fmt.Fprintln(h, name, info.Size(), info.ModTime().UnixNano())
			} else {
				data, _ := os.ReadFile(name) // An unreadable file stamps as an empty one.
				fmt.Fprintf(h, "%s %d %s", name, len(data), data)
			}
		})
	}
	return string(h.Sum(nil))
}

// Wait returns once something has happened in a watched folder, and settled.
func (f *Files) Wait(ctx context.Context) error {
	clear(f.added)
	var quiet, latest <-chan time.Time
	for f.err == nil {
		select {
		case <-f.events.Events:
		case err := <-f.events.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) { // Lost events only mean that it is time to look.
				return err
			}
		case <-quiet:
			return nil
		case <-latest:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
		if quiet = time.After(settle); latest == nil {
			latest = time.After(maxSettle)
		}
	}
	return f.err
}
