package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// TimeLimit ends a match that backtracks without end, and a user's JavaScript.
	TimeLimit = 2 * time.Second
	// maxBacktrack is 64 MiB. The library's own limit is too low for (.|\n)* over a few pages.
	maxBacktrack = 8 << 20
	maxPattern   = 256 << 10
)

// ErrTimeLimit is wrapped by the error of whatever ran past TimeLimit.
var ErrTimeLimit = fmt.Errorf("ran past its time limit of %s", TimeLimit)

// Regex is a JavaScript regular expression.
type Regex struct {
	re             *regexp2.Regexp
	pattern, flags string
	keywords       keywords
}

var delimited = regexp.MustCompile(`(?s)^\s*/(.*)/([dgimsuvy]*|[gimsxGIMSX]{1,2})\s*$`)

var errPatternTooLong = errors.New("the regex is over the limit of 256 KiB; split it")

// ParseRegex compiles a bare pattern, or /pattern/flags.
func ParseRegex(source string) (*Regex, error) {
	if len(source) > maxPattern {
		return nil, errPatternTooLong
	}
	return compileRegex(splitRegex(source))
}

// RenderRegex compiles a pattern with placeholders. A var matches literally.
func RenderRegex(source, vars *Value) (*Regex, error) {
	if len(source.Text) > maxPattern {
		return nil, errPatternTooLong
	}
	pattern := *source
	var flags string
	pattern.Text, flags = splitRegex(source.Text)
	template, err := ParseTemplate(&pattern)
	if err != nil {
		return nil, err
	}
	text, err := template.Render(vars, regexp2.Escape)
	if err != nil {
		return nil, err
	}
	return compileRegex(text, flags)
}

func splitRegex(source string) (pattern, flags string) {
	source = strings.TrimSuffix(source, "\n") // A YAML block ends with one.
	if m := delimited.FindStringSubmatch(source); m != nil {
		return m[1], m[2]
	}
	return source, ""
}

func compileRegex(pattern, flags string) (*Regex, error) {
	options, source := regexp2.ECMAScript, pattern
	if strings.Contains(flags, "i") {
		source = negateWideSets(pattern, strings.Contains(flags, "s"))
	}
	for _, flag := range flags {
		switch flag {
		case 'i':
			options |= regexp2.IgnoreCase
		case 'm':
			options |= regexp2.Multiline
		case 's':
			options |= regexp2.Singleline
		case 'u', 'v':
			options |= regexp2.Unicode
		case 'y':
			source = `(?<![^])(?:` + source + ")"
		case 'd', 'g':
		default:
			return nil, fmt.Errorf("unknown regex flag %q; use i, m, s, u or y", flag)
		}
	}
	re, err := regexp2.Compile(source, options, regexp2.OptionMaxBacktrackingStackSize(maxBacktrack))
	if err != nil {
		return nil, fmt.Errorf("%w; write it as in JavaScript, such as /^(yes|no)$/i", err)
	}
	re.MatchTimeout = TimeLimit
	return &Regex{re, pattern, flags, findKeywords(pattern, strings.Contains(flags, "i"))}, nil
}

var wideSet = regexp.MustCompile(`(?s)\[(?:\\.|[^\]\\])*\]|\\.|\.`)

// negateWideSets writes sets such as . and \S by what they leave out. To ignore
// case, the library would otherwise visit every letter in them, which takes 30 ms.
func negateWideSets(pattern string, dotAll bool) string {
	return wideSet.ReplaceAllStringFunc(pattern, func(token string) string {
		switch token {
		case ".":
			if !dotAll {
				return `[^\n\r\u2028\u2029]`
			}
			return "[^]"
		case `[\s\S]`:
			return "[^]"
		case `\D`, `\S`, `\W`:
			return "[^" + strings.ToLower(token) + "]"
		}
		return token
	})
}

// UnmarshalText compiles text, so that a Regex can be a field of a file.
func (r *Regex) UnmarshalText(text []byte) error {
	parsed, err := ParseRegex(string(text))
	if err == nil {
		*r = *parsed
	}
	return err
}

// String returns /pattern/flags.
func (r *Regex) String() string { return "/" + r.pattern + "/" + r.flags }

// Match reports whether text holds a match. Giving up is an error, never a
// non-match.
func (r *Regex) Match(text string) (bool, error) {
	if r.keywords.ruleOut(text) {
		return false, nil
	}
	ok, err := r.re.MatchString(text)
	if errors.Is(err, regexp2.ErrBacktrackingStackLimit) {
		return false, fmt.Errorf(`the regex %s ran past its memory limit of 64 MiB; repeat a set such as [\s\S], and not a group`, r)
	} else if err != nil { // The library's message quotes the whole text.
		return false, fmt.Errorf("the regex %s %w; simplify its nested repeats", r, ErrTimeLimit)
	}
	return ok, nil
}

var zeroWidth = regexp.MustCompile(`[$^]|\\[bB]|\(\?<?[=!]`)

// MatchesAll reports whether r is sure to match any text: it matches nothing at
// all, and has no anchor or lookaround that could tell texts apart.
func (r *Regex) MatchesAll() bool {
	empty, _ := r.Match("")
	return empty && !zeroWidth.MatchString(strings.ReplaceAll(r.pattern, "[^", "["))
}

// BoundOtherRegexes gives the limits here to the regexes of a user's JavaScript,
// which would otherwise keep a core busy long after that code was given up. It
// changes the library's defaults, so it is for whoever owns the process.
func BoundOtherRegexes() {
	regexp2.DefaultMatchTimeout = 2 * TimeLimit
	regexp2.DefaultOptimizationOptions.MaxBacktrackingStackSize = maxBacktrack
}
