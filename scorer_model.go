package gauge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gauge/gauge/internal/judge"
	"github.com/gauge/gauge/llm"
)

// slack keeps rounding from moving a score across a threshold that it is on.
const slack = 1e-9

func newJudge(a Arg) (Scorer, error) {
	var rubric string
	if err := a.Decode(&rubric); err != nil {
		return nil, err
	}
	if strings.TrimSpace(rubric) == "" {
		return nil, cannotFail(a)
	}
	a.notes.judge = true
	return func(ctx context.Context, t Trial) (Score, error) {
		v, err := t.askJudge(ctx, rubric, false)
		s := Score{Pass: v.Score == 1, Score: v.Score, Message: "judge passed: " + v.Reason}
		if s.Judged = (&Judged{rubric, s.Pass && err == nil}); !s.Pass {
			s.Message = "judge failed: " + v.Reason
		}
		return s, err
	}, nil
}

func newRate(a Arg) (Scorer, error) {
	var want struct {
		Rubric string  `required:""`
		Min    float64 `required:"" min:"0" max:"1"`
	}
	if err := a.Decode(&want); err != nil {
		return nil, err
	}
	if strings.TrimSpace(want.Rubric) == "" {
		return nil, cannotFail(a)
	}
	a.notes.judge = true
	a.labelWith("%q >= %v", want.Rubric, want.Min)
	return func(ctx context.Context, t Trial) (Score, error) {
		v, err := t.askJudge(ctx, want.Rubric, true)
		pass := err == nil && v.Score >= want.Min-slack
		return Score{Pass: pass, Score: v.Score, Message: fmt.Sprintf("rated %v: %s", v.Score, v.Reason), Scaled: true, Judged: &Judged{want.Rubric, pass}}, err
	}, nil
}

// askJudge gets a verdict. It tries once more if the first is unreadable or cut
// off, or if the host refuses the schema, as some compatible ones do.
func (t Trial) askJudge(ctx context.Context, rubric string, rate bool) (v judge.Verdict, err error) {
	q := judge.Question{Rubric: rubric, System: t.System, Rate: rate}
	q.Prompt, q.Output = t.outcome.Graded(Score{Turn: t.turn})
	ask := Call{Request: q.Request(), Timeout: t.eval.timeout, Grading: true, Check: func(r llm.Response) (err error) {
		v, err = q.Read(r.Output)
		return err
	}}
	_, err = t.caller.Complete(ctx, t.eval.judge, ask)
	noSchema := err != nil && llm.KindOf(err) == llm.Rejected && strings.Contains(err.Error(), "response_format")
	if noSchema {
		ask.Schema = nil
	}
	if noSchema || errors.Is(err, judge.ErrUnreadable) || errors.Is(err, llm.ErrTruncated) {
		_, err = t.caller.Complete(ctx, t.eval.judge, ask)
	}
	if err != nil {
		return v, fmt.Errorf("judge %s: %w", t.eval.judge.Label, err)
	}
	return v, nil
}

func newSimilarity(a Arg) (Scorer, error) {
	var want struct {
		Reference string  `required:""`
		Min       float64 `required:"" min:"0" max:"1"`
	}
	if err := a.Decode(&want); err != nil {
		return nil, err
	}
	if strings.TrimSpace(want.Reference) == "" {
		return nil, cannotFail(a)
	}
	a.notes.embedding = true
	a.labelWith("%q >= %v", want.Reference, want.Min)
	return func(ctx context.Context, t Trial) (Score, error) {
		if t.Output == "" { // The vendors refuse to embed it.
			return Check(false, "the output is empty"), nil
		}
		cosine, err := t.cosine(ctx, want.Reference)
		if err != nil {
			return Score{}, fmt.Errorf("embedding %s: %w", t.eval.embedding.Label, err)
		}
		return Score{Pass: cosine >= want.Min-slack, Score: min(1, max(0, cosine)), Message: fmt.Sprintf("cosine %.3f", cosine), Scaled: true}, nil
	}, nil
}

func (t Trial) cosine(ctx context.Context, reference string) (float64, error) {
	a, err := t.caller.Embed(ctx, t.eval.embedding, reference, t.eval.timeout, true)
	if err != nil {
		return 0, err
	}
	b, err := t.caller.Embed(ctx, t.eval.embedding, t.Output, t.eval.timeout, false)
	if err != nil {
		return 0, err
	}
	if len(a) != len(b) {
		return 0, fmt.Errorf("the vectors have %d and %d dimensions", len(a), len(b))
	}
	var ab, aa, bb float64
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return ab / math.Sqrt(aa*bb), nil
}
