// Package e2e tests the gauge command as a process, against loopback servers.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/cli"
	"github.com/gauge/gauge/internal/fake"
	_ "github.com/gauge/gauge/provider/all"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gauge": func() { os.Exit(cli.Main(context.Background(), cli.Options{})) }})
}

// baseEnv is all that gauge gets of the real environment, so no real key.
func baseEnv(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GORACE=atexit_sleep_ms=0", "PYTHONDONTWRITEBYTECODE=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// project is a folder to run gauge in, with every vendor pointed at its server.
type project struct {
	*testing.T
	dir    string
	env    []string
	server *fake.Server
}

func newProject(t *testing.T, answer func(fake.Request) fake.Reply) *project {
	t.Helper()
	p := &project{T: t, dir: t.TempDir(), server: fake.Start(answer)}
	t.Cleanup(p.server.Close)
	p.env = append(baseEnv(p.dir), p.server.Env()...)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o666))
}

func (p *project) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(text)
}

func (p *project) edit(name, old, replacement string) {
	p.Helper()
	contains(p.T, p.read(name), old)
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

// numbered writes a.eval.yaml, whose n cases ask "q0" to "q(n-1)", with more keys.
func (p *project) numbered(n int, keys string) {
	p.Helper()
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, "%d,q%[1]d\n", i)
	}
	p.write("cases.csv", "id,q\n"+rows.String())
	p.write("a.eval.yaml", "prompt: '{{q}}'\ncases: cases.csv\n"+keys+"\n")
}

// stored returns the files below dir, by their paths.
func (p *project) stored(dir string) map[string]string {
	p.Helper()
	files := map[string]string{}
	p.must(fs.WalkDir(os.DirFS(p.dir), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = p.read(name)
		}
		return err
	}))
	return files
}

func (p *project) calls() int { return len(p.server.Requests()) }

// output is a buffer that can be read while a process writes it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// process is a command that has been started.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
}

func (p *project) command(name string, args ...string) *process {
	c := &process{Cmd: exec.CommandContext(p.Context(), name, args...), t: p.T}
	c.Dir, c.Env, c.Stdout, c.Stderr = p.dir, p.env, &c.stdout, &c.stderr
	return c
}

func (c *process) start() *process {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (p *project) start(args ...string) *process { return p.command("gauge", args...).start() }

// wait waits for the process, which must exit with the given code.
func (c *process) wait(code int) *process {
	c.t.Helper()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("%v exited %d, want %d\n%.4000s\n%.4000s", c.Args, got, code, &c.stdout, &c.stderr)
	}
	return c
}

func (c *process) all() string { return c.stdout.String() + c.stderr.String() }

func (p *project) gauge(code int, args ...string) *process {
	p.Helper()
	return p.start(args...).wait(code)
}

// report is JSON that gauge printed.
type report struct {
	gjson.Result
	t *testing.T
}

func (c *process) json() report {
	c.t.Helper()
	if !gjson.Valid(c.stdout.String()) {
		c.t.Fatalf("not JSON: %.2000s", &c.stdout)
	}
	return report{gjson.Parse(c.stdout.String()), c.t}
}

// run does `gauge run -r json`.
func (p *project) run(code int, args ...string) report {
	p.Helper()
	return p.gauge(code, append([]string{"run", "-r", "json"}, args...)...).json()
}

// is takes paths, each followed by the text or JSON that must be there.
func (r report) is(pairs ...string) report {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.Get(pairs[i]); !got.Exists() || got.Raw != pairs[i+1] && (got.Type != gjson.String || got.Str != pairs[i+1]) {
			r.t.Errorf("%s is %.500s, want %.500s", pairs[i], got.Raw, pairs[i+1])
		}
	}
	return r
}

func (r report) has(path string, parts ...string) report {
	r.t.Helper()
	contains(r.t, r.Get(path).String(), parts...)
	return r
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.2000v, want %.2000v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// eventually waits for a condition. Its limit is for hangs, and measures nothing.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		absent(t, program)
	}
	return path
}

// absent skips a test, except where everything is meant to be installed.
func absent(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("GAUGE_TEST_NO_SKIP") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}

// shared returns the path of a reference file that is kept beside the checkout.
func shared(t *testing.T, name string) string {
	t.Helper()
	path, _ := filepath.Abs(filepath.Join("..", "..", "shared", name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is not beside the checkout", name)
	}
	return path
}

func isJudge(r fake.Request) bool { return strings.Contains(r.Prompt, "<rubric>") }

func says(text string) func(fake.Request) fake.Reply {
	return func(fake.Request) fake.Reply { return fake.Reply{Text: text} }
}
