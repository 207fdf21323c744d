// Command library runs the evals in the working folder through the library, for
// the benchmark.
package main

import (
	"context"
	"log"

	"github.com/gauge/gauge"
)

func main() {
	specs, err := gauge.Load()
	if err == nil {
		_, err = gauge.RunAll(context.Background(), specs, gauge.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
