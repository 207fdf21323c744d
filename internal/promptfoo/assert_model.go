package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// The defaults of promptfoo.
const (
	gEvalThreshold   = 0.7
	similarThreshold = 0.75
	defaultEmbedding = "openai/text-embedding-3-large"
)

// graders are an eval's judge and embedding. Each is nil if nothing uses it, and
// empty for gauge's default.
type graders struct{ judge, embedding *syntax.Value }

func (g graders) keys() *syntax.Value {
	return mapping(field{"judge", filled(g.judge)}, field{"embedding", g.embedding})
}

func agree(a, b *syntax.Value) bool { return a == nil || b == nil || sameValue(a, b) }

// graderFor picks a role's provider from a value that may name one for each.
func graderFor(role string, v *syntax.Value) *syntax.Value {
	if v.Get("text") != nil || v.Get("embedding") != nil {
		return v.Get(role)
	}
	if id := cmp.Or(textOf(v), textOf(v.Get("id"))); strings.Contains(id, "embedding") != (role == "embedding") {
		return nil
	}
	return filled(v)
}

// choose makes wanted the case's grader in a role. An eval has one for each.
func choose(current **syntax.Value, wanted *syntax.Value) error {
	if !agree(*current, wanted) {
		return errors.New("an earlier assertion of this test has another grader, and an eval has one; move this one to an eval of its own")
	}
	*current = wanted
	return nil
}

func (g *grading) useJudge(a assertion) (err error) {
	g.note("gauge's judge has its own instructions, and sees the prompt as well as the output; `gauge audit` checks it against your labels")
	judge := graderFor("text", cmp.Or(a.provider, g.provider))
	if judge == nil {
		g.note("no judge is named, and gauge's default is not promptfoo's; set `judge:` to choose one")
	} else if judge, err = g.grader(judge); err != nil {
		return err
	}
	return choose(&g.judge, cmp.Or(judge, text("")))
}

// grader translates the provider of a judge or of embeddings.
func (im *importer) grader(v *syntax.Value) (*syntax.Value, error) {
	p, err := im.provider(v)
	if err == nil && (p.takesText && !p.echoes || p.blocks != nil) {
		err = v.Pos.Errorf("this grader expects promptfoo's own questions; set `judge:` to a model")
	}
	if err != nil {
		return nil, v.Pos.Wrap(err)
	}
	return p.value(), nil
}

func (g *grading) rubric(a assertion) ([]check, error) {
	rubric, err := g.phrase(a, a.value)
	if err := cmp.Or(err, g.useJudge(a)); err != nil {
		return nil, err
	}
	checks := a.as("llm-judge", code(rubric.written))
	if a.threshold == nil {
		return checks, nil
	}
	if a.negated {
		return nil, errors.New("not-llm-rubric with a threshold passes on either the verdict or the score; choose not-llm-judge or not-llm-rate")
	}
	least, err := a.minimum(0)
	return append(checks, a.as("llm-rate", mapping(field{"rubric", code(rubric.written)}, field{"min", least}))...), err
}

func (g *grading) gEval(a assertion) ([]check, error) {
	rubric, rubricErr := g.phrase(a, a.value)
	least, err := a.minimum(gEvalThreshold)
	if err := cmp.Or(rubricErr, err, g.useJudge(a)); err != nil {
		return nil, err
	}
	g.differs(a.pos, "g-eval became llm-rate, which scores in one step and not two; check that min still suits it")
	return a.as("llm-rate", mapping(field{"rubric", code(rubric.written)}, field{"min", least})), nil
}

func (g *grading) similar(a assertion) ([]check, error) {
	reference, referenceErr := g.phrase(a, a.value)
	least, err := a.minimum(similarThreshold)
	if err = cmp.Or(referenceErr, err); err != nil {
		return nil, err
	}
	if strings.TrimSpace(reference.rendered) == "" {
		return nil, errors.New("similar has an empty value; give it some text")
	}
	embedding := text(defaultEmbedding)
	if named := graderFor("embedding", cmp.Or(a.provider, g.provider)); named != nil {
		if embedding, err = g.grader(named); err != nil {
			return nil, err
		}
	}
	return a.as("similarity", mapping(field{"reference", text(reference.written)}, field{"min", least})), choose(&g.embedding, embedding)
}

// minimum returns the threshold of a score from 0 to 1.
func (a assertion) minimum(fallback float64) (*syntax.Value, error) {
	least, ok := numberOf(cmp.Or(a.threshold, number(fallback)))
	if !ok || least < 0 || least > 1 {
		return nil, fmt.Errorf("the threshold of %s is not from 0 to 1; put it on that scale", a.kind)
	}
	return number(least), nil
}
