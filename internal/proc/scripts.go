package proc

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gauge/gauge/internal/find"
)

var sourceName = regexp.MustCompile(`\.(py|[cm]?[jt]s|sh|bash|rb|pl|php|lua|go|r|R|ps1)$`)

// IsSource reports whether a file is named like one that a person writes, and
// that is therefore the same on every machine.
func IsSource(file string) bool { return sourceName.MatchString(file) }

// Scripts returns the programs that a command names. It is a best effort: only
// a provider's declared inputs are sure to be all of them.
func Scripts(command string) (files []string) {
	if filepath.Separator == '\\' {
		command = filepath.ToSlash(command)
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	here, _ := os.Getwd()
	// With no more than this set, expanding a word runs nothing and reads no folder.
	dir, config := ".", &expand.Config{Env: expand.ListEnviron(append(os.Environ(), "PWD="+here)...)}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		for i := 0; ok && i < len(call.Args); i++ {
			words, _ := expand.Fields(config, call.Args[i]) // One that would have to be run names nothing.
			for _, word := range words {
				path := word
				if !filepath.IsAbs(word) {
					path = filepath.Join(dir, word)
				}
				if info, err := os.Stat(path); err != nil {
					continue
				} else if info.IsDir() && call.Args[0].Lit() == "cd" {
					dir = path
				} else if info.Mode().IsRegular() && (IsSource(word) || strings.HasSuffix(word, ".jar") || strings.HasPrefix(word, "./") && info.Mode()&0o100 != 0) {
					files = append(files, find.Relative(path))
				}
			}
		}
		return true
	})
	return files
}
