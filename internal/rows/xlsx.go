package rows

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/gauge/gauge/internal/syntax"
)

// headerRows is how far down a sheet its header may be.
const headerRows = 50

// readWorkbook reads the first visible sheet that has the columns in use. Cells
// are as the spreadsheet shows them.
func readWorkbook(src *source, want Columns, yield func(*syntax.Value, error) bool) {
	data, err := syntax.ReadFile(src.path)
	if err != nil {
		yield(nil, err)
		return
	}
	fail := func(err error) {
		yield(nil, src.at(0).Errorf("cannot read the workbook: %v; save it again as .xlsx with no password, or as CSV, which has no size limit", err))
	}
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: 4 * syntax.MaxFile, UnzipXMLSizeLimit: 4 * syntax.MaxFile})
	if err != nil {
		fail(err)
		return
	}
	defer book.Close()
	var best header
	var sheet string
	var cells [][]string
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible || best.cells != nil && best.has == len(want.Required) {
			continue
		}
		all, err := book.GetRows(name)
		if err != nil {
			fail(err)
			return
		}
		search := headerSearch{want: want}
		for i, row := range all[:min(len(all), headerRows)] {
			if search.offer(row, i+1) {
				break
			}
		}
		if h := search.best; h.cells != nil && (best.cells == nil || h.has > best.has) {
			best, sheet, cells = h, name, all
		}
	}
	if best.cells == nil {
		return
	}
	width := 0
	for _, row := range cells {
		width = max(width, len(row))
	}
	// A sheet leaves out the empty cells at the end of a row.
	pad := func(row []string) []string { return append(row, make([]string, width-len(row))...) }
	t, err := newTable(pad(best.cells), src.at(best.line), want)
	if err != nil {
		yield(nil, err)
		return
	}
	for i := best.line; i < len(cells); i++ {
		if !blank(cells[i]) && !yield(t.record(inFull(book, sheet, i+1, pad(cells[i])), src.at(i+1))) {
			return
		}
	}
}

var abridged = regexp.MustCompile(`^-?\d(\.\d+)?E\+\d+$`)

// inFull restores the digits of long numbers, such as ids, which a spreadsheet
// shows as 1.23457E+14.
func inFull(book *excelize.File, sheet string, row int, cells []string) []string {
	for i, cell := range cells {
		if abridged.MatchString(cell) {
			name, _ := excelize.CoordinatesToCellName(i+1, row) // The cell was just read.
			raw, _ := book.GetCellValue(sheet, name, excelize.Options{RawCellValue: true})
			kind, _ := book.GetCellType(sheet, name)
			if n, err := strconv.ParseFloat(raw, 64); err == nil && abridged.MatchString(raw) && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber) {
				raw = strconv.FormatFloat(n, 'f', -1, 64)
			}
			cells[i] = cmp.Or(raw, cell)
		}
	}
	return cells
}
