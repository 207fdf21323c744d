package labelui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/report"
)

// numbered is how many kinds have a key of their own.
const numbered = 9

type mode int

const (
	choosing mode = iota
	searching
	asking
	reading
)

// screen is the state of the terminal. Keys are handled one at a time, to the
// end, so typing ahead cannot put a label on the wrong item.
type screen struct {
	ctx   context.Context
	l     *gold.Labeller
	style report.Style

	card          *gold.Card
	mode          mode
	width, height int
	scroll        int
	// typed is the search, or the answer to question. picked is a search result.
	typed    string
	picked   int
	kind     string
	answers  []string
	question *gold.Question
	// last says what the last key did.
	last string
	err  error
}

// Terminal labels with single keys, until the person quits.
func Terminal(ctx context.Context, l *gold.Labeller, in io.Reader, out io.Writer) error {
	s := &screen{ctx: ctx, l: l, style: report.StyleFor(out), width: 80, height: 24}
	if s.advance(nil); s.err != nil || s.card == nil {
		return s.err
	}
	_, err := tea.NewProgram(s, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler()).Run()
	return errors.Join(s.err, err)
}

func (s *screen) Init() tea.Cmd { return nil }

func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	quit := false
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		s.width, s.height = cmp.Or(msg.Width, s.width), cmp.Or(msg.Height, s.height)
	case tea.PasteMsg:
		if s.mode == searching || s.mode == asking {
			s.typed += strings.Join(strings.Fields(msg.Content), " ")
		}
	case tea.KeyPressMsg:
		if quit = msg.String() == "ctrl+c"; quit || s.err != nil {
			break
		} else if s.mode == searching || s.mode == asking {
			s.edit(msg)
		} else {
			quit = s.press(msg.String())
		}
	}
	if quit || s.err != nil {
		return s, tea.Quit
	}
	return s, nil
}

// advance shows the next item, unless what led here failed.
func (s *screen) advance(err error) {
	if s.err = err; err == nil {
		s.card, s.err = s.l.Next(s.ctx)
	}
	s.mode, s.scroll, s.typed, s.picked = choosing, 0, "", 0
}

func (s *screen) press(key string) (quit bool) {
	page := max(1, s.height/2)
	if by, ok := map[string]int{"up": -1, "down": 1, "pgup": -page, "pgdown": page}[key]; ok {
		s.scroll += by
		return false
	}
	switch {
	case s.mode == reading:
		s.mode, s.scroll = choosing, 0
	case key == "q":
		return true
	case key == "u":
		undone, err := s.l.Undo(s.ctx)
		s.last = map[bool]string{true: "undone", false: "nothing to undo"}[undone]
		s.advance(err)
	case s.card == nil:
		return key == "enter"
	case key == "k":
		s.last = s.card.ID + " skipped"
		s.advance(s.l.Skip(s.card.ID))
	case key == "a" && s.card.Proposal != "":
		s.last = s.card.ID + " → " + s.card.Proposal
		s.advance(s.l.Accept(s.ctx, s.card.ID))
	case key == "/":
		s.mode = searching
	case (key == "g" || key == "?") && s.l.Guidelines != "":
		s.mode, s.scroll = reading, 0
	case len(key) == 1 && key[0] >= '1' && int(key[0]-'0') <= min(numbered, len(s.l.Kinds)):
		s.choose(s.l.Kinds[key[0]-'1'], nil)
	}
	return false
}

func (s *screen) choose(kind string, answers []string) {
	question, err := s.l.Label(s.ctx, s.card.ID, kind, answers...)
	if question != nil {
		s.mode, s.typed, s.kind, s.answers, s.question = asking, "", kind, answers, question
		return
	}
	s.last = s.card.ID + " → " + kind
	s.advance(err)
}

func (s *screen) edit(key tea.KeyPressMsg) {
	switch found := s.matches(); key.String() {
	case "esc":
		s.mode, s.typed = choosing, ""
	case "enter":
		if s.mode == asking {
			s.choose(s.kind, append(s.answers, s.typed))
		} else if len(found) > 0 {
			s.choose(found[min(s.picked, len(found)-1)], nil)
		}
	case "down", "right", "tab":
		s.picked = max(0, min(s.picked+1, len(found)-1))
	case "up", "left", "shift+tab":
		s.picked = max(s.picked-1, 0)
	case "backspace":
		runes := []rune(s.typed)
		s.typed, s.picked = string(runes[:max(0, len(runes)-1)]), 0
	default:
		s.typed, s.picked = s.typed+key.Text, 0
	}
}

// matches are the kinds that hold each typed word: the one typed in full first,
// then those that start with it.
func (s *screen) matches() []string {
	typed := strings.ToLower(s.typed)
	found := slices.DeleteFunc(slices.Clone(s.l.Kinds), func(kind string) bool {
		return slices.ContainsFunc(strings.Fields(typed), func(word string) bool { return !strings.Contains(strings.ToLower(kind), word) })
	})
	rank := func(kind string) int {
		if rest, starts := strings.CutPrefix(strings.ToLower(kind), typed); starts {
			return min(1, len(rest))
		}
		return 2
	}
	slices.SortStableFunc(found, func(a, b string) int { return rank(a) - rank(b) })
	return found
}
