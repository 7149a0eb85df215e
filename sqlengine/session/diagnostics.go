package session

import "github.com/percodb/percodb/sqlengine/sqlerr"

// maxConditions bounds the conditions kept of one statement; the rest are only counted.
const maxConditions = 1024

// Level is how grave a condition is.
type Level uint8

// The levels of conditions.
const (
	LevelNote Level = iota
	LevelWarning
	LevelError
)

func (l Level) String() string { return [...]string{"Note", "Warning", "Error"}[l] }

// Condition is one line of SHOW WARNINGS.
type Condition struct {
	Level Level
	*sqlerr.Error
}

// Diagnostics holds the conditions of the latest statement.
type Diagnostics struct {
	Conditions []Condition
	// ConditionCount includes those past the limit.
	ConditionCount int
	// Inherited is how many of them a quiet statement, such as SHOW WARNINGS, found there.
	Inherited int
}

// Raise records a condition.
func (d *Diagnostics) Raise(level Level, e *sqlerr.Error) {
	if d.ConditionCount++; len(d.Conditions) < maxConditions {
		d.Conditions = append(d.Conditions, Condition{level, e})
	}
}

// Errors counts the conditions that are errors.
func (d *Diagnostics) Errors() (n int) {
	for _, c := range d.Conditions {
		if c.Level == LevelError {
			n++
		}
	}
	return n
}

// Warn records a warning.
func (d *Diagnostics) Warn(e *sqlerr.Error) { d.Raise(LevelWarning, e) }

// Note records a note.
func (d *Diagnostics) Note(e *sqlerr.Error) { d.Raise(LevelNote, e) }
