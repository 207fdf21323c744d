package report

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/words"
)

var plainNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// cell keeps text from being run as a formula, by the quote that spreadsheets
// themselves use for that.
func cell(text string) string {
	text = words.Printable(strings.ReplaceAll(text, "\r\n", "\n"))
	if start := strings.TrimLeft(text, " \t\n"); start != "" && strings.Contains("=+-@", start[:1]) && !plainNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

func writeCSV(w *bufio.Writer, r *gauge.Report, _ Style) error {
	out := csv.NewWriter(w)
	defer out.Flush()
	number := func(n *float64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatFloat(*n, 'f', -1, 64)
	}
	if err := out.Write(strings.Fields("file name provider status score output error regression failures latencyMs cached costUSD prompt vars")); err != nil {
		return err
	}
	for c, err := range r.Cases() {
		if err != nil {
			return err
		}
		row, regression, failures := newCase(r, &c), "", []string{}
		if c.Regression {
			regression = c.Worse
		}
		for _, s := range c.Assertions {
			if scoreStatus(s) == gauge.Failed {
				failures = append(failures, s.Label)
			}
		}
		if err := out.Write([]string{
			cell(row.File), cell(row.Name), cell(row.Provider), string(c.Status), number(row.Score), cell(c.Output), cell(c.Error), regression,
			cell(strings.Join(failures, "\n")), strconv.FormatInt(c.LatencyMs, 10), strconv.FormatBool(c.Cached), number(row.CostUSD), cell(c.Prompt), cell(string(c.Vars)),
		}); err != nil {
			return err
		}
	}
	return nil
}
