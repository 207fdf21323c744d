package baseline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

// AtRef writes the file at path, as it is committed at a git ref, to w. It
// reports false if the ref has no such file.
func AtRef(ctx context.Context, ref, path string, w io.Writer) (found bool, err error) {
	git := func(out io.Writer, args ...string) error {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Stdout, cmd.Stderr = out, &stderr
		if err := cmd.Run(); err != nil {
			why, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
			return fmt.Errorf("--against %s: git cannot read that ref (%s); check its name, and fetch it if the clone is shallow", ref, cmp.Or(why, err.Error()))
		}
		return nil
	}
	var commit, listing strings.Builder
	if err := git(&commit, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}"); err != nil {
		return false, err
	}
	if err := git(&listing, "ls-tree", strings.TrimSpace(commit.String()), "--", filepath.ToSlash(path)); err != nil {
		return false, err
	}
	entry := strings.Fields(listing.String()) // Its mode, type, object and name.
	if len(entry) < 3 {
		return false, nil
	}
	return true, git(w, "cat-file", "blob", entry[2])
}
