// Package rules has the two providers that need no model: rules, which replies
// by regex, and echo, whose output is its prompt.
package rules

import (
	"context"
	"errors"

	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

type offline struct{ llm.Func }

func (offline) Traits() llm.Traits { return llm.Traits{Class: llm.Offline} }

// NewEcho is the llm.Factory of echo.
func NewEcho(llm.Config) (llm.Provider, error) {
	return offline{func(_ context.Context, r llm.Request) (llm.Response, error) {
		return llm.Response{Output: r.Prompt()}, nil
	}}, nil
}

// New is the llm.Factory of {type: rules, rules: [{match, reply}]}.
func New(cfg llm.Config) (llm.Provider, error) {
	var options struct {
		Rules []struct {
			Match *syntax.Regex
			Reply *syntax.Value `required:""`
		} `required:""`
	}
	if err := cfg.Options.Decode(&options); err != nil {
		return nil, err
	}
	if len(options.Rules) == 0 {
		return nil, errors.New("there are no rules; add one, such as { reply: other }")
	}
	return offline{func(_ context.Context, r llm.Request) (llm.Response, error) {
		for _, rule := range options.Rules {
			if rule.Match != nil {
				if matched, err := rule.Match.Match(r.Prompt()); err != nil {
					return llm.Response{}, err
				} else if !matched {
					continue
				}
			}
			return llm.Response{Output: rule.Reply.String()}, nil
		}
		return llm.Response{}, errors.New("no rule matches the prompt; end the rules with one that has no `match`")
	}}, nil
}
