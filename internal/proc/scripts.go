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

// Scripts returns the programs that a command names: from the working folder,
// unless the command gives a whole path outside it. It is a best effort: only a
// provider's declared inputs are sure to be all of them.
func Scripts(command string) (files []string) {
	if filepath.Separator == '\\' {
		command = filepath.ToSlash(command)
	}
	dirs, last := []string{"."}, ""
	for _, word := range shellWords(command) {
		for _, dir := range dirs {
			path := filepath.Join(dir, word)
			if filepath.IsAbs(word) {
				if path = find.Relative(word); !filepath.IsLocal(path) {
					path = word
				}
			}
			if info, err := os.Stat(path); err != nil {
				continue
			} else if info.IsDir() && last == "cd" {
				dirs = append(dirs, path)
			} else if info.Mode().IsRegular() && (IsSource(word) || strings.HasSuffix(word, ".jar") || strings.HasPrefix(word, "./") && info.Mode()&0o100 != 0) {
				files = append(files, path)
			}
		}
		last = word
	}
	return files
}

// shellWords returns a command's words as the shell would expand them, and the
// words inside each that may be a command itself, as in sh -c "…". It runs nothing.
func shellWords(command string) (all []string) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return strings.Fields(command)
	}
	here, _ := os.Getwd()
	config := &expand.Config{
		Env:       expand.ListEnviron(append(os.Environ(), "PWD="+here)...),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", nil },
	}
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			expanded, _ := expand.Fields(config, word) // One that would have to be run names nothing.
			for _, text := range expanded {
				if all = append(all, text); strings.Contains(text, " ") && len(text) < len(command) {
					all = append(all, shellWords(text)...)
				}
			}
		}
		return true
	})
	return all
}
