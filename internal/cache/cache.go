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

// Put stores value under key. It needs no rename: a file that is cut short or
// half written is not JSON, so it reads as a miss.
func (c Cache[T]) Put(key string, value T) error {
	data, err := json.Marshal(entry[T]{version, value})
	if err != nil {
		return err
	}
	path := c.path(key)
	if err = os.WriteFile(path, data, 0o666); errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
	}
	return disk.WriteError(path, err)
}
