package promptfoo

import (
	_ "embed"
	"errors"
	"regexp"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// execShim speaks gauge's line protocol, and calls a command as promptfoo does.
//
//go:embed exec-shim.sh
var execShim string

func (im *importer) shimPath() string { return im.stem() + "-exec.sh" }

// commandWord is a word of a command. promptfoo uses no shell, and knows only quotes.
var commandWord = regexp.MustCompile(`"([^"]*)"|'([^']*)'|([^\s"']+)`)

func (im *importer) execProvider(id, command string, config *syntax.Value) (provider, error) {
	words := commandWord.FindAllStringSubmatch(command, -1)
	if len(words) == 0 || tagStart.MatchString(command) {
		return provider{}, errors.New("the command is not written out; use {type: exec, command}")
	}
	options := mapping(field{"id", text(id)}, field{"config", config})
	line := []string{"sh", shellQuote(im.shimPath()), shellQuote(options.String())}
	for _, word := range words {
		line = append(line, shellQuote(word[1]+word[2]+word[3]))
	}
	im.needsShim = true
	im.note("an exec provider runs through " + im.shimPath() + ", from this folder; its context has the vars, but not the test")
	return provider{kind: "exec", options: syntax.Strings("command", strings.Join(line, " "), "protocol", "jsonl"), needs: needs{takesText: true}}, nil
}

var shellSafe = regexp.MustCompile(`^[\w./:=@-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
