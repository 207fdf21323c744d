package report

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Style colours text for a terminal. The zero value leaves it plain.
type Style struct{ Colour bool }

// StyleFor colours for a terminal, unless NO_COLOR is set. FORCE_COLOR colours
// for anything.
func StyleFor(w io.Writer) Style {
	force := os.Getenv("FORCE_COLOR")
	return Style{os.Getenv("NO_COLOR") == "" && (Width(w) > 0 || force != "" && force != "0")}
}

// Width returns the columns of the terminal that w is, or 0 if it is not one.
func Width(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (s Style) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Good marks what passed.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Bad marks what failed.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Warn marks what needs a look.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Dim marks detail.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Bold marks a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }
