// Package gaugetest runs evals as Go subtests: one for each eval file, and one
// below it for each case. `go test -run` chooses the files that are paid for.
//
// Vendors are not built in: import github.com/gauge/gauge/provider/all,
// or register the ones that you use.
package gaugetest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/config"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/words"
)

// Run runs the evals at paths as `gauge run` would in the package's folder: with
// its gauge.config.yaml, .env and baseline.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	cfg, err := config.Load()
	if err != nil {
		t.Fatal(err)
	}
	if len(paths) == 0 {
		paths = cfg.Paths
	}
	opts := cfg.Options()
	opts.Filter = ""
	RunWith(t, opts, paths...)
}

// RunWith is Run with the given options, and no config or .env.
func RunWith(t *testing.T, opts gauge.Options, paths ...string) {
	t.Helper()
	specs, err := gauge.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		t.Run(spec.File, func(t *testing.T) {
			suite, err := gauge.Plan([]*gauge.Spec{spec}, opts)
			if err != nil {
				t.Fatal(err)
			}
			r, err := suite.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			check(t, r)
		})
	}
}

func check(t *testing.T, r *gauge.Report) {
	t.Helper()
	for c, err := range r.Cases() {
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimPrefix(strings.TrimPrefix(r.Title(&c), c.ID.Source), " › ")
		t.Run(cmp.Or(strings.TrimSpace(name), "case"), func(t *testing.T) {
			if c.Status == gauge.Passed {
				return
			}
			// The eval's verdict may allow for cases that fail.
			say := t.Errorf
			if r.Evals[c.Eval].Verdict == gauge.Pass {
				say = t.Skipf
			}
			say("%s: %s\noutput: %s", c.Status, words.Printable(strings.Join(report.Problems(&c), "\n")), words.Line(c.Output, 2000))
		})
	}
	if r.Verdict != gauge.Pass {
		t.Errorf("verdict: %s; pass rate %s\n%s", r.Verdict, r.Summary.PassRate(), strings.Join(r.Notes, "\n"))
	}
}
