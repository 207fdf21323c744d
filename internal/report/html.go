package report

import (
	"bufio"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/page"
	"github.com/gauge/gauge/internal/syntax"
)

// A page must stay small enough for a browser to open. The JSON report has it all.
const (
	maxPageText = 20_000
	// Cases that need no look get maxQuietBytes of the page, and the rest maxLoudBytes.
	maxQuietBytes, maxLoudBytes = 24 << 20, 48 << 20
)

// PageHead is what a run's page shows above its cases.
type PageHead struct {
	Head
	Usage   string   `json:"usage"`
	Changes string   `json:"changes"`
	Graders []string `json:"graders"`
	// Gaps words each eval's gap from its first provider.
	Gaps []string `json:"gaps"`
}

// NewPageHead returns the top of r's page.
func NewPageHead(r *gauge.Report) PageHead {
	h := PageHead{newHead(r), usageWords(r.Summary.Spend), changes(r), graders(r), make([]string, len(r.Evals))}
	for i, e := range r.Evals {
		if e.Gap != nil {
			h.Gaps[i] = gapWords(e.Gap)
		}
	}
	return h
}

// summaryName keeps a run's totals, so that a list of runs need not fold each.
const summaryName = "summary.json"

// saveSummary stores r's totals in its folder.
func saveSummary(r *gauge.Report) error {
	return disk.ReplaceDerived(filepath.Join(r.Dir, summaryName), func(w io.Writer) error { return json.MarshalWrite(w, newHead(r)) })
}

// Summary returns the totals of the stored run in dir, as JSON.
func Summary(dir string) ([]byte, error) {
	info, err := gauge.ReadRunInfo(dir)
	saved, _ := os.ReadFile(filepath.Join(dir, summaryName)) // Without it, the run is folded.
	if err == nil && gjson.ValidBytes(saved) && !info.Ended.IsZero() && gjson.GetBytes(saved, "run.ended").Time().Equal(info.Ended) {
		return saved, nil
	}
	r, err := gauge.OpenReport(dir)
	if err != nil {
		return nil, err
	}
	return json.Marshal(newHead(r))
}

// PageCase is a case as a page shows it.
type PageCase struct {
	Case
	// Urgency puts regressions first, then failures, errors and fixes.
	Urgency int       `json:"urgency"`
	Worse   string    `json:"worse,omitzero"`
	Diff    []Segment `json:"diff,omitzero"`
}

// NewPageCase returns c with its long texts cut, and its diff.
func NewPageCase(r *gauge.Report, c *gauge.Case) PageCase {
	p := PageCase{Case: newCase(r, c), Urgency: Urgency(c), Worse: c.Worse}
	for _, text := range []*string{&p.System, &p.Prompt, &p.Output, &p.Reasoning} {
		*text = syntax.Clip(*text, maxPageText)
	}
	if len(p.Vars) > maxPageText {
		p.Vars = nil
	}
	if outputChanged(c) {
		p.Diff = wordDiff(syntax.Clip(c.Baseline.Output, maxPageText), p.Output)
	}
	if p.Baseline != nil {
		p.Baseline.Output = syntax.Clip(p.Baseline.Output, maxLine)
	}
	return p
}

func writeHTML(w *bufio.Writer, r *gauge.Report, _ Style) error {
	return page.Write(w, "gauge: "+verdictWords[r.Verdict], "run", func(data *page.Data) error {
		if _, err := data.Add(NewPageHead(r)); err != nil {
			return err
		}
		quiet, loud := maxQuietBytes, maxLoudBytes
		for c, err := range r.Cases() {
			room, size := &loud, 0
			if Urgency(&c) == urgencies {
				room = &quiet
			}
			if err == nil && *room > 0 {
				size, err = data.Add(NewPageCase(r, &c))
			}
			if *room -= size; err != nil {
				return err
			}
		}
		return nil
	})
}
