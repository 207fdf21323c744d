// Command floor is the least that any Go tool can take for the benchmark's
// suite: it makes the same calls through OpenAI's SDK, and appends a line for each.
package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"golang.org/x/sync/errgroup"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	in, err := os.Open("cases.csv")
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return err
	}
	out, err := os.Create("floor.log")
	if err != nil {
		return err
	}
	client := openai.NewClient(option.WithHTTPClient(&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}))
	var calls errgroup.Group
	calls.SetLimit(32)
	for _, row := range rows[1:] {
		calls.Go(func() error {
			reply, err := client.Chat.Completions.New(context.Background(), openai.ChatCompletionNewParams{
				Model: "gpt-4o-mini", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Route this ticket: " + row[1])},
			})
			if err == nil {
				_, err = fmt.Fprintf(out, "%s %q\n", row[0], reply.Choices[0].Message.Content)
			}
			return err
		})
	}
	return calls.Wait()
}
