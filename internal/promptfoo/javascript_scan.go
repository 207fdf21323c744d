package promptfoo

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	needsNode = regexp.MustCompile(`(?m)(?:^|[^\w$.])(require\s*\(|import\s*\(|fetch\s*\(|process\.\w+|Buffer\.\w+|Intl\.\w+|new (?:URL|TextEncoder|Promise)\b|` +
		`(?:atob|btoa|structuredClone|setTimeout)\(|__dirname|await\b|async\b)|^\s*(import|export)\s`)
	contextParameter = regexp.MustCompile(`(?:function\s*\w*\s*|[=:]\s*)\(\s*\w+\s*,\s*(\w+|\{[^}]*\})`)
	contextPattern   = regexp.MustCompile(`(\{[^{}]*\})\s*=\s*(?:context|ctx)\b\s*(?:[;\n]|$)`)
	missingField     = regexp.MustCompile(`\b(prompt|test|logProbs|provider|providerResponse|metadata|trace)\b`)
)

// portable returns why code cannot run in gauge. A missing field of the context
// would be undefined, which a check might take for a pass.
func portable(source string) error {
	if m := needsNode.FindStringSubmatch(withoutLiterals(source)); m != nil {
		return fmt.Errorf("the code needs Node, for %q; run it as a `script:` command", strings.Trim(cmp.Or(m[1], m[2]), "( "))
	}
	names, read := "context", ""
	for _, m := range append(contextParameter.FindAllStringSubmatch(source, -1), contextPattern.FindAllStringSubmatch(source, -1)...) {
		if strings.HasPrefix(m[1], "{") {
			read += m[1]
		} else {
			names += "|" + m[1]
		}
	}
	for _, m := range regexp.MustCompile(`(?:^|[^\w$.])(?:`+names+`)(?:\??\.|\[['"])(\w+)`).FindAllStringSubmatch(source, -1) {
		read += " " + m[1]
	}
	if name := missingField.FindString(read); name != "" {
		return fmt.Errorf("the code reads context.%s, and gauge gives it only the vars; read a var, or use a `script:` command, which gets the prompt", name)
	}
	return nil
}

var (
	outputField = regexp.MustCompile(`\boutput\??\.(\w+)\b\s*(\(?)|\boutput\[['"]|\}\s*=\s*output\b`)
	literal     = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//.*|/\*(?s:.*?)\*/|(?:^|[(,=!&|]\s*)/(?:[^/\\\n]|\\.)+/`)
	comparison  = regexp.MustCompile(`^\s*!\s*[\w$.( )]+$|[^=<>][<>][^<>]|[=!]=|(\.(includes|startsWith|endsWith|test|every|some)|^\s*Array\.isArray)\( *\)\s*$`)
	logical     = regexp.MustCompile(`&&|\|\|`)
)

// readsField reports whether code reads the output as an object, and not as text.
func readsField(source string) bool {
	for _, m := range outputField.FindAllStringSubmatch(source, -1) {
		if m[1] != "length" && m[2] == "" {
			return true
		}
	}
	return false
}

// withoutLiterals blanks the strings, regexes and comments in code. It keeps the
// length, and the operator before a regex.
func withoutLiterals(source string) string {
	return literal.ReplaceAllStringFunc(source, func(found string) string {
		start := strings.IndexAny(found, `"'/`)
		return found[:start] + strings.Repeat(" ", len(found)-start)
	})
}

// outline also blanks what is inside brackets.
func outline(source string) string {
	b, depth := []byte(withoutLiterals(source)), 0
	for i, c := range b {
		if c == ')' || c == ']' || c == '}' {
			depth--
		}
		if depth > 0 {
			b[i] = ' '
		}
		if c == '(' || c == '[' || c == '{' {
			depth++
		}
	}
	return string(b)
}

// isBoolean reports whether code is plainly one expression that gives true or
// false. To say no costs only a longer translation.
func isBoolean(source string) bool {
	top := outline(source)
	if strings.ContainsAny(source, "\n`") || strings.ContainsAny(top, "?;,") || strings.Contains(top, "=>") {
		return false
	}
	for _, operand := range logical.Split(top, -1) {
		if !comparison.MatchString(operand) {
			return false
		}
	}
	return true
}
