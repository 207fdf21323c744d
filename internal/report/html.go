package report

import (
	"bufio"

	"github.com/gauge/gauge"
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
}

// NewPageHead returns the top of r's page.
func NewPageHead(r *gauge.Report) PageHead {
	return PageHead{NewHead(r), Usage(r.Summary.Spend), changes(r), graders(r)}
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
	p := PageCase{Case: NewCase(r, c), Urgency: urgency(c), Worse: c.Worse}
	for _, text := range []*string{&p.System, &p.Prompt, &p.Output, &p.Reasoning} {
		*text = syntax.Clip(*text, maxPageText)
	}
	if len(p.Vars) > maxPageText {
		p.Vars = nil
	}
	if outputChanged(c) {
		p.Diff = WordDiff(syntax.Clip(c.Baseline.Output, maxPageText), p.Output)
	}
	if p.Baseline != nil {
		p.Baseline.Output = ""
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
			if urgency(&c) == urgencies {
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
