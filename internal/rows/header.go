package rows

import (
	"slices"
	"strings"
)

// header is a row that might name the columns.
type header struct {
	cells     []string
	line      int
	separator rune
	// has counts the required columns in it.
	has int
}

func (h header) beats(other header) bool {
	switch {
	case other.cells == nil || h.cells == nil:
		return h.cells != nil
	case h.has != other.has:
		return h.has > other.has
	case h.line != other.line:
		return h.line < other.line
	}
	return len(h.cells) > len(other.cells)
}

// headerSearch finds the first row with all the required columns. Failing that it
// keeps the closest, so that an error can name the column that is missing.
type headerSearch struct {
	want Columns
	best header
	// above is the last row, and aboveEnd its last line. Of the rows so far, wide
	// were like it.
	above          []string
	aboveEnd, wide int
}

// offer takes the next row, and reports whether the search is over.
func (s *headerSearch) offer(cells []string, line int) (done bool) {
	if blank(cells) {
		return false
	}
	// A row under others of its own width is data that happens to hold a column's
	// name. Taking it for the header would drop those rows in silence.
	if s.wide++; line > s.aboveEnd+1 || filled(cells) > filled(s.above) || len(cells) != len(s.above) {
		s.wide = 0
	}
	s.above, s.aboveEnd = cells, line+strings.Count(strings.Join(cells, ""), "\n")
	h := header{cells: cells, line: line, has: len(s.want.Required) - len(s.want.missingFrom(cells))}
	if isData := s.wide > 1 || s.wide == 1 && filled(cells) > 1; !isData && h.beats(s.best) {
		s.best = h
	}
	return s.best.has == len(s.want.Required)
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func (c Columns) missingFrom(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(c.Required), func(name string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return sameName(cell, name) })
	})
}
