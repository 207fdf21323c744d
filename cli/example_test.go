package cli_test

import (
	"context"
	"fmt"
	"io"

	"github.com/gauge/gauge/cli"
)

// A binary of your own registers its providers and assertions, then ends with
// os.Exit(cli.Main(context.Background(), cli.Options{})).
func ExampleMain() {
	code := cli.Main(context.Background(), cli.Options{Args: []string{"run", "--dry-run", "../examples/support-router"}, Stdout: io.Discard})
	fmt.Println(code)
	// Output: 0
}
