package exec

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// Scan reads the rows of a stored table that meet some conditions.
type Scan struct {
	Table *catalog.Table
	Alias string
	// The table's columns have the slots from First on.
	First int
	// KeySlot, unless negative, receives the row's store key.
	KeySlot int
	// Past, if set, is the reader of AS OF.
	Past *txn.Reader

	// Paths all give the same rows. If there are several, each run takes the
	// cheapest for its values, and the fields below help it choose.
	Paths     []*Path
	TableRows float64
	// Limit is set if rows in the wanted order need only be read that far.
	Limit *Limit
}

// Path is one way to find a table's rows.
type Path struct {
	Index *catalog.Index
	// Parts are those of the index's keys.
	Parts   []catalog.Part
	Ranges  Ranges
	Reverse bool
	// Unique means that it finds one row at most.
	Unique bool
	// Ordered means that the rows come in the order that the query wants.
	Ordered bool
	Skip    *Skip
	// Finders, if set, replace Index: they find keys, and each row is read once.
	Finders []Finder

	// Stages decode a row bit by bit, so that one that fails costs little.
	Stages []Stage
}

// Stage decodes some columns and then applies the conditions that they allow.
type Stage struct {
	// Columns are positions in the table.
	Columns []int
	// FromEntry takes them from a secondary index's entry. Such stages come first.
	FromEntry bool
	// Passing means that only its own conditions read its columns, and keep nothing.
	Passing    bool
	Conditions []sql.Expression
}

// Finder gives store keys of rows, in any order and perhaps more than once.
type Finder interface {
	// IndexName names the index that it reads.
	IndexName() string
	// linkFinder returns a path whose read calls found.
	linkFinder(r *Run, scan *Scan, found func(rowKey []byte) error) *pathState
}

// Whole reports whether the path reads all of its index.
func (p *Path) Whole() bool {
	return p.Finders == nil && p.Ranges.Rest == nil && len(p.Ranges.Equal) == 0
}

// Fetches reports whether the path looks up a row for each entry.
func (p *Path) Fetches(def *catalog.Table) bool {
	return p.Finders != nil || p.Index != def.Primary && len(p.Stages) > 0 && !p.Stages[len(p.Stages)-1].FromEntry
}

type scanState struct {
	*Scan
	run   *Run
	paths []*pathState
	// ordered is that of the path in use.
	ordered bool
}

// Link implements Node.
func (n *Scan) Link(r *Run, emit Step) Step {
	s := &scanState{Scan: n, run: r}
	for _, path := range n.Paths {
		s.paths = append(s.paths, newPathState(r, n, path, emit))
	}
	if r.shared == nil {
		r.shared = map[any]any{}
	}
	r.shared[n] = s
	return func() error {
		p, err := s.choose()
		if err != nil {
			return err
		}
		s.ordered = p.Ordered
		return p.read()
	}
}

type pathState struct {
	*Path
	scan    *Scan
	run     *Run
	layout  *table.Layout
	builder *spanBuilder
	// spans are those of this run, once prepare has been called.
	spans []span
	// visit takes each entry in the spans.
	visit func(key, value []byte) error
	// readSpan, if set, replaces a plain reading of each span.
	readSpan func(span) error
	// find, if set, reads the path instead.
	find    Step
	finders []*pathState

	emit                   Step
	entryStages, rowStages []stageState
	rowKey                 []byte
}

type stageState struct {
	Stage
	decoder    *table.Decoder
	conditions tests
}

func newPathState(r *Run, scan *Scan, path *Path, emit Step) *pathState {
	p := &pathState{Path: path, scan: scan, run: r, layout: table.LayoutOf(scan.Table), emit: emit}
	for _, stage := range path.Stages {
		state := stageState{Stage: stage, conditions: r.link(stage.Conditions)}
		dest := make([]int, len(scan.Table.Columns))
		for i := range dest {
			dest[i] = -1
		}
		for _, column := range stage.Columns {
			dest[column] = scan.First + column
		}
		if stage.FromEntry {
			if len(stage.Columns) > 0 {
				state.decoder, _ = p.layout.EntryDecoder(path.Index, dest)
			}
			p.entryStages = append(p.entryStages, state)
			continue
		}
		if len(stage.Columns) > 0 {
			state.decoder = p.layout.RowDecoder(dest)
		}
		p.rowStages = append(p.rowStages, state)
	}
	switch {
	case path.Finders != nil:
		p.linkFinders()
		return p
	case path.Index == scan.Table.Primary:
		p.visit = p.visitRow
	default:
		p.visit = p.visitEntry
	}
	if p.builder = newSpanBuilder(r, p.layout, path); path.Skip != nil {
		p.linkSkip()
	}
	return p
}

func (p *pathState) view() txn.Reader { return p.run.viewOr(p.scan.Past) }

func (r *Run) viewOr(past *txn.Reader) txn.Reader {
	if past != nil {
		return *past
	}
	return r.View
}

func (p *pathState) prepare() (err error) {
	if p.builder != nil {
		p.spans, err = p.builder.build()
	}
	for i := 0; i < len(p.finders) && err == nil; i++ {
		err = p.finders[i].prepare()
	}
	return err
}

func (p *pathState) read() (err error) {
	if p.find != nil {
		return p.find()
	}
	for i := 0; i < len(p.spans) && err == nil; i++ {
		s := p.spans[i]
		if p.Reverse {
			s = p.spans[len(p.spans)-1-i]
		}
		if p.readSpan != nil {
			err = p.readSpan(s)
		} else {
			err = p.run.visitSpan(p.view(), s, p.Reverse, p.visit)
		}
	}
	return err
}

func (r *Run) visitSpan(view txn.Reader, s span, reverse bool, visit func(key, value []byte) error) error {
	if err := r.tick(); err != nil {
		return err
	}
	if s.whole {
		record, found, err := view.Get(r.Ctx, s.lo)
		if !found {
			return err
		}
		return visit(s.lo, record)
	}
	it := view.Scan(r.Ctx, s.lo, s.hi, reverse)
	defer it.Close()
	for it.Next() {
		if err := r.tick(); err != nil {
			return err
		}
		if err := visit(it.Key(), it.Value()); err != nil {
			return err
		}
	}
	return it.Err()
}

func (p *pathState) passes(stages []stageState, record []byte) (_ bool, err error) {
	for _, stage := range stages {
		switch {
		case stage.decoder == nil:
		case stage.Passing:
			err = stage.decoder.Decode(record, p.run.Frame)
		default:
			err = stage.decoder.DecodeCopy(record, p.run.Frame)
		}
		if err != nil {
			return false, err
		}
		if ok, err := p.run.holds(stage.conditions); !ok {
			return false, err
		}
	}
	return true, nil
}

func (p *pathState) visitRow(key, record []byte) error {
	if ok, err := p.passes(p.rowStages, record); !ok {
		return err
	}
	if p.scan.KeySlot >= 0 {
		p.run.Frame[p.scan.KeySlot] = bytes.Clone(key)
	}
	return p.emit()
}

func (p *pathState) visitEntry(_, entry []byte) error {
	if ok, err := p.passes(p.entryStages, entry); !ok {
		return err
	}
	if len(p.rowStages) == 0 && p.scan.KeySlot < 0 {
		return p.emit()
	}
	p.rowKey = p.layout.AppendRowKey(p.rowKey[:0], entry)
	if len(p.rowStages) == 0 {
		return p.visitRow(p.rowKey, nil)
	}
	return p.fetch(p.rowKey)
}

func (p *pathState) fetch(rowKey []byte) error {
	record, found, err := p.view().Get(p.run.Ctx, rowKey)
	if err != nil {
		return err
	}
	if !found {
		return sqlerr.Internal.New(fmt.Sprintf("an index of table %s has an entry without a row", p.scan.Table.Name))
	}
	return p.visitRow(rowKey, record)
}

// linkFinders reads the rows that the finders name, in the order of their keys.
func (p *pathState) linkFinders() {
	keys := newSorter(p.run, 0)
	for _, finder := range p.Finders {
		p.finders = append(p.finders, finder.linkFinder(p.run, p.scan, func(key []byte) error { return keys.add(key, nil) }))
	}
	fetchOnce := func(key []byte, _ []any) error {
		if bytes.Equal(key, p.rowKey) {
			return nil
		}
		p.rowKey = append(p.rowKey[:0], key...)
		return p.fetch(p.rowKey)
	}
	p.find = func() error {
		keys.reset()
		for _, finder := range p.finders {
			if err := finder.read(); err != nil {
				return err
			}
		}
		p.rowKey = p.rowKey[:0]
		return keys.drain(fetchOnce)
	}
}

// IndexName implements Finder.
func (p *Path) IndexName() string { return p.Index.Name }

func (p *Path) linkFinder(r *Run, scan *Scan, found func([]byte) error) *pathState {
	s := newPathState(r, scan, p, nil)
	s.visit = func(key, entry []byte) error {
		if p.Index != scan.Table.Primary {
			s.rowKey = s.layout.AppendRowKey(s.rowKey[:0], entry)
			key = s.rowKey
		}
		return found(key)
	}
	return s
}

// Lock locks the rows that its input gives.
type Lock struct {
	Input Node
	Rows  []RowLock
}

// RowLock locks the row whose store key is in KeySlot, if there is one.
type RowLock struct {
	KeySlot            int
	Mode               txn.LockMode
	NoWait, SkipLocked bool
}

// Link implements Node.
func (n *Lock) Link(r *Run, emit Step) Step {
	return r.Attach(n.Input, func() error {
		for _, row := range n.Rows {
			key, ok := r.Frame[row.KeySlot].([]byte)
			if !ok {
				continue
			}
			wait := txn.Block
			if row.NoWait || row.SkipLocked {
				wait = txn.NoWait
			}
			err := r.Session.Txn.Lock(r.Ctx, key, row.Mode, wait)
			if row.SkipLocked && errors.Is(err, txn.ErrLocked) {
				return nil
			}
			if err != nil {
				return err
			}
		}
		return emit()
	})
}
