package gaugetest_test

import (
	"testing"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gaugetest"
)

func ExampleRun() {
	// In a _test.go file, name this TestEvals. `go test -run TestEvals/evals/router`
	// then pays for one file alone.
	_ = func(t *testing.T) { gaugetest.Run(t, "evals") }
}

func TestTheExampleAsSubtests(t *testing.T) {
	store := gauge.Store{Dir: t.TempDir()}
	gaugetest.RunWith(t, gauge.Options{Store: store}, "../examples/support-router")
	if runs, err := store.Runs(); err != nil || len(runs) != 1 {
		t.Errorf("stored runs: %v, %v", runs, err)
	}
}
