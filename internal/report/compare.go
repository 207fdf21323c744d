package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/words"
)

// gapWords reads like "4.0 points lower, which is beyond noise (p=0.003, 200 cases)".
func gapWords(g *gauge.Gap) string {
	if g == nil {
		return "no graded case in common"
	}
	if math.Abs(g.Points) < 0.05 && !g.BeyondNoise {
		return "no difference over " + words.Count(g.Cases, "case")
	}
	direction, noise := map[bool]string{true: "lower", false: "higher"}[g.Points < 0], map[bool]string{true: "is beyond noise", false: "could be noise"}[g.BeyondNoise]
	return fmt.Sprintf("%.1f points %s, which %s (%s, %s)", math.Abs(g.Points), direction, noise, words.P(g.P), words.Count(g.Cases, "case"))
}

// ComparisonHead is a comparison without its cases.
type ComparisonHead struct {
	First   string        `json:"first"`
	Second  string        `json:"second"`
	Verdict gauge.Verdict `json:"verdict"`
	Gap     *gauge.Gap    `json:"gap"`
	Summary string        `json:"summary"`
	Broke   int           `json:"broke"`
	Dropped int           `json:"dropped"`
	Changed int           `json:"changed"`
	Fixed   int           `json:"fixed"`
	New     int           `json:"new"`
	Lost    int           `json:"lost"`
	Missing int           `json:"missing"`
}

// NewComparisonHead sums a comparison up.
func NewComparisonHead(c *gauge.Comparison) ComparisonHead {
	const tooFew = 6 // A paired test of single runs cannot fire on fewer.
	n := c.Changes
	h := ComparisonHead{c.First.Name(), c.Second.Name(), c.Verdict, c.Gap, "The second: " + gapWords(c.Gap) + ".", n[gauge.Broke], n[gauge.ScoreDropped], n[gauge.OutputChanged], n[gauge.Fixed], n[gauge.New], c.Lost, c.Missing}
	if differ := h.Broke + h.Dropped + h.Fixed; c.Gap != nil && !c.Gap.BeyondNoise && differ > 0 && differ < tooFew {
		h.Summary += " Too few cases differ to tell; add cases, or use --repeat."
	}
	if c.Lost > 0 {
		h.Summary += fmt.Sprintf(" It has no grade for %s that the first graded; finish it with --resume.", words.Count(c.Lost, "case"))
	}
	return h
}

// CompareFormats are the ways to print a comparison.
var CompareFormats = map[string]func(io.Writer, *gauge.Comparison, Style) error{"tty": buffered(writeComparison), "json": buffered(writeComparisonJSON)}

func writeComparison(w *bufio.Writer, c *gauge.Comparison, s Style) error {
	t, shown := tty{Writer: w, Style: s, r: c.Second.Report}, map[bool]int{}
	for each, err := range c.Cases() {
		if err != nil {
			return err
		}
		if fixed := each.Change == gauge.Fixed; (fixed || each.Worse != "") && shown[fixed] < maxListed {
			shown[fixed]++
			t.writeCase(&each, false)
		}
	}
	h := NewComparisonHead(c)
	t.line("\nFirst:  %s\nSecond: %s", words.Line(h.First, maxLine), words.Line(h.Second, maxLine))
	t.line("%d broke, %d fixed, %d scored lower, %d changed output; %d only in the first, %d only in the second", h.Broke, h.Fixed, h.Dropped, h.Changed, h.Missing, h.New)
	t.line("\n%s %s", t.mark(verdictStatus[c.Verdict]), h.Summary)
	return nil
}

func writeComparisonJSON(w *bufio.Writer, c *gauge.Comparison, _ Style) error {
	return writeWithCases(w, NewComparisonHead(c), c.Second.Report, func(yield func(gauge.Case, error) bool) {
		for each, err := range c.Cases() {
			if (err != nil || cmp.Or(each.Change, gauge.New) != gauge.New) && !yield(each, err) {
				return
			}
		}
	})
}
