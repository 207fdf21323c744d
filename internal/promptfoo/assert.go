package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
)

// check is an assertion of gauge's.
type check struct {
	name string
	// arg is nil for a bare name.
	arg         *syntax.Value
	placeholder bool
}

func (c check) same(other check) bool {
	return c.name == other.name && (c.arg == other.arg || sameValue(c.arg, other.arg))
}

// assertion is one of promptfoo's.
type assertion struct {
	// kind is its type, without "not-".
	kind    string
	negated bool
	// value is never nil, and Null if there is none.
	value                       *syntax.Value
	threshold, provider, config *syntax.Value
	pos                         syntax.Pos
}

// as returns gauge's assertion of that name, negated if a is.
func (a assertion) as(name string, arg *syntax.Value) []check {
	if a.negated {
		name = "not-" + name
	}
	return []check{{name: name, arg: arg}}
}

// grading translates the assertions of one case.
type grading struct {
	*importer
	vars   *syntax.Value
	target *target
	// provider is the test's options.provider.
	provider *syntax.Value
	// graders are those that the case's assertions have used so far.
	graders
}

// translators each return the checks that together mean what an assertion does.
var translators = map[string]func(*grading, assertion) ([]check, error){
	"equals":        (*grading).equals,
	"contains":      (*grading).substring,
	"icontains":     (*grading).substring,
	"starts-with":   (*grading).substring,
	"contains-any":  (*grading).substrings,
	"contains-all":  (*grading).substrings,
	"icontains-any": (*grading).substrings,
	"icontains-all": (*grading).substrings,
	"regex":         (*grading).regex,
	"is-json":       (*grading).isJSON,
	"contains-json": (*grading).containsJSON,
	"word-count":    (*grading).wordCount,
	"latency":       (*grading).latency,
	"javascript":    (*grading).javascript,
	"llm-rubric":    (*grading).rubric,
	"g-eval":        (*grading).gEval,
	"similar":       (*grading).similar,
}

// untranslated are promptfoo's other types, by what to do about them.
var untranslated = map[string]string{
	"make it a `script:` command that prints {\"pass\": true}": `python ruby webhook classifier bleu gleu meteor rouge-l rouge-n rouge-s
		levenshtein perplexity perplexity-score is-sql contains-sql is-xml contains-xml is-html contains-html finish-reason guardrails
		similar:cosine similar:dot similar:euclidean trace-span-count trace-span-duration trace-error-spans`,
	"write what it asks as an llm-judge rubric": `factuality model-graded-factuality model-graded-closedqa answer-relevance agent-rubric
		context-faithfulness context-recall context-relevance conversation-relevance moderation is-refusal search-rubric pi`,
	"check the calls with `calls`":          "tool-call-f1 is-valid-openai-tools-call is-valid-openai-function-call is-valid-function-call skill-used",
	"cap the run with --max-cost":           "cost",
	"compare the runs with `gauge compare`": "select-best max-score",
}

func remedyFor(kind string) string {
	for remedy, kinds := range untranslated {
		if slices.Contains(strings.Fields(kinds), kind) {
			return remedy
		}
	}
	return ""
}

func isAssertionType(kind string) bool { return translators[kind] != nil || remedyFor(kind) != "" }

var assertionKeys = []string{"type", "value", "threshold", "weight", "metric", "provider", "config", "assert", "description"}

func (g *grading) checks(assertions []*syntax.Value) (all []check) {
	for _, v := range assertions {
		if weight, ok := numberOf(v.Get("weight")); ok && weight == 0 {
			g.differs(v.Pos, "an assertion of weight 0 never fails, so it is left out; add it to the eval if it should count")
			continue
		}
		checks, err := g.translate(v)
		for _, c := range checks {
			err = cmp.Or(err, g.refusal(c))
		}
		if err != nil {
			checks = []check{g.lost(v.Pos, err)}
		}
		all = slices.Concat(all, checks, g.unknownKeys(v, assertionKeys))
	}
	return all
}

func (g *grading) translate(v *syntax.Value) ([]check, error) {
	written := textOf(v.Get("type"))
	a := assertion{value: cmp.Or(v.Get("value"), &syntax.Value{Kind: syntax.Null}), threshold: filled(v.Get("threshold")), provider: v.Get("provider"), config: v.Get("config"), pos: v.Pos}
	a.kind, a.negated = strings.CutPrefix(written, "not-")
	switch translator := translators[a.kind]; {
	case written == "":
		return nil, errors.New("this assertion has no type; write it out, and import again")
	case written == "assert-set" && a.threshold == nil:
		return g.checks(items(v.Get("assert"))), nil
	case written == "assert-set":
		return nil, errors.New("an assert-set with a threshold passes on its mean score; keep the assertions that must all pass, or combine them in one javascript assertion")
	case translator != nil:
		return translator(g, a)
	}
	return nil, fmt.Errorf("gauge has no %s assertion; %s", written, cmp.Or(remedyFor(a.kind), "write it as a javascript or script assertion"))
}

// refusal returns why gauge would not load a check, such as that it cannot fail.
// One such check would keep the whole eval from running.
func (g *grading) refusal(c check) error {
	if c.placeholder || c.name == "similarity" || c.name == "not-similarity" { // That one needs a provider.
		return nil
	}
	arg := cmp.Or(c.arg, &syntax.Value{Kind: syntax.Null})
	key := c.name + " " + arg.String()
	if err, known := g.refusals[key]; known {
		return err
	}
	echo := &gauge.ProviderSpec{Type: "echo"}
	spec := &gauge.Spec{Provider: gauge.Providers{echo}, Judge: echo, Prompt: text("."), Vars: g.vars, Assert: gauge.Assertions{{Name: c.name, Arg: arg}}}
	_, err := gauge.Plan([]*gauge.Spec{spec}, gauge.Options{})
	if err != nil {
		err = syntax.Split(err)[0]
		if placed, ok := errors.AsType[*syntax.Error](err); ok {
			err = placed.Err
		}
	}
	if !strings.Contains(key, "{{") {
		g.refusals[key] = err
	}
	return err
}

// phrase reads a value that is one text: in a file, or a template.
func (g *grading) phrase(a assertion, v *syntax.Value) (phrase, error) {
	content, err := g.resolve(v)
	switch {
	case err != nil:
		return phrase{}, err
	case !content.Scalar() || content.Kind == syntax.Null:
		return phrase{}, fmt.Errorf("%s needs a text as its value; give it one", a.kind)
	case isReference(v) || v.Kind != syntax.String:
		return literally(printed(content)), nil
	}
	return parsePhrase(v.Text, g.vars)
}
