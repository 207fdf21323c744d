// Command bench times gauge as a whole process, against loopback servers, and
// prints Markdown tables. Compare figures only within one run.
//
//	go run ./bench [-promptfoo PATH] [-only TEXT] [group...]
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var groups = map[string]func(*bench){
	"peer":     peer,
	"rate":     rateLimits,
	"features": features,
	"million":  million,
	"workers":  workers,
	"gate":     gate,
}

// bench is the programs under test.
type bench struct {
	dir, gauge, floor, library, promptfoo string
	only                                  string
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == measureCommand {
		os.Exit(measureChild(os.Args[2:]))
	}
	var b bench
	flag.StringVar(&b.promptfoo, "promptfoo", "", "the promptfoo command, to run beside gauge")
	flag.StringVar(&b.only, "only", "", "run only the rows whose name contains this")
	flag.Parse()
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(groups))
	}
	for _, name := range names {
		if groups[name] == nil {
			log.Fatalf("unknown group %q; use %s", name, strings.Join(slices.Sorted(maps.Keys(groups)), ", "))
		}
	}
	b.dir = must(os.MkdirTemp("", "gauge-bench-"))
	defer os.RemoveAll(b.dir)
	b.gauge, b.floor, b.library = b.build("cmd/gauge"), b.build("bench/floor"), b.build("bench/library")
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, name := range names {
		groups[name](&b)
	}
}

func (b *bench) build(pkg string) string {
	out := filepath.Join(b.dir, filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", out, "github.com/gauge/gauge/"+pkg)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(cmd.Run())
	return out
}

func (b *bench) wants(row string) bool { return strings.Contains(row, b.only) }

func header(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
