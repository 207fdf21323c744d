package gauge

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/price"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

type (
	// Model is a provider that is ready to be called. [Registry.Open] makes one.
	Model = call.Model
	// Caller is a job's only road to a model. Its methods Complete and Embed
	// bring the cache, retries, pacing, batches and the count of cost.
	Caller = call.Caller
	// Call is an llm.Request with its timeout.
	Call = call.Call
	// Spend is the calls, tokens and dollars that some work used.
	Spend = call.Spend
	// Price is a model's price in USD per million tokens, In and Out.
	Price = price.Price
	// Value is YAML or JSON as the user wrote it. Its method String gives a
	// scalar's text or else JSON, Lookup follows a path such as "a.b", and
	// Decode fills a struct strictly.
	Value = syntax.Value
	// Pos is a file and a line.
	Pos = syntax.Pos
)

// ID says which case a job is. It survives an edit to the prompt or the model,
// so baselines use it.
type ID struct {
	// Source is the eval file, and Case the case's name in it.
	Source string `json:"source"`
	Case   string `json:"case,omitzero"`
	// Variant is the provider's label, for all but the first of an eval's.
	Variant string `json:"variant,omitzero"`
	// Repeat counts the case's runs from 0.
	Repeat int `json:"repeat,omitzero"`
}

// Digest is a hash of a job's ID and all that decides its result. A resumed run
// reuses a result only if its Digest is unchanged.
type Digest string

// Digest returns the Digest of a job with this ID and these contents.
func (id ID) Digest(contents ...string) Digest {
	return Digest(call.Hash(append([]string{id.Source, id.Case, id.Variant, strconv.Itoa(id.Repeat)}, contents...)...))
}

// Job is one unit of a run.
type Job struct {
	ID     ID
	Digest Digest
	// Vars are the case's own vars as JSON, for reports.
	Vars json.RawMessage
	// Place, if set, is the job's position in the stored run, from 1. The default
	// is the order in which the jobs come.
	Place int
	// Fresh jobs neither read nor write the cache, and are never batched.
	Fresh bool
	// Do does the work. With an error, it still returns what it got so far. In
	// batch mode it is called again once its answers have come.
	Do func(context.Context, *Caller) (Outcome, error)
}

// Outcome is what a job got.
type Outcome struct {
	System     string  `json:"system,omitzero"`
	Prompt     string  `json:"prompt,omitzero"`
	Output     string  `json:"output,omitzero"`
	Reasoning  string  `json:"reasoning,omitzero"`
	LatencyMs  int64   `json:"latencyMs,omitzero"`
	Cached     bool    `json:"cached,omitzero"`
	Assertions []Score `json:"assertions,omitzero"`
	// Transcript is set if there were several turns, or any ToolCalls. Prompt is
	// then its first message, and Output its last reply.
	Transcript []llm.Message  `json:"transcript,omitzero"`
	ToolCalls  []llm.ToolCall `json:"toolCalls,omitzero"`
	// Rerun is set if the case was run again, to tell broken from flaky.
	Rerun *Rerun `json:"rerun,omitzero"`
}

// Status is how a case came out.
type Status string

// The four outcomes of a case.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Errored has no usable answer or grade. It is neither a pass nor a fail.
	Errored Status = "errored"
	// Skipped was not run.
	Skipped Status = "skipped"
)

// Result is a finished job, as the journal holds it.
type Result struct {
	Digest Digest `json:"digest"`
	ID     ID     `json:"id"`
	Status Status `json:"status"`
	// Score is the mean of the assertions' scores, and 1 if there are none.
	Score float64 `json:"score"`
	// Error says why the job errored or was skipped. A failed job has one if
	// another of its assertions could not be graded; its Score is then too low.
	Error string          `json:"error,omitzero"`
	Vars  json.RawMessage `json:"vars,omitzero"`
	Outcome
	Spend Spend `json:"spend,omitzero"`
}

// newResult grades what a job returned.
func newResult(job Job, outcome Outcome, err error) Result {
	r := Result{Digest: job.Digest, ID: job.ID, Vars: job.Vars, Status: Passed, Score: 1, Outcome: outcome}
	if err != nil {
		r.Status, r.Score, r.Error = Errored, 0, err.Error()
	}
	sum := 0.0
	for _, s := range outcome.Assertions {
		sum += s.Score
		// One sure failure decides the case: an error must not soften that.
		if !s.Pass && s.Error == "" {
			r.Status = Failed
		}
	}
	if n := len(outcome.Assertions); n > 0 && r.Status != Errored {
		r.Score = sum / float64(n)
	}
	return r
}

// maxMessage bounds an error or a reason, which may quote a whole reply.
const maxMessage = 2500

// scrub readies a result for the disk and the screen. Grading came first, so a
// check for a leaked key sees the key.
func (r *Result) scrub(secrets *secret.Set) {
	for _, text := range []*string{&r.ID.Case, &r.System, &r.Prompt, &r.Output, &r.Reasoning} {
		*text = secrets.Scrub(*text)
	}
	r.Error = syntax.Clip(secrets.Scrub(r.Error), maxMessage)
	for i := range r.Assertions {
		s := &r.Assertions[i]
		if s.Label = secrets.Scrub(s.Label); s.Judged != nil {
			s.Judged.Rubric = secrets.Scrub(s.Judged.Rubric)
		}
		s.Message, s.Error = syntax.Clip(secrets.Scrub(s.Message), maxMessage), syntax.Clip(secrets.Scrub(s.Error), maxMessage)
	}
	r.Vars = secrets.ScrubJSON(r.Vars)
	scrubCalls := func(calls []llm.ToolCall) (out []llm.ToolCall) {
		for _, c := range calls { // The vendors' ids differ in every run, and say nothing.
			out = append(out, llm.ToolCall{Name: secrets.Scrub(c.Name), Args: secrets.ScrubJSON(c.Args)})
		}
		return out
	}
	r.ToolCalls = scrubCalls(r.ToolCalls)
	for i, m := range r.Transcript {
		r.Transcript[i] = llm.Message{Role: m.Role, Content: secrets.Scrub(m.Content), ToolCalls: scrubCalls(m.ToolCalls)}
	}
}
