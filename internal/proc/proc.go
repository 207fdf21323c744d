// Package proc runs a user's shell command, and leaves none of its processes
// behind.
package proc

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/gauge/gauge/llm"
)

// Process is a running shell command, in a process group of its own.
type Process struct {
	Stdin io.WriteCloser
	// Stdout ends when the command exits, even if a child of it lives on.
	Stdout io.Reader

	cmd    *exec.Cmd
	stdout *os.File
	stderr tail
	// exited is closed once err is set, and stderr is complete.
	exited chan struct{}
	err    error
}

// Start runs command, with env added to gauge's environment. Call Stop when done.
func Start(command string, env ...string) (*Process, error) {
	p := &Process{cmd: shell(command), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	stdout, err := newPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := newPipe()
	if err != nil {
		stdout.close()
		return nil, err
	}
	p.cmd.Stdout, p.cmd.Stderr, p.Stdout, p.stdout = stdout.w, stderr.w, stdout, stdout.r
	if p.Stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		stdout.close()
		stderr.close()
		return nil, err
	}
	var logged sync.WaitGroup
	logged.Go(func() {
		_, _ = io.Copy(&p.stderr, stderr)
		_ = stderr.r.Close()
	})
	go func() {
		p.err = p.cmd.Wait()
		killGroup(p.cmd)
		stderr.end()
		logged.Wait()
		close(p.exited)
		stdout.end()
	}()
	return p, nil
}

// Kill ends the command and its children, without waiting.
func (p *Process) Kill() {
	select {
	case <-p.exited:
	default:
		killGroup(p.cmd)
	}
}

// Stop ends the command if it still runs. It returns nil if it exited with
// status 0, and otherwise its status and the end of its stderr.
func (p *Process) Stop() error {
	p.Kill()
	<-p.exited
	_ = p.stdout.Close()
	if log := p.stderr.String(); p.err != nil && log != "" {
		return fmt.Errorf("%w: %s", p.err, log)
	}
	return p.err
}

// Run runs command with input on its stdin, and returns its stdout.
func Run(ctx context.Context, command, input string, env ...string) (string, error) {
	p, err := Start(command, env...)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	go func() {
		_, _ = io.WriteString(p.Stdin, input) // It need not read its input.
		_ = p.Stdin.Close()
	}()
	out, readErr := io.ReadAll(io.LimitReader(p.Stdout, llm.MaxOutput+1))
	err = p.Stop()
	switch {
	case len(out) > llm.MaxOutput:
		return "", llm.ErrTooLarge
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	return string(out), errors.Join(err, readErr)
}

// pipe is an OS pipe whose end is a mark that gauge writes when the command has
// exited. All that the command wrote comes before the mark, so nothing is lost,
// and a child that keeps the pipe open is not waited for.
type pipe struct {
	r, w *os.File
	// held is read but not yet returned.
	held  []byte
	ended bool
}

// mark starts with a byte that is never in UTF-8, so text is not held back.
var mark = []byte("\xff" + rand.Text())

func newPipe() (*pipe, error) {
	r, w, err := os.Pipe()
	return &pipe{r: r, w: w}, err
}

func (p *pipe) end() {
	_, _ = p.w.Write(mark) // It fails only if the reader has left.
	_ = p.w.Close()
}

func (p *pipe) close() { _, _ = p.r.Close(), p.w.Close() }

func (p *pipe) Read(b []byte) (int, error) {
	for {
		if at := bytes.Index(p.held, mark); at >= 0 {
			p.held, p.ended = p.held[:at], true
		}
		safe := len(p.held)
		if at := bytes.LastIndexByte(p.held, mark[0]); at >= 0 && !p.ended && bytes.HasPrefix(mark, p.held[at:]) {
			safe = at
		}
		if n := copy(b, p.held[:safe]); n > 0 || len(b) == 0 {
			p.held = append(p.held[:0], p.held[n:]...)
			return n, nil
		}
		if p.ended {
			return 0, io.EOF
		}
		n, err := p.r.Read(b)
		if err != nil {
			return 0, err
		}
		p.held = append(p.held, b[:n]...)
	}
}

// tail keeps the last whole lines written to it, where a traceback has its cause.
type tail struct {
	kept []byte
	cut  bool
}

const tailSize = 2 << 10

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > tailSize {
		t.kept, t.cut = append(t.kept[:0], t.kept[len(t.kept)-tailSize:]...), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	text := strings.TrimSpace(string(t.kept))
	if t.cut {
		// Start at a word: half a secret would not be recognised and scrubbed.
		text = "…" + strings.TrimLeftFunc(text, func(r rune) bool { return r > ' ' })
	}
	return text
}
