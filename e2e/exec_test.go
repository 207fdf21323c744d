//go:build unix

package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/gauge/gauge/internal/fake"
)

func TestExec(t *testing.T) {
	t.Parallel()
	big, overLimit := strings.Repeat("x", 5<<20), 140_000
	if runtime.GOOS != "linux" {
		overLimit = 2 << 20
	}
	for name, c := range map[string]struct {
		command, keys, prompt string
		code                  int
		path, want            string
	}{
		"trimmed":        {`printf 'billing\r\n'`, "assert: [{equals: billing}, {regex: /^billing$/}]", "", 0, "output", "billing"},
		"system":         {`echo "$GAUGE_SYSTEM/$(cat)"`, "scenario: {system: be $brief}", "$(hi)", 0, "output", "be $brief/$(hi)"},
		"status":         {"echo auth; echo oops >&2; exit 3", "assert: [{equals: auth}]", "", 3, "error", "exit status 3: oops"},
		"stderr":         {"echo auth; echo oops >&2", "assert: [{equals: auth}]", "", 0, "output", "auth"},
		"large prompt":   {"cat", "assert: [{equals: '{{q}}'}]", big, 0, "status", "passed"},
		"unread prompt":  {"echo ok", "", big, 0, "output", "ok"},
		"endless output": {"yes", "", "", 3, "error", "limit of 16 MiB"},
		"open stdout":    {"sleep 600 & echo done", "", "", 0, "output", "done"},
		"not UTF-8":      {`printf 'a\377b\377'`, "", "", 0, "output", "a\uFFFDb\uFFFD"},
		"timeout":        {"sleep 600", "timeout: 100ms", "", 3, "error", "timed out after 100ms"},
		"large system":   {"cat", "scenario: {system: '{{q}}'}", strings.Repeat("x", overLimit), 3, "error", "(128 KiB on Linux); use `protocol: jsonl`"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, fake.Echo)
			p.write("a.eval.yaml", fmt.Sprintf("provider: {type: exec, command: %q}\nprompt: '{{q}}'\nvars: {q: %q}\n%s", c.command, c.prompt, c.keys))
			p.run(c.code).has("cases.0."+c.path, c.want)
		})
	}
}

// heldOpen makes a named pipe, and returns a function that waits until a process
// has opened it, and another that waits until every such process has ended.
func heldOpen(p *project, name string) (opened, released func()) {
	p.must(syscall.Mkfifo(p.path(name), 0o666))
	open, closed := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(closed)
		f, err := os.Open(p.path(name))
		if close(open); err == nil {
			_, _ = f.Read(make([]byte, 1))
			_ = f.Close()
		}
	}()
	wait := func(what string, c chan struct{}) func() {
		return func() {
			eventually(p.T, what, func() bool {
				select {
				case <-c:
					return true
				default:
					return false
				}
			})
		}
	}
	return wait("a process to start", open), wait("the processes to end", closed)
}

func TestInterruptEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	p := newProject(t, fake.Echo)
	opened, released := heldOpen(p, "alive")
	p.write("a.eval.yaml", "provider: {type: exec, command: '(sleep 600 > alive) & wait'}\nprompt: hi")
	run := p.start("run", "-r", "json")
	opened()
	p.must(run.Process.Signal(os.Interrupt))
	run.wait(130).json().is("cases.0.status", "skipped", "run.complete", "false")
	released()
}
