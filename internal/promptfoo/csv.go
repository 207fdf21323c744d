package promptfoo

import (
	"encoding/csv"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
)

// parseCSV returns each row as the test that YAML would hold.
func parseCSV(path, content string) (*syntax.Value, error) {
	r := csv.NewReader(strings.NewReader(content))
	r.LazyQuotes = true
	entries := list()
	var header []string
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, syntax.Pos{File: path, Line: bad.StartLine}.Errorf("%v; fix the row, and import again", bad.Err)
		} else if err != nil {
			return nil, err
		}
		if header == nil {
			header = cells
			continue
		}
		line, _ := r.FieldPos(0)
		entries.Items = append(entries.Items, place(csvTest(header, cells), syntax.Pos{File: path, Line: line}))
	}
}

func csvTest(header, cells []string) *syntax.Value {
	vars, options, rest, assert := mapping(), mapping(), mapping(), list()
	set := func(in **syntax.Value, key, cell string) { *in = syntax.Merge(*in, syntax.Strings(key, cell)) }
	for i, cell := range cells {
		switch column := strings.TrimSpace(header[i]); {
		case !specialColumn.MatchString(column):
			set(&vars, column, cell)
		case strings.TrimSpace(cell) == "" || strings.HasPrefix(column, "__met"):
		case strings.HasPrefix(column, "__expected"):
			assert.Items = append(assert.Items, shorthand(strings.TrimSpace(cell)))
		case column == "__prefix" || column == "__suffix":
			set(&options, column[2:], cell)
		default:
			set(&rest, column[2:], cell)
		}
	}
	return syntax.Merge(rest, mapping(field{"vars", vars}, field{"options", options}, field{"assert", assert}))
}

var (
	specialColumn = regexp.MustCompile(`^__(expected|metadata|config:|(prefix|suffix|description|providerOutput|metric|threshold)$)`)
	shorthandForm = regexp.MustCompile(`(?s)^((?:not-)?([a-z][a-z0-9-]*(?::(?:cosine|dot|euclidean))?))(?:\((\d+(?:\.\d+)?)\))?(:.*)?$`)
	shorthandType = map[string]string{"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
)

// shorthand reads an __expected cell: "type: value", "type(threshold): value",
// or else the text that the output must equal.
func shorthand(cell string) *syntax.Value {
	if strings.HasPrefix(cell, fileScheme) && isCode(cell) {
		kind := "javascript"
		if strings.Contains(cell, ".py") {
			kind = "python"
		}
		return syntax.Strings("type", kind, "value", cell)
	}
	m := shorthandForm.FindStringSubmatch(cell)
	if m != nil && shorthandType[m[1]] != "" && m[3] == "" && m[4] != "" {
		m[1] = shorthandType[m[1]]
	} else if m == nil || !isAssertionType(m[2]) {
		return syntax.Strings("type", "equals", "value", cell)
	}
	if m[3] == "" && m[2] == "similar" {
		m[3] = "0.8" // Not the default that it has in YAML.
	}
	value := strings.TrimSpace(strings.TrimPrefix(m[4], ":"))
	return mapping(field{"type", text(m[1])}, field{"value", filled(text(value))}, field{"threshold", filled(text(m[3]))})
}

// dataFile returns the suite's table, relative to the eval, if gauge reads from
// it the very cases that the eval has. The eval then need not copy them.
func (im *importer) dataFile(s suite, e *eval) string {
	if s.table == "" || len(e.cases) != len(s.tests) || e.blocked() > 0 {
		return ""
	}
	i, ids := 0, map[string]bool{}
	for row, err := range rows.Read(s.table, rows.Columns{Optional: append([]string{"id"}, e.vars.Keys...)}) {
		if err != nil || i == len(e.cases) {
			return ""
		}
		c, id := e.cases[i], strings.TrimSpace(textOf(row.Get("id")))
		if c.name != "" || len(c.checks) > 0 || c.vars.Sorted().String() != row.Sorted().String() || ids[id] {
			return ""
		}
		i, ids[id] = i+1, id != ""
	}
	relative, err := filepath.Rel(im.dir, s.table)
	if err != nil || i < len(e.cases) {
		return ""
	}
	return filepath.ToSlash(relative)
}
