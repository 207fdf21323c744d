package promptfoo

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

const fileScheme = "file://"

// source is where a suite's files come from.
type source struct {
	readText func(path string) (string, error)
	glob     func(dir, pattern string) ([]string, error)
}

// readYAML also reads JSON, which gives its values lines.
func (s source) readYAML(path string) (*syntax.Value, error) {
	text, err := s.readText(path)
	if err != nil {
		return nil, err
	}
	return syntax.ParseYAML(syntax.Pos{File: path, Line: 1}, text)
}

func isReference(v *syntax.Value) bool {
	return v != nil && v.Kind == syntax.String && strings.HasPrefix(v.Text, fileScheme)
}

var codeFile = regexp.MustCompile(`\.([cm]?[jt]s|py|rb|go|sh)(:[\w.]+)?$`)

// isCode reports whether a reference names a program, or a function in one.
func isCode(reference string) bool { return codeFile.MatchString(reference) }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isData(path string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, extension(path))
}

// locate returns the path of a reference, which starts from the config's folder.
func (im *importer) locate(reference string) string {
	path := strings.TrimPrefix(reference, fileScheme)
	if !filepath.IsAbs(path) {
		path = filepath.Join(im.dir, path)
	}
	return filepath.ToSlash(path)
}

// matches returns the paths of a reference that may be a glob: at least one.
func (im *importer) matches(reference string) ([]string, error) {
	if !strings.Contains(reference, "*") {
		return []string{im.locate(reference)}, nil
	}
	paths, err := im.glob(im.dir, strings.TrimPrefix(reference, fileScheme))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s matches no file; check the path", reference)
	}
	for i, path := range paths {
		paths[i] = filepath.ToSlash(path)
	}
	slices.Sort(paths)
	return paths, nil
}

// resolve returns v, or what is in the file that v refers to: data for YAML and
// JSON, and otherwise trimmed text.
func (im *importer) resolve(v *syntax.Value) (*syntax.Value, error) {
	if !isReference(v) {
		return v, nil
	}
	if isCode(v.Text) {
		return nil, v.Pos.Errorf("%s is a program, which the import does not run; write out what it gives", v.Text)
	}
	if isData(v.Text) {
		data, err := im.readYAML(im.locate(v.Text))
		return data, v.Pos.Wrap(err)
	}
	content, err := im.readText(im.locate(v.Text))
	return &syntax.Value{Text: strings.TrimSpace(content), Pos: v.Pos}, v.Pos.Wrap(err)
}

// reference is the inverse of locate.
func (im *importer) reference(path string) string {
	if relative, err := filepath.Rel(im.dir, path); err == nil {
		return relative
	}
	return path
}
