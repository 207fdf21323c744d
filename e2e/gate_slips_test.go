package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestASlipDoesNotPassTheGate(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	task, labels := p.read("a.task.yaml"), p.read("labels.jsonl")
	const model = "provider: openai/gpt-4o, prompt: '{{text}}'"
	for _, c := range []struct{ old, key, labelKey, want string }{
		{model, "predictions: labels.jsonl", "provenance", `a.task.yaml:7: the predictions are the labels' own "kind"`},
		{"paths:", "gold: {provenance: sorce, defaultProvenance: hand}\npaths:", "source", `a.task.yaml:5: no label has the field "sorce"`},
		{"paths:", "gold: {defaultProvenance: hand}\npaths:", "provenence", `did you mean "provenence"?`},
	} {
		p.write("a.task.yaml", strings.Replace(task, c.old, c.key, 1))
		p.write("labels.jsonl", strings.ReplaceAll(labels, `"provenance":"hand"`, `"`+c.labelKey+`":"assisted"`))
		contains(t, p.gauge(2, "eval", "--split", "dev").all(), c.want)
	}
	p.write("labels.jsonl", strings.ReplaceAll(labels, "provenance", "province"))
	p.eval(0, "dev")
	p.write("labels.jsonl", strings.ReplaceAll(labels, `"t`, `"`))
	contains(t, p.gauge(2, "eval", "--split", "dev").all(), `its ids read like "0" and theirs like "t`)
}

func TestASlipDoesNotUseUpALook(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	good := strings.ReplaceAll(p.read("labels.jsonl"), `"provenance":"hand"`, `"confidence":"low"`)
	p.write("out.jsonl", good)
	p.edit("a.task.yaml", "provider: openai/gpt-4o, prompt: '{{text}}'", "predictions: out.jsonl")
	p.eval(0, "dev")
	p.write("out.jsonl", strings.ReplaceAll(good, "confidence", "level"))
	contains(t, p.gauge(2, holdout...).all(), `out.jsonl:1: the confidence "" is not one of low, high`, "this row has id, kind, level")
	p.write("out.jsonl", good)
	p.eval(0, "holdout").is("verdict.look", "1")
	p.write("out.jsonl", strings.ReplaceAll(good, "low", "high"))
	contains(t, p.gauge(2, append(holdout, "--reopen", "--threshold=high")...).all(), "--reopen: it has no value")
	equal(t, "looks", strings.Count(p.read("sample.ledger.jsonl"), `"look":{`), 1)
}

func TestAMovedSampleKeepsItsSeal(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.eval(0, "dev")
	p.eval(0, "holdout")
	move := func(from, to string) { p.must(os.Rename(p.path(from), p.path(to))) }
	p.edit("a.task.yaml", "corpus.jsonl", "corpus.jsonl, sample: data/new.jsonl")
	move("sample.jsonl", "aside")
	p.refused("were sealed in sample.ledger.jsonl", "sample", "--total", "300")
	p.must(os.MkdirAll(p.path("data"), 0o777))
	move("aside", "data/new.jsonl")
	p.refused("move it to data/new.ledger.jsonl, and what is in sample.looks to data/new.looks", holdout...)
	move("sample.ledger.jsonl", "data/new.ledger.jsonl")
	move("sample.looks/round-1-look-1", "data/new.looks/round-1-look-1")
	contains(t, p.gauge(0, holdout...).all(), "nothing has changed since look 1")
}

func TestAnEditedExtractorIsAnotherConfiguration(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.write("x.sh", "echo note")
	p.edit("a.task.yaml", "openai/gpt-4o", "{type: exec, command: sh x.sh, version: 1}")
	p.eval(1, "dev")
	p.write("x.sh", "echo bug")
	p.refused("never finished a dev run", holdout...)
}

func TestLabelsFromASpreadsheet(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.edit("a.task.yaml", "corpus.jsonl", "corpus.jsonl, labels: labels.csv")
	dev := p.jsonl("sample.jsonl").Get(`#(split=="dev")#.itemId`).Array()
	p.write("labels.csv", fmt.Sprintf(`ID,Kind,LabeledAt,Retracted
%s,bug,2027-01-02 09:30:00+00:00,FALSE
%[1]s,note,2027-01-02T10:00:00+0100,FALSE
%s,note,2027-01-02 09:30,False
%[2]s,note,2027-01-02 09:30:00.5,TRUE
`, dev[0], dev[1]))
	p.eval(1, "dev").is("items.0.gold", "bug", "items.1.gold", "", "config.itemsSkipped", "149")
}

func TestOnlyACutLineIsSetAside(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	good := p.read("labels.jsonl")
	for _, edited := range []string{strings.ReplaceAll(good, "\n", "\r"), strings.TrimSuffix(good, "}\n") + ",}"} {
		p.write("labels.jsonl", edited)
		contains(t, p.piped(2, "1\n", "label", "--split", "dev").all(), "invalid JSON")
		equal(t, "the labels", p.read("labels.jsonl"), edited)
	}
	for _, tail := range []string{"\x00\x00", `{"id":"caf` + "\xc3", `{"id":"t1"` + "\x00"} {
		p.write("labels.jsonl", good+tail)
		contains(t, p.gauge(0, "eval", "--split", "dev").all(), "labels.jsonl:401: the last line is cut short")
	}
}

func TestABadFirstSampleTouchesNoFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	p.gauge(0, "init", "--task")
	before := fmt.Sprint(p.stored("."))
	for _, flags := range []string{"--total abc", "--holdout-share 30", "--total 9999"} {
		p.gauge(2, append([]string{"sample"}, strings.Fields(flags)...)...)
	}
	equal(t, "the files", fmt.Sprint(p.stored(".")), before)
}

func TestAZeroLimitIsALimit(t *testing.T) {
	t.Parallel()
	p := gated(t, func(r fake.Request) *fake.Reply {
		return map[bool]*fake.Reply{true: {Text: `{"kind":"bug","confidence":"low"}`}}[strings.HasSuffix(r.Prompt, "01.") || strings.HasSuffix(r.Prompt, "03.")]
	})
	p.eval(0, "dev")
	p.edit("a.task.yaml", "paths:", "gate: {maxNegativeFpRate: 0}\npaths:")
	p.eval(1, "dev").is("perThreshold.0.gate.reasons.#", "1").has("perThreshold.0.gate.reasons.0", "negative-kind FP rate", "> 0")
}
