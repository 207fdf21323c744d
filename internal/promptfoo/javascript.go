package promptfoo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// javascript keeps the user's code as it is. Where that may give a number, or
// needs more than gauge's own names, it is called from a few lines that supply them.
func (g *grading) javascript(a assertion) ([]check, error) {
	source, callee, err := g.script(a)
	if err != nil {
		return nil, err
	}
	if err := portable(source); err != nil {
		return nil, err
	}
	output := "output"
	if g.target.parsesOutput || g.target.mayParseOutput && readsField(source) {
		output = "JSON.parse(output)"
	}
	plain := contextVars.ReplaceAllString(source, "${1}vars")
	if callee == "" && output == "output" && isBoolean(source) && !contextName.MatchString(plain) && !ownVars.MatchString(source) {
		return a.as("javascript", text(plain)), nil
	}
	var lines []string
	if strings.Contains(source, "console.") {
		lines = append(lines, "const console = { log() {}, info() {}, warn() {}, error() {}, debug() {} };")
	}
	if callee == "" {
		callee = "check"
		lines = append(lines, "function check(output, context) {", indent(functionBody(source)), "}")
	} else {
		lines = slices.Insert(lines, 0, "// From "+jsString(strings.TrimPrefix(a.value.Text, fileScheme))+".")
		lines = append(lines, "const module = { exports: {} };", "(function (exports) {", indent(source), "})(module.exports);")
	}
	context, passes := "{ vars }", "result > 0"
	if a.config != nil {
		context = "{ vars, config: " + a.config.String() + " }"
	}
	if least, ok := numberOf(a.threshold); ok {
		passes = "result >= " + number(least).Text
	} else if a.threshold != nil {
		return nil, errors.New("the threshold is not a number; make it one")
	}
	lines = append(lines,
		fmt.Sprintf("const result = %s(%s, %s);", callee, output, context),
		"const unit = (score) => Math.min(1, Math.max(0, score));",
		fmt.Sprintf(`if (typeof result === "number") return { pass: %s, score: unit(result) };`, passes),
		`return typeof result === "object" ? { pass: result.pass, score: unit(result.score ?? +result.pass), reason: String(result.reason ?? "") } : result;`)
	return a.as("javascript", code(strings.Join(lines, "\n"))), nil
}

var (
	scriptFile    = regexp.MustCompile(`^(.*\.[cm]?js)(?::(\w+))?$`)
	asyncExport   = regexp.MustCompile(`(?m)^((?:module\.)?exports(?:\.\w+)?\s*=\s*)async\b\s*`)
	defaultExport = regexp.MustCompile(`(?m)^export default\b`)
)

// script returns an assertion's code and, if that is a module, its function.
func (g *grading) script(a assertion) (source, callee string, err error) {
	if !isReference(a.value) {
		inline, err := g.phrase(a, a.value)
		if err == nil && strings.TrimSpace(inline.rendered) == "" {
			err = errors.New("javascript has no code; give it some")
		}
		return strings.TrimRight(inline.rendered, " \t\r\n"), "", err
	}
	m := scriptFile.FindStringSubmatch(a.value.Text)
	if m == nil {
		return "", "", fmt.Errorf("%s is not JavaScript; run it as a `script:` command", a.value.Text)
	}
	source, err = g.readText(g.locate(m[1]))
	source = defaultExport.ReplaceAllString(strings.TrimSpace(source), "module.exports =")
	if !strings.Contains(source, "await") { // An exported function that never waits gives the same result at once.
		source = asyncExport.ReplaceAllString(source, "$1")
	}
	return source, strings.TrimSuffix("module.exports."+m[2], "."), err
}

var (
	declaration = regexp.MustCompile(`^(const|let|var)\s`)
	contextVars = regexp.MustCompile(`(^|[^\w$.'"])context\.vars\b`)
	contextName = regexp.MustCompile(`(^|[^\w$.])(context|console)\b`)
	ownVars     = regexp.MustCompile(`(^|[^\w$.])vars\b`)
)

// functionBody gives one line the return that promptfoo adds: before the
// expression, or after the declarations that lead up to it.
func functionBody(source string) string {
	if strings.Contains(source, "\n") {
		return source
	}
	source = strings.TrimRight(strings.TrimSpace(source), "; ")
	if !declaration.MatchString(source) {
		return "return " + source + ";"
	}
	last := strings.LastIndexByte(outline(source), ';') + 1
	if last == 0 {
		return source
	}
	return source[:last] + "\nreturn " + strings.TrimSpace(source[last:]) + ";"
}

func indent(source string) string {
	if strings.Contains(source, "`") || strings.Contains(source, "\\\n") { // It could change a literal.
		return source
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("  "+line, " \t")
	}
	return strings.Join(lines, "\n")
}
