package program

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// scope is one declaration, or one block's handlers, and all that precede it.
// It is immutable, so a statement keeps exactly the names that it could see.
type scope struct {
	parent *scope
	name   string
	// declared is a *variable, a *cursor or a conditionValue.
	declared any
	handlers []*handler
	// rows is set throughout a trigger.
	rows *triggerRows
}

func (s *scope) with(next scope) *scope {
	next.parent, next.rows = s, s.rows
	return &next
}

// lookUp finds the innermost T of a name, among the declarations after outer.
func lookUp[T any](s, outer *scope, name string) (found T, ok bool) {
	for ; s != outer; s = s.parent {
		if found, ok = s.declared.(T); ok && strings.EqualFold(s.name, name) {
			return found, true
		}
	}
	return found, false
}

// Resolve implements session.Scope.
func (s *scope) Resolve(qualifier, name string) (sql.Expression, bool) {
	if qualifier == "" {
		if v, ok := lookUp[*variable](s, nil, name); ok {
			return v, true
		}
	} else if column := s.rows.column(qualifier, name); column != nil {
		return column, true
	}
	return nil, false
}
