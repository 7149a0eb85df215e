// Package exec holds the operators that run a query.
//
// All operators of a query share one frame, in which each value has its slot.
// An operator fills its slots and calls its consumer, which reads them before it
// returns; nothing is passed and nothing is allocated for a row. Operators that
// hold rows back save the slots that are still needed, and restore them.
//
// A Node only describes an operator. Link builds its state, once for a plan, and
// that state is reused by each run. A linked plan serves one goroutine at a time.
package exec

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// Step starts an operator, or hands it the row that is in the frame.
type Step func() error

// Node describes an operator.
type Node interface {
	// Link returns the step that runs the operator, which calls emit for each row.
	// An error from emit ends the operator and is returned as it is.
	Link(r *Run, emit Step) Step
}

// Run is what the operators of one plan share.
type Run struct {
	Ctx     *sql.Context
	Session *session.Session
	Frame   sql.Row
	// View does not show the statement's own writes.
	View txn.Reader
	// FoundRows is how many rows the Limit that ended last has read.
	FoundRows uint64
	// Meters, unless it is nil, measures the operators.
	Meters Meters

	// epoch counts runs. A result that is kept is good for one.
	epoch  uint64
	ticks  uint32
	memory budget
	// holders have memory or files, which End takes back.
	holders []*holding
	// shared has the state of nodes that are linked more than once.
	shared map[any]any
}

// Begin starts a run.
func (r *Run) Begin(ctx *sql.Context) {
	r.Ctx, r.Session = ctx, session.Of(ctx)
	if r.Session.Txn != nil {
		r.View = r.Session.Txn.View()
	}
	r.epoch++
}

// End releases all that the run holds.
func (r *Run) End() {
	for _, h := range r.holders {
		h.drop()
		h.listed = false
	}
	r.holders = r.holders[:0]
	r.memory.close()
	clear(r.Frame)
	r.Ctx, r.Session, r.View = nil, nil, txn.Reader{}
}

// rowsPerCancelCheck is how often loops look for KILL and timeouts.
const rowsPerCancelCheck = 256

// tick is called once for each row of every loop.
func (r *Run) tick() error {
	if r.ticks++; r.ticks%rowsPerCancelCheck != 0 {
		return nil
	}
	return r.Ctx.Err()
}

func (r *Run) eval(e sql.Expression) (any, error) { return e.Eval(r.Ctx, r.Frame) }

// tests are linked conditions.
type tests []eval.Reader[bool]

func (r *Run) link(conditions []sql.Expression) tests {
	linked := make(tests, len(conditions))
	for i, condition := range conditions {
		linked[i] = eval.Truths(r.Ctx, condition)
	}
	return linked
}

// holds reports whether all the conditions are true.
func (r *Run) holds(conditions tests) (bool, error) {
	for _, test := range conditions {
		if holds, known, err := test(r.Ctx, r.Frame); !holds || !known {
			return false, err
		}
	}
	return true, nil
}

// save appends the values of some slots.
func (r *Run) save(values []any, slots []int) []any {
	for _, slot := range slots {
		values = append(values, r.Frame[slot])
	}
	return values
}

// restore undoes save.
func (r *Run) restore(values []any, slots []int) {
	for i, slot := range slots {
		r.Frame[slot] = values[i]
	}
}

func (r *Run) setNull(slots []int) {
	for _, slot := range slots {
		r.Frame[slot] = nil
	}
}

// stopper ends an operator's input early. Each has an error of its own, so that
// it passes through the stoppers between.
type stopper struct{ stop error }

func newStopper() stopper { return stopper{errors.New("exec: enough rows")} }

// run starts the input, and reports whether it was stopped.
func (s stopper) run(input Step) (stopped bool, err error) {
	if err = input(); err == s.stop {
		return true, nil
	}
	return false, err
}

// Reuse says when a result that was computed earlier in the run still holds.
type Reuse struct {
	// Outer are the slots on whose values it depends.
	Outer []int
	// Never is set for a volatile result.
	Never bool
}

// memo tracks one result's validity.
type memo struct {
	Reuse
	epoch uint64
	last  []any
}

func (m *memo) valid(r *Run) bool {
	if m.epoch != r.epoch || m.Never {
		return false
	}
	for i, slot := range m.Outer {
		if !identical(m.last[i], r.Frame[slot]) {
			return false
		}
	}
	return true
}

// ensure calls compute unless its last result still holds.
func (m *memo) ensure(r *Run, compute Step) error {
	if m.valid(r) {
		return nil
	}
	m.epoch = 0
	if err := compute(); err != nil {
		return err
	}
	m.epoch, m.last = r.epoch, r.save(m.last[:0], m.Outer)
	return nil
}

// identical may miss equal values, but never takes different ones for the same.
func identical(a, b any) bool {
	switch a.(type) {
	case []byte, sql.JSONWrapper, geometry, float32, float64:
		return false
	}
	return a == b
}

// Key is one part of a key for sorting or hashing.
type Key struct {
	Expr       sql.Expression
	Type       sql.Type
	Descending bool
}

// appendKey appends bytes that compare as the keys' values do, with NULL first.
// It also reports whether any of them is NULL.
func (r *Run) appendKey(dst []byte, keys []Key) (key []byte, null bool, err error) {
	for i := range keys {
		v, err := keys[i].Expr.Eval(r.Ctx, r.Frame)
		if err != nil {
			return dst, false, err
		}
		dst, null = keys[i].append(dst, v), null || v == nil
	}
	return dst, null, nil
}

func (k *Key) append(dst []byte, v any) []byte {
	start := len(dst)
	if v == nil {
		dst = append(dst, 0)
	} else {
		dst = value.AppendKey(append(dst, 1), k.Type, v)
	}
	if k.Descending {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// pass hands on the row of a loop.
func (r *Run) pass(emit Step) error {
	if err := r.tick(); err != nil {
		return err
	}
	return emit()
}
