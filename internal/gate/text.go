package gate

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// AppendFolded appends text with its letter case and spacing evened out.
func AppendFolded(b []byte, text string) []byte {
	start, gap := len(b), false
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			return append(b[:start], strings.Join(strings.Fields(cases.Fold().String(norm.NFC.String(text))), " ")...)
		case c <= ' ' && unicode.IsSpace(rune(c)):
			gap = len(b) > start
		default:
			if gap {
				b, gap = append(b, ' '), false
			}
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			b = append(b, c)
		}
	}
	return b
}

// Fold returns text with its letter case and spacing evened out.
func Fold(text string) string { return string(AppendFolded(nil, text)) }

// SameValue compares structured fields, but for letter case, spacing and a leading @.
func SameValue(a, b string) bool {
	return strings.TrimPrefix(Fold(a), "@") == strings.TrimPrefix(Fold(b), "@")
}

// A script that is written without spaces has a token for each character.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`

var token = regexp.MustCompile(`[` + unspaced + `\p{So}]|[^` + unspaced + `\pP\pS\pZ\pC]+`)

// TokenF1 scores free text by the tokens that it shares, counting repeats.
func TokenF1(a, b string) float64 {
	a, b = Fold(a), Fold(b)
	if a == b {
		return 1
	}
	left, right := token.FindAllString(a, -1), token.FindAllString(b, -1)
	unmatched, shared := map[string]int{}, 0
	for _, t := range left {
		unmatched[t]++
	}
	for _, t := range right {
		if unmatched[t]--; unmatched[t] >= 0 {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(1, len(left)+len(right)))
}
