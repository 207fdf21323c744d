package gauge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/llm"
)

const greeter = `---
provider: echo
assert: [{ contains: hello }]
cases:
  - { name: polite, vars: { word: hello } }
  - { name: curt, vars: { word: what } }
---
{{word}} there
`

func specs(src string) []*gauge.Spec {
	spec, err := gauge.ParseSpec("greeter.eval.md", []byte(src))
	if err != nil {
		log.Fatal(err)
	}
	return []*gauge.Spec{spec}
}

func ExampleParseSpec() {
	spec, _ := gauge.ParseSpec("greeter.eval.md", []byte(greeter))
	fmt.Println(spec.Provider[0].Name(), len(spec.Cases.Inline), spec.Prompt)

	_, err := gauge.ParseSpec("x.eval.yaml", []byte("prompt: hi\nasserts: []"))
	fmt.Println(err)
	// Output:
	// echo 2 {{word}} there
	// x.eval.yaml:2: unknown key "asserts"; did you mean "assert"?
}

func ExampleRunAll() {
	results, err := gauge.RunAll(context.Background(), specs(greeter), gauge.Options{Concurrency: 8})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.ID.Case, r.Status, r.Output)
	}
	// Output:
	// polite passed hello there
	// curt failed what there
}

func ExampleRunner_Run() {
	suite, err := gauge.Plan(specs(greeter), gauge.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var runner gauge.Runner
	for result, err := range runner.Run(context.Background(), suite.Jobs()) {
		if err != nil {
			log.Fatal(err)
		}
		if result.Status != gauge.Passed {
			fmt.Println("first failure:", result.ID.Title())
			break // This cancels the rest.
		}
	}
	// Output: first failure: greeter.eval.md › curt
}

func ExampleReadRun() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	suite, _ := gauge.Plan(specs(greeter), gauge.Options{Store: gauge.Store{Dir: dir}})
	report, _ := suite.Run(context.Background())
	fmt.Println(report.Verdict, report.Summary.PassRate())

	for result, err := range gauge.ReadRun(report.Dir) {
		fmt.Println(result.ID.Case, result.Status, err)
	}
	// Output:
	// fail 50.0% (95% CI 9.5–90.5%, n=2)
	// polite passed <nil>
	// curt failed <nil>
}

func ExampleRegisterProvider() {
	gauge.RegisterProvider("myllm", func(cfg llm.Config) (llm.Provider, error) {
		return llm.Func(func(_ context.Context, r llm.Request) (llm.Response, error) {
			return llm.Response{Output: cfg.Model + " heard " + r.Prompt()}, nil
		}), nil
	})

	results, _ := gauge.RunAll(context.Background(), specs("---\nprovider: myllm/some-model\n---\nhi"), gauge.Options{})
	fmt.Println(results[0].Output)
	// Output: some-model heard hi
}

func ExampleRegisterScorer() {
	gauge.RegisterScorer("word-count-under", func(arg gauge.Arg) (gauge.Scorer, error) {
		var limit int
		err := arg.Decode(&limit)
		return func(_ context.Context, t gauge.Trial) (gauge.Score, error) {
			n := len(strings.Fields(t.Output))
			return gauge.Check(n <= limit, fmt.Sprint(n, " words")), nil
		}, err
	})

	results, _ := gauge.RunAll(context.Background(), specs("---\nprovider: echo\nassert: [{word-count-under: 2}]\n---\none two three"), gauge.Options{})
	score := results[0].Assertions[0]
	fmt.Println(score.Label, score.Pass, score.Message)
	// Output: word-count-under 2 false 3 words
}
