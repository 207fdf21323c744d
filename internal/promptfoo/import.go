// Package promptfoo translates a promptfoo suite into eval files.
//
// Each test is translated alone, for each prompt and provider. Cases that agree
// on all that gauge sets once for a file then share an eval. What cannot keep its
// meaning is a problem, and where that costs a case a check or its input, the
// case gets a placeholder assertion that errors until the user replaces it.
package promptfoo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/syntax"
)

// Result is a translated suite. Nothing of it has been written.
type Result struct {
	Files []File
	// Problems are what did not keep its meaning. Each has a place and a remedy.
	Problems []error
	// Notes are the ways in which gauge always differs, that bear on this suite.
	Notes []string
}

// File is a file to write beside the config.
type File struct {
	Path, Text string
	// Cases counts an eval's cases, and Blocked those that hold a placeholder.
	Cases, Blocked int
}

// Import translates the config at path. It runs none of the suite's code. An
// error means that the config itself is unusable.
func Import(path string) (*Result, error) {
	return translate(path, source{syntax.ReadText, find.Glob})
}

// importer is one translation.
type importer struct {
	source
	Result
	// path is the config's, and dir is where its file:// references start.
	path, dir string
	reported  map[string]bool
	// refusals remembers what gauge said of a check, which may be nothing.
	refusals  map[string]error
	needsShim bool
}

func translate(path string, from source) (*Result, error) {
	path = filepath.ToSlash(filepath.Clean(path))
	im := &importer{source: from, path: path, dir: filepath.Dir(path), reported: map[string]bool{}, refusals: map[string]error{}}
	config, err := im.config()
	if err != nil {
		return nil, err
	}
	s := im.suite(config)
	evals := im.evals(s)
	for i, name := range im.names(evals) {
		text, err := evals[i].yaml(filepath.Base(path), im.dataFile(s, evals[i]))
		if err != nil {
			return nil, fmt.Errorf("cannot write %s as YAML: %w", name, err)
		}
		im.Files = append(im.Files, File{name, text, len(evals[i].cases), evals[i].blocked()})
	}
	if im.needsShim {
		im.Files = append(im.Files, File{Path: im.shimPath(), Text: execShim})
	}
	slices.SortStableFunc(im.Problems, byPlace)
	return &im.Result, nil
}

func (im *importer) config() (*syntax.Value, error) {
	top := syntax.Pos{File: im.path, Line: 1}
	if isCode(im.path) {
		return nil, top.Errorf("a config that is a program cannot be read without running it; save what it exports as YAML or JSON")
	}
	config, err := im.readYAML(im.path)
	if err != nil {
		return nil, err
	}
	if len(items(config.Get("providers")))+len(items(config.Get("targets"))) == 0 {
		return nil, top.Errorf("there are no providers here; name a promptfoo config, such as promptfooconfig.yaml")
	}
	return config, nil
}

// stem starts the name of every file that is written.
func (im *importer) stem() string {
	base := filepath.Base(im.path)
	stem := strings.Replace(strings.TrimSuffix(base, filepath.Ext(base)), "promptfooconfig", "promptfoo", 1)
	return filepath.ToSlash(filepath.Join(im.dir, stem))
}

// names gives each eval a path: with its prompt's name if there are several, and
// with a number if that is not enough.
func (im *importer) names(evals []*eval) []string {
	several := slices.ContainsFunc(evals, func(e *eval) bool { return e.promptName != evals[0].promptName })
	names := make([]string, len(evals))
	taken := uniqueNames{}
	for i, e := range evals {
		name := im.stem()
		if several {
			name += "-" + e.promptName
		}
		names[i] = taken.claim(name, "%s-%d") + ".eval.yaml"
	}
	return names
}

// uniqueNames holds, for each name that is taken, how often it was asked for.
type uniqueNames map[string]int

// claim returns name, or else name and a number in the given format.
func (u uniqueNames) claim(name, format string) string {
	free := name
	for u[free] > 0 {
		u[name]++
		free = fmt.Sprintf(format, name, u[name])
	}
	u[free] = 1
	return free
}
