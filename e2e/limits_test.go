//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestLimitsAreRefusedByName(t *testing.T) {
	t.Parallel()
	const head, tooDeep, tooSlow = "provider: echo\nprompt: '{{q}}'\n", "limit of 100 levels", "time limit of 2s"
	bomb := "vars:\n  q: a\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 7; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	megabyte, backtracks := strings.Repeat("x", 1<<20), head+"vars: {q: "+strings.Repeat("a", 40)+"!}\ncases: d.csv\n"
	manyRows := "n\n" + strings.Repeat("1\n", 2000)
	for name, c := range map[string]struct {
		eval, file, data string
		code             int
		want             string
	}{
		"alias bomb":     {head + bomb, "", "", 2, "a.eval.yaml:10: aliases expand past the limit of a million values"},
		"aliased text":   {head + "vars: {q: &q " + megabyte + ", all: [" + strings.Repeat("*q, ", 300) + "]}", "", "", 2, "limit of 256 MiB"},
		"deep YAML":      {head + "vars: {q: " + nest(200) + "}", "", "", 2, tooDeep},
		"deeper YAML":    {head + "vars: {q: " + nest(20_000) + "}", "", "", 2, tooDeep},
		"deep JSON":      {head + "cases: d.jsonl", "d.jsonl", `{"q":` + nest(200) + "}", 2, tooDeep},
		"deeper JSON":    {head + "cases: d.json", "d.json", `[{"q":` + nest(20_000) + "}]", 2, tooDeep},
		"many values":    {head + "cases: d.jsonl", "d.jsonl", `{"q":[` + strings.Repeat("0,", 1<<20) + "0]}", 2, "limit of a million values"},
		"endless header": {head + "cases: d.csv", "d.csv", "q," + megabyte, 2, "d.csv:1: the header does not end within the limit of 64 KiB"},
		"endless row":    {head + "cases: d.csv", "d.csv", "q\n\"" + strings.Repeat(megabyte, 18), 2, "d.csv:2: the row is over the limit of 16 MiB"},
		"endless value":  {head + "cases: d.json", "d.json", `[{"q":"` + strings.Repeat(megabyte, 40), 2, "d.json:1: the row is over the limit of 16 MiB"},
		"large file":     {strings.Repeat(megabyte, 65), "", "", 2, "limit of 64 MiB"},
		"large prompt":   {"provider: echo\nvars: {q: " + megabyte + "}\nprompt: '" + strings.Repeat("{{q}}", 10_000) + "'", "", "", 2, "a.eval.yaml:3: the vars make this text longer"},
		"large regex":    {head + "vars: {q: a}\nassert: [{regex: '" + strings.Repeat("(", 1<<20) + "'}]", "", "", 2, "limit of 256 KiB"},
		"deep reply":     {"provider: {type: exec, protocol: jsonl, command: read x; cat d}\nprompt: a", "d", `{"output":` + nest(7<<20) + "}\n", 3, "printed a line that is not"},
		"deep output":    {"provider: {type: exec, command: cat d}\nprompt: a\nassert: [{javascript: 'JSON.parse(output).length > 0'}]", "d", nest(7 << 20), 3, "limit of 100,000"},
		"long .env":      {head + "vars: {q: a}", ".env", "A='two\nlines'\nnot a setting!\n" + strings.Repeat("B=1\n", 100_000), 2, ".env:3: this line is not NAME=value"},
		"slow regex":     {backtracks + "assert: [{not-regex: '^(a+)+$'}]", "d.csv", manyRows, 3, "given up, as it ran past its " + tooSlow},
		"slow code":      {backtracks + "assert: [{javascript: '!/^(?=a)(a+)+$/.test(output)'}]", "d.csv", manyRows, 3, "given up, as it ran past its " + tooSlow},
		"deep calls":     {head + "vars: {q: a}\nassert: [{javascript: 'const f = () => f(); return f()'}]", "", "", 3, "deeper than the limit of 2000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, fake.Echo)
			if p.write("a.eval.yaml", c.eval); c.file != "" {
				p.write(c.file, c.data)
			}
			contains(t, p.gauge(c.code, "run").all(), c.want)
		})
	}
}

func TestARegexOverALongOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, says(strings.Repeat("word\n", 10_000)+"end"))
	p.numbered(1, `provider: openai/m
assert: [{regex: '/^(.|\n)*end/'}, {javascript: '/^(.|\n)*end/.test(output)'}]`)
	p.run(0)
}
