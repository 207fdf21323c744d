package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/gauge/gauge/internal/fake"
)

// sentence is a different text of a dozen words or more for each i.
func sentence(i int) string {
	words := strings.Fields("the invoice export from our mobile app arrived late again and nobody in support could say why so please look")
	start := i * 7 % 8
	return fmt.Sprintf("%s order %d", strings.Join(words[start:start+10+i%3], " "), i)
}

const echoEval = "provider: echo\nprompt: 'Route: {{text}}'\n"

// rows writes n cases in the format that the name ends with.
func (w *workspace) rows(name string, n int) {
	if filepath.Ext(name) == ".xlsx" {
		book := excelize.NewFile()
		check(book.SetSheetRow("Sheet1", "A1", &[]string{"id", "text"}))
		for i := range n {
			check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]string{fmt.Sprint("c", i), sentence(i)}))
		}
		check(book.SaveAs(filepath.Join(w.dir, name)))
		return
	}
	format := map[string][2]string{
		".csv": {"id,text\n", "c%d,%q\n"}, ".tsv": {"id\ttext\n", "c%d\t%s\n"}, ".yaml": {"", "- {id: c%d, text: %q}\n"},
		".jsonl": {"", `{"id":"c%d","text":%q}` + "\n"}, ".json": {"[", `{"id":"c%d","text":%q}`},
	}[filepath.Ext(name)]
	w.generate(name, format[0], n, func(out io.Writer, i int) {
		if fmt.Fprintf(out, format[1], i, sentence(i)); format[0] == "[" {
			fmt.Fprintln(out, map[bool]string{true: "]", false: ","}[i == n-1])
		}
	})
}

// eval writes an eval of n cases in JSONL, with more keys.
func (w *workspace) eval(n int, keys string) {
	w.rows("cases.jsonl", n)
	w.write("a.eval.yaml", echoEval+"cases: cases.jsonl\n"+cmp.Or(keys, "assert: [{contains: order}]"))
}

// run measures a command once.
func (w *workspace) run(args string) sample {
	return w.measure(append([]string{w.gauge}, strings.Fields(args)...)...)
}

// feature is timed at its usual size, and at ten times that.
type feature struct {
	name string
	size int
	time func(w *workspace, n int) sample
}

func (b *bench) scale(features []feature) {
	header("Feature", "Size", "At that size", "At ten times", "Growth")
	for _, f := range features {
		if !b.wants(f.name) {
			continue
		}
		var samples [2]sample
		for i, n := range []int{f.size, 10 * f.size} {
			w := b.workspace(func(r fake.Request) fake.Reply {
				return fake.Reply{Text: `{"pass":true,"score":1}`, Vector: []float64{1, 2}}
			})
			samples[i] = f.time(w, n)
			w.close()
		}
		row(f.name, fmt.Sprint(f.size), samples[0].String(), samples[1].String(), times(samples[1], samples[0]))
	}
}

// after times the last of some commands on an eval of n cases.
func after(commands ...string) func(*workspace, int) sample {
	return func(w *workspace, n int) (s sample) {
		w.eval(n, "")
		for _, command := range commands {
			s = w.run(command)
		}
		return s
	}
}

func features(b *bench) {
	list := []feature{
		{"eval files", 1000, func(w *workspace, n int) sample {
			for i := range n {
				w.write(fmt.Sprintf("evals/%d/%d.eval.yaml", i%50, i), echoEval+"assert: [{regex: 'order \\d'}]\nvars: {text: "+sentence(i)+"}")
			}
			return w.run("run")
		}},
		{"inline cases", 10_000, func(w *workspace, n int) sample {
			w.generate("a.eval.yaml", echoEval+"cases:\n", n, func(out io.Writer, i int) {
				fmt.Fprintf(out, "- {vars: {text: %s}, assert: [{contains: order %d}]}\n", sentence(i), i)
			})
			return w.run("run")
		}},
		{"outputs of 200 KB", 100, func(w *workspace, n int) sample {
			w.rows("cases.jsonl", n)
			w.write("a.eval.yaml", "provider: echo\ncases: cases.jsonl\nassert: [{icontains: ORDER}, {regex: 'order \\d+$'}]\nprompt: "+strings.Repeat("lorem ipsum ", 17_000)+"{{text}}")
			return w.run("run")
		}},
		{"a warm cache", 1000, after("run --cache --provider openai/m --min-pass-rate 0", "run --cache --provider openai/m --min-pass-rate 0")},
		{"baseline update", 10_000, after("run -u", "run -u")},
		{"baseline comparison", 10_000, after("run -u", "run")},
		{"resume", 10_000, after("run", "run --resume")},
		{"compare", 10_000, after("run", "run", "compare last~1 last")},
		{"watch, from save to result", 1000, timeWatch},
		{"view, to the first page", 10_000, timeView},
		{"the library's RunAll", 10_000, func(w *workspace, n int) sample { w.eval(n, ""); return w.measure(w.library) }},
	}
	for _, format := range strings.Fields("csv tsv jsonl json yaml xlsx") {
		list = append(list, feature{"cases in " + format, 10_000, func(w *workspace, n int) sample {
			w.rows("cases."+format, n)
			w.write("a.eval.yaml", echoEval+"cases: cases."+format)
			return w.run("run")
		}})
	}
	for _, reporter := range strings.Fields("tty json junit html markdown csv") {
		list = append(list, feature{"report as " + reporter, 10_000, after("run", "report -r "+reporter)})
	}
	for _, assertion := range []string{
		"not-equals: '{{text}}'", "contains: order", "icontains: ORDER", "starts-with: Route", "contains-any: [x, order]", "contains-all: [r, order]",
		"regex: '{{text}}$'", "not-is-json", "not-json-schema: {type: object}", "not-json: {a: 1}", "max-words: 50", "max-latency: 1s",
		"javascript: output.includes(vars.text)", "llm-judge: fine", "llm-rate: {rubric: fine, min: 0.5}", "similarity: {reference: a, min: 0.5}", "script: echo true",
	} {
		name, size := strings.TrimPrefix(strings.Split(assertion, ":")[0], "not-"), 10_000
		if strings.HasPrefix(name, "llm") || name == "similarity" || name == "script" {
			size = 500
		}
		list = append(list, feature{"assertion " + name, size, func(w *workspace, n int) sample { w.eval(n, "assert:\n- "+assertion); return w.run("run") }})
	}
	b.scale(list)
}

// background starts a command that keeps running, and returns its output's lines.
func (w *workspace) background(args ...string) (lines *bufio.Scanner, stop func()) {
	cmd := w.command(append([]string{w.gauge}, args...)...)
	out := must(cmd.StdoutPipe())
	check(cmd.Start())
	return bufio.NewScanner(out), func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

// timeWatch saves one of n evals.
func timeWatch(w *workspace, n int) sample {
	for i := range n {
		w.write(fmt.Sprintf("evals/%d.eval.yaml", i), echoEval+"vars: {text: a}")
	}
	lines, stop := w.background("watch")
	defer stop()
	result := func() {
		for lines.Scan() && !strings.HasSuffix(lines.Text(), "total") {
		}
	}
	result()
	began := time.Now()
	w.write("evals/0.eval.yaml", echoEval+"vars: {text: b}")
	result()
	return sample{seconds: time.Since(began).Seconds()}
}

// timeView makes the requests of a run's page, on a run with a baseline whose
// only regression is its last case.
func timeView(w *workspace, n int) sample {
	w.eval(n, "")
	w.run("run -u")
	w.eval(n, fmt.Sprintf("assert: [{not-contains: order %d}]", n-1))
	w.exit = 1
	w.run("run")
	lines, stop := w.background("view")
	defer stop()
	lines.Scan()
	get := func(path string) []byte {
		response, err := http.Get(lines.Text() + path)
		check(err)
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	}
	began := time.Now()
	get("")
	run := "api/runs/" + gjson.GetBytes(get("api/runs"), "0.run.id").Str
	get(run)
	if total := gjson.GetBytes(get(run+"/cases?kind=problems&offset=0"), "total").Int(); total != 1 {
		check(fmt.Errorf("the page has %d problems", total))
	}
	return sample{seconds: time.Since(began).Seconds()}
}
