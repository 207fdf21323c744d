package gauge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/cases"

	"github.com/gauge/gauge/internal/syntax"
)

func newEquals(a Arg) (Scorer, error) {
	want, err := a.Text()
	want = strings.TrimSpace(want) // As the output is.
	return func(_ context.Context, t Trial) (Score, error) {
		return Check(t.Output == want, "the output differs"), nil
	}, err
}

func cannotFail(a Arg) error {
	return fmt.Errorf("%s of an empty value tests nothing; give it some text", a.name)
}

func containsFold(text, part string) bool {
	return strings.Contains(cases.Fold().String(text), cases.Fold().String(part))
}

func newSubstring(has func(text, part string) bool) ScorerFactory {
	return func(a Arg) (Scorer, error) {
		if a.written.Kind == syntax.List {
			return nil, fmt.Errorf("%s takes one text; for several, use contains-any or contains-all", a.name)
		}
		want, err := a.Text()
		if a.written.Block { // Its last line break is YAML's, not the user's.
			want = strings.TrimSuffix(want, "\n")
		}
		if err == nil && want == "" {
			err = cannotFail(a)
		}
		return func(_ context.Context, t Trial) (Score, error) {
			return Check(has(t.Output, want), "not found"), nil
		}, err
	}
}

func newContainsSome(all bool) ScorerFactory {
	return func(a Arg) (Scorer, error) {
		// A table's cell holds a list as JSON.
		if list, err := syntax.ParseJSON([]byte(a.value.Text)); err == nil && list.Kind == syntax.List {
			a.value = list
		}
		if a.value.Kind != syntax.List {
			return nil, fmt.Errorf(`%s takes a list; write it like ["refund", "credit"]`, a.name)
		}
		var wanted []string
		if err := a.Decode(&wanted); err != nil {
			return nil, err
		}
		if len(wanted) == 0 || slices.Contains(wanted, "") {
			return nil, cannotFail(a)
		}
		return func(_ context.Context, t Trial) (Score, error) {
			missing := slices.DeleteFunc(slices.Clone(wanted), func(part string) bool { return strings.Contains(t.Output, part) })
			if len(missing) == 0 || !all && len(missing) < len(wanted) {
				return Check(true, ""), nil
			}
			return Check(false, fmt.Sprintf("not found: %q", missing)), nil
		}, nil
	}
}

func newRegex(a Arg) (Scorer, error) {
	if !a.written.Scalar() {
		return nil, fmt.Errorf("%s takes a pattern; put it in single quotes", a.name)
	}
	re, err := syntax.RenderRegex(a.written, a.vars)
	if err != nil {
		return nil, err
	}
	if re.MatchesAll() {
		return nil, fmt.Errorf("%s matches every output, so it tests nothing; anchor it with ^ and $, or use + for *", re)
	}
	a.labelWith("%s", re)
	return func(_ context.Context, t Trial) (Score, error) {
		matched, err := re.Match(t.Output)
		return Check(matched, "no match"), err
	}, nil
}

func newMaxWords(a Arg) (Scorer, error) {
	var limit int
	err := a.Decode(&limit)
	return func(_ context.Context, t Trial) (Score, error) {
		n := len(strings.Fields(t.Output))
		return Check(n <= limit, fmt.Sprint(n, " words")), nil
	}, err
}

// newMaxLatency takes a time, or a number of milliseconds.
func newMaxLatency(a Arg) (Scorer, error) {
	if _, err := strconv.ParseFloat(a.value.Text, 64); err == nil {
		a.value = &Value{Text: a.value.Text + "ms", Pos: a.value.Pos}
	}
	var limit time.Duration
	err := a.Decode(&limit)
	a.labelWith("%s", limit)
	a.notes.latency = true
	return func(_ context.Context, t Trial) (Score, error) {
		return Check(t.Latency <= limit, "it took "+t.Latency.Round(time.Millisecond).String()), nil
	}, err
}
