package catalog

import (
	"context"
	"crypto/rand"

	"github.com/percodb/percodb/txn"
)

var idSequence = []byte("ci")

// Editor changes definitions inside a transaction.
//
// Each change locks its key exclusively. If the key was changed after the
// statement read the catalog, the change fails with txn.ErrStale, and the
// statement runs again: so it is safe to look in a Catalog and then edit.
type Editor struct {
	db *txn.DB
	t  *txn.Txn
}

// NewEditor returns an editor that writes to t.
func NewEditor(db *txn.DB, t *txn.Txn) Editor { return Editor{db, t} }

// NewID returns an id for a table, an index or a trigger.
func (e Editor) NewID(ctx context.Context) (uint64, error) {
	return e.db.Sequence(idSequence).Next(ctx, 1)
}

// PutDatabase creates or replaces a database's definition.
func (e Editor) PutDatabase(ctx context.Context, d *Database) error {
	return e.put(ctx, databaseName(d.Name), stored{Database: d})
}

// DeleteDatabase removes a database's definition, but nothing that is in it.
func (e Editor) DeleteDatabase(ctx context.Context, name string) error {
	return e.delete(ctx, databaseName(name))
}

// PutTable creates or replaces a table's definition. It locks the names of the
// table's triggers and constraints, which another table may not take meanwhile.
func (e Editor) PutTable(ctx context.Context, t *Table) error {
	for _, n := range t.ownedNames() {
		if err := e.t.Lock(ctx, n.key(), txn.Exclusive, txn.Block); err != nil {
			return err
		}
	}
	return e.put(ctx, relationName(t.Database, t.Name), stored{Table: t})
}

// PutView creates or replaces a view.
func (e Editor) PutView(ctx context.Context, v *View) error {
	return e.put(ctx, relationName(v.Database, v.Name), stored{View: v})
}

// DeleteRelation removes the definition of a table or view, but no rows.
func (e Editor) DeleteRelation(ctx context.Context, db, name string) error {
	return e.delete(ctx, relationName(db, name))
}

// PutRoutine creates or replaces a procedure or function.
func (e Editor) PutRoutine(ctx context.Context, r *Routine) error {
	return e.put(ctx, routineName(r.Kind, r.Database, r.Name), stored{Routine: r})
}

// DeleteRoutine removes a procedure or function.
func (e Editor) DeleteRoutine(ctx context.Context, kind RoutineKind, db, name string) error {
	return e.delete(ctx, routineName(kind, db, name))
}

// PutEvent creates or replaces an event.
func (e Editor) PutEvent(ctx context.Context, event *Event) error {
	return e.put(ctx, foldedName(eventKind, event.Database, event.Name), stored{Event: event})
}

// DeleteEvent removes an event.
func (e Editor) DeleteEvent(ctx context.Context, db, name string) error {
	return e.delete(ctx, foldedName(eventKind, db, name))
}

// PutRecord creates or replaces a record.
func (e Editor) PutRecord(ctx context.Context, section, recordName string, value []byte) error {
	return e.put(ctx, name{recordKind, section, recordName}, stored{Record: &Record{section, recordName, value}})
}

// DeleteRecord removes a record.
func (e Editor) DeleteRecord(ctx context.Context, section, recordName string) error {
	return e.delete(ctx, name{recordKind, section, recordName})
}

func (e Editor) put(ctx context.Context, n name, definition stored) error {
	value, err := encode(definition)
	if err != nil {
		return err
	}
	if n.kind != recordKind && n.kind != databaseKind {
		if err := e.t.Guard(ctx, DatabaseGuardKey(n.scope), txn.Shared); err != nil {
			return err
		}
	}
	if err := e.t.Put(ctx, n.key(), value); err != nil {
		return err
	}
	return e.restamp(n)
}

func (e Editor) delete(ctx context.Context, n name) error {
	if err := e.t.Delete(ctx, n.key()); err != nil {
		return err
	}
	return e.restamp(n)
}

func (e Editor) restamp(n name) error {
	var fresh stamp
	rand.Read(fresh[:])
	if err := e.t.PutBlind(stampKey(n.shard()), fresh[:]); err != nil {
		return err
	}
	return e.t.PutBlind(versionKey, fresh[:])
}
