package promptfoo

import (
	"errors"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// test is one of a suite's tests, or its defaultTest.
type test struct {
	description   string
	vars, options *syntax.Value
	assert        []*syntax.Value
	pos           syntax.Pos
	blocks        []check
	// unread stands in for tests that could not be read, so it has no vars.
	unread bool
}

var (
	testKeys   = []string{"description", "vars", "assert", "options", "metadata"}
	optionKeys = []string{"provider", "prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts", "runSerially"}
)

// maxNesting stops files of tests that include one another.
const maxNesting = 2

func (im *importer) tests(v *syntax.Value, depth int) (all []test) {
	for _, entry := range items(v) {
		if entry.Kind != syntax.String {
			all = append(all, im.test(entry))
			continue
		}
		paths, err := im.matches(entry.Text)
		if depth == maxNesting {
			paths, err = nil, errors.New("files of tests are nested too deeply; list them all in the config")
		}
		if err != nil {
			all = append(all, im.lostTest(entry.Pos, err))
		}
		for _, path := range paths {
			entries, err := im.testFile(path)
			if err == nil && len(items(entries)) == 0 {
				err = errors.New(path + " holds no tests; add some, or remove it")
			}
			if err != nil {
				all = append(all, im.lostTest(entry.Pos, err))
			} else {
				all = append(all, im.tests(entries, depth+1)...)
			}
		}
	}
	return all
}

func (im *importer) lostTest(at syntax.Pos, err error) test {
	return test{description: "TODO " + at.String(), pos: at, blocks: []check{im.lost(at, err)}, unread: true}
}

func (im *importer) testFile(path string) (*syntax.Value, error) {
	if isData(path) {
		return im.readYAML(path)
	}
	parse := map[string]func(path, content string) (*syntax.Value, error){".csv": parseCSV, ".jsonl": parseLines}[extension(path)]
	if parse == nil {
		return nil, errors.New("these tests are not in a local YAML, JSON, JSONL or CSV file; save them as one, and import again")
	}
	content, err := im.readText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, content)
}

func parseLines(path, content string) (*syntax.Value, error) {
	entries := list()
	for i, line := range strings.Split(content, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		at := syntax.Pos{File: path, Line: i + 1}
		entry, err := syntax.ParseJSON([]byte(line))
		if err != nil {
			return nil, at.Errorf("the line is not JSON: %v; fix it, and import again", err)
		}
		entries.Items = append(entries.Items, place(entry, at))
	}
	return entries, nil
}

// place puts all of a value that has just been made at one line.
func place(v *syntax.Value, at syntax.Pos) *syntax.Value {
	v.Pos = at
	for _, item := range v.Items {
		place(item, at)
	}
	return v
}

func (im *importer) test(v *syntax.Value) test {
	if v.Kind != syntax.Map || v.Get("path") != nil {
		return im.lostTest(v.Pos, errors.New("this is not a test with vars and assert; write out the tests that it stands for"))
	}
	t := test{description: strings.TrimSpace(textOf(v.Get("description"))), options: v.Get("options"), assert: items(v.Get("assert")), pos: v.Pos}
	t.blocks = append(im.unknownKeys(v, testKeys), im.unknownKeys(t.options, optionKeys)...)
	for _, layer := range items(v.Get("vars")) {
		var err error
		if layer.Kind == syntax.String && isData(layer.Text) {
			layer, err = im.readYAML(im.locate(layer.Text))
		}
		if err == nil && layer.Kind != syntax.Map {
			err = errors.New("vars is not a mapping, or a YAML file of one; write each as name: value")
		}
		if err != nil {
			t.blocks = append(t.blocks, im.lost(v.Get("vars").Pos, err))
		} else {
			t.vars = syntax.Merge(t.vars, layer)
		}
	}
	return t
}
