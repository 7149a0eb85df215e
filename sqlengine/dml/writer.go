// Package dml changes rows. INSERT, REPLACE, upserts, UPDATE, DELETE, LOAD DATA
// and cascades all go through one writer, which converts values, fires triggers
// and keeps constraints, in MySQL's order.
//
// A writer's method that fails may have written; the statement's undo mark, or
// the row's under IGNORE, takes that back.
package dml

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// writer changes the rows of one table.
type writer struct {
	*Rules
	editor  *table.Editor
	decoder *table.Decoder
	// counter is nil unless the table has an AUTO_INCREMENT column.
	counter *counter

	inserting, updating, deleting triggers
	// parents are the table's foreign keys, and children those that point at it.
	parents, children []*reference
	// family holds the writers that the statement's cascades have reached, by table id.
	family map[uint64]*writer
	// kept is where IGNORE goes back to if the present row fails. What its BEFORE triggers wrote stays.
	kept txn.Mark
}

// triggers are those of one kind of change. Either is nil if there are none.
type triggers struct{ before, after *program.Firing }

func fire(ctx *sql.Context, firing *program.Firing, old, row sql.Row) error {
	if firing == nil {
		return nil
	}
	return firing.Fire(ctx, old, row)
}

// newWriter returns a writer for the given kinds of change, whose triggers it fires.
func newWriter(ctx *sql.Context, def *catalog.Table, changes catalog.Change) (w *writer, err error) {
	s, layout := session.Of(ctx), table.LayoutOf(def)
	w = &writer{
		editor:  layout.NewEditor(s.Services.DB).Notifying(s.Services.Observers.Pool()),
		decoder: layout.RowDecoder(nil),
		counter: newCounter(s.Services.DB, def),
	}
	if w.Rules, err = NewRules(ctx, def); err != nil {
		return nil, err
	}
	for change, t := range map[catalog.Change]*triggers{catalog.Insert: &w.inserting, catalog.Update: &w.updating, catalog.Delete: &w.deleting} {
		if changes&change == 0 {
			continue
		}
		if t.before, err = program.Triggers(ctx, def, catalog.Before, change); err != nil {
			return nil, err
		}
		if t.after, err = program.Triggers(ctx, def, catalog.After, change); err != nil {
			return nil, err
		}
	}
	w.findReferences(s.Catalog)
	return w, nil
}

// begin starts a statement that changes the table.
func (w *writer) begin(ctx *sql.Context, ignore bool) error {
	s := session.Of(ctx)
	if slices.Contains(s.InUse, w.def.ID) {
		return sqlerr.TableUsedByCaller.New(w.def.Name)
	}
	s.Strict = !ignore && s.Settings.SQLMode.Strict()
	w.Row, w.Lenient = 0, !s.Strict
	return s.GuardTable(ctx, w.def, true)
}

// beginWriting starts a statement on all the tables that it names.
func beginWriting(ctx *sql.Context, ignore bool, writers ...*writer) error {
	for _, w := range writers {
		if err := w.begin(ctx, ignore); err != nil {
			return err
		}
	}
	s := session.Of(ctx)
	for _, w := range writers {
		s.InUse = append(s.InUse, w.def.ID)
	}
	return nil
}

// lockAndRead returns the row at key as the statement has left it so far, or nil.
func (w *writer) lockAndRead(ctx *sql.Context, key []byte) (sql.Row, error) {
	t := session.Of(ctx).Txn
	if err := t.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
		return nil, err
	}
	record, found, err := t.Get(ctx, key)
	if !found {
		return nil, err
	}
	row := make(sql.Row, len(w.def.Columns))
	return row, w.decoder.Decode(record, row)
}

// fillNull deals with a NULL in a NOT NULL column: it is the given error, or when lenient a warning and the type's zero.
func (w *writer) fillNull(ctx *sql.Context, row sql.Row, column int, problem *sqlerr.Error, lenient bool) (err error) {
	if !lenient {
		return problem
	}
	session.Of(ctx).Warn(problem)
	row[column], err = InPlaceOfNull(ctx, w.def.Columns[column])
	return err
}

// fillMissing deals with a NOT NULL column that has neither a value nor a default. An ENUM's is its first label.
func (w *writer) fillMissing(ctx *sql.Context, row sql.Row, column int) (err error) {
	def := w.def.Columns[column]
	if def.AutoIncrement || value.ClassOf(def.Type) == value.Enum {
		row[column], err = Zero(ctx, def)
		return err
	}
	return w.fillNull(ctx, row, column, sqlerr.NoDefault.New(def.Name), w.Lenient)
}

// update stores row in place of old, unless they are the same. The columns that the
// statement assigned take no ON UPDATE value. It may change row, and locks it in any case.
func (w *writer) update(ctx *sql.Context, key []byte, old, row sql.Row, assigned []bool) (changed bool, err error) {
	t := session.Of(ctx).Txn
	if w.updating.before != nil {
		if err := t.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
			return false, err
		}
		if err := w.Generate(ctx, row); err != nil {
			return false, err
		}
		if err := w.updating.before.Fire(ctx, old, row); err != nil {
			return false, err
		}
		w.kept = t.Mark()
	}
	if changed, err = w.completeUpdate(ctx, old, row, assigned); err != nil {
		return false, err
	}
	if changed {
		err = w.replaceRow(ctx, key, old, row, nil)
	} else {
		err = t.Lock(ctx, key, txn.Exclusive, txn.Block)
	}
	if err != nil {
		return false, err
	}
	return changed, fire(ctx, w.updating.after, old, row)
}

// fillUpdated deals with the NULLs that an update left in NOT NULL columns: the generated ones, or the others.
func (w *writer) fillUpdated(ctx *sql.Context, row sql.Row, ofGenerated bool) error {
	for i, column := range w.def.Columns {
		if row[i] == nil && !column.Nullable && (column.Generated != "") == ofGenerated {
			if err := w.fillNull(ctx, row, i, sqlerr.BadNull.New(column.Name), w.Lenient); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) completeUpdate(ctx *sql.Context, old, row sql.Row, assigned []bool) (changed bool, err error) {
	if err := w.fillUpdated(ctx, row, false); err != nil {
		return false, err
	}
	if len(w.generated) > 0 {
		if err := w.Generate(ctx, row); err != nil {
			return false, err
		}
		if err := w.fillUpdated(ctx, row, true); err != nil {
			return false, err
		}
	}
	for i := 0; i < len(row) && !changed; i++ {
		changed = w.editor.Changed(i, old, row)
	}
	if !changed {
		return false, nil
	}
	for i, rule := range w.updates {
		if rule != nil && !assigned[i] && !w.editor.Changed(i, old, row) {
			if row[i], err = w.eval(ctx, rule, row); err == nil {
				err = w.Generate(ctx, row)
			}
			if err != nil {
				return false, err
			}
		}
	}
	return true, w.Check(ctx, row)
}

// replaceRow writes a changed row and keeps its foreign keys. It fires no trigger.
func (w *writer) replaceRow(ctx *sql.Context, key []byte, old, row sql.Row, via *cascade) error {
	if err := w.editor.Update(ctx, session.Of(ctx).Txn, key, old, row); err != nil {
		if duplicate, ok := errors.AsType[*table.Duplicate](err); ok {
			// InnoDB deals with a key's children before it finds the key taken.
			return cmp.Or(w.cascadeFrom(ctx, old, row, via), DuplicateError(w.def, duplicate, row))
		}
		return err
	}
	if w.counter != nil && w.editor.Changed(w.counter.column, old, row) {
		if err := w.counter.observe(ctx, row[w.counter.column]); err != nil {
			return err
		}
	}
	if err := w.checkParents(ctx, old, row, via); err != nil {
		return err
	}
	return w.cascadeFrom(ctx, old, row, via)
}

// delete removes a row, with its triggers.
func (w *writer) delete(ctx *sql.Context, key []byte, row sql.Row) error {
	if w.deleting.before != nil {
		if err := session.Of(ctx).Txn.Lock(ctx, key, txn.Exclusive, txn.Block); err != nil {
			return err
		}
		if err := w.deleting.before.Fire(ctx, row, nil); err != nil {
			return err
		}
		w.kept = session.Of(ctx).Txn.Mark()
	}
	if err := w.removeRow(ctx, key, row, nil); err != nil {
		return err
	}
	return fire(ctx, w.deleting.after, row, nil)
}

func (w *writer) removeRow(ctx *sql.Context, key []byte, row sql.Row, via *cascade) error {
	if err := w.editor.Delete(ctx, session.Of(ctx).Txn, key, row); err != nil {
		return err
	}
	return w.cascadeFrom(ctx, row, nil, via)
}

// DuplicateError is MySQL's error for a row that repeats a unique key.
func DuplicateError(def *catalog.Table, duplicate *table.Duplicate, row sql.Row) error {
	parts := make([]string, len(duplicate.Index.Parts))
	for i, part := range duplicate.Index.Parts {
		var err error
		if parts[i], err = value.String(def.Columns[part.Column].Type, table.Indexed(part, row[part.Column])); err != nil {
			return err
		}
	}
	return sqlerr.DuplicateEntry.New(table.Indexed(catalog.Part{Prefix: maxShownKey}, strings.Join(parts, "-")), def.Name+"."+duplicate.Index.Name)
}

// maxShownKey is how many characters of a duplicate key its error shows.
const maxShownKey = 64

// ignorable are the errors that IGNORE turns into a warning and a skipped row.
var ignorable = []sqlerr.Code{sqlerr.DuplicateEntry, sqlerr.NoReferencedRow, sqlerr.RowIsReferenced, sqlerr.CheckViolated, sqlerr.ViewCheckFailed}

// skipRow undoes a row's writes since mark, if IGNORE passes over its error. Otherwise it returns the error.
func skipRow(ctx *sql.Context, ignore bool, mark txn.Mark, err error) error {
	if !ignore || !slices.ContainsFunc(ignorable, func(c sqlerr.Code) bool { return c.Is(err) }) {
		return err
	}
	s := session.Of(ctx)
	s.Warn(sqlerr.From(err))
	return s.Txn.RollbackTo(mark)
}
