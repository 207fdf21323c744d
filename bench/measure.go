package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gauge/gauge/internal/fake"
)

// sample is what one process took.
type sample struct{ seconds, mebibytes float64 }

func (s sample) String() string {
	if s.seconds == 0 {
		return "not run"
	}
	if s.mebibytes == 0 {
		return fmt.Sprintf("%.3g s", s.seconds)
	}
	return fmt.Sprintf("%.3g s, %.0f MiB", s.seconds, s.mebibytes)
}

// times reads like "1.5×", for how much longer a took than b.
func times(a, b sample) string {
	if a.seconds == 0 || b.seconds == 0 {
		return ""
	}
	return fmt.Sprintf("%.3g×", a.seconds/b.seconds)
}

// measureCommand runs a program and prints its sample. A child starts with its
// parent's peak memory, so the parent must be this small, fresh process.
const measureCommand = "measure"

func measureChild(args []string) int {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(began).Seconds(), peakMebibytes(cmd.ProcessState))
	return cmd.ProcessState.ExitCode()
}

// workspace is a folder, with every vendor pointed at a loopback server.
type workspace struct {
	*bench
	dir    string
	server *fake.Server
	// exit is the code that each command must end with.
	exit int
}

func (b *bench) workspace(answer func(fake.Request) fake.Reply) *workspace {
	w := &workspace{bench: b, dir: must(os.MkdirTemp(b.dir, "")), server: fake.Start(answer)}
	w.server.Forget.Store(true)
	return w
}

func (w *workspace) close() {
	w.server.Close()
	check(os.RemoveAll(w.dir))
}

func (w *workspace) write(name, text string) {
	w.generate(name, text, 0, nil)
}

// generate writes a head, and then n lines.
func (w *workspace) generate(name, head string, n int, line func(out io.Writer, i int)) {
	path := filepath.Join(w.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	f := must(os.Create(path))
	out := bufio.NewWriter(f)
	out.WriteString(head)
	for i := range n {
		line(out, i)
	}
	check(cmp.Or(out.Flush(), f.Close()))
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = w.dir, append(w.server.Env(), "PATH="+os.Getenv("PATH"), "HOME="+w.dir,
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_CONFIG_DIR="+filepath.Join(w.dir, ".promptfoo"))
	return cmd
}

func (w *workspace) measure(args ...string) (s sample) {
	var stderr bytes.Buffer
	cmd := w.command(append([]string{must(os.Executable()), measureCommand}, args...)...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code != w.exit {
		log.Fatalf("%v exited %d\n%s", args, code, &stderr)
	}
	must(fmt.Sscan(string(out), &s.seconds, &s.mebibytes))
	return s
}

// median measures a command up to five times, or fewer if it is slow.
func (w *workspace) median(args ...string) sample {
	const budget = 6 // Seconds.
	var all []sample
	for total := 0.0; len(all) < 5 && total < budget; total += all[len(all)-1].seconds {
		all = append(all, w.measure(args...))
	}
	slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
	return all[(len(all)-1)/2]
}
