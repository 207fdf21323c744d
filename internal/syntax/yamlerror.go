package syntax

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxError places a YAML error, and shows the quoted form where missing
// quotes are the likely cause.
func (c *converter) syntaxError(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return c.start.Errorf("%v; fix the YAML", err)
	}
	line, remedy := load.Mark.Line, "check the indentation, quotes and brackets"
	switch {
	case strings.Contains(load.Message, "max depth"):
		return c.pos(line).Errorf("%w; flatten it", errTooDeep)
	case strings.Contains(load.Message, "escape"):
		remedy = "use single quotes, in which a backslash is just a backslash"
	case strings.HasPrefix(strings.TrimLeft(c.line(line), " "), "\t"):
		remedy = "indent with spaces, not tabs"
	case strings.Contains(c.text, ":\u00a0"):
		line, remedy = 1+strings.Count(c.text[:strings.Index(c.text, ":\u00a0")], "\n"), "a no-break space follows the colon, so type a plain one"
	case strings.HasPrefix(c.line(line), "```"):
		remedy = "remove the Markdown fence around it"
	case strings.Contains(load.Message, "end of stream") && load.ContextMark.Line > 0:
		line, remedy = load.ContextMark.Line, "close the quote that opens here"
	default:
		remedy = c.quoteRemedy(line, remedy)
	}
	return c.pos(line).Errorf("invalid YAML: %s; %s", load.Message, remedy)
}

func (c *converter) line(n int) string {
	for line := range strings.Lines(c.text) {
		if n--; n == 0 {
			return strings.TrimSuffix(line, "\n")
		}
	}
	return ""
}

var (
	keyAndValue = regexp.MustCompile(`^\s*((?:- )?[\w.-]+: +|- +)(.+?)\s*$`)
	// needsQuotes matches text that YAML does not take as a plain scalar.
	needsQuotes = regexp.MustCompile("^(\\{\\{|[@`%*!,])|^[^\"'\\[{|>&#].*:( |$)")
	placeholder = regexp.MustCompile(`([\s\[,])(\{\{[^{}]*\}\})`)
)

// quoteRemedy shows line n with its value in quotes, if that would mend it.
func (c *converter) quoteRemedy(n int, otherwise string) string {
	m := keyAndValue.FindStringSubmatch(c.line(n))
	switch {
	case m == nil:
		return otherwise
	case needsQuotes.MatchString(m[2]):
		return "put the value in quotes: " + m[1] + string(appendQuoted(nil, m[2]))
	case strings.ContainsAny(m[2][:1], "[{") && placeholder.MatchString(m[2]):
		return "put the value in quotes: " + m[1] + placeholder.ReplaceAllString(m[2], `$1"$2"`)
	}
	return otherwise
}
