package syntax

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// plainPattern matches the patterns that Go's parser reads as JavaScript does:
// ASCII, with no class, count, lookaround or escape whose meaning differs.
var plainPattern = regexp.MustCompile(`^(?:[\w !"#$%&'*+,\-./:;<=>?@^|~)]|\((?:\?:|[\w\\(^ ])|\\[bBdDsSwW.?*+()|/$^-])*$`)

// keywords are texts of which every match has one. Looking for them is many
// times faster than running the regex, which most texts then need not meet.
type keywords struct {
	any  [][]byte
	fold bool
}

func findKeywords(pattern string, fold bool) (k keywords) {
	if !plainPattern.MatchString(pattern) || strings.Contains(strings.ReplaceAll(pattern, "(?:", ""), "(?") {
		return k
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return k
	}
	for _, word := range required(parsed) {
		if k.fold = fold; fold {
			word = strings.ToLower(word)
		}
		k.any = append(k.any, []byte(word))
	}
	return k
}

// required returns texts of which each match of re has one, or nil if it knows none.
func required(re *syntax.Regexp) (words []string) {
	switch re.Op { // Any other part may match without a known text.
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 { // The parser makes a|A into one such.
			return []string{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			own := required(sub)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if own := required(sub); own != nil && (words == nil || len(own[0]) > len(words[0])) {
				words = own
			}
		}
	}
	return words
}

// ruleOut reports whether text is sure not to match.
func (k keywords) ruleOut(text string) bool {
	if k.any == nil {
		return false
	}
	plain := append(make([]byte, 0, 512), text...)
	for i := 0; k.fold && i < len(plain); i++ {
		if c := plain[i]; c >= utf8.RuneSelf { // Some such letters fold to ASCII ones.
			return false
		} else if 'A' <= c && c <= 'Z' {
			plain[i] += 'a' - 'A'
		}
	}
	for _, word := range k.any {
		if bytes.Contains(plain, word) {
			return false
		}
	}
	return true
}
