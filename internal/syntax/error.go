// Package syntax reads what users write: strict YAML with positions, {{var}}
// templates and JavaScript regular expressions.
package syntax

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a user's input. Line is 0 where there is none, as in a flag.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a fault in a user's input. It reads "file:line: problem; remedy".
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string {
	if e.Pos.File == "" {
		return e.Err.Error()
	}
	return e.Pos.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error at p. The message should end with a remedy.
func (p Pos) Errorf(format string, args ...any) error {
	return &Error{Pos: p, Err: fmt.Errorf(format, args...)}
}

// Wrap places at p each of err's errors that has no place yet.
func (p Pos) Wrap(err error) error {
	errs := Split(err)
	for i, err := range errs {
		if _, placed := errors.AsType[*Error](err); !placed {
			errs[i] = &Error{Pos: p, Err: err}
		}
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// OpenError explains why a user's file could not be opened or read.
func OpenError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot read %s: %w; check its permissions", path, err)
	}
	return fmt.Errorf("cannot read %s: %w; check the path", path, err)
}

// maxProblems keeps a fault that every row of a data file shares from filling
// the screen.
const maxProblems = 25

// Problems collects input errors, so that they are all reported together.
type Problems struct {
	errs []error
	more bool
}

// Add records err, or each of the errors that it joins, without repeats.
func (p *Problems) Add(err error) {
	for _, err := range Split(err) {
		switch {
		case slices.ContainsFunc(p.errs, func(e error) bool { return e.Error() == err.Error() }):
		case len(p.errs) == maxProblems || errors.Is(err, errMore):
			p.more = true
		default:
			p.errs = append(p.errs, err)
		}
	}
}

// Split returns the errors that err joins, or err alone, or none.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, e := range joined.Unwrap() {
		all = append(all, Split(e)...)
	}
	return all
}

// Full reports whether there is no point in looking for more.
func (p *Problems) Full() bool { return p.more }

var errMore = errors.New("there are more problems; fix these first")

// Err joins the errors, one to a line. It is nil when there are none.
func (p *Problems) Err() error {
	if p.more {
		return errors.Join(append(slices.Clip(p.errs), errMore)...)
	}
	return errors.Join(p.errs...)
}

// Nearest returns the known name that name is most likely a slip for.
func Nearest(name string, known []string) (string, bool) {
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, k := range known {
		shorter, longer := min(len(name), len(k)), max(len(name), len(k))
		if longer-shorter >= bestDistance {
			continue
		}
		// Most of a name must be left, or any short one would be near any other.
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k)); d < bestDistance && d < max(shorter, min(longer, 2)) {
			best, bestDistance = k, d
		}
	}
	return best, best != ""
}

// Suggest returns the remedy for an unknown name: the nearest known one, or
// else the choices.
func Suggest(name string, known []string) string {
	const maxListed = 30
	if near, ok := Nearest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch {
	case len(known) == 0:
		return "remove it"
	case len(known) > maxListed:
		return "use one of " + strings.Join(known[:maxListed], ", ") + ", …"
	}
	return "use one of " + strings.Join(known, ", ")
}
