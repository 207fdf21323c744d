package llm

import (
	"errors"
	"fmt"
	"time"
)

// ErrorKind says what gauge should do about a failed attempt.
type ErrorKind int

const (
	// Rejected fails this call alone, with no retry. Any error that is not an
	// *Error counts as Rejected.
	Rejected ErrorKind = iota
	// Transient is retried: the server answered with a fault of its own.
	Transient
	// Unreachable is retried: no answer came at all.
	Unreachable
	// RateLimited is retried, and slows the provider down.
	RateLimited
	// Fatal stops the provider: every other call would fail the same way.
	Fatal
)

// Error is a failed attempt.
type Error struct {
	Kind ErrorKind
	// RetryAfter is the wait that the server asked for, or zero.
	RetryAfter time.Duration
	Err        error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an *Error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// KindOf returns the kind of a provider's error.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Rejected
}

// Replies that arrived, but must not be graded. Wrap them to add the vendor's
// own reason.
var (
	ErrTruncated = errors.New("the reply was cut off at the token limit")
	ErrFiltered  = errors.New("the reply was blocked by a content filter")
	ErrTooLarge  = errors.New("the output is over the limit of 16 MiB")
)

// MissingEnvError is what a Factory returns when a key or an address is not in
// the environment. It stops only the runs that need that provider.
type MissingEnvError struct{ Name string }

func (e *MissingEnvError) Error() string {
	return e.Name + " is not set; export it, or add it to .env"
}
