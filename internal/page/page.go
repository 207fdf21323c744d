// Package page holds the style and scripts of every page that gauge shows. A
// page is data, as JSON, and a script that builds it with text nodes alone, so
// no output can become markup.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

//go:embed *.css *.js
var assets embed.FS

// scripts lists the files that each page needs. The last defines its main.
var scripts = map[string][]string{
	"run":  {"dom.js", "case.js", "run.js", "report.js"},
	"gate": {"dom.js", "case.js", "gate.js", "gatereport.js"},
	"view": {"dom.js", "case.js", "run.js", "gate.js", "history.js", "compare.js", "label.js", "view.js"},
}

func join(names ...string) (text string) {
	for _, name := range names {
		data, _ := assets.ReadFile(name) // The names are constants, and a test opens each page.
		text += string(data)
	}
	return text
}

// Data is a list of values that a page's main is given.
type Data struct {
	w         *bufio.Writer
	separator string
}

// Add appends v, and returns its size.
func (d *Data) Add(v any) (int, error) {
	text, err := json.Marshal(v, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	d.w.WriteString(d.separator)
	d.w.Write(text)
	d.separator = ",\n"
	return len(text), err
}

// Write writes a page that needs no other file. Its policy lets no other script
// run, and nothing be fetched from elsewhere.
func Write(w *bufio.Writer, title, name string, fill func(*Data) error) error {
	script := "'use strict';\n" + join(scripts[name]...) + "main(JSON.parse(document.getElementById('data').textContent));\n"
	sum := sha256.Sum256([]byte(script))
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<body>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">[`, base64.StdEncoding.EncodeToString(sum[:]), html.EscapeString(title), join("style.css"))
	if err := fill(&Data{w: w}); err != nil {
		return err
	}
	fmt.Fprintf(w, "]</script>\n<script>%s</script>\n</html>\n", script)
	return nil
}
