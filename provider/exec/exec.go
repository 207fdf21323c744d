// Package exec makes a provider of a shell command: the prompt goes to its
// stdin, the system text to GAUGE_SYSTEM, and its stdout is the output. With
// protocol: jsonl it is kept running, and trades a line of JSON for each call.
package exec

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/gauge/gauge/internal/proc"
	"github.com/gauge/gauge/llm"
)

type provider struct {
	command string
	env     []string
}

// Options are the keys of {type: exec}.
type Options struct {
	Command string `required:""`
	// Protocol is text, or jsonl to keep the command running.
	Protocol string
}

// New is the llm.Factory of {type: exec, command}.
func New(cfg llm.Config) (llm.Provider, error) {
	var options Options
	if err := cfg.Options.Decode(&options); err != nil {
		return nil, err
	}
	if strings.TrimSpace(options.Command) == "" {
		return nil, errors.New("the command is empty; say what to run")
	}
	p := provider{options.Command, []string{"GAUGE_MODEL=" + cfg.Model}}
	switch options.Protocol {
	case "", "text":
		return p, nil
	case "jsonl":
		return &pool{provider: p}, nil
	}
	return nil, fmt.Errorf("unknown protocol %q; use jsonl, or leave it out", options.Protocol)
}

func (provider) Traits() llm.Traits { return llm.Traits{Class: llm.Program} }

func (p provider) Complete(ctx context.Context, r llm.Request) (llm.Response, error) {
	out, err := proc.Run(ctx, p.command, r.Prompt(), append(p.env, "GAUGE_SYSTEM="+r.System, "GAUGE_CONVERSATION_ID="+r.ConversationID)...)
	if errors.Is(err, syscall.E2BIG) {
		err = fmt.Errorf("the system text of %d bytes is over the OS limit for an environment variable (128 KiB on Linux); use `protocol: jsonl`, which sends it on stdin", len(r.System))
	}
	return llm.Response{Output: strings.ReplaceAll(out, "\r\n", "\n")}, err
}
