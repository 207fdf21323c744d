package gauge

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/proc"
	"github.com/gauge/gauge/internal/syntax"
)

func (p *ProviderSpec) command() string { return cmp.Or(p.Options.Get("command"), &Value{}).Text }

// inputFiles are the declared inputs. A provider that declares any, or a version,
// also gets the project's source files that its command names, which are easy to forget.
func (p *ProviderSpec) inputFiles() ([]string, error) {
	var files []string
	for _, glob := range p.Inputs {
		matches, err := find.Glob(p.Dir, glob)
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("the input %q matches no file, so a change would not be seen; fix it, starting from %s", glob, cmp.Or(p.Dir, "the working folder"))
		}
		files = append(files, matches...)
	}
	if len(files) > 0 || p.Version != "" {
		for _, script := range proc.Scripts(p.command()) {
			if proc.IsSource(script) && !filepath.IsAbs(script) && !slices.ContainsFunc(files, func(file string) bool { return disk.SameFile(file, script) }) {
				files = append(files, script)
			}
		}
	}
	// Running a program writes these, which must not look like a change to it.
	files = slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(strings.Split(filepath.ToSlash(file), "/"), func(part string) bool { return part == "__pycache__" || part == ".gauge" })
	})
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (p *ProviderSpec) hashInputs() (string, error) {
	files, err := p.inputFiles()
	if err != nil {
		return "", err
	}
	return hashFiles(files, p.Dir)
}

// hashFiles hashes the files' contents, and their names from dir. It is empty for none.
func hashFiles(files []string, dir string) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	var parts []string
	for _, file := range files {
		f, err := os.Open(file)
		if err != nil {
			return "", syntax.OpenError(file, err)
		}
		h := sha256.New()
		if _, err = io.Copy(h, f); errors.Join(err, f.Close()) != nil {
			return "", syntax.OpenError(file, err)
		}
		if name, err := filepath.Rel(cmp.Or(dir, "."), file); err == nil {
			file = name
		}
		parts = append(parts, filepath.ToSlash(file), string(h.Sum(nil)))
	}
	return call.Hash(parts...), nil
}

// hashScripts lets a resumed run see an edit to the files that a command names.
func hashScripts(command string) string {
	files := proc.Scripts(command)
	hash, _ := hashFiles(files, "") // One that cannot be read fails when it is run.
	return hash
}
