package exec

import (
	"bytes"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Window computes window functions over input that is sorted by PartitionBy
// and then OrderBy. It holds one partition at a time.
type Window struct {
	Input                Node
	PartitionBy, OrderBy []Key
	Calls                []WindowCall
	// Carry are the slots that the calls read or that are needed afterwards.
	Carry []int
}

// WindowCall is one function, whose result goes to Slot.
type WindowCall struct {
	Slot int
	Name string
	Args []sql.Expression
	// New is set for an aggregate. Commutative ones may take rows in any order.
	New         func() Accumulator
	Commutative bool
	// Rows is set for a ROWS frame, and clear for RANGE.
	Rows       bool
	Start, End FrameBound
}

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind   ast.BoundType
	Offset sql.Expression
	// For RANGE with an offset, Edge is compared with the Key of other rows.
	Edge, Key []Key
}

// partition holds the rows of one partition, and a position among them.
type partition struct {
	holding
	*Window
	buffer *rowBuffer
	rows   []rowHandle
	// peerEnds has the end of each run of rows with equal sort keys.
	peerEnds []int

	// The current row is in run number peers, which is [peerStart, peerEnd).
	current, peers, peerStart, peerEnd int
}

func (p *partition) reset() {
	p.buffer.reset()
	p.rows, p.peerEnds = emptied(p.rows, 8), emptied(p.peerEnds, 8)
	p.release()
}

func (p *partition) load(i int) error {
	if err := p.run.tick(); err != nil {
		return err
	}
	return p.buffer.load(p.rows[i], p.Carry)
}

// valueAt evaluates an expression over one of the rows.
func (p *partition) valueAt(i int, e sql.Expression) (any, error) {
	if err := p.load(i); err != nil {
		return nil, err
	}
	return p.run.eval(e)
}

// Link implements Node.
func (n *Window) Link(r *Run, emit Step) Step {
	p := &partition{Window: n, buffer: newRowBuffer(r, len(n.Carry))}
	p.init(r, p.reset)
	calls := make([]windowState, len(n.Calls))
	var (
		key, last []byte
		lastSplit int
		pending   []any
	)
	input := r.Attach(n.Input, func() (err error) {
		if key, _, err = r.appendKey(key[:0], n.PartitionBy); err != nil {
			return err
		}
		split := len(key)
		if key, _, err = r.appendKey(key, n.OrderBy); err != nil {
			return err
		}
		if len(p.rows) > 0 && !bytes.Equal(key[:split], last[:lastSplit]) {
			pending = r.save(pending[:0], n.Carry)
			if err := p.flush(calls, emit); err != nil {
				return err
			}
			r.restore(pending, n.Carry)
		} else if len(p.rows) > 0 && !bytes.Equal(key, last) {
			p.peerEnds = append(p.peerEnds, len(p.rows))
		}
		key, last, lastSplit = last, key, split
		row, err := p.buffer.add(n.Carry)
		if p.rows = append(p.rows, row); err != nil {
			return err
		}
		return p.grow(16)
	})
	return func() error {
		p.reset()
		for i := range calls {
			calls[i] = windowState{WindowCall: &n.Calls[i], partition: p}
			if err := calls[i].readArguments(); err != nil {
				return err
			}
		}
		if err := input(); err != nil {
			return err
		}
		return p.flush(calls, emit)
	}
}

// flush gives the partition's rows, and empties it.
func (p *partition) flush(calls []windowState, emit Step) (err error) {
	p.peerEnds = append(p.peerEnds, len(p.rows))
	p.peers, p.peerStart, p.peerEnd = 0, 0, p.peerEnds[0]
	defer func() {
		for i := range calls {
			calls[i].progress = progress{}
		}
		p.reset()
	}()
	for p.current = 0; p.current < len(p.rows); p.current++ {
		if p.current == p.peerEnd {
			p.peers++
			p.peerStart, p.peerEnd = p.peerEnd, p.peerEnds[p.peers]
		}
		for i := range calls {
			if p.run.Frame[calls[i].Slot], err = calls[i].compute(); err != nil {
				return err
			}
		}
		if err := p.load(p.current); err != nil {
			return err
		}
		if err := emit(); err != nil {
			return err
		}
	}
	return nil
}

// windowState is a call in the course of a run.
type windowState struct {
	*WindowCall
	*partition
	// count is the integer argument, and distances are those of a ROWS frame.
	count     int
	distances [2]int
	progress
}

// progress is what a call remembers within a partition.
type progress struct {
	// cursors are the last bounds of a RANGE frame, which only move forward.
	cursors [2]int
	edge    []byte
	probe   []byte
	// accumulator has taken the rows [from, to), and gave result.
	accumulator Accumulator
	from, to    int
	result      any
	// suffixes has the aggregate of the rows from each one to the end.
	suffixes []any
}

func (w *windowState) readArguments() (err error) {
	read := func(e sql.Expression) (int, error) {
		n, err := w.run.count(e, w.Name)
		return int(min(n, math.MaxInt64/4)), err
	}
	switch w.Name {
	case "lag", "lead":
		w.count, err = read(w.Args[1])
	case "ntile", "nth_value":
		if w.count, err = read(w.Args[len(w.Args)-1]); err == nil && w.count == 0 {
			err = sqlerr.WrongArguments.New(w.Name)
		}
	}
	for i, bound := range []FrameBound{w.Start, w.End} {
		if w.Rows && bound.Offset != nil && err == nil {
			w.distances[i], err = read(bound.Offset)
		}
	}
	return err
}

func (w *windowState) compute() (any, error) {
	size := len(w.rows)
	switch w.Name {
	case "row_number":
		return uint64(w.current + 1), nil
	case "rank":
		return uint64(w.peerStart + 1), nil
	case "dense_rank":
		return uint64(w.peers + 1), nil
	case "percent_rank":
		return float64(w.peerStart) / float64(max(size-1, 1)), nil
	case "cume_dist":
		return float64(w.peerEnd) / float64(size), nil
	case "ntile":
		// The first size%count tiles have one row more than the others.
		small, large := size/w.count, size%w.count
		if w.current < large*(small+1) {
			return uint64(w.current/(small+1) + 1), nil
		}
		return uint64((w.current-large)/small + 1), nil
	case "lag", "lead":
		i := w.current + w.count
		if w.Name == "lag" {
			i = w.current - w.count
		}
		if i < 0 || i >= size {
			return w.valueAt(w.current, w.Args[2])
		}
		return w.valueAt(i, w.Args[0])
	}
	return w.overFrame()
}

func (w *windowState) overFrame() (any, error) {
	from, err := w.bound(&w.Start, 0)
	if err != nil {
		return nil, err
	}
	to, err := w.bound(&w.End, 1)
	if err != nil {
		return nil, err
	}
	to = max(from, to)
	i := from
	switch w.Name {
	case "first_value":
	case "last_value":
		i = max(from, to-1)
	case "nth_value":
		i = from + w.count - 1
	default:
		return w.aggregate(from, to)
	}
	if i >= to {
		return nil, nil
	}
	return w.valueAt(i, w.Args[0])
}

// bound returns the first row of the frame for side 0, and for side 1 the row
// after its last.
func (w *windowState) bound(b *FrameBound, side int) (int, error) {
	size, peers := len(w.rows), [2]int{w.peerStart, w.peerEnd}
	switch {
	case b.Kind == ast.UnboundedPreceding:
		return 0, nil
	case b.Kind == ast.UnboundedFollowing:
		return size, nil
	case w.Rows && b.Kind == ast.ExprPreceding:
		return max(w.current+side-w.distances[side], 0), nil
	case w.Rows:
		return min(w.current+side+w.distances[side], size), nil
	case b.Kind == ast.CurrentRow:
		return peers[side], nil
	}
	r := w.run
	own, err := w.valueAt(w.current, b.Key[0].Expr)
	if own == nil || err != nil {
		return peers[side], err
	}
	edge, err := r.eval(b.Edge[0].Expr)
	if err != nil {
		return 0, err
	}
	if edge == nil {
		return 0, sqlerr.FrameIllegal.New("<unnamed window>")
	}
	w.edge = b.Edge[0].append(w.edge[:0], edge)
	cursor := &w.cursors[side]
	for ; *cursor < size; *cursor++ {
		v, err := w.valueAt(*cursor, b.Key[0].Expr)
		if err != nil {
			return 0, err
		}
		if w.probe = b.Key[0].append(w.probe[:0], v); bytes.Compare(w.probe, w.edge) >= side {
			break
		}
	}
	return *cursor, nil
}

// aggregate returns the aggregate of the rows [from, to). A frame that only
// grows, at either end, takes each row once.
func (w *windowState) aggregate(from, to int) (_ any, err error) {
	if w.Commutative && w.End.Kind == ast.UnboundedFollowing && w.Start.Kind != ast.UnboundedPreceding {
		if w.suffixes == nil {
			err = w.computeSuffixes()
		}
		return w.suffixes[from], err
	}
	if w.accumulator == nil || from != w.from || to < w.to {
		w.accumulator, w.from, w.to = w.New(), from, from
	} else if to == w.to {
		return w.result, nil
	}
	for ; w.to < to; w.to++ {
		if err := w.take(w.to); err != nil {
			return nil, err
		}
	}
	w.result, err = w.accumulator.Result(w.run.Ctx)
	return w.result, err
}

func (w *windowState) take(i int) error {
	if err := w.load(i); err != nil {
		return err
	}
	return w.accumulator.Add(w.run.Ctx, w.run.Frame)
}

func (w *windowState) computeSuffixes() (err error) {
	w.accumulator, w.suffixes = w.New(), make([]any, len(w.rows)+1)
	for i := len(w.rows); i >= 0 && err == nil; i-- {
		if w.suffixes[i], err = w.accumulator.Result(w.run.Ctx); err == nil && i > 0 {
			err = w.take(i - 1)
		}
	}
	if err != nil {
		return err
	}
	return w.grow(value.Footprint(w.suffixes))
}
