package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

func million(b *bench) {
	const reports = " -r json=r.json -r junit=r.xml"
	header("Step", "100,000 cases", "1,000,000 cases", "Time per case")
	steps := []string{"run" + reports, "run --resume" + reports, "run --resume -u", "run" + reports}
	samples := make([][2]sample, len(steps))
	for i, n := range []int{100_000, 1_000_000} {
		w := b.workspace(fake.Echo)
		w.eval(n, "assert: [{contains: order}, {contains: Route}, {regex: 'order \\d+'}]")
		for j, step := range steps {
			samples[j][i] = w.run(step)
		}
		w.close()
	}
	for j, name := range []string{"Run, with JSON and JUnit reports", "Resume", "Resume, and update the baseline", "Run against the baseline"} {
		row(name, samples[j][0].String(), samples[j][1].String(), times(sample{seconds: samples[j][1].seconds / 10}, samples[j][0]))
	}
}

// workers compares the exec protocols, on a harness that takes 0.5 s to start.
func workers(b *bench) {
	header("500 cases, default settings", "exec", "protocol: jsonl", "Faster by")
	w := b.workspace(fake.Echo)
	defer w.close()
	w.eval(500, "")
	w.write("plain.py", "import sys, time\ntime.sleep(0.5)\nprint(sys.stdin.read())")
	w.write("lines.py", "import json, sys, time\ntime.sleep(0.5)\nfor line in sys.stdin: print(json.dumps({'output': json.loads(line)['prompt']}))")
	plain := w.measure(b.gauge, "run", "--provider", "{type: exec, command: python3 plain.py}")
	lines := w.measure(b.gauge, "run", "--provider", "{type: exec, command: python3 lines.py, protocol: jsonl}")
	row("Python", plain.String(), lines.String(), times(plain, lines))
}

// gate samples a tenth of a corpus with one boost pattern, and scores dev with keyword rules.
func gate(b *bench) {
	header("Command", "100,000 rows", "1,000,000 rows", "Growth")
	steps := []string{"sample --total %d", "eval --split dev", "plan", "label --split dev"}
	samples := make([][2]sample, len(steps))
	for i, n := range []int{100_000, 1_000_000} {
		w := b.workspace(fake.Echo)
		kind := func(i int) string { return map[bool]string{true: "bug", false: "note"}[i%9 == 0] }
		w.generate("corpus.jsonl", "", n, func(out io.Writer, i int) {
			fmt.Fprintf(out, `{"id":"t-%07d","text":"%s %s %s","queue":"web"}`+"\n", i, sentence(i), map[string]string{"bug": "Crash", "note": "fine"}[kind(i)], sentence(i+1))
		})
		w.write("a.task.yaml", `kinds: [note, bug]
negativeKind: note
gatedKinds: [bug]
boostPatterns: ['/\b(crash|error|broken|fails?)\b/i']
paths: {corpus: corpus.jsonl}
extractors: {keyword: {provider: {type: rules, rules: [{match: '/\b(crash|error|broken|fails?)\b/i', reply: {kind: bug}}, {reply: {kind: note}}]}}}`)
		samples[0][i] = w.run(fmt.Sprintf(steps[0], n/10))
		sampled := gjson.GetBytes(must(os.ReadFile(filepath.Join(w.dir, "sample.jsonl"))), "..#.itemId").Array()
		w.generate("labels.jsonl", "", len(sampled), func(out io.Writer, j int) {
			var row int
			must(fmt.Sscanf(sampled[j].Str, "t-%d", &row))
			fmt.Fprintf(out, `{"id":%q,"kind":%q,"provenance":"synthetic"}`+"\n", sampled[j].Str, kind(row))
		})
		for j, step := range steps[1:] {
			samples[j+1][i] = w.run(step)
		}
		w.close()
	}
	for j, name := range []string{"`sample` a tenth", "`eval` 70% of that", "`plan`", "`label`, to start"} {
		row(name, samples[j][0].String(), samples[j][1].String(), times(samples[j][1], samples[j][0]))
	}
}
