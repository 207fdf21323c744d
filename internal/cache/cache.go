// Package cache stores values as files named by a content hash.
package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge/internal/disk"
)

// version is the entry format. An entry of any other is a miss.
const version = 1

// Cache is a folder of values. Any number of processes may share one.
type Cache[T any] struct{ Dir string }

type entry[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

func (c Cache[T]) path(key string) string {
	return filepath.Join(c.Dir, key[:2], key[2:]+".json")
}

// Get returns the value under key, a hex hash. A damaged entry is a miss.
func (c Cache[T]) Get(key string) (T, bool) {
	var e entry[T]
	data, err := os.ReadFile(c.path(key))
	ok := err == nil && json.Unmarshal(data, &e) == nil && e.Version == version
	return e.Value, ok
}

// Put stores value under key. A new entry needs no rename: a file that is cut
// short or half written is not JSON, so it reads as a miss. One that is there is
// replaced whole, as another process may be writing it.
func (c Cache[T]) Put(key string, value T) error {
	data, err := json.Marshal(entry[T]{version, value})
	if err != nil {
		return err
	}
	path := c.path(key)
	if err = disk.Create(path, data); errors.Is(err, fs.ErrExist) {
		return disk.ReplaceDerived(path, disk.Writing(data))
	}
	return err
}

// Forget removes the values under keys.
func (c Cache[T]) Forget(keys []string) error {
	for _, key := range keys {
		if err := os.RemoveAll(c.path(key)); err != nil {
			return disk.WriteError(c.path(key), err)
		}
	}
	return nil
}
