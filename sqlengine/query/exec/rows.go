package exec

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// OneRow gives one row with no columns.
type OneRow struct{}

// Link implements Node.
func (OneRow) Link(_ *Run, emit Step) Step { return emit }

// Filter passes the rows for which all conditions are true.
type Filter struct {
	Input      Node
	Conditions []sql.Expression
}

// Link implements Node.
func (n *Filter) Link(r *Run, emit Step) Step {
	conditions := r.link(n.Conditions)
	return r.Attach(n.Input, func() error {
		if ok, err := r.holds(conditions); !ok {
			return err
		}
		return emit()
	})
}

// Project evaluates expressions into the slots from First on, in order.
type Project struct {
	Input Node
	Exprs []sql.Expression
	First int
}

// Link implements Node.
func (n *Project) Link(r *Run, emit Step) Step {
	return r.Attach(n.Input, func() error {
		if err := r.project(n.Exprs, n.First); err != nil {
			return err
		}
		return emit()
	})
}

func (r *Run) project(exprs []sql.Expression, first int) (err error) {
	for i, e := range exprs {
		if r.Frame[first+i], err = e.Eval(r.Ctx, r.Frame); err != nil {
			return err
		}
	}
	return nil
}

// Values gives rows of expressions, in the slots from First on.
type Values struct {
	Rows  [][]sql.Expression
	First int
}

// Link implements Node.
func (n *Values) Link(r *Run, emit Step) Step {
	return func() error {
		for _, row := range n.Rows {
			if err := r.project(row, n.First); err != nil {
				return err
			}
			if err := r.pass(emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// Limit skips Offset rows, if that is set, and passes Count.
type Limit struct {
	Input         Node
	Count, Offset sql.Expression
	// CountsAll reads the whole input all the same.
	CountsAll bool
}

// Link implements Node.
func (n *Limit) Link(r *Run, emit Step) Step {
	var seen, offset, end uint64
	s := newStopper()
	input := r.Attach(n.Input, func() error {
		if seen++; seen <= offset || seen > end {
			return nil
		}
		if err := emit(); err != nil || seen < end || n.CountsAll {
			return err
		}
		return s.stop
	})
	return func() (err error) {
		seen, r.FoundRows = 0, 0
		if offset, end, err = n.window(r); err != nil || offset == end && !n.CountsAll {
			return err
		}
		_, err = s.run(input)
		r.FoundRows = seen
		return err
	}
}

// window returns the positions of the first row passed and of the one after the last.
func (n *Limit) window(r *Run) (offset, end uint64, err error) {
	count, err := r.count(n.Count, "LIMIT")
	if n.Offset != nil && err == nil {
		offset, err = r.count(n.Offset, "LIMIT")
	}
	return offset, offset + min(count, math.MaxUint64-offset), err
}

// rowsNeeded returns how many rows the limit will read. A nil one reads all.
func (n *Limit) rowsNeeded(r *Run) (uint64, error) {
	if n == nil || n.CountsAll {
		return math.MaxUint64, nil
	}
	_, end, err := n.window(r)
	return end, err
}

// count evaluates a number of rows. Some drivers send every parameter as text.
func (r *Run) count(e sql.Expression, use string) (uint64, error) {
	v, err := r.eval(e)
	if err != nil {
		return 0, err
	}
	if bits, unsigned, ok := value.Integer(v); ok && (unsigned || bits >= 0) {
		return uint64(bits), nil
	}
	if v != nil {
		if text, err := value.String(value.TypeOf(v), v); err == nil {
			if n, err := strconv.ParseUint(text, 10, 64); err == nil {
				return n, nil
			}
		}
	}
	return 0, sqlerr.WrongArguments.New(use)
}

// Distinct passes the first row of each key, in the order of its input.
type Distinct struct {
	Input Node
	Keys  []Key
	// Carry are the slots that are needed afterwards.
	Carry []int
}

// Link implements Node. Once memory is short, rows with new keys are sorted to
// find the first of each, and those are sorted back by their positions.
func (n *Distinct) Link(r *Run, emit Step) Step {
	seen := newKeySet(r)
	byKey, byPosition := newSorter(r, len(n.Carry)+1), newSorter(r, len(n.Carry))
	var (
		key      []byte
		row      []any
		deferred uint64
	)
	input := r.Attach(n.Input, func() (err error) {
		if key, _, err = r.appendKey(key[:0], n.Keys); err != nil {
			return err
		}
		if _, ok := seen.find(key); ok {
			return nil
		}
		if deferred > 0 || seen.shouldSpill() {
			deferred++
			row = append(r.save(row[:0], n.Carry), deferred)
			return byKey.add(key, row)
		}
		if _, err := seen.add(key); err != nil {
			return err
		}
		return emit()
	})
	keepFirst := func(next []byte, values []any) error {
		if bytes.Equal(next, key) {
			return nil
		}
		key = append(key[:0], next...)
		return byPosition.add(binary.BigEndian.AppendUint64(nil, values[len(n.Carry)].(uint64)), values[:len(n.Carry)])
	}
	return func() error {
		seen.reset()
		byKey.reset()
		deferred = 0
		if err := input(); err != nil || deferred == 0 {
			return err
		}
		seen.reset()
		key = key[:0]
		if err := byKey.drain(keepFirst); err != nil {
			return err
		}
		return byPosition.drain(func(_ []byte, values []any) error {
			r.restore(values, n.Carry)
			return emit()
		})
	}
}

// Copy copies Width slots.
type Copy struct {
	Input           Node
	From, To, Width int
}

// Link implements Node.
func (n *Copy) Link(r *Run, emit Step) Step {
	return r.Attach(n.Input, func() error {
		copy(r.Frame[n.To:][:n.Width], r.Frame[n.From:])
		return emit()
	})
}

// Generate gives the rows of a function, which puts each into the frame.
type Generate struct {
	Rows func(ctx *sql.Context, frame sql.Row, emit func() error) error
}

// Link implements Node.
func (n *Generate) Link(r *Run, emit Step) Step {
	pass := func() error { return r.pass(emit) }
	return func() error { return n.Rows(r.Ctx, r.Frame, pass) }
}
