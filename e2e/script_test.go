package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/gauge/gauge/internal/fake"
)

// TestScripts runs testdata/*.txtar. Their server echoes each prompt, and two
// commands are added:
//
//	exits CODE ARGS...   runs gauge, which must exit with CODE
//	json FILE PATH WANT  checks a value in a JSON file, which may be stdout
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			server := fake.Start(fake.Echo)
			env.Defer(server.Close)
			env.Vars = append(append(env.Vars, baseEnv(env.WorkDir)...), server.Env()...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := 0, ts.Exec("gauge", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			"json": func(ts *testscript.TestScript, _ bool, args []string) {
				got, want := gjson.Get(ts.ReadFile(args[0]), args[1]), strings.Join(args[2:], " ")
				if !got.Exists() || got.Raw != want && (got.Type != gjson.String || got.Str != want) {
					ts.Fatalf("%s is %s, want %s", args[1], got.Raw, want)
				}
			},
		},
	})
}
