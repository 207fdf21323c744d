package gauge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gauge/gauge/internal/agent"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/llm"
)

// maxToolRounds bounds how often a model may call tools in one turn.
const maxToolRounds = 10

// exchange is what came of one turn.
type exchange struct {
	output  string
	calls   []llm.ToolCall
	latency time.Duration
}

// conversation is a case being run.
type conversation struct {
	Outcome
	messages  []llm.Message
	exchanges []exchange
	latency   time.Duration
}

// try runs the case's turns, and then grades them. No judge is paid for a
// conversation that breaks off.
func (p planned) try(ctx context.Context, caller *Caller) (Outcome, error) {
	e := p.eval
	ask := Call{Request: llm.Request{System: p.system, Params: e.spec.Params, Tools: e.tools}, Timeout: e.timeout, Needs: e.graders()}
	if e.schema != nil {
		ask.Schema = e.schema.JSON
	}
	c := &conversation{Outcome: Outcome{System: p.system, Prompt: p.turns[0].user, Cached: true}}
	talk := p.talkToModel
	if p.variant.model.Traits.Class == llm.Program {
		talk = p.talkToProgram
	}
	err := talk(ctx, caller, ask, c)
	if c.LatencyMs, c.Cached = c.latency.Milliseconds(), c.Cached && err == nil; len(p.turns) > 1 || len(c.ToolCalls) > 0 {
		for _, m := range c.messages {
			m.Native = nil
			c.Transcript = append(c.Transcript, m)
		}
	}
	if err == nil {
		err = p.grade(ctx, caller, c)
	}
	return c.Outcome, err
}

func (c *conversation) say(user string) {
	c.messages, c.exchanges = append(c.messages, llm.Message{Role: llm.User, Content: user}), append(c.exchanges, exchange{})
}

func (c *conversation) hear(r call.Reply) {
	x := &c.exchanges[len(c.exchanges)-1]
	x.output, x.calls, x.latency = r.Output, append(x.calls, r.ToolCalls...), x.latency+r.Latency
	c.Output, c.ToolCalls, c.latency, c.Cached = r.Output, append(c.ToolCalls, r.ToolCalls...), c.latency+r.Latency, c.Cached && r.Cached
	c.Reasoning = strings.TrimSpace(c.Reasoning + "\n\n" + r.Reasoning)
	c.messages = append(c.messages, llm.Message{Role: llm.Assistant, Content: r.Output, ToolCalls: r.ToolCalls, Native: r.Native})
}

func (p planned) talkToProgram(ctx context.Context, caller *Caller, ask Call, c *conversation) error {
	var turns []string
	for _, t := range p.turns {
		turns = append(turns, t.user)
	}
	ask.Vars = p.vars.AppendJSON(nil)
	replies, err := caller.Converse(ctx, p.variant.model, ask, turns)
	for i, reply := range replies {
		c.say(turns[i])
		c.hear(reply)
	}
	return err
}

func (p planned) talkToModel(ctx context.Context, caller *Caller, ask Call, c *conversation) error {
	for _, t := range p.turns {
		c.say(t.user)
		for round, goOn := 0, true; goOn; round++ {
			if round > maxToolRounds {
				return fmt.Errorf("the model is still calling tools after %d rounds of results", maxToolRounds)
			}
			ask.Messages = slices.Clip(c.messages)
			reply, err := caller.Complete(ctx, p.variant.model, ask)
			if c.hear(reply); err != nil {
				return err
			}
			// A call with no result ends the turn. The vendors want it answered even so.
			goOn = len(reply.ToolCalls) > 0
			for _, made := range reply.ToolCalls {
				result, canned := p.results[made.Name]
				if goOn = goOn && canned; !canned {
					result = "(no result)"
				}
				c.messages = append(c.messages, llm.Message{Role: llm.ToolResult, Content: result, Call: &made})
			}
		}
	}
	return nil
}

// grade returns the first error that kept an assertion from being graded.
func (p planned) grade(ctx context.Context, caller *Caller, c *conversation) (first error) {
	e, traits := p.eval, p.variant.model.Traits
	trial := Trial{System: p.system, Vars: p.vars, caller: caller, eval: e, outcome: &c.Outcome}
	trial.knowsCalls = traits.ReportsCalls || len(e.tools) > 0 && traits.Class != llm.Program && traits.Class != llm.Offline
	grade := func(made *check) Score {
		score, err := made.grade(ctx, trial)
		if first == nil {
			first = err
		}
		if score.Turn = trial.turn; trial.turn > 0 {
			score.Label = fmt.Sprintf("turn %d: %s", trial.turn, score.Label)
		}
		return score
	}
	for i, t := range p.turns {
		x := c.exchanges[i]
		trial.Prompt, trial.Output, trial.ToolCalls, trial.Latency, trial.turn = t.user, x.output, x.calls, x.latency, i+1
		for _, made := range t.checks {
			c.Assertions = append(c.Assertions, grade(made))
		}
	}
	trial.ToolCalls, trial.Latency, trial.turn = c.ToolCalls, c.latency, 0
	if e.schema != nil {
		// Not every vendor enforces a schema. It is an assertion only when broken.
		if score := grade(&check{label: "schema", score: schemaScorer(e.schema), overruns: &e.schemaOverruns}); !score.Pass {
			c.Assertions = append(c.Assertions, score)
		}
	}
	for _, made := range p.checks {
		c.Assertions = append(c.Assertions, grade(made))
	}
	return first
}

// Graded returns what a judge is shown for a score: the conversation up to the
// score's turn, and what came of that turn, with its tool calls.
func (o *Outcome) Graded(s Score) (prompt, output string) {
	if o.Transcript == nil {
		return o.Prompt, o.Output
	}
	var before, reply []string
	turn := 0
	for _, m := range o.Transcript {
		if m.Role == llm.User {
			if turn++; s.Turn > 0 && turn > s.Turn {
				break
			}
			before, reply = append(append(before, reply...), agent.Lines(m)...), nil
		} else {
			reply = append(reply, agent.Lines(m)...)
		}
	}
	if len(reply) == 1 {
		reply[0] = strings.TrimPrefix(reply[0], "assistant: ")
	}
	return strings.Join(before, "\n"), strings.Join(reply, "\n")
}
