package rows

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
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
	w := workbook{File: book}
	if err = w.survey(); err == nil {
		err = w.findSheet(want)
	}
	if err != nil {
		fail(err)
		return
	}
	if w.header.cells == nil {
		return
	}
	t, err := newTable(w.header.cells, src.at(w.header.line), want)
	if err != nil {
		yield(nil, err)
		return
	}
	err = w.eachRow(w.sheet, func(line int, cells []string) bool {
		if line <= w.header.line {
			return true
		}
		// A sheet leaves out the empty cells at the end of a row.
		named := make([]string, len(t.names))
		copy(named, cells)
		if err := w.complete(line, named, t.names, want); err != nil {
			return yield(nil, src.at(line).Wrap(err))
		}
		return blank(cells) || yield(t.record(named, src.at(line)))
	})
	if err != nil {
		fail(err)
	}
}

// workbook is an open file, and the sheet of it that has the data.
type workbook struct {
	*excelize.File
	sheet  string
	header header
	// hasMerges and hasUncomputed are set if any sheet has merged cells, or a
	// formula with no saved value. Looking either up is slow.
	hasMerges, hasUncomputed bool
	// merged holds the values that reach down into a row, by that row.
	merged map[int][]mergedCell
}

type mergedCell struct {
	column int
	text   string
}

// survey reads each sheet's XML through. The library takes a fault in it for the
// end of the sheet, which would drop the rows below in silence.
func (w *workbook) survey() (err error) {
	w.Pkg.Range(func(name, content any) bool {
		if text, _ := content.([]byte); path.Dir(fmt.Sprint(name)) == "xl/worksheets" {
			err = w.surveySheet(text)
		}
		return err == nil
	})
	return err
}

func (w *workbook) surveySheet(text []byte) error {
	dec := xml.NewDecoder(bytes.NewReader(text))
	dec.CharsetReader = w.CharsetReader
	var inside string
	var isText, awaitsValue bool
	for {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch inside = token.Name.Local; inside {
			case "c": // Only a formula that gives text can have an empty value.
				isText = slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return a.Value == "str" })
			case "f":
				awaitsValue = !isText
			case "mergeCell":
				w.hasMerges = true
			}
		case xml.CharData:
			awaitsValue = awaitsValue && inside != "v"
		case xml.EndElement:
			if inside = ""; token.Name.Local == "c" {
				w.hasUncomputed, awaitsValue = w.hasUncomputed || awaitsValue, false
			}
		}
	}
}

func (w *workbook) eachRow(sheet string, visit func(line int, cells []string) bool) error {
	rows, err := w.Rows(sheet)
	if err != nil {
		return err
	}
	for line := 1; rows.Next(); line++ {
		cells, err := rows.Columns()
		if err != nil || !visit(line, cells) {
			return errors.Join(err, rows.Close())
		}
	}
	return rows.Close()
}

func (w *workbook) findSheet(want Columns) error {
	for _, name := range w.GetSheetList() {
		if visible, _ := w.GetSheetVisible(name); !visible || w.header.cells != nil && w.header.has == len(want.Required) {
			continue
		}
		search := headerSearch{want: want}
		if err := w.eachRow(name, func(line int, cells []string) bool { return !search.offer(cells, line) && line < headerRows }); err != nil {
			return err
		}
		if h := search.best; h.cells != nil && (w.header.cells == nil || h.has > w.header.has) {
			w.header, w.sheet = h, name
		}
	}
	if !w.hasMerges || w.sheet == "" {
		return nil
	}
	merges, err := w.GetMergeCells(w.sheet)
	w.merged = map[int][]mergedCell{}
	for _, m := range merges {
		column, top, _ := excelize.CellNameToCoordinates(m.GetStartAxis()) // The library made both names.
		_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
		for line := top + 1; line <= bottom && top > w.header.line && column <= len(w.header.cells); line++ {
			w.merged[line] = append(w.merged[line], mergedCell{column - 1, m.GetCellValue()})
		}
	}
	return err
}

var abridged = regexp.MustCompile(`^-?\d(\.\d+)?E\+\d+$`)

// complete gives a row what the spreadsheet shows in it from a merged cell above,
// and the digits of long numbers, such as ids, which it shows as 1.23457E+14.
func (w *workbook) complete(line int, cells, names []string, want Columns) error {
	for _, m := range w.merged[line] {
		cells[m.column] = m.text
	}
	for i, cell := range cells {
		suspect := cell == "" && w.hasUncomputed && (slices.Contains(want.Required, names[i]) || slices.Contains(want.Optional, names[i]))
		if !suspect && !abridged.MatchString(cell) {
			continue
		}
		name, _ := excelize.CoordinatesToCellName(i+1, line) // The cell was just read.
		raw, _ := w.GetCellValue(w.sheet, name, excelize.Options{RawCellValue: true})
		kind, _ := w.GetCellType(w.sheet, name)
		isNumber := kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber
		if formula, _ := w.GetCellFormula(w.sheet, name); formula != "" && raw == "" && isNumber {
			return fmt.Errorf("the formula in %s has no saved value; open the file in a spreadsheet, and save it", name)
		}
		if n, err := strconv.ParseFloat(raw, 64); err == nil && abridged.MatchString(raw) && isNumber {
			raw = strconv.FormatFloat(n, 'f', -1, 64)
		}
		cells[i] = cmp.Or(raw, cell)
	}
	return nil
}
