package report

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/gauge/gauge"
)

// outputChanged reports whether there is a diff worth showing.
func outputChanged(c *gauge.Case) bool {
	return c.Baseline != nil && c.Graded() && c.Baseline.Output != c.Output
}

// lineDiff returns the changed lines, each after "- " or "+ ", with one line of
// context. A long line is cut to start near its first change.
func lineDiff(was, now string, maxLines int) []string {
	const lead = 40
	if !strings.Contains(was+now, "\n") {
		a, b, same := []rune(was), []rune(now), 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		if same > 2*lead {
			was, now = "…"+string(a[same-lead:]), "…"+string(b[same-lead:])
		}
		return []string{"- " + was, "+ " + now}
	}
	was, now = was+"\n", now+"\n"
	unified, _ := udiff.ToUnified("", "", was, udiff.Lines(was, now), 1) // Its own edits always apply.
	var lines []string
	for line := range strings.Lines(unified) {
		if strings.HasPrefix(line, "@@") {
			line = " …"
		} else if lines == nil {
			continue // The file headers.
		}
		lines = append(lines, line[:1]+" "+strings.TrimSuffix(line[1:], "\n"))
	}
	if lines = lines[min(1, len(lines)):]; len(lines) > maxLines {
		lines = append(lines[:maxLines], "  …")
	}
	return lines
}

var token = regexp.MustCompile(`[\p{Latin}\p{Cyrillic}\p{Greek}\pN]+|\s+|.`)

// Segment is a run of text, after "=" if it is in both outputs, "-" if only in
// the old one, or "+" if only in the new.
type Segment [2]string

// wordDiff compares two outputs word by word.
func wordDiff(was, now string) (diff []Segment) {
	a, b := token.FindAllString(was, -1), token.FindAllString(now, -1)
	add := func(op string, tokens []string) {
		if len(tokens) > 0 {
			diff = append(diff, Segment{op, strings.Join(tokens, "")})
		}
	}
	at := 0
	for _, edit := range lcs.DiffLines(a, b) {
		add("=", a[at:edit.Start])
		add("-", a[edit.Start:edit.End])
		add("+", b[edit.ReplStart:edit.ReplEnd])
		at = edit.End
	}
	add("=", a[at:])
	return diff
}
