// Package sqlerr holds MySQL's error numbers and SQLSTATEs, and is the one
// place where errors of the layers below are translated into them.
package sqlerr

import (
	"errors"
	"fmt"
)

// Code is one of MySQL's errors, before its message is filled in.
type Code struct {
	Number uint16
	State  string
	Format string
}

// Error is an error as a client sees it.
type Error struct {
	Number  uint16
	State   string
	Message string
	// Details holds the further items that SIGNAL has set, such as TABLE_NAME.
	Details map[string]string
	// Fatal means that the connection must close instead of reporting it.
	Fatal bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("Error %d (%s): %s", e.Number, e.State, e.Message)
}

// New fills in the code's message.
func (c Code) New(args ...any) *Error {
	return &Error{Number: c.Number, State: c.State, Message: fmt.Sprintf(c.Format, args...)}
}

// WithMessage gives the code a message other than its usual one.
func (c Code) WithMessage(message string) *Error {
	return &Error{Number: c.Number, State: c.State, Message: message}
}

// Is reports whether err has this code's number.
func (c Code) Is(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Number == c.Number
}

// Unsupported refuses a feature by name.
func Unsupported(feature string) *Error { return NotSupportedYet.New(feature) }
