package report

import (
	"bufio"
	"encoding/json"
	"iter"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/llm"
	"github.com/gauge/gauge/stats"
)

// Head is the JSON report without its cases.
type Head struct {
	Version   int           `json:"version"`
	Run       jsonRun       `json:"run"`
	Verdict   gauge.Verdict `json:"verdict"`
	Pass      *bool         `json:"pass"`
	Summary   jsonTotals    `json:"summary"`
	Evals     []jsonEval    `json:"evals"`
	Baseline  *jsonBaseline `json:"baseline"`
	SuiteTest *gauge.Gap    `json:"suiteTest,omitzero"`
	Causes    []gauge.Cause `json:"causes"`
	Notes     []string      `json:"notes"`
}

type jsonRun struct {
	ID       string    `json:"id"`
	Complete bool      `json:"complete"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
}

type jsonTotals struct {
	Total         int        `json:"total"`
	Passed        int        `json:"passed"`
	Failed        int        `json:"failed"`
	Errored       int        `json:"errored"`
	Skipped       int        `json:"skipped"`
	Regressions   int        `json:"regressions"`
	PassRate      stats.Rate `json:"passRate"`
	MeanLatencyMs int64      `json:"meanLatencyMs"`
	Calls         int        `json:"calls"`
	CachedCalls   int        `json:"cachedCalls"`
	Retries       int        `json:"retries"`
	InputTokens   int        `json:"inputTokens"`
	OutputTokens  int        `json:"outputTokens"`
	CostUSD       *float64   `json:"costUSD"`
	KnownCostUSD  float64    `json:"knownCostUSD"`
}

type jsonEval struct {
	File      string        `json:"file"`
	Provider  string        `json:"provider"`
	Judge     string        `json:"judge,omitzero"`
	Embedding string        `json:"embedding,omitzero"`
	Pass      *bool         `json:"pass"`
	Verdict   gauge.Verdict `json:"verdict"`
	Repeat    int           `json:"repeat"`
	jsonTotals
	MinPassRate  *float64      `json:"minPassRate,omitzero"`
	Slices       []gauge.Slice `json:"slices,omitzero"`
	Gap          *gauge.Gap    `json:"gap,omitzero"`
	StoppedEarly *gauge.Stop   `json:"stoppedEarly,omitzero"`
}

type jsonBaseline struct {
	Against   string `json:"against,omitzero"`
	Updated   bool   `json:"updated"`
	Broke     int    `json:"broke"`
	Dropped   int    `json:"dropped"`
	Changed   int    `json:"changed"`
	Fixed     int    `json:"fixed"`
	Flaky     int    `json:"flaky"`
	New       int    `json:"new"`
	Unmatched int    `json:"unmatched"`
}

// Case is a case of the JSON report.
type Case struct {
	File       string          `json:"file"`
	Name       string          `json:"name"`
	Provider   string          `json:"provider"`
	Status     gauge.Status    `json:"status"`
	Score      *float64        `json:"score"`
	Output     string          `json:"output"`
	Error      *string         `json:"error"`
	LatencyMs  int64           `json:"latencyMs"`
	Cached     bool            `json:"cached"`
	Regression *string         `json:"regression"`
	Assertions []jsonAssertion `json:"assertions"`
	CostUSD    *float64        `json:"costUSD"`
	System     string          `json:"system,omitzero"`
	Prompt     string          `json:"prompt"`
	Reasoning  string          `json:"reasoning,omitzero"`
	Vars       json.RawMessage `json:"vars,omitzero"`
	Transcript []llm.Message   `json:"transcript,omitzero"`
	ToolCalls  []llm.ToolCall  `json:"toolCalls,omitzero"`
	Runs       []gauge.CaseRun `json:"runs,omitzero"`
	Rerun      *gauge.Rerun    `json:"rerun,omitzero"`
	Change     gauge.Change    `json:"change,omitzero"`
	Baseline   *jsonEntry      `json:"baseline,omitzero"`
}

type jsonAssertion struct {
	Label   string  `json:"label"`
	Pass    bool    `json:"pass"`
	Score   float64 `json:"score"`
	Message string  `json:"message"`
	Error   string  `json:"error,omitzero"`
}

type jsonEntry struct {
	Pass   bool    `json:"pass"`
	Score  float64 `json:"score"`
	Output string  `json:"output"`
}

func newTotals(t gauge.Totals) jsonTotals {
	s := t.Spend
	return jsonTotals{
		t.Total, t.Passed, t.Failed, t.Errored, t.Skipped, t.Regressions, t.PassRate(), t.MeanLatencyMs(),
		s.Calls, s.CachedCalls, s.Retries, s.InputTokens, s.OutputTokens, s.USD(), s.KnownUSD,
	}
}

func passOf(r *gauge.Report, v gauge.Verdict) *bool {
	if r.Info.Shard != nil {
		return nil
	}
	return new(v == gauge.Pass)
}

// newHead returns the JSON report of r, without its cases.
func newHead(r *gauge.Report) Head {
	h := Head{
		Version: 1, Run: jsonRun{r.Info.ID, r.Complete(), r.Info.Started, r.Info.Ended},
		Verdict: r.Verdict, Pass: passOf(r, r.Verdict), Summary: newTotals(r.Summary), SuiteTest: r.SuiteTest, Causes: r.Causes, Notes: r.Notes,
	}
	for _, e := range r.Evals {
		h.Evals = append(h.Evals, jsonEval{e.File, e.Provider, e.Judge, e.Embedding, passOf(r, e.Verdict), e.Verdict, e.Repeat, newTotals(e.Totals), e.MinPassRate, e.Slices(), e.Gap, e.Stop})
	}
	if b := r.Baseline; b != nil {
		n := b.Changes
		h.Baseline = &jsonBaseline{r.Info.Against, r.Info.Updated, n[gauge.Broke], n[gauge.ScoreDropped], n[gauge.OutputChanged], n[gauge.Fixed], n[gauge.Flaky], n[gauge.New], b.Unmatched}
	}
	return h
}

// newCase returns a case as the JSON report has it.
func newCase(r *gauge.Report, c *gauge.Case) Case {
	out := Case{
		File: c.ID.Source, Name: c.ID.Case, Provider: r.Evals[c.Eval].Provider, Status: c.Status, Output: c.Output, LatencyMs: c.LatencyMs,
		Cached: c.Cached, CostUSD: c.Spend.USD(), System: c.System, Prompt: c.Prompt, Reasoning: c.Reasoning, Vars: c.Vars, Change: c.Change, Rerun: c.Rerun,
		Transcript: c.Transcript, ToolCalls: c.ToolCalls,
		Assertions: make([]jsonAssertion, len(c.Assertions)),
	}
	for i, s := range c.Assertions {
		out.Assertions[i] = jsonAssertion{s.Label, s.Pass, s.Score, s.Message, s.Error}
	}
	if c.Graded() {
		out.Score = &c.Score
	}
	if c.Error != "" {
		out.Error = &c.Error
	}
	if c.Regression {
		out.Regression = &c.Worse
	}
	if len(c.Runs) > 1 {
		out.Runs = c.Runs
	}
	if was := c.Baseline; was != nil && (c.Change != "" || outputChanged(c)) {
		out.Baseline = &jsonEntry{was.Pass, was.Score, was.Output}
	}
	return out
}

func writeJSON(w *bufio.Writer, r *gauge.Report, _ Style) error {
	return writeWithCases(w, newHead(r), r, r.Cases())
}

// writeWithCases indents an object, and adds cases to it, each on a line.
func writeWithCases[T any](w *bufio.Writer, object T, r *gauge.Report, cases iter.Seq2[gauge.Case, error]) error {
	head, err := jsonv2.Marshal(object, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	w.Write(head[:len(head)-len("\n}")])
	w.WriteString(",\n  \"cases\": [")
	separator := "\n    "
	for c, err := range cases {
		if err == nil {
			w.WriteString(separator)
			separator, err = ",\n    ", jsonv2.MarshalWrite(w, newCase(r, &c), jsontext.AllowInvalidUTF8(true))
		}
		if err != nil {
			return err
		}
	}
	w.WriteString("\n  ]\n}\n")
	return nil
}
