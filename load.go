package gauge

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

// Load reads the evals at paths, which are files, folders or globs; with none,
// those below the working folder. A folder gives its *.eval.md, *.eval.yaml and
// *.eval.yml files, outside hidden folders and node_modules. A path that gives
// nothing is an error. With errors, it still returns the evals that it could read.
func Load(paths ...string) ([]*Spec, error) {
	var problems syntax.Problems
	files, err := Find(paths...)
	problems.Add(err)
	var specs []*Spec
	for _, file := range files {
		src, err := syntax.ReadFile(file)
		problems.Add(err)
		if err != nil {
			continue
		}
		spec, err := ParseSpec(file, src)
		problems.Add(err)
		if spec != nil {
			specs = append(specs, spec)
		}
	}
	return specs, problems.Err()
}

// Find returns the files that [Load] would read, once each, relative to the
// working folder.
func Find(paths ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var files []string
	var errs []error
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := evalsAt(path)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("no evals in %s; name them *.eval.md or *.eval.yaml, or start with `gauge init`", path)
		}
		errs = append(errs, err)
		for _, file := range found {
			if file = relative(file); !seen[file] {
				seen[file], files = true, append(files, file)
			}
		}
	}
	return files, errors.Join(errs...)
}

func evalsAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil && strings.ContainsAny(path, "*?[{") {
		matches, err := doublestar.FilepathGlob(path, doublestar.WithFilesOnly())
		return slices.DeleteFunc(matches, func(file string) bool { return !isEval(file) }), err
	} else if err != nil {
		return nil, syntax.OpenError(path, err)
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return syntax.OpenError(filepath.Join(path, file), err)
		case entry.IsDir() && file != "." && Ignored(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && isEval(file):
			files = append(files, filepath.Join(path, file))
		}
		return nil
	})
	return files, err
}

// Ignored reports whether the search for evals skips a folder of this name.
func Ignored(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// isEval leaves out the lock and resource files that editors and macOS make.
func isEval(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	return !strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._") &&
		slices.ContainsFunc([]string{".eval.md", ".eval.yaml", ".eval.yml"}, func(ext string) bool { return strings.HasSuffix(name, ext) })
}

// relative gives a file one name, however it was reached.
func relative(file string) string {
	file = filepath.Clean(file)
	if !filepath.IsLocal(file) {
		here, _ := os.Getwd()
		if whole, err := filepath.Abs(file); err == nil {
			if rel, err := filepath.Rel(here, whole); err == nil {
				file = rel
			}
		}
	}
	return filepath.ToSlash(file)
}
