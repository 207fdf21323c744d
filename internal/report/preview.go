package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

// Preview shows what a suite would send. Of a large one, it shows the first
// cases of each eval.
func Preview(out io.Writer, suite *gauge.Suite, s Style) error {
	const fewOfEach = 3
	w := bufio.NewWriter(out)
	small, shown := suite.Len() <= smallSuite, map[string]int{}
	var cases, hidden, calls, grading int
	for p, err := range suite.Preview() {
		if err != nil {
			return err
		}
		cases, calls, grading = cases+1, calls+p.Calls, grading+p.GradingCalls
		if shown[p.ID.Source]++; !small && (shown[p.ID.Source] > fewOfEach || cases-hidden > smallSuite) {
			hidden++
			continue
		}
		fmt.Fprintf(w, "%s %s\n", s.Bold(words.Line(p.ID.Title(), maxLine)), s.Dim("["+words.Line(p.Provider, maxLine)+"]"))
		for _, part := range [][2]string{{"system", p.System}, {"prompt", strings.Join(p.Prompts, "\n↓\n")}, {"assert", strings.Join(p.Assertions, "\n")}} {
			name := part[0]
			for line := range strings.Lines(syntax.Clip(part[1], maxPageText)) {
				fmt.Fprintf(w, "  %s %s\n", s.Dim(name+" │"), words.Line(strings.TrimSuffix(line, "\n"), maxPageText+1))
				name = "      "
			}
		}
		w.WriteString("\n")
	}
	if hidden > 0 {
		fmt.Fprintf(w, "%s\n\n", s.Dim("… and "+words.Count(hidden, "more case")+". Use -f to see others."))
	}
	fmt.Fprintf(w, "Dry run: %s, %s", words.Count(cases, "case"), words.Count(calls+grading, "call"))
	if grading > 0 {
		fmt.Fprintf(w, " (%s of them for grading)", words.Number(grading))
	}
	w.WriteString(". Nothing was called.\n")
	return w.Flush()
}
