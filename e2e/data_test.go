package e2e

import (
	"archive/zip"
	"errors"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/gauge/gauge/internal/fake"
)

func withData(t *testing.T, name, text string) *project {
	t.Helper()
	p := newProject(t, fake.Echo)
	p.write("evals/"+name, text)
	p.write("evals/a.eval.yaml", "provider: echo\nprompt: '{{text}}'\nassert: [{contains: '{{text}}'}]\ncases: "+name)
	return p
}

func TestDataAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const clean = "id,text\n007,\"crash, again\"\n8,\"two\nlinés\"\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean.csv":      clean,
		"bom.CSV":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"utf16.csv":      utf16,
		"semicolons.csv": "id;text\n007;crash, again\n8;\"two\nlinés\"",
		"spaced.csv":     "id, text\n007, \"crash, again\"\n8, \"two\nlinés\"\n",
		"mac.csv":        strings.ReplaceAll(clean, "\n", "\r"),
		"book.xlsx":      workbook(t),
		"tabs.tsv":       "id\ttext\n007\tcrash, again\n8\t\"two\nlinés\"\n",
		"title.csv":      "Tickets \"new\", by text\n,\n\n ID , Text ,\n007,\"crash, again\",\n,,\n\n8,\"two\nlinés\",\n",
		"lines.jsonl":    "\ufeff{\"ID\":\"007\",\"Text \":\"crash, again\"}\r\n\r\n{\"id\":8,\"text\":\"two\\nlinés\"}",
		"array.json":     "[\n {\"id\":\"007\",\"text\":\"crash, again\"},\n {\"id\":8,\"text\":\"two\\nlinés\"}\n]\n",
		"list.yaml":      "- {id: 007, text: 'crash, again'}\n- id: 8\n  text: |-\n    two\n    linés\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withData(t, name, text).run(0).is("cases.#.name", `["007","8"]`, "cases.#.output", `["crash, again","two\nlinés"]`)
		})
	}
}

// workbook has a cover sheet, then a title and a blank row above its header.
func workbook(t *testing.T) string {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	for cell, value := range map[string]string{"A1": "Tickets", "A3": "ID", "B3": "Text ", "A4": "007", "B4": "crash, again", "B6": "two\nlinés"} {
		err = errors.Join(err, book.SetCellStr("Data", cell, value))
	}
	err = errors.Join(err, book.SetCellInt("Data", "A6", 8), book.SetCellStr("Sheet1", "A1", "Read me"))
	data, writeErr := book.WriteToBuffer()
	if err != nil || writeErr != nil {
		t.Fatal(err, writeErr)
	}
	return data.String()
}

func TestWorkbooks(t *testing.T) {
	t.Parallel()
	sheet := func(change func(*excelize.File) error) string {
		book := excelize.NewFile()
		err := errors.Join(book.SetSheetCol("Sheet1", "A1", &[]string{"id", "1", "2", "3"}), book.SetSheetCol("Sheet1", "B1", &[]string{"text", "a", "", "b"}), change(book))
		data, writeErr := book.WriteToBuffer()
		if err != nil || writeErr != nil {
			t.Fatal(err, writeErr)
		}
		return data.String()
	}
	merged := sheet(func(book *excelize.File) error {
		return errors.Join(book.MergeCell("Sheet1", "B2", "B3"), book.SetCellInt("Sheet1", "A4", 123456789012345678), book.SetCellFormula("Sheet1", "D2", "1+1"))
	})
	withData(t, "a.xlsx", merged).run(0).is("cases.#.output", `["a","a","b"]`, "cases.2.name", "123456789012345678")

	// A script that writes the file computes no formula, and may not escape its text.
	for cell, want := range map[string]string{
		`<c r="B3"><f>B2</f><v></v></c>`:                    "a.xlsx:3: the formula in B3 has no saved value",
		`<c r="B3" t="inlineStr"><is><t>a & b</t></is></c>`: "cannot read the workbook",
	} {
		contains(t, withData(t, "a.xlsx", withCellXML(t, sheet(func(*excelize.File) error { return nil }), "B3", cell)).gauge(2, "run").all(), want)
	}
}

func withCellXML(t *testing.T, book, cell, xml string) string {
	var out strings.Builder
	in, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	if err != nil {
		t.Fatal(err)
	}
	w := zip.NewWriter(&out)
	for _, f := range in.File {
		text, _ := fs.ReadFile(in, f.Name)
		part, _ := w.Create(f.Name)
		_, _ = part.Write(regexp.MustCompile(`<c r="`+cell+`".*?</c>`).ReplaceAllLiteral(text, []byte(xml)))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCodeSeesAColumnInAnyLetterCase(t *testing.T) {
	t.Parallel()
	p := withData(t, "a.csv", "text,Banned\nsecret,secret\n")
	p.edit("evals/a.eval.yaml", "contains: '{{text}}'", "javascript: '!output.includes(vars.banned)'")
	p.run(1)
	p.edit("evals/a.eval.yaml", "banned", "typo")
	p.run(3).has("cases.0.error", `there is no var "typo"`)
}

func TestBadData(t *testing.T) {
	t.Parallel()
	for name, c := range map[string][2]string{
		"few.csv":       {"id,text\n1,\"a\nb\"\n2\n", "few.csv:4: the row has 1 cell, and the header has 2"},
		"many.csv":      {"Title\nid,text\n1,a,b\n", "many.csv:3: the row has 3 cells"},
		"quote.csv":     {"id,text\n1,a\n2,\"b\n3,c\n", "quote.csv:3: "},
		"header.csv":    {"id,txet\n1,a\n", `header.csv:1: there is no column "text"; did you mean "txet"?`},
		"twice.csv":     {"text,text\n1,a\n", `two columns are named "text"`},
		"ids.csv":       {"id,text\n1,a\n1,b\n", `ids.csv:3: another case, on line 2, is already named "1"`},
		"empty.csv":     {"id,text\n", "evals/empty.csv has no rows"},
		"cell.csv":      {"id,text\n1,a\n2,\n3,\n", "tests nothing; give it some text (in the case at evals/cell.csv:3, and 1 more)"},
		"latin1.csv":    {"id,text\n1,a\n2,caf\xe9\n", "latin1.csv:3: the text is not UTF-8"},
		"torn.jsonl":    {"{\"text\":\"a\"}\n{\"text\":\"b", "torn.jsonl:2: invalid JSON"},
		"key.jsonl":     {"{\"text\":\"a\"}\n{\"txt\":\"b\"}", `unknown variable "text"; did you mean "txt"? (in the case at evals/key.jsonl:2)`},
		"long.jsonl":    {"{\"text\":\"a\"}\n" + strings.Repeat("x", 18<<20), "long.jsonl:2: the row is over the limit of 16 MiB"},
		"comma.json":    {"[\n{\"text\":\"a\"},\n{\"text\" \"b\"}\n]", "comma.json:3: invalid JSON"},
		"scalar.json":   {"[\n{\"text\":\"a\"},\n\n7]", "scalar.json:4: the row is not an object"},
		"lookalike.csv": {"q,label\nbad,bug\nhow,text\nthanks,praise\n", `there is no column "text"`},
		"checks.jsonl":  {`{"text":"a","assert":[{"contains":"z"}]}`, "would never run"},
		"nul.csv":       {"t\x00e\x00x\x00t\x00", "UTF-16 with no byte order mark"},
		"array.jsonl":   {"[\n{\"text\":\"a\"}\n]", "array.jsonl:1: the file starts an array; name it .json"},
		"notes.doc":     {"text", "cannot tell the format"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			contains(t, withData(t, name, c[0]).gauge(2, "run", "-u").all(), c[1])
		})
	}
}

func TestCaseNames(t *testing.T) {
	t.Parallel()
	withData(t, "a.csv", "name,text\nx,a\ny,b\n").run(0).is("cases.#.name", `["x","y"]`)
	withData(t, "a.csv", "text,name\na,x\nb,x\na,x\n").run(0).
		is("cases.#.name", `["name=\"x\" text=\"a\"","name=\"x\" text=\"b\"","name=\"x\" text=\"a\" #2"]`)
	long := strings.Repeat("word ", 200_000)
	r := withData(t, "a.jsonl", `{"text":"`+long+`a"}`+"\n"+`{"text":"`+long+`b"}`).run(0).is("cases.1.output", long+"b")
	if a, b := r.Get("cases.0.name").Str, r.Get("cases.1.name").Str; a == b || len(a) > 200 || strings.Contains(b, "#") {
		t.Errorf("the names are %q and %q", a, b)
	}
}
