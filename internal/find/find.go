// Package find looks for a user's files, and gives each one name.
package find

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gauge/gauge/internal/syntax"
)

// Evals returns the eval files at paths, which are files, folders or globs: once
// each, relative to the working folder. With no paths, it looks below that folder.
func Evals(paths ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var files []string
	var errs []error
	seen, folders := map[string]bool{}, map[string]string{}
	for _, path := range paths {
		found, err := evalsAt(path)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("no evals in %s; name them *.eval.md or *.eval.yaml, or start with `gauge init`", path)
		}
		errs = append(errs, err)
		for _, file := range found {
			dir, name := filepath.Split(file)
			if _, known := folders[dir]; !known {
				folders[dir] = strings.TrimSuffix(Relative(file), name)
			}
			if file = folders[dir] + name; !seen[file] {
				seen[file], files = true, append(files, file)
			}
		}
	}
	return files, errors.Join(errs...)
}

func evalsAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.ContainsAny(path, "*?[{"):
		matches, err := Glob("", path)
		return slices.DeleteFunc(matches, func(file string) bool { return !isEval(file) }), err
	case err != nil:
		return nil, syntax.OpenError(path, err)
	case info.IsDir():
		return evalsBelow(path)
	}
	return []string{path}, nil
}

// evalsBelow follows links to folders, except one that leads into a folder that
// it has searched, or above one.
func evalsBelow(root string) (files []string, _ error) {
	var searched []string
	for todo := []string{root}; len(todo) > 0; todo = todo[1:] {
		dir := todo[0]
		whole := resolved(dir)
		if slices.ContainsFunc(searched, func(other string) bool { return Within(whole, other) || Within(other, whole) }) {
			continue
		}
		searched = append(searched, whole)
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch path := filepath.Join(dir, name); {
			case err != nil:
				return syntax.OpenError(path, err)
			case entry.IsDir() && name != "." && Ignored(entry.Name()):
				return fs.SkipDir
			case entry.Type() == fs.ModeSymlink && !Ignored(entry.Name()) && IsDir(path):
				todo = append(todo, path)
			case !entry.IsDir() && isEval(name):
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return files, err
		}
	}
	return files, nil
}

// resolved returns a folder's whole path with no link in it, or "" if it has none.
func resolved(dir string) string {
	whole, _ := filepath.Abs(dir)
	whole, _ = filepath.EvalSymlinks(whole)
	return whole
}

// Within reports whether a search of dir reaches path.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && (rel == "." || filepath.IsLocal(rel) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(rel), "/"), Ignored))
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Ignored reports whether a search skips a folder of this name.
func Ignored(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// Named reports whether a file has one of the endings. It leaves out the lock and
// resource files that editors and macOS make.
func Named(file string, endings ...string) bool {
	name := strings.ToLower(filepath.Base(file))
	return !strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._") &&
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func isEval(file string) bool { return Named(file, ".eval.md", ".eval.yaml", ".eval.yml") }

var literal = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]", "}", "[}]")

// Glob returns the files that pattern matches, starting from dir. A pattern that
// is the very name of a file or a folder stands for that, whatever brackets it has.
func Glob(dir, pattern string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		dir = ""
	}
	path := filepath.Join(dir, pattern)
	if IsDir(path) {
		dir, pattern = path, "**"
	} else if _, err := os.Stat(path); err == nil {
		return []string{path}, nil
	}
	return doublestar.FilepathGlob(filepath.Join(literal.Replace(dir), pattern), doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
}

// Relative gives a file one name, however it was reached: a path may come to the
// working folder, or to one inside it, by way of a link.
func Relative(file string) string {
	here := resolved(".")
	if file = filepath.Clean(file); !filepath.IsAbs(file) {
		file = filepath.Join(here, file)
	}
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if target := resolved(dir); Within(target, here) {
			file = filepath.Join(target, file[len(dir):])
			break
		}
	}
	if rel, err := filepath.Rel(here, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}
