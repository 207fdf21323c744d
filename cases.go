package gauge

import (
	"cmp"
	"hash/maphash"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/rows"
	"github.com/gauge/gauge/internal/syntax"
)

// evalCase is one of an eval's inputs.
type evalCase struct {
	name string
	// index counts the eval's cases from 0.
	index int
	// vars and script are its own, without the eval's.
	vars *Value
	script
	pos Pos
}

// DataFile returns the path of the file that the eval's cases are in, if any.
func (s *Spec) DataFile() string {
	if s.Cases.File == "" || filepath.IsAbs(s.Cases.File) {
		return s.Cases.File
	}
	return filepath.ToSlash(filepath.Join(filepath.Dir(s.File), s.Cases.File))
}

// cases streams the eval's cases, named. It goes on after an error in one.
func (e *eval) cases() iter.Seq2[evalCase, error] {
	return func(yield func(evalCase, error) bool) {
		names, index := newNamer(), 0
		emit := func(c evalCase, given string) bool {
			var err error
			c.index, index = index, index+1
			c.name, err = names.name(given, c.vars, c.pos)
			return yield(c, err)
		}
		switch cases := e.spec.Cases; {
		case cases.File != "":
			for row, err := range rows.Read(e.spec.DataFile(), e.columns) {
				if checks := cmp.Or(row.Get("assert"), row.Get("__expected")); checks != nil && (!checks.Scalar() || !e.usesColumn("assert") && !e.usesColumn("__expected")) {
					err = row.Pos.Errorf(`a data file's columns are only vars, so the assertions in it would never run; put them in the eval, as in equals: "{{expected}}"`)
				}
				if err != nil && !yield(evalCase{}, cases.Pos.Wrap(err)) || err == nil && !emit(evalCase{vars: row, pos: row.Pos}, cell(row, e.nameColumn)) {
					return
				}
			}
		case cases.Inline != nil:
			for i, c := range cases.Inline {
				if !emit(evalCase{vars: c.Vars, script: e.own[i], pos: c.Pos}, c.Name) {
					return
				}
			}
		default:
			yield(evalCase{}, nil)
		}
	}
}

func (e *eval) usesColumn(name string) bool { return slices.Contains(e.columns.Required, name) }

func cell(row *Value, column string) string {
	if v := row.Get(column); v != nil && v.Kind != syntax.Null {
		return strings.TrimSpace(v.String())
	}
	return ""
}

// findNameColumn picks `id`, or else `name` if it has no repeats.
func (e *eval) findNameColumn() {
	if e.spec.Cases.File == "" {
		return
	}
	e.nameColumn = "id"
	names := newNamer()
	for row, err := range rows.Read(e.spec.DataFile(), e.columns) {
		if err != nil || row.Get("id") != nil || row.Get("name") == nil && len(names.seen) == 0 {
			return
		}
		if name := cell(row, "name"); name != "" {
			if _, err := names.name(name, nil, row.Pos); err != nil {
				return
			}
		}
	}
	e.nameColumn = "name"
}

// namer gives each case a name of its own, and keeps only a hash of each.
type namer struct {
	seed maphash.Seed
	// seen holds the line of a given name, and the count of a made one.
	seen map[uint64]int32
}

func newNamer() *namer { return &namer{maphash.MakeSeed(), map[uint64]int32{}} }

func (n *namer) name(given string, vars *Value, at Pos) (string, error) {
	if given != "" {
		key := maphash.String(n.seed, given)
		if line, repeated := n.seen[key]; repeated {
			return given, at.Errorf("another case, on line %d, is already named %q; give each its own name or id", line, given)
		}
		n.seen[key] = int32(at.Line)
		return given, nil
	}
	name := nameOfVars(vars)
	key := maphash.String(n.seed, name)
	if n.seen[key]++; n.seen[key] > 1 || name == "" {
		name = strings.TrimSpace(name + " #" + strconv.Itoa(int(n.seen[key])))
	}
	return name, nil
}

// nameOfVars reads like `input="I forgot my password" lang="en"`. Where that is
// too long it is cut, and a hash of the whole keeps it apart from others.
func nameOfVars(vars *Value) string {
	const maxValue, maxName = 80, 160
	if vars == nil {
		return ""
	}
	sorted := vars.Sorted()
	var name []byte
	whole := true
	for i, key := range sorted.Keys {
		if i > 0 {
			name = append(name, ' ')
		}
		text := sorted.Items[i].String()
		short := clipWords(text, maxValue)
		whole = whole && short == text
		name = strconv.AppendQuote(append(append(name, key...), '='), short)
	}
	if short := clipWords(string(name), maxName); !whole || short != string(name) {
		parts := sorted.Keys
		for _, item := range sorted.Items {
			parts = append(parts, item.String())
		}
		return short + " " + call.Hash(parts...)[:10]
	}
	return string(name)
}

// clipWords cuts between words where it can, so that no half of a key is left
// for the scrubbing of secrets to miss.
func clipWords(text string, n int) string {
	short := syntax.Clip(text, n)
	if short == text {
		return text
	}
	return strings.TrimRightFunc(strings.TrimSuffix(short, "…"), func(r rune) bool { return r > ' ' && r <= '~' }) + "…"
}

// Title names a case as reports and the filter do: "path › name".
func (id ID) Title() string {
	if id.Case == "" {
		return id.Source
	}
	return id.Source + " › " + id.Case
}
