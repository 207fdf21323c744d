package gold_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/cli"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/synthetic"
	"github.com/gauge/gauge/llm"
)

type (
	Ticket struct{ ID, Text string }
	Gold   struct {
		ID         string `json:"id"`
		Provenance string `json:"provenance"`
		Kind       string `json:"kind"`
		Component  string `json:"component,omitempty"`
	}
	Pred struct {
		Kind      string `json:"kind" jsonschema:"enum=note,enum=bug,enum=feature"`
		Certainty string `json:"certainty" jsonschema:"enum=low,enum=high"`
	}
)

var task = gold.Task[Ticket, Gold, Pred]{
	Kinds: []string{"note", "bug", "feature"}, NegativeKind: "note", GatedKinds: []string{"bug", "feature"}, ConfidenceLevels: []string{"low", "high"},
	IDOfItem:         func(t Ticket) string { return t.ID },
	TextOfItem:       func(t Ticket) string { return t.Text },
	IDOfGold:         func(g Gold) string { return g.ID },
	KindOfGold:       func(g Gold) string { return g.Kind },
	ProvenanceOfGold: func(g Gold) string { return g.Provenance },
	KindOfPred:       func(p Pred, _ string) string { return p.Kind },
	ConfidenceOfPred: func(p Pred) string { return p.Certainty },
	BoostPatterns:    []string{`/crash|error/i`},
	Labeling: &gold.Labeling[Ticket, Gold, Pred]{
		GoldFromPrediction: func(id string, p Pred, provenance string) Gold {
			return Gold{ID: id, Provenance: provenance, Kind: p.Kind}
		},
		PromptGold: func(a gold.Answer[Ticket]) Gold {
			g := Gold{ID: a.ID, Provenance: a.Provenance, Kind: a.Kind}
			if a.Kind == "bug" {
				g.Component = a.Ask("component", "core")
			}
			return g
		},
	},
}

func keyword(_ context.Context, _ gold.Setup, in gold.Input[Ticket]) (Pred, llm.Usage, error) {
	for word, kind := range map[string]string{"crash": "bug", "error": "bug", "fails": "bug", "broken": "bug", "add": "feature"} {
		if strings.Contains(in.Target.Text, word) {
			return Pred{kind, "high"}, llm.Usage{}, nil
		}
	}
	return Pred{"note", "high"}, llm.Usage{}, nil
}

// bind makes a project of synthetic tickets in dir.
func bind(dir string, extractors map[string]gold.Extractor[Ticket, Pred]) *gold.Project {
	paths := gold.Paths{Corpus: filepath.Join(dir, "tickets.jsonl"), Labels: filepath.Join(dir, "labels.jsonl"), Sample: filepath.Join(dir, "sample.jsonl"), OutDir: filepath.Join(dir, "runs")}
	corpus, labels := synthetic.Tickets()
	project, err := gold.Bind(task, extractors, paths)
	if err := errors.Join(err, os.WriteFile(paths.Corpus, []byte(corpus), 0o666), os.WriteFile(paths.Labels, []byte(labels), 0o666)); err != nil {
		log.Fatal(err)
	}
	return project
}

func keywordOnly() map[string]gold.Extractor[Ticket, Pred] {
	return map[string]gold.Extractor[Ticket, Pred]{"keyword": gold.Func("v1", keyword)}
}

func ExampleRecorded() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_, labels := synthetic.Tickets()
	saved := filepath.Join(dir, "predictions.jsonl")
	_ = os.WriteFile(saved, []byte(strings.NewReplacer(`"provenance":"synthetic"`, `"certainty":"high"`, "feature", "note").Replace(labels)), 0o666)
	project := bind(dir, map[string]gold.Extractor[Ticket, Pred]{"saved": gold.Recorded[Ticket, Pred](saved)})

	_, _ = project.Sample(context.Background(), gold.SampleOptions{})
	results, _ := project.Eval(context.Background(), gold.EvalOptions{Split: gold.Dev})
	for _, kind := range results.Decided().PerKind {
		fmt.Println(kind.Kind, "recall", *kind.Recall)
	}
	// Output:
	// note recall 1
	// bug recall 1
	// feature recall 0
}

func ExampleBind() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ctx, project := context.Background(), bind(dir, keywordOnly())

	_, _ = project.Sample(ctx, gold.SampleOptions{})
	_, err := project.Eval(ctx, gold.EvalOptions{Split: gold.Holdout})
	_, refused := errors.AsType[*gold.Refusal](err)
	fmt.Println("holdout before dev is refused:", refused)

	_, _ = project.Eval(ctx, gold.EvalOptions{Split: gold.Dev})
	results, _ := project.Eval(ctx, gold.EvalOptions{Split: gold.Holdout})
	fmt.Println("pass:", results.Verdict.Pass, "look:", *results.Verdict.Look)

	_, err = project.Eval(ctx, gold.EvalOptions{Split: gold.Holdout, Threshold: "high"})
	_, refused = errors.AsType[*gold.Refusal](err)
	fmt.Println("another threshold is refused:", refused)
	// Output:
	// holdout before dev is refused: true
	// pass: true look: 1
	// another threshold is refused: true
}

func TestAGoTaskWorksWithEachCommand(t *testing.T) {
	dir := t.TempDir()
	project := bind(dir, keywordOnly())
	run := func(code int, stdin, args, want string) {
		t.Helper()
		var out strings.Builder
		got := cli.Main(t.Context(), cli.Options{Args: strings.Fields(args), Project: project, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out})
		if got != code || !strings.Contains(out.String(), want) {
			t.Fatalf("%s exited %d, want %d and %q:\n%s", args, got, code, want, &out)
		}
	}
	run(0, "", "sample", "Sealed 600")
	run(0, "", "eval --split dev", "PASS (dev preview")
	run(0, "", "plan", "Plan: a holdout of")
	run(0, "", "eval --split holdout", "PASS (holdout, look 1")
	run(0, "", "sample --new-round --by keyword --pool 500 --total 150", "round 2")
	run(0, "", "eval --split holdout", "✓ predicted positives")
	if err := os.Remove(project.Paths.Labels); err != nil {
		t.Fatal(err)
	}
	run(1, "", "label --split holdout --assist keyword", "labelled blind")
	run(0, "bug\nweb\na\n", "label --split dev --assist keyword", "2 of 600 dev items")
	if labels, _ := os.ReadFile(project.Paths.Labels); !strings.Contains(string(labels), `"provenance":"assisted","kind":"bug","component":"web"`) {
		t.Errorf("the labels are %s", labels)
	}
}

func TestAPromptedExtractor(t *testing.T) {
	registry, schemas := gauge.NewRegistry(), make(chan string, 1000)
	registry.RegisterProvider("mine", func(cfg llm.Config) (llm.Provider, error) {
		return llm.Func(func(ctx context.Context, r llm.Request) (llm.Response, error) {
			schemas <- cfg.Model + " " + r.Params.Effort + " " + string(r.Schema)
			p, _, _ := keyword(ctx, gold.Setup{}, gold.Input[Ticket]{Target: Ticket{Text: r.Prompt()}})
			return llm.Response{Output: fmt.Sprintf(`{"kind":%q,"certainty":"HIGH"}`, strings.ToUpper(p.Kind))}, nil
		}), nil
	})
	project := bind(t.TempDir(), map[string]gold.Extractor[Ticket, Pred]{
		"model": gold.Prompted[Ticket, Pred](gold.Prompt[Ticket]{Provider: "mine/small", Render: func(in gold.Input[Ticket]) string { return in.Target.Text }}),
	})
	_, err := project.Sample(t.Context(), gold.SampleOptions{})
	r, evalErr := project.Eval(t.Context(), gold.EvalOptions{Split: gold.Dev, Model: "large", Effort: "low", Run: gauge.Options{Registry: registry}})
	if err := errors.Join(err, evalErr); err != nil || !r.Verdict.Pass {
		t.Fatal(err, r)
	}
	if sent := <-schemas; !strings.HasPrefix(sent, `large low {"properties":{"kind":{"type":"string","enum":["note","bug","feature"]}`) || gold.SchemaHash[Pred]() == gold.SchemaHash[Gold]() {
		t.Errorf("it sent %s", sent)
	}
}

func TestNoSequenceMovesADevItemIntoAHoldout(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	for range 4 {
		project, everDev, size, changes := bind(t.TempDir(), keywordOnly()), map[string]bool{}, 0, 0
		for range 25 {
			opts := gold.SampleOptions{Total: new(70 + random.IntN(30)), Seed: new(random.Int64N(3))}
			var err error
			switch step := random.IntN(8); step {
			case 0:
				_ = os.Remove(project.Paths.Sample)
			case 1:
				text, _ := os.ReadFile(project.Paths.Sample)
				_ = os.WriteFile(project.Paths.Sample, []byte(strings.Replace(string(text), `"dev"`, `"holdout"`, 1)), 0o666)
				if _, err := project.Eval(t.Context(), gold.EvalOptions{Split: gold.Holdout}); err == nil {
					t.Fatal("an edited sample was evaluated")
				}
				_ = os.Remove(project.Paths.Sample)
			case 2:
				_, err = project.Eval(t.Context(), gold.EvalOptions{Split: []gold.Split{gold.Dev, gold.Holdout}[random.IntN(2)]})
			default:
				if opts.Extend, opts.NewRound = step == 3, step >= 6; opts.Extend {
					*opts.Total += size
				} else if step == 7 {
					opts.By, opts.Pool = &gold.EvalOptions{}, 150
				}
				_, err = project.Sample(t.Context(), opts)
			}
			text, _ := os.ReadFile(project.Paths.Sample)
			for line := range strings.Lines(string(text)) {
				id, dev := strings.Split(line, `"`)[3], strings.Contains(line, `"dev"`)
				if everDev[id] && !dev {
					t.Fatalf("%s moved into the holdout after %+v, %v", id, opts, err)
				}
				everDev[id] = dev
			}
			if len(everDev) > size {
				size, changes = len(everDev), changes+1
			}
		}
		if changes < 2 {
			t.Error("the sample hardly changed, so this showed little")
		}
	}
}
