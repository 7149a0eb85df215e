package ddl

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// A temporary table's rows are in the store like any others. So that a crash
// leaks none, the store has a note of each such table, whose key its session
// keeps locked. A note that nobody has locked is an orphan's.

// scratchName stands for a temporary table while it is filled from the table that it will hide.
const scratchName = "#temporary "

// createTemporary runs outside any transaction, and leaves the session's open one open.
func (j *job) createTemporary(spec createSpec) error {
	var def *catalog.Table
	var selected []string
	draft := statement(func(j *job) (err error) {
		def, selected, err = j.draftTable(spec)
		return err
	})
	handler := session.Handler{Kind: session.Query, Quiet: true, Compile: func(*sql.Context, session.Source) (session.Plan, error) { return draft, nil }}
	if _, err := j.session.Run(j.ctx, session.NewStatement("", spec.mode, nil).WithHandler(handler), nil); err != nil || def == nil {
		return err
	}
	db, name := j.session.Services.DB, def.Name
	if err := j.session.Owner.Lock(j.ctx, catalog.TemporaryKey(def), txn.Exclusive, -1); err != nil {
		return err
	}
	if spec.query != "" && j.session.Catalog.HasRelation(def.Database, name) {
		def = def.Clone()
		def.Name = scratchName
	}
	j.session.SetTemporary(def.Database, def.Name, def)
	err := aside(j.ctx, j.session, func(t *txn.Txn) error { return catalog.NewEditor(db, t).NoteTemporary(def) })
	if err == nil && spec.query != "" {
		err = j.fill(def, selected, spec)
	}
	if err != nil {
		return errors.Join(err, dropTemporary(j.session, def))
	}
	j.session.SetTemporary(def.Database, def.Name, nil)
	def = def.Clone()
	def.Name = name
	j.session.SetTemporary(def.Database, name, def)
	return nil
}

// aside commits a transaction beside the session's own.
func aside(ctx context.Context, s *session.Session, write func(*txn.Txn) error) error {
	t := s.Services.DB.Begin(txn.Options{})
	defer t.Rollback()
	if err := write(t); err != nil {
		return err
	}
	return t.Commit(ctx)
}

// replaceTemporary changes a temporary table's definition when the statement commits.
func (j *job) replaceTemporary(old, def *catalog.Table) error {
	if to := nameOf(def); to != nameOf(old) && j.temporary(to) != nil {
		return sqlerr.TableExists.New(to.Name)
	}
	j.afterCommit(func() {
		j.session.SetTemporary(old.Database, old.Name, nil)
		j.session.SetTemporary(def.Database, def.Name, def)
	})
	return j.editor.NoteTemporary(def)
}

func (j *job) afterCommit(f func()) { j.session.Txn.AfterCommit(func(oracle.Timestamp) { f() }) }

// temporary returns the session's temporary table of this name, or nil.
func (j *job) temporary(name syntax.ObjectName) *catalog.Table {
	if t, ok := j.session.Table(name.Database, name.Name); ok && t.Temporary {
		return t
	}
	return nil
}

func discard(db *txn.DB, t *txn.Txn, def *catalog.Table) error {
	return errors.Join(catalog.NewEditor(db, t).ForgetTemporary(def), dropStorage(t, def, nil))
}

func forget(s *session.Session, def *catalog.Table) {
	s.SetTemporary(def.Database, def.Name, nil)
	s.Owner.Unlock(catalog.TemporaryKey(def))
}

// dropTemporary drops a temporary table at once. If the store fails, the table
// is gone all the same, and its rows are left to DropOrphans.
func dropTemporary(s *session.Session, def *catalog.Table) error {
	defer forget(s, def)
	return aside(context.Background(), s, func(t *txn.Txn) error { return discard(s.Services.DB, t, def) })
}

// DropTemporaries drops the temporary tables of a session that ends.
func DropTemporaries(s *session.Session) (err error) {
	for _, def := range s.Temporaries() {
		err = errors.Join(err, dropTemporary(s, def))
	}
	return err
}

// DropOrphans drops the temporary tables whose sessions ended with their server.
func DropOrphans(ctx context.Context, db *txn.DB) error {
	return db.Update(ctx, func(t *txn.Txn) error {
		tables, err := catalog.Temporaries(ctx, t.View().Untracked())
		for i := 0; i < len(tables) && err == nil; i++ {
			var held bool
			if _, held, err = db.Holder(ctx, catalog.TemporaryKey(tables[i])); err == nil && !held {
				err = discard(db, t, tables[i])
			}
		}
		return err
	})
}
