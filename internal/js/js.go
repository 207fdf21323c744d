// Package js runs a JavaScript assertion, with no I/O and a time limit.
package js

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/gauge/gauge/internal/syntax"
)

const (
	maxCallDepth = 2000
	// maxBrackets keeps JSON.parse, which has no limit, from ending the process.
	maxBrackets = 100_000
)

// strictVars makes reading an unknown var an error: as undefined, a misspelt one
// could pass any check.
const strictVars = `new Proxy(JSON.parse(v), {get(all, name) { if (typeof name === 'symbol' || name in all || name === 'toJSON') return all[name]; ` +
	`throw new ReferenceError('there is no var "' + name + '"; to test for one, write "name" in vars'); }})`

// Program is compiled code. It is safe for concurrent use.
type Program struct{ compiled *goja.Program }

// Compile reads an expression, or else a function's body.
func Compile(code string) (*Program, error) {
	// The values come as arguments, and never as source. The result goes back as JSON.
	compile := func(body string) (*goja.Program, error) {
		source := "(function (o, v, t) { const r = (function (output, vars, toolCalls) {" + body + "\n})(o, " + strictVars + ", JSON.parse(t)); return JSON.stringify(r); })"
		parsed, err := goja.Parse("javascript", source, parser.WithDisableSourceMaps)
		if err != nil {
			return nil, err
		}
		return goja.CompileAST(parsed, false)
	}
	compiled, err := compile("return (" + strings.TrimRight(code, "; \t\n") + "\n);")
	if err != nil {
		compiled, err = compile(code)
	}
	if err != nil {
		return nil, fmt.Errorf("%s; write an expression, or a function body with return", strings.Replace(err.Error(), "javascript: ", "", 1))
	}
	return &Program{compiled}, nil
}

// Run runs the code in a runtime of its own, and returns its result as JSON.
// vars and toolCalls are JSON too.
func (p *Program) Run(ctx context.Context, output, vars, toolCalls string) (string, error) {
	if nestsTooDeeply(output) {
		return "", errors.New("the output's brackets nest deeper than the limit of 100,000")
	}
	type result struct {
		text string
		err  error
	}
	vm, done := goja.New(), make(chan result, 1)
	vm.SetMaxCallStackSize(maxCallDepth)
	vm.SetParserOptions(parser.WithDisableSourceMaps) // They would let eval read files.
	// A regex cannot be interrupted, so the wait must not depend on the code's end.
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("%v", cause)
			}
			done <- r
		}()
		value, err := vm.RunProgram(p.compiled)
		if run, ok := goja.AssertFunction(value); ok && err == nil {
			value, err = run(goja.Undefined(), vm.ToValue(output), vm.ToValue(vars), vm.ToValue(toolCalls))
		}
		if _, ok := errors.AsType[*goja.StackOverflowError](err); ok {
			r.err = fmt.Errorf("the code's calls nest deeper than the limit of %d", maxCallDepth)
		} else if thrown, ok := errors.AsType[*goja.Exception](err); ok && thrown.Value() != nil {
			r.err = errors.New("the code threw " + thrown.Value().String())
		} else if r.err = err; err == nil {
			r.text = value.String()
		}
	}()
	defer vm.Interrupt(nil)
	select {
	case r := <-done:
		return r.text, r.err
	case <-time.After(syntax.TimeLimit):
		return "", fmt.Errorf("the code %w", syntax.ErrTimeLimit)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func nestsTooDeeply(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth <= maxBrackets; i++ {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxBrackets
}
