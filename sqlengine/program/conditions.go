package program

import (
	"errors"
	"slices"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/txn"
)

type conditionClass uint8

const (
	noClass conditionClass = iota
	warningClass
	notFoundClass
	exceptionClass
)

// conditionValue is what a handler is for. One of its fields is set.
type conditionValue struct {
	number int
	state  string
	class  conditionClass
}

func classOf(state string) conditionClass {
	switch state[:2] {
	case "01":
		return warningClass
	case "02":
		return notFoundClass
	}
	return exceptionClass
}

// fit says how closely the value names a condition: zero if not at all.
func (v conditionValue) fit(c session.Condition) int {
	class := classOf(c.State)
	switch {
	case v.number == int(c.Number):
		return 4
	case v.state == c.State:
		return 3
	case v.class == exceptionClass:
		if c.Level == session.LevelError && class == exceptionClass {
			return 2
		}
	case v.class == class, v.class == warningClass && c.Level == session.LevelWarning:
		return 1
	}
	return 0
}

type handler struct {
	values []conditionValue
	body   statement
	// exit leaves the handler's block. It is nil for a CONTINUE handler.
	exit *jump
}

// handlerFor finds the closest fit in the innermost block that has any.
func (s *scope) handlerFor(c session.Condition) (best *handler) {
	for closest := 0; s != nil && best == nil; s = s.parent {
		for _, h := range s.handlers {
			for _, value := range h.values {
				if fit := value.fit(c); fit > closest {
					best, closest = h, fit
				}
			}
		}
	}
	return best
}

// caught is a condition whose handler is running.
type caught struct {
	session.Condition
	// area is the diagnostics as the handler found them.
	area diagnostics
}

// settle gives the outcome of a statement to a handler in s: its error, or else
// the last of its warnings that a handler wants.
func (a *activation) settle(s *scope, err error) error {
	if err == nil {
		for _, c := range slices.Backward(a.session.Conditions) {
			if h := s.handlerFor(c); h != nil && c.Level != session.LevelError {
				return a.handle(h, c)
			}
		}
		return nil
	}
	if _, isJump := errors.AsType[*jump](err); isJump || !a.catchable(err) {
		return err
	}
	c := session.Condition{Level: session.LevelError, Error: sqlerr.From(err)}
	if h := s.handlerFor(c); h != nil {
		if out, ok := a.out.(*resultSets); ok && out.open {
			if err := out.EndRows(); err != nil {
				return err
			}
		}
		a.session.Raise(c.Level, c.Error)
		return a.handle(h, c)
	}
	return err
}

func (a *activation) handle(h *handler, c session.Condition) error {
	a.handling = append(a.handling, caught{c, a.diagnostics()})
	err := h.body.exec(a)
	a.forget(a.handling[len(a.handling)-1].area)
	a.handling = a.handling[:len(a.handling)-1]
	if err == nil && h.exit != nil {
		return h.exit
	}
	return err
}

// catchable is false for an error that ends more than the failed statement. In
// a function or trigger that includes a conflict, which the caller retries or
// rolls back.
func (a *activation) catchable(err error) bool {
	if a.ctx.Err() != nil || errors.Is(err, txn.ErrStale) {
		return false
	}
	condition := sqlerr.From(err)
	return !condition.Fatal && (!a.contained || !sqlerr.Deadlock.Is(condition))
}

// diagnostics is a copy of the session's diagnostics area.
type diagnostics struct {
	conditions []session.Condition
	rowCount   int64
}

func (a *activation) diagnostics() diagnostics {
	return diagnostics{slices.Clone(a.session.Conditions), a.session.RowCount}
}

func (a *activation) clearDiagnostics() { a.session.Diagnostics = session.Diagnostics{} }

// forget removes the conditions that a handler has dealt with.
func (a *activation) forget(handled diagnostics) {
	s := a.session
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c session.Condition) bool { return slices.Contains(handled.conditions, c) })
	s.ConditionCount = len(s.Conditions)
}
