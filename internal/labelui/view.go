package labelui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/gauge/gauge/internal/words"
)

func (s *screen) wrap(text string) []string {
	return strings.Split(ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(10, s.width-1), ""), "\n")
}

func plain(text string) string { return words.Printable(strings.ReplaceAll(text, "\r\n", "\n")) }

func (s *screen) View() tea.View {
	done, total := s.l.Progress()
	top := s.wrap(s.style.Bold(s.l.Title) + fmt.Sprintf("  %d of %d labelled  ", done, total) + s.style.Dim(words.Line(s.last, 60)))
	var body []string
	switch {
	case s.mode == reading:
		body = s.wrap(plain(s.l.Guidelines))
	case s.card == nil:
		body = []string{"No item is left."}
	default:
		body = s.wrap(s.style.Dim(words.Line(s.card.ID+"  "+s.card.Stratum, 100)) + "\n" + plain(s.card.Text))
	}
	bottom := s.wrap(s.controls())
	room := max(3, s.height-len(top)-len(bottom)-2)
	if hidden := len(body) - room; hidden > 0 {
		// An item comes after its context, so it opens at its end.
		start := 0
		if s.mode != reading && strings.Contains(s.card.Text, "\n>>> ") {
			start = hidden + 1
		}
		s.scroll = min(max(s.scroll, -start), hidden+1-start)
		body = append(body[start+s.scroll:][:room-1], s.style.Dim(fmt.Sprintf("↑↓ scroll (%d more lines)", hidden+1)))
	}
	view := tea.NewView(strings.Join(top, "\n") + "\n\n" + strings.Join(body, "\n") + "\n\n" + strings.Join(bottom, "\n"))
	view.AltScreen = true
	return view
}

func (s *screen) controls() string {
	const shownMatches = 8
	key := func(key, what string) string { return s.style.Bold(key) + "\u00a0" + words.Line(what, 60) }
	switch {
	case s.mode == reading:
		return key("any key", "back")
	case s.card == nil:
		return key("u", "undo") + "  " + key("q", "quit")
	case s.mode == asking:
		return plain(fmt.Sprintf("%s: %s [%s]: %s█\n", s.kind, s.question.Field, s.question.Default, s.typed)) + key("enter", "save") + "  " + key("esc", "back")
	case s.mode == searching:
		found, lines := s.matches(), []string{"kind: " + plain(s.typed) + "█"}
		for i := max(0, s.picked+1-shownMatches); i < len(found) && len(lines) <= shownMatches; i++ {
			if line := words.Line(found[i], 70); i == s.picked {
				lines = append(lines, s.style.Bold("> "+line))
			} else {
				lines = append(lines, "  "+line)
			}
		}
		return strings.Join(lines, "\n") + fmt.Sprintf("\n%d of %d kinds  %s  %s", len(found), len(s.l.Kinds), key("enter", "choose"), key("esc", "back"))
	}
	var kinds, actions []string
	for i, kind := range s.l.Kinds[:min(numbered, len(s.l.Kinds))] {
		kinds = append(kinds, key(fmt.Sprint(i+1), kind))
	}
	if len(s.l.Kinds) > numbered {
		kinds = append(kinds, key("/", fmt.Sprintf("search all %d", len(s.l.Kinds))))
	}
	proposal := ""
	if line := proposalLine(s.card); line != "" {
		proposal = s.style.Warn(words.Line(line, 300)) + "\n"
	}
	if s.card.Proposal != "" {
		actions = append(actions, key("a", "accept"))
	}
	if actions = append(actions, key("k", "skip"), key("u", "undo")); s.l.Guidelines != "" {
		actions = append(actions, key("g", "guidelines"))
	}
	return proposal + strings.Join(kinds, "   ") + "\n" + strings.Join(append(actions, key("q", "quit")), "   ")
}
