// Package words formats numbers and untrusted text for people.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/gauge/gauge/internal/syntax"
)

// Count reads like "1 case" or "3,080 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		return Number(n) + " " + stem + "ries"
	}
	return Number(n) + " " + noun + "s"
}

// Number groups a count's digits in threes.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// USD shows enough digits that a cost never reads as nothing.
func USD(cost float64) string {
	switch {
	case cost == 0:
		return "$0"
	case cost < 0.0001:
		return "<$0.0001"
	case cost < 1:
		return fmt.Sprintf("$%.4f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// P reads like "p=0.031", or "p<0.001".
func P(p float64) string {
	if p < 0.001 {
		return "p<0.001"
	}
	return fmt.Sprintf("p=%.2g", p)
}

// Printable spells out the characters that a terminal would act on, or that
// reorder the text around them. It keeps line breaks and tabs.
func Printable(text string) string {
	unsafe := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029')
	}
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is Printable on one line of at most n characters. It also defuses the
// commands that CI services read from a log.
func Line(text string, n int) string {
	return strings.NewReplacer("\n", " ⏎ ", "\t", " ", "##[", "## [", "##vso[", "## vso[").Replace(Printable(syntax.Clip(text, n)))
}
