package dml

import (
	"bytes"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// maxCascadeDepth is InnoDB's.
const maxCascadeDepth = 15

// reference is a foreign key with the indexes that it is checked through.
//
// A child's writer share-locks the parent's key that it found, and a parent's writer
// has locked that key exclusively before it looks for children. So one of the two
// waits, and then reads from a snapshot that has the other's change.
type reference struct {
	key           *catalog.ForeignKey
	child, parent side
}

// side is one table of a reference. Its index is nil if the table or the index is gone.
type side struct {
	layout  *table.Layout
	columns []int
	index   *catalog.Index
	parts   []catalog.Part
	prefix  []byte
}

func newReference(definitions *catalog.Catalog, child *catalog.Table, key *catalog.ForeignKey) *reference {
	r := &reference{key: key, child: newSide(child, key.Columns)}
	if key.ParentDatabase == child.Database && key.ParentTable == child.Name {
		r.parent = newSide(child, key.ParentColumns)
	} else if parent, ok := definitions.Table(key.ParentDatabase, key.ParentTable); ok {
		r.parent = newSide(parent, key.ParentColumns)
	}
	return r
}

func newSide(def *catalog.Table, names []string) side {
	s := side{layout: table.LayoutOf(def)}
	for _, name := range names {
		s.columns = append(s.columns, def.ColumnIndex(name))
	}
	for _, index := range def.AllIndexes() {
		parts := s.layout.KeyParts(index)
		leads := index.Kind == catalog.Ordered && len(parts) >= len(names) &&
			slices.EqualFunc(parts[:len(names)], s.columns, func(p catalog.Part, column int) bool { return p.Column == column && p.Prefix == 0 })
		if leads && (s.index == nil || !s.isPoint()) {
			s.index, s.parts, s.prefix = index, parts[:len(names)], table.Prefix(index)
		}
	}
	return s
}

// isPoint reports whether the side's columns make a whole key.
func (s *side) isPoint() bool {
	return (s.index.Unique || s.index == s.layout.Table.Primary) && len(s.index.Parts) == len(s.columns)
}

// keyFor returns the beginning of the side's keys that match a row of the other side.
func (s *side) keyFor(other *side, row sql.Row) []byte {
	key := append(make([]byte, 0, 64), s.prefix...)
	for i, part := range s.parts {
		key = s.layout.AppendPart(key, part, row[other.columns[i]])
	}
	return key
}

// rowKeys returns the keys of at most limit rows whose index keys begin with prefix. A limit of 0 is none.
func (s *side) rowKeys(ctx *sql.Context, prefix []byte, limit int) (keys [][]byte, err error) {
	it := session.Of(ctx).Txn.View().Scan(ctx, prefix, table.PrefixEnd(prefix), false)
	defer it.Close()
	for (limit == 0 || len(keys) < limit) && it.Next() {
		if s.index == s.layout.Table.Primary {
			keys = append(keys, bytes.Clone(it.Key()))
		} else {
			keys = append(keys, s.layout.AppendRowKey(nil, it.Value()))
		}
	}
	return keys, it.Err()
}

func (s *side) hasNull(row sql.Row) bool {
	return slices.ContainsFunc(s.columns, func(column int) bool { return row[column] == nil })
}

func (s *side) changed(old, row sql.Row) bool {
	return old == nil || row == nil || slices.ContainsFunc(s.columns, func(column int) bool { return s.layout.Changed(column, old, row) })
}

func (r *reference) describe() string {
	child := r.child.layout.Table
	return syntax.Quote(child.Database) + "." + syntax.Quote(child.Name) + ", " + r.key.Definition(child.Database)
}

func (w *writer) findReferences(definitions *catalog.Catalog) {
	for _, key := range w.def.ForeignKeys {
		w.parents = append(w.parents, newReference(definitions, w.def, key))
	}
	if w.def.Temporary {
		return
	}
	for _, incoming := range definitions.Referencing(w.def) {
		if r := newReference(definitions, incoming.Child, incoming.Key); r.parent.index != nil {
			w.children = append(w.children, r)
		}
	}
}

// ReferenceCheck returns a test of whether a row of def has its parent under a foreign key.
func ReferenceCheck(ctx *sql.Context, def *catalog.Table, key *catalog.ForeignKey) func(sql.Row) error {
	r := newReference(session.Of(ctx).Catalog, def, key)
	return func(row sql.Row) error { return r.requireParent(ctx, row) }
}

func (r *reference) requireParent(ctx *sql.Context, row sql.Row) error {
	if r.child.hasNull(row) {
		return nil
	}
	found, err := r.lockParent(ctx, row)
	if err == nil && !found {
		return sqlerr.NoReferencedRow.New(r.describe())
	}
	return err
}

func (r *reference) lockParent(ctx *sql.Context, row sql.Row) (found bool, err error) {
	s := session.Of(ctx)
	if r.parent.index == nil {
		return false, nil
	}
	key := r.parent.keyFor(&r.child, row)
	if !r.parent.isPoint() {
		keys, err := r.parent.rowKeys(ctx, key, 1)
		if err != nil || keys == nil {
			return false, err
		}
		key = keys[0]
	}
	// The parent needs no guard: DDL on it also guards its children.
	if err := s.Txn.Lock(ctx, key, txn.Shared, txn.Block); err != nil {
		return false, err
	}
	_, found, err = s.Txn.Get(ctx, key)
	return found, err
}

// cascade is the chain of references by which a change has reached a table.
type cascade struct {
	reference *reference
	from      *cascade
	depth     int
	updates   bool
}

// checkParents checks the foreign keys whose columns a write has set. A cascade's own holds by construction.
func (w *writer) checkParents(ctx *sql.Context, old, row sql.Row, via *cascade) error {
	if len(w.parents) == 0 || !session.Of(ctx).Settings.ForeignKeyChecks {
		return nil
	}
	for _, r := range w.parents {
		if r.child.changed(old, row) && (via == nil || via.reference.key != r.key) {
			if err := r.requireParent(ctx, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// cascadeFrom carries the change of a row, or with a nil row its deletion, to its children.
func (w *writer) cascadeFrom(ctx *sql.Context, old, row sql.Row, via *cascade) error {
	if len(w.children) == 0 || !session.Of(ctx).Settings.ForeignKeyChecks {
		return nil
	}
	for _, r := range w.children {
		if r.child.index == nil || r.parent.hasNull(old) || !r.parent.changed(old, row) {
			continue
		}
		step := &cascade{reference: r, from: via, depth: 1, updates: row != nil}
		if via != nil {
			step.depth += via.depth
		}
		if err := w.follow(ctx, step, old, row); err != nil {
			return err
		}
	}
	return nil
}

// revisits reports whether an update comes back to a table that it has updated, which InnoDB restricts.
func (c *cascade) revisits() bool {
	for step := c; step != nil; step = step.from {
		if step.updates && step.reference.parent.layout == c.reference.child.layout {
			return true
		}
	}
	return false
}

func (w *writer) follow(ctx *sql.Context, step *cascade, old, row sql.Row) error {
	r, action, limit := step.reference, step.reference.key.OnDelete, 0
	if row != nil {
		action = r.key.OnUpdate
	}
	if action != catalog.Cascade && action != catalog.SetNull || step.revisits() {
		limit = 1
	}
	keys, err := r.child.rowKeys(ctx, r.child.keyFor(&r.parent, old), limit)
	switch {
	case err != nil || keys == nil:
		return err
	case limit == 1:
		// The child may be on its way out, or gone since the snapshot: then the lock starts the statement again.
		if err := session.Of(ctx).Txn.Lock(ctx, keys[0], txn.Shared, txn.Block); err != nil {
			return err
		}
		return sqlerr.RowIsReferenced.New(r.describe())
	case step.depth >= maxCascadeDepth:
		return sqlerr.CascadeTooDeep.New(maxCascadeDepth)
	}
	child, err := w.relative(ctx, r.child.layout.Table)
	for i := 0; i < len(keys) && err == nil; i++ {
		err = child.followParent(ctx, step, action, keys[i], row)
	}
	return err
}

// relative returns the writer of a table that a cascade reaches.
func (w *writer) relative(ctx *sql.Context, def *catalog.Table) (_ *writer, err error) {
	if w.family == nil {
		w.family = map[uint64]*writer{}
	}
	child := w.family[def.ID]
	if child == nil {
		if child, err = newWriter(ctx, def, 0); err != nil {
			return nil, err
		}
		child.family, w.family[def.ID] = w.family, child
	}
	return child, session.Of(ctx).GuardTable(ctx, def, true)
}

func (w *writer) followParent(ctx *sql.Context, step *cascade, action catalog.Action, key []byte, parent sql.Row) error {
	old, err := w.lockAndRead(ctx, key)
	switch {
	case err != nil || old == nil:
		return err
	case parent == nil && action == catalog.Cascade:
		return w.removeRow(ctx, key, old, step)
	}
	r, row := step.reference, slices.Clone(old)
	for i, column := range r.child.columns {
		if row[column] = nil; action == catalog.Cascade {
			from := r.parent.columns[i]
			row[column] = parent[from]
			if typ := w.def.Columns[column].Type; !typ.Equals(r.parent.layout.Table.Columns[from].Type) {
				row[column], err = w.store(ctx, corrections.Assigner(nil, typ), column, parent[from])
			}
		}
		if err != nil || row[column] == nil && !w.def.Columns[column].Nullable {
			return sqlerr.RowIsReferenced.New(r.describe())
		}
	}
	if err := w.Generate(ctx, row); err != nil {
		return err
	}
	if err = w.replaceRow(ctx, key, old, row, step); sqlerr.DuplicateEntry.Is(err) {
		return sqlerr.CascadeDuplicates.New(r.parent.layout.Table.Name, w.def.Name)
	}
	return err
}
