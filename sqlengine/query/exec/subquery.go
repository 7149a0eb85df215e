package exec

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Evaluator gives the value of an expression that runs operators.
type Evaluator = func() (any, error)

// The values of a predicate.
var yes, no any = int64(1), int64(0)

// Scalar returns an evaluator for each of the Slots that a subquery of at most
// one row fills.
func Scalar(r *Run, input Node, slots []int, reuse Reuse) []Evaluator {
	result := memo{Reuse: reuse}
	var row []any
	rows := r.Attach(input, func() error {
		if len(row) > 0 {
			return sqlerr.SubqueryRows.New()
		}
		row = r.save(row, slots)
		return nil
	})
	compute := func() error {
		row = row[:0]
		return rows()
	}
	evaluators := make([]Evaluator, len(slots))
	for i := range slots {
		evaluators[i] = func() (any, error) {
			if err := result.ensure(r, compute); err != nil || len(row) == 0 {
				return nil, err
			}
			return row[i], nil
		}
	}
	return evaluators
}

// Exists returns an evaluator of whether the input has a row.
func Exists(r *Run, input Node, reuse Reuse) Evaluator {
	result, s, found := memo{Reuse: reuse}, newStopper(), false
	rows := r.Attach(input, func() error { return s.stop })
	compute := func() (err error) {
		found, err = s.run(rows)
		return err
	}
	return func() (any, error) {
		if err := result.ensure(r, compute); err != nil || !found {
			return no, err
		}
		return yes, nil
	}
}

// Quantifier is a comparison with ANY row of a subquery.
type Quantifier struct {
	// Operands are evaluated into the slots from First on.
	Operands []sql.Expression
	First    int
	// Input fills Slots, and Test compares them with the operands.
	Input Node
	Slots []int
	Test  sql.Expression
	Reuse Reuse

	// Left and Right are set if the two sides have keys in common. Then the rows
	// are hashed for an Equality, and otherwise only the extremes are kept.
	Left, Right []Key
	Equality    bool

	// Probe, if set, has a row just if the comparison is true, and NULL need not
	// be told from false. It serves as HashLookup.Direct does.
	Probe    Node
	Patience int
}

// Evaluator links the quantifier.
func (q *Quantifier) Evaluator(r *Run) Evaluator {
	var evaluate Evaluator
	switch {
	case q.Reuse.Never && q.Probe != nil:
		evaluate = Exists(r, q.Probe, q.Reuse)
	case q.Reuse.Never:
		evaluate = q.testEach(r, q.Input)
	case q.Left == nil:
		evaluate = q.testEach(r, q.replay(q.Input))
	case q.Equality:
		evaluate = q.hashed(r)
	default:
		evaluate = q.testEach(r, q.replay(&extremes{q.Input, q.Right, q.Slots[0]}))
	}
	return func() (any, error) {
		if err := r.project(q.Operands, q.First); err != nil {
			return nil, err
		}
		return evaluate()
	}
}

func (q *Quantifier) replay(input Node) Node {
	return &Replay{&Materialized{input, q.Slots, q.Reuse}, q.Slots}
}

// testEach is true if the test is for some row, else NULL if it is for some row.
func (q *Quantifier) testEach(r *Run, input Node) Evaluator {
	s, otherwise, test := newStopper(), no, eval.Truths(r.Ctx, q.Test)
	rows := r.Attach(input, func() error {
		holds, known, err := test(r.Ctx, r.Frame)
		if !known {
			otherwise = nil
		}
		if !known || !holds {
			return err
		}
		return s.stop
	})
	return func() (any, error) {
		otherwise = no
		if found, err := s.run(rows); !found {
			return otherwise, err
		}
		return yes, nil
	}
}

func (q *Quantifier) hashed(r *Run) Evaluator {
	keys, built := newKeySet(r), memo{Reuse: q.Reuse}
	var (
		key             []byte
		hasRow, hasNull bool
	)
	input := r.Attach(q.Input, func() (err error) {
		var null bool
		key, null, err = r.appendKey(key[:0], q.Right)
		if hasRow, hasNull = true, hasNull || null; !null && err == nil {
			_, _, err = keys.intern(key)
		}
		return err
	})
	build := func() error {
		keys.reset()
		hasRow, hasNull = false, false
		return input()
	}
	// A row with a NULL may still differ in another column, which takes a search.
	unknown := func() (any, error) { return nil, nil }
	if len(q.Left) > 1 {
		unknown = q.testEach(r, q.replay(q.Input))
	}
	choice := newPatience(q.Reuse, q.Patience, q.Probe != nil)
	var probe Evaluator
	if q.Probe != nil {
		probe = Exists(r, q.Probe, Reuse{Never: true})
	}
	return func() (_ any, err error) {
		if ready, err := choice.prepare(r, &built, build, keys.reset); err != nil {
			return nil, err
		} else if !ready {
			return probe()
		}
		var null bool
		if key, null, err = r.appendKey(key[:0], q.Left); err != nil || !hasRow {
			return no, err
		}
		if _, found := keys.find(key); found {
			return yes, nil
		}
		if (null || hasNull) && probe == nil {
			return unknown()
		}
		return no, nil
	}
}

// extremes gives the rows that decide an ordering comparison with ANY row of its
// input: the least, the greatest, and a NULL if there is one.
type extremes struct {
	input Node
	keys  []Key
	slot  int
}

func (n *extremes) Link(r *Run, emit Step) Step {
	var (
		key, least, greatest []byte
		values               [2]any
		hasNull              bool
	)
	input := r.Attach(n.input, func() (err error) {
		var null bool
		if key, null, err = r.appendKey(key[:0], n.keys); null || err != nil {
			hasNull = true
			return err
		}
		if values[0] == nil || bytes.Compare(key, least) < 0 {
			least, values[0] = append(least[:0], key...), r.Frame[n.slot]
		}
		if values[1] == nil || bytes.Compare(key, greatest) > 0 {
			greatest, values[1] = append(greatest[:0], key...), r.Frame[n.slot]
		}
		return nil
	})
	return func() error {
		values, hasNull = [2]any{}, false
		err := input()
		for _, v := range values {
			if v != nil && err == nil {
				r.Frame[n.slot] = v
				err = emit()
			}
		}
		if hasNull && err == nil {
			r.Frame[n.slot] = nil
			err = emit()
		}
		return err
	}
}
