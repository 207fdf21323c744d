package gauge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/js"
	"github.com/gauge/gauge/internal/proc"
	"github.com/gauge/gauge/internal/sched"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// isCode names the assertions whose values are never templates, so that a var's
// text cannot be run.
var isCode = map[string]bool{"javascript": true, "script": true}

func (a Arg) code() (string, error) {
	var code string
	if err := a.Decode(&code); err != nil {
		return "", err
	}
	if strings.TrimSpace(code) == "" {
		return "", cannotFail(a)
	}
	// Left as it is, a placeholder in a string would make a check of the wrong text.
	if t, err := syntax.ParseTemplate(a.written); err == nil && len(t.Refs()) > 0 {
		return "", fmt.Errorf("{{%s}} is not filled in here, as a var must never be run as code; read vars.%[1]s instead", t.Refs()[0].Name)
	}
	a.labelWith("%s", strings.Join(strings.Fields(code), " "))
	return code, nil
}

func newJavaScript(a Arg) (Scorer, error) {
	code, err := a.code()
	if err != nil {
		return nil, err
	}
	program, err := js.Compile(code)
	return func(ctx context.Context, t Trial) (Score, error) {
		calls, _ := json.Marshal(t.ToolCalls) // Their arguments were read as JSON.
		result, err := program.Run(ctx, t.Output, exactNumbers(t.Vars).String(), string(calls))
		if err != nil {
			return Score{}, err
		}
		return readVerdict(result)
	}, err
}

// exactNumbers turns into text the whole numbers that JavaScript would round.
func exactNumbers(v *Value) *Value {
	const exactDigits = 15
	out := *v
	if v.Kind == syntax.Number && len(v.Text) > exactDigits && !strings.ContainsAny(v.Text, ".eE") {
		out.Kind = syntax.String
	}
	out.Items = make([]*Value, len(v.Items))
	for i, item := range v.Items {
		out.Items[i] = exactNumbers(item)
	}
	return &out
}

func newScript(a Arg) (Scorer, error) {
	command, err := a.code()
	a.notes.scripts = hashScripts(command)
	return func(ctx context.Context, t Trial) (Score, error) {
		input, err := json.Marshal(struct {
			Prompt    string         `json:"prompt"`
			Output    string         `json:"output"`
			Vars      *Value         `json:"vars"`
			ToolCalls []llm.ToolCall `json:"toolCalls"`
		}{t.Prompt, t.Output, t.Vars, t.ToolCalls})
		var result string
		if err == nil {
			err = sched.Attempt(ctx, cmp.Or(t.eval.timeout, call.DefaultTimeout), func(ctx context.Context) (err error) {
				result, err = proc.Run(ctx, command, string(input)+"\n")
				return err
			})
		}
		if err != nil {
			return Score{}, err
		}
		return readVerdict(strings.TrimSpace(result))
	}, err
}

// readVerdict reads true, false or {pass, score, reason}. Nothing else counts as
// either: a truthy string or a forgotten return must not decide a case.
func readVerdict(text string) (Score, error) {
	if text == "true" || text == "false" {
		return Check(text == "true", "it gave false"), nil
	}
	var v struct {
		Pass   *bool          `json:"pass"`
		Score  jsontext.Value `json:"score"`
		Reason string         `json:"reason"`
	}
	if json.Unmarshal([]byte(text), &v) != nil || v.Pass == nil {
		return Score{}, fmt.Errorf("it must give true, false or {pass, score, reason}, and it gave %s", cmp.Or(text, "nothing"))
	}
	s := Check(*v.Pass, "")
	if s.Message = v.Reason; v.Score != nil && (v.Score.Kind() != '0' || json.Unmarshal(v.Score, &s.Score) != nil) {
		return Score{}, fmt.Errorf("its score is %s, and not a number from 0 to 1", v.Score)
	}
	return s, nil
}
