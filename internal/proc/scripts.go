package proc

import (
	"os"
	"regexp"
	"strings"
)

var scriptName = regexp.MustCompile(`\.(py|[cm]?[jt]s|sh|bash|rb|pl|php|lua|go|r|R|ps1|jar)$`)

// Scripts returns the source files that a command names. It is a best effort:
// only a provider's declared inputs are sure to be all of them.
func Scripts(command string) (files []string) {
	for _, word := range strings.Fields(command) {
		word = strings.Trim(word, `"';()`)
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && (scriptName.MatchString(word) || strings.HasPrefix(word, "./") && info.Mode()&0o100 != 0) {
			files = append(files, word)
		}
	}
	return files
}
