// A user's own binary, in a module of its own.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/cli"
	"github.com/gauge/gauge/llm"
)

func init() {
	gauge.RegisterProvider("myllm", func(cfg llm.Config) (llm.Provider, error) {
		return llm.Func(func(_ context.Context, r llm.Request) (llm.Response, error) {
			return llm.Response{Output: cfg.Model + " says " + r.Prompt()}, nil
		}), nil
	})
	gauge.RegisterScorer("word-count-under", func(arg gauge.Arg) (gauge.Scorer, error) {
		var limit int
		err := arg.Decode(&limit)
		return func(_ context.Context, t gauge.Trial) (gauge.Score, error) {
			n := len(strings.Fields(t.Output))
			return gauge.Check(n <= limit, fmt.Sprint(n, " words")), nil
		}, err
	})
}

func main() { os.Exit(cli.Main(context.Background(), cli.Options{})) }
