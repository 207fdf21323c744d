package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

func sharedProject(t *testing.T, name string) *project {
	t.Helper()
	p := newProject(t, fake.Echo)
	p.must(os.CopyFS(p.dir, os.DirFS(shared(t, "data/"+name))))
	return p
}

func (p *project) eval(code int, split string, args ...string) report {
	p.Helper()
	return p.gauge(code, append([]string{"eval", "--split", split, "-r", "json"}, args...)...).json()
}

func (p *project) piped(code int, stdin string, args ...string) *process {
	p.Helper()
	c := p.command("gauge", args...)
	c.Stdin = strings.NewReader(stdin)
	return c.start().wait(code)
}

func (p *project) jsonl(name string) report {
	return report{gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(p.read(name)), "\n", ",") + "]"), p.T}
}

func TestGoldgateQuickstart(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "quickstart")
	sample := p.read("sample.jsonl")
	run := p.eval(1, "dev", "--extractor", "keyword").is("calibration.1.observedPrecision", "null").Get("config.runId").Str
	contains(t, p.read("runs/"+run+"/report.md"), "## Threshold ≥ low",
		"Pooled (bug+feature): precision 100.0% (Wilson95 lower 43.8%, n=3) · recall 100.0% · negative-kind FP rate (random stratum) 0.0% · structured fields 0.0% (2 comparisons) · errored items: 0",
		"Gate: FAIL", "- undersized denominator: 3 pooled predicted positives < 40", "- Wilson 95% lower bound 0.410 < 0.8", "- structured-field exact match 0.000 < 0.85",
		"| note | 2 | 0 | 0 | 100.0% | 34.2% | 100.0% | 100.0% |", "| feature | 1 | 0 | 0 | 100.0% | 20.7% | 100.0% | 100.0% |",
		`- t-006 component: gold="core" predicted="(absent)"`, "| high | 3 | 3 | 100.0% |", "| low | 0 | 0 | n/a |")
	equal(t, "the adopted sample", p.read("sample.jsonl"), sample)

	for _, name := range []string{"sample.jsonl", "sample.ledger.jsonl", "labels.jsonl"} {
		p.must(os.Remove(p.path(name)))
	}
	p.gauge(0, "sample", "--config", "triage.task.yaml", "--total", "8", "--boosted-share", "0.25", "--holdout-share", "0.25", "--seed", "7")
	p.jsonl("sample.jsonl").is(`#(split=="holdout")#|#`, "3", `#(stratum=="boosted")#|#`, "2")
	contains(t, p.piped(0, "1\nbug\n\nfeature\n1\n1\n", "label", "--config", "triage.task.yaml", "--split", "dev").all(), "5 of 5 dev items")
	p.eval(1, "dev", "--extractor", "keyword", "--context", "10", "--mode", "sync", "--concurrency", "4").is("config.itemsSkipped", "0")
}

// within checks that got has every number and text of want.
func within(t *testing.T, path string, got, want gjson.Result) {
	t.Helper()
	if want.IsObject() || want.IsArray() {
		want.ForEach(func(key, value gjson.Result) bool {
			within(t, path+"."+key.String(), got.Get(key.String()), value)
			return true
		})
	} else if got.Type != want.Type || got.Str != want.Str || math.Abs(got.Num-want.Num) > 1e-9 {
		t.Errorf("%s is %s, want %s", path, got.Raw, want.Raw)
	}
}

func TestCLINC150(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "clinc150")
	expected := gjson.Parse(p.read("expected.json"))
	within(t, "dev", p.eval(1, "dev").Result, expected.Get("dev"))
	for i, want := range expected.Get("holdout.perThreshold").Array() {
		r := p.eval(1, "holdout", "--threshold", want.Get("threshold").Str, "--reopen", "to compare").is("perThreshold.#", "1", "verdict.look", fmt.Sprint(i+1))
		within(t, "holdout", r.Get("perThreshold.0"), want)
		within(t, "calibration", r.Get("calibration"), expected.Get("holdout.calibration"))
	}
	p.gauge(0, "sample", "--new-round", "--by", "recorded", "--pool", "1000")
	p.eval(1, "holdout").is("perThreshold.0.corpus.precision.n", "61", "config.items", "300", "verdict.look", "1")
}

func TestBanking77AsCorpusAndLabels(t *testing.T) {
	t.Parallel()
	p := sharedProject(t, "banking77")
	var kinds []string
	for line := range strings.Lines(p.read("test.csv")) {
		if kind := strings.TrimSpace(line[strings.LastIndexByte(line, ',')+1:]); strings.HasSuffix(line, "\r\n") && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	p.write("bank.task.yaml", `kinds: ["`+strings.Join(kinds[1:], `", "`)+`"]
gatedKinds: [exchange_rate]
gold: {kind: category, defaultProvenance: hand}
paths: {corpus: test.csv, labels: test.csv}
extractors:
  rules: {provider: {type: rules, rules: [{match: exchange rate, reply: exchange_rate}, {reply: card_arrival}]}}
  peek: {provider: openai/m, prompt: "{{item}}"}`)
	p.gauge(0, "sample")
	p.eval(1, "dev", "--extractor", "rules").is("config.items", "420", "config.itemsSkipped", "0", "config.kinds.#", "77")
	p.eval(1, "holdout", "--extractor", "rules").is("config.items", "180", "verdict.look", "1")
	p.eval(1, "dev", "--extractor", "peek")
	lacks(t, fmt.Sprint(p.server.Requests()[0].Prompt), "category")
	contains(t, p.gauge(2, "label", "--split", "dev").all(), "never to the corpus")
}

// gated is a sealed project of 400 items, half of them bugs, and a model that is
// right unless fate says otherwise.
func gated(t *testing.T, fate func(fake.Request) *fake.Reply) *project {
	t.Helper()
	p := newProject(t, func(r fake.Request) fake.Reply {
		if fate != nil && fate(r) != nil {
			return *fate(r)
		}
		target := r.Prompt[strings.LastIndexByte(r.Prompt, '\n')+1:]
		return fake.Reply{Text: fmt.Sprintf(`{"kind":%q,"confidence":"high"}`, map[bool]string{true: "Bug", false: "note"}[strings.Contains(target, "crash")])}
	})
	var corpus, labels strings.Builder
	for i := range 400 {
		fmt.Fprintf(&corpus, `{"id":"t%d","text":"%s %[1]d.","queue":"q%[3]d"}`+"\n", i, []string{"crash", "thanks"}[i%2], i%3)
		fmt.Fprintf(&labels, `{"id":"t%d","kind":"%s","provenance":"hand"}`+"\n", i, []string{"bug", "note"}[i%2])
	}
	p.write("corpus.jsonl", corpus.String())
	p.write("labels.jsonl", labels.String())
	p.write("a.task.yaml", "kinds: [note, bug]\nnegativeKind: note\ngatedKinds: [bug]\nconfidenceLevels: [low, high]\npaths: {corpus: corpus.jsonl}\n"+
		"extractors:\n  model: {provider: openai/gpt-4o, prompt: '{{text}}'}\n")
	p.gauge(0, "sample", "--total", "300", "--holdout-share", "0.5")
	return p
}

func (p *project) first(split string) string {
	return p.jsonl("sample.jsonl").Get(`#(split=="` + split + `").itemId`).Str
}

func (p *project) refused(want string, args ...string) {
	p.Helper()
	before, ledger := p.calls(), p.read("sample.ledger.jsonl")
	contains(p.T, p.gauge(1, args...).stderr.String(), "refused", want)
	equal(p.T, "calls during a refusal", p.calls(), before)
	equal(p.T, "the ledger after a refusal", p.read("sample.ledger.jsonl"), ledger)
}

var holdout = []string{"eval", "--split", "holdout"}

func TestSealedSamples(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	sample := p.read("sample.jsonl")
	for _, flags := range []string{"--total abc", "--holdout-share 30", "--extend --total 401", "--new-round --total 101", "--by model"} {
		p.gauge(2, append([]string{"sample"}, strings.Fields(flags)...)...)
	}
	lines := strings.Split(strings.TrimSpace(p.read("corpus.jsonl")), "\n")
	slices.Reverse(lines)
	p.write("corpus.jsonl", strings.Join(lines, "\r\n")+"\r\n")
	contains(t, p.gauge(0, "sample", "--total", "300", "--holdout-share", "0.5").all(), "Nothing changed")
	p.refused("--extend", "sample", "--total", "300", "--holdout-share", "0.5", "--seed", "8")
	p.must(os.Remove(p.path("sample.jsonl")))
	p.refused("--extend", "sample", "--total", "100")
	equal(t, "the sample", p.read("sample.jsonl"), sample)

	p.write("corpus.jsonl", p.read("corpus.jsonl")+`{"id":"new","text":"CRASH  0."}`+"\n")
	contains(t, p.gauge(0, "sample", "--extend", "--total", "320").all(), "1 repeat")
	equal(t, "the sample's start", p.read("sample.jsonl")[:len(sample)], sample)
	p.eval(0, "dev")
	p.eval(0, "holdout").is("config.items", "160")
	p.refused("--new-round", "sample", "--extend", "--total", "330")
	p.gauge(0, "sample", "--new-round", "--total", "50")
	p.jsonl("sample.jsonl").is(`#(split=="dev")#|#`, "320")
	p.eval(1, "holdout").is("verdict.look", "1", "config.round", "2").has("verdict.advice", "The evidence is short", "--new-round --total")
}

func TestTheHoldoutIsRefused(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.refused("never finished a dev run", holdout...)
	p.eval(0, "dev")
	p.refused("labelled blind", "label", "--split", "holdout", "--assist")
	for _, flag := range []string{"--model=gpt-5", "--effort=low"} {
		p.refused("never finished a dev run", append(holdout, flag)...)
	}
	id := p.first("holdout")
	label := `{"id":"` + id + `","kind":"` + p.jsonl("labels.jsonl").Get(`#(id=="`+id+`").kind`).Str + `"`
	for _, c := range [][4]string{
		{"a.task.yaml", "'{{text}}'", "'Classify {{text}}'", "never finished a dev run"},
		{"a.task.yaml", "prompt:", "params: {seed: 1}, prompt:", "never finished a dev run"},
		{"labels.jsonl", label + `,"provenance":"hand"`, label + `,"provenance":"assisted"`, "is assisted"},
		{"labels.jsonl", label + `,"provenance":"hand"`, label, "is not stated"},
		{"labels.jsonl", `"` + id + `"`, `"other"`, "--allow-unlabeled"},
		{"sample.jsonl", `"dev"`, `"holdout"`, "has been edited"},
		{"corpus.jsonl", " " + id[1:] + ".", " edited", "has changed since sealing"},
	} {
		before := p.read(c[0])
		p.edit(c[0], c[1], c[2])
		p.refused(c[3], holdout...)
		p.write(c[0], before)
	}
	p.edit("labels.jsonl", `"`+id+`"`, `"other"`)
	if recall := p.eval(0, "holdout", "--allow-unlabeled").is("config.itemsSkipped", "1", "perThreshold.0.pooled.recall", "1").Get("perThreshold.0.corpus.recall.value").Num; recall >= 1 {
		t.Errorf("the unlabelled item left the recall at %v", recall)
	}
}

func TestLooks(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	p := gated(t, func(r fake.Request) *fake.Reply {
		if down.Load() && strings.Contains(r.Prompt, "2.") {
			return &fake.Reply{Status: 503, Header: soon}
		}
		return nil
	})
	p.eval(0, "dev")
	p.eval(0, "dev", "--model", "gpt-5")
	down.Store(true)
	errored := int(p.eval(3, "holdout").is("verdict.open", "true").Get("config.itemsErrored").Int())
	p.must(os.Rename(p.path("sample.looks"), p.path("aside")))
	p.refused("unfinished look", holdout...)
	p.must(os.RemoveAll(p.path("sample.looks")))
	p.must(os.Rename(p.path("aside"), p.path("sample.looks")))

	down.Store(false)
	calls := p.calls()
	figures := p.eval(0, "holdout").is("verdict.look", "1").Get("perThreshold.0.corpus").Raw
	equal(t, "calls to finish the look", p.calls()-calls, errored)
	p.env = append(p.env, "OPENAI_API_KEY=")
	p.eval(0, "holdout", "--reopen", "stale flag").is("verdict.look", "1", "perThreshold.0.corpus", figures, "items.#", "150")
	p.must(os.RemoveAll(p.path("sample.looks")))
	p.eval(0, "holdout").is("verdict.look", "1", "perThreshold.0.corpus", figures).has("notes", "that the ledger recorded")
	p.gauge(2, append(holdout, "--threshold", "high", "--reopen", "no key")...)
	p.env = append(p.env, p.server.Env()...)
	equal(t, "calls", p.calls()-calls, errored)

	p.refused("another threshold", append(holdout, "--threshold", "high")...)
	p.refused("another configuration", append(holdout, "--model", "gpt-5")...)
	task := p.read("a.task.yaml")
	p.write("a.task.yaml", task+"gate: {maxNegativeFpRate: 0}")
	p.refused("another gate", holdout...)
	p.write("a.task.yaml", task)
	p.write("labels.jsonl", p.read("labels.jsonl")+fmt.Sprintf(`{"id":%q,"kind":"note","provenance":"hand","labeledAt":"2027-01-01T00:00:00Z"}`,
		p.jsonl("sample.jsonl").Get(`#(split=="holdout")#|#(itemId%"*0").itemId`).Str))
	p.refused("another set of holdout labels", holdout...)
	contains(t, p.gauge(0, append(holdout, "--reopen", "a label was wrong")...).all(), "PASS (holdout, look 2", "a label was wrong", "opened 2 times")
}

func TestRecordedPredictionsAreSealedToo(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.write("out.jsonl", strings.ReplaceAll(p.read("labels.jsonl"), `"provenance":"hand"`, `"confidence":"low"`))
	p.edit("a.task.yaml", "provider: openai/gpt-4o, prompt: '{{text}}'", "predictions: out.jsonl")
	p.eval(0, "dev").is("perThreshold.1.pooled.precision", "null")
	p.eval(1, "holdout", "--threshold", "high")
	p.write("out.jsonl", strings.ReplaceAll(p.read("out.jsonl"), "low", "high"))
	p.refused("recorded predictions", append(holdout, "--threshold", "high")...)
}

func TestAnExtractorThatErrorsFails(t *testing.T) {
	t.Parallel()
	p := gated(t, func(r fake.Request) *fake.Reply {
		return map[string]*fake.Reply{"0.": {Text: "no idea"}, "2.": {Fate: fake.Truncated}, "4.": {Status: 400}, "6.": {Text: `{"kind":"bug","confidence":"sure"}`}}[r.Prompt[len(r.Prompt)-2:]]
	})
	p.eval(1, "dev")
	r := p.eval(1, "holdout").is("perThreshold.0.pooled.recall", "1").has("verdict.advice", "The extractor is short")
	if recall := r.Get("perThreshold.0.corpus.recall.value").Num; recall > 0.35 {
		t.Errorf("the corpus's recall is %v", recall)
	}
	calls := p.calls()
	p.eval(1, "holdout")
	equal(t, "calls to roll those errors again", p.calls(), calls)
}

func TestALookWithNoAnswerAtAllStaysOpen(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.edit("a.task.yaml", "openai/gpt-4o", `{type: exec, version: 1, command: '$TOOL -e "s/crash.*/{\"kind\":\"bug\",\"confidence\":\"low\"}/" -e "s/thanks.*/note/"'}`)
	p.env = append(p.env, "TOOL=sed")
	p.eval(0, "dev")
	p.env = append(p.env, "TOOL=not-installed")
	p.eval(3, "holdout")
	p.env = append(p.env, "TOOL=sed")
	p.eval(0, "holdout").is("verdict.look", "1")
}

func TestWhatCannotBeMeasuredFails(t *testing.T) {
	t.Parallel()
	p := gated(t, func(fake.Request) *fake.Reply {
		return &fake.Reply{Text: `{"kind":"bug","confidence":"low","summary":"a crash"}`}
	})
	p.write("labels.jsonl", strings.NewReplacer(`"note"`, `"bug"`, "}", `,"summary":"crash"}`).Replace(p.read("labels.jsonl")))
	p.edit("a.task.yaml", "paths:", "compareFields: {summary: {type: freetext}}\npaths:")
	p.eval(1, "dev", "--mode", "batch").is("perThreshold.0.gate.reasons.#", "1", "perThreshold.0.gate.criteria.#", "5", "perThreshold.0.negativeFpRate", "null", "config.mode", "batch").
		has("perThreshold.0.gate.reasons.0", "negative-kind FP rate cannot be measured").has("perThreshold.0.fields.freetextMeanF1", "0.666")
}

func TestBadGateInputs(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	for _, c := range [][4]string{
		{"labels.jsonl", `"t1","kind":"note"`, `"t1","kind":"nota"`, `labels.jsonl:2: the kind "nota" is not in the taxonomy; did you mean "note"?`},
		{"labels.jsonl", "\n", "\n" + `{"id":"` + p.first("dev") + `","kind":"bug"}` + "\n", "conflicts with the one on line"},
		{"corpus.jsonl", `"t2"`, `"t0"`, `corpus.jsonl:3: the id "t0" is already on line 1`},
		{"a.task.yaml", "gatedKinds: [bug]", "gatedKinds: [bugs]", `a.task.yaml:3: "bugs" is not one of the kinds`},
		{"a.task.yaml", "paths:", "gate: {minRecall: 0.5}\npaths:", `a.task.yaml:5: unknown key "minRecall"`},
		{"a.task.yaml", "paths:", "compareFields: {provenanse: {type: structured}}\npaths:", `a.task.yaml:5: no label has the field "provenanse"`},
		{"a.task.yaml", "{{text}}", "{{txet}}", `a.task.yaml:7: unknown variable "txet"`},
		{"a.task.yaml", "openai/gpt-4o", "{type: exec, command: cat}", "add `inputs"},
	} {
		before := p.read(c[0])
		p.edit(c[0], c[1], c[2])
		contains(t, p.gauge(2, "eval", "--split", "dev").all(), c[3])
		p.write(c[0], before)
	}
	p.gauge(2, "eval")
	equal(t, "calls", p.calls(), 0)
	a, b := p.start("eval", "--split", "dev", "-r", "json"), p.start("eval", "--split", "dev", "-r", "json")
	if a.wait(0).json().Get("config.runId").Str == b.wait(0).json().Get("config.runId").Str {
		t.Error("two runs share a folder")
	}
}

func TestHoldoutTextIsMaskedOnDev(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.edit("a.task.yaml", "paths:", "context: {groupBy: queue}\npaths:")
	p.edit("a.task.yaml", "'{{text}}'", `"{{context}}\n{{text}}"`)
	p.eval(0, "dev", "--context", "2")
	p.must(os.Remove(p.path("labels.jsonl")))
	seen := p.piped(0, strings.Repeat("k\n", 150), "label", "--split", "dev").all()
	for _, r := range p.server.Requests() {
		if seen += r.Prompt; strings.Count(r.Prompt, "\n") > 2 {
			t.Fatalf("too much context: %q", r.Prompt)
		}
	}
	contains(t, seen, "[holdout item]", ">>> ")
	for _, id := range p.jsonl("sample.jsonl").Get(`#(split=="holdout")#.itemId`).Array() {
		lacks(t, seen, " "+id.Str[1:]+".")
	}
}

func TestPipedLabelling(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.edit("a.task.yaml", "paths:", "labeling: {ask: {component: {kinds: [bug], default: core}}}\npaths:")
	p.write("labels.jsonl", `{"id":"elsewhere","kind":"note"}`)
	p.env = append(p.env, "GAUGE_USER=tester")
	out := p.piped(0, "1\nBUG\n\nu\n2\nweb\nk\nq\n1\n", "label", "--split", "holdout").all()
	contains(t, out, "2 of 150 holdout items")
	lacks(t, out, "random", "boosted", "proposal")
	p.jsonl("labels.jsonl").is("#.kind", `["note","note","bug","bug","bug"]`, "#.component", `["core","core","web"]`, "3.retracted", "true", "4.provenance", "hand", "4.labeledBy", "tester")

	p.write("labels.jsonl", p.read("labels.jsonl")+`{"id":"t1","ki`)
	contains(t, p.piped(2, "a\nnote\nnote!\nnote\n", "label", "--split", "dev", "--assist").all(), "labels.jsonl:6: the last line is cut short", "proposal: ", `stdin:3: "note!" is not a kind`, "2 of 150")
	p.jsonl("labels.jsonl").is("#", "7", "5.provenance", "assisted", "6.provenance", "assisted")
	contains(t, p.read("labels.jsonl.torn"), `"ki`)
	if p.calls() > 30 {
		t.Errorf("%d proposals were fetched for 3 items", p.calls())
	}
}

func TestTheOtherKeysOfATask(t *testing.T) {
	t.Parallel()
	p := gated(t, nil)
	p.write("how.md", "Be strict.")
	p.edit("a.task.yaml", "openai/gpt-4o", "{type: openai}")
	p.edit("a.task.yaml", "paths: {", `defaultModel: my-model
costPer1MTokens: {my-model: {in: 5, out: 25}}
configHashes: {promptVersion: v3}
gate: {minPooledRecall: 0.7, weighted: false}
labeling: {guidelines: how.md, renderItem: "<{{queue}}> {{text}}"}
paths: {outDir: out, `)
	r := p.gauge(0, "eval", "--split", "dev", "--reporter", "json").json().
		is("config.model", "my-model", "config.configHashes.promptVersion", "v3", "config.weighted", "false", "totalUsage.inputTokens", "15000",
			`perThreshold.0.gate.criteria.#(name=="minPooledRecall").limit`, "0.7", "perThreshold.0.corpus.structuredExactMatch.value", "null")
	r.is("perThreshold.0.confusion.bug.bug", r.Get(`perThreshold.0.perKind.#(kind=="bug").tp`).Raw)
	equal(t, "the cost", fmt.Sprintf("%.4f", r.Get("totalUsage.costUSD").Num), "0.1500")
	contains(t, p.read("out/"+r.Get("config.runId").Str+"/report.md"), "PASS")
	p.edit("a.task.yaml", "v3", "v4")
	p.refused("never finished a dev run", holdout...)
	p.must(os.Remove(p.path("labels.jsonl")))
	contains(t, p.piped(0, "q\n", "label", "--split", "dev").all(), "\n<q")
}
