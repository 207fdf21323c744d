// Package labelui drives a gold.Labeller from a terminal, or from a pipe.
package labelui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

// lines reads answers, and can be interrupted while it waits for one.
type lines struct {
	text   chan string
	err    error
	number int
}

func readLines(in io.Reader) *lines {
	l := &lines{text: make(chan string)}
	go func() {
		defer close(l.text)
		scanner := bufio.NewScanner(syntax.NewReader(in))
		for scanner.Scan() {
			l.text <- strings.TrimSpace(scanner.Text())
		}
		l.err = scanner.Err()
	}()
	return l
}

// next returns io.EOF after the last line.
func (l *lines) next(ctx context.Context) (string, error) {
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case text, ok := <-l.text:
		if l.number++; !ok && l.err == nil {
			return "", io.EOF
		} else if !ok {
			return "", syntax.ReadError(l.pos(), l.err)
		}
		return text, nil
	}
}

func (l *lines) pos() syntax.Pos { return syntax.Pos{File: "stdin", Line: l.number} }

// Piped reads a line for each answer. It stops at one that it cannot use, as the
// answers after it would land on the wrong items.
func Piped(ctx context.Context, l *gold.Labeller, in io.Reader, out io.Writer) error {
	answers := readLines(in)
	var choices []string
	for i, kind := range l.Kinds {
		choices = append(choices, fmt.Sprint(i+1, " ", kind))
	}
	fmt.Fprintln(out, words.Printable(strings.Join(choices, " · ")+" · a accept · k skip · u undo · q quit"))
	for {
		card, err := l.Next(ctx)
		if err != nil || card == nil {
			return err
		}
		fmt.Fprintf(out, "\n%s\n", words.Printable(strings.TrimSpace(fmt.Sprintf("[%s] %s\n%s\n%s", card.ID, card.Stratum, card.Text, proposalLine(card)))))
		if err := answer(ctx, l, card, answers, out); err == io.EOF { //nolint:errorlint // It is never wrapped.
			return nil
		} else if err != nil {
			return err
		}
	}
}

func proposalLine(card *gold.Card) string {
	if card.Proposal != "" {
		return "proposal: " + card.Proposal
	}
	return card.Note
}

func answer(ctx context.Context, l *gold.Labeller, card *gold.Card, answers *lines, out io.Writer) error {
	text, err := answers.next(ctx)
	if err != nil {
		return err
	}
	kind := slices.IndexFunc(l.Kinds, func(kind string) bool { return strings.EqualFold(kind, text) })
	if n, err := strconv.Atoi(text); kind < 0 && err == nil && n >= 1 && n <= len(l.Kinds) {
		kind = n - 1
	}
	switch {
	case text == "a" && (card.Proposal != "" || kind < 0):
		return answers.pos().Wrap(l.Accept(ctx, card.ID))
	case kind >= 0:
	case text == "k":
		return l.Skip(card.ID)
	case text == "u":
		_, err := l.Undo(ctx)
		return err
	case text == "q":
		return io.EOF
	default:
		return answers.pos().Errorf("%q is not a kind, its number, or a, k, u or q; the labels before it are saved (%s)", text, syntax.Suggest(text, l.Kinds))
	}
	for fields := []string{}; ; fields = append(fields, text) {
		question, err := l.Label(ctx, card.ID, l.Kinds[kind], fields...)
		if err != nil || question == nil {
			return err
		}
		fmt.Fprintln(out, words.Printable(fmt.Sprintf("%s [%s]:", question.Field, question.Default)))
		if text, err = answers.next(ctx); err == io.EOF { //nolint:errorlint // It is never wrapped.
			return answers.pos().Errorf("the input ends before the %s of %q, which is not saved; add a line for it, empty for the default", question.Field, card.ID)
		} else if err != nil {
			return err
		}
	}
}
