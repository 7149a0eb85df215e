// Package program defines and runs stored procedures, functions, triggers and
// events, all on one interpreter.
//
// The package reads control flow itself. Every other statement and expression
// stays text, and runs through the session's statement path with a scope that
// resolves variables, so it is planned once and behaves as it does anywhere.
//
// Invariants:
//   - A body is immutable and shared. All that a run changes is in its activation.
//   - A variable always holds NULL or a value of its declared type.
//   - No handler catches an error that the calling statement must see in order
//     to retry, roll back or stop.
package program

import (
	"github.com/percodb/percodb/sqlengine/session"
)

// maxCallDepth bounds stored programs that run inside one another. It is above
// the most that max_sp_recursion_depth allows.
const maxCallDepth = 300

// body is a parsed stored program.
type body struct {
	root statement
	// variables holds every variable by slot, the parameters first.
	variables []*variable
	cursors   int
	// result is the variable that holds a function's value.
	result *variable
	// rowColumns has the column of each NEW.x and OLD.x in a trigger, and
	// assignedColumns those of them that SET assigns to.
	rowColumns, assignedColumns []string
	effects
}

// effects are what a function or trigger may not do, itself or through CALL.
type effects struct {
	returnsRows, commits, setsAutocommit bool
	// forbidden names another such statement, if there is one.
	forbidden string
}

// statement is a node of a body. Besides conditions that no handler took, exec
// returns the jumps of LEAVE, ITERATE, RETURN and EXIT handlers.
type statement interface {
	exec(a *activation) error
}

// jump is a transfer of control, which the statement that owns it ends.
type jump struct{ _ byte }

func (*jump) Error() string { return "a jump left its stored program" }

var returned = new(jump)

// guarded is a statement whose conditions go to the handlers in its scope.
type guarded struct {
	scope *scope
	action
	// readsDiagnostics keeps the conditions that any other statement clears.
	readsDiagnostics bool
}

// action is a statement that holds no other.
type action interface {
	run(a *activation) error
}

type (
	sequence []statement

	block struct {
		statements sequence
		leave      *jump
		cursors    []*cursor
	}

	// choice is IF or CASE. A CASE with an operand has a selector, which gives
	// the number of the branch, or NULL.
	choice struct {
		scope     *scope
		selector  *expression
		branches  []branch
		otherwise statement
	}

	branch struct {
		when *expression
		then sequence
	}

	// loop is LOOP, WHILE or REPEAT.
	loop struct {
		scope          *scope
		while, until   *expression
		statements     sequence
		leave, iterate *jump
	}

	// plain is any statement that the statement path runs as it is.
	plain struct{ statement *session.Statement }

	// assignment gives each target the one value, or NULL if there is none.
	assignment struct {
		targets []target
		value   *expression
	}

	// returning is RETURN, which assigns to the function's result.
	returning struct{ assignment }
)
