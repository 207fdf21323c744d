// Command gauge tests LLM prompts, agents and extractors.
package main

import (
	"context"
	"os"

	"github.com/gauge/gauge/cli"
	_ "github.com/gauge/gauge/provider/all"
)

func main() { os.Exit(cli.Main(context.Background(), cli.Options{})) }
