package async

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/program"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// rowReader decodes records into one row, which it reuses.
type rowReader struct {
	decoder *table.Decoder
	row     sql.Row
}

func newRowReader(l *table.Layout) rowReader {
	return rowReader{l.RowDecoder(nil), make(sql.Row, len(l.Table.Columns))}
}

// read gives a row of NULLs for no record.
func (r rowReader) read(record []byte) (sql.Row, error) {
	if record == nil {
		clear(r.row)
		return r.row, nil
	}
	return r.row, r.decoder.Decode(record, r.row)
}

// batch is the session in which one batch runs a table's triggers.
type batch struct {
	s        *session.Session
	layout   *table.Layout
	old, new rowReader
}

// trigger is one trigger within a batch.
type trigger struct {
	*batch
	def    *catalog.Trigger
	firing *program.Firing // Nil until the first run.
}

func (a *Triggers) bind(ctx context.Context, t *txn.Txn, source observer.SourceID) (observer.Binding, error) {
	c, err := a.services.Catalogs.At(ctx, t.View())
	if err != nil {
		return observer.Binding{}, err
	}
	def := a.tables(c)[source]
	if def == nil {
		return observer.Binding{}, fmt.Errorf("source %d has pending changes, and no table", source)
	}
	s, closeSession := a.services.Background()
	// The batch is the outermost statement, and its transaction is not the session's to end.
	s.Context().Context, s.Txn, s.Catalog, s.Database, s.Inside = ctx, t, c, def.Database, 1
	t.SetTwoPhase(s.Settings.TwoPhase)
	layout := table.LayoutOf(def)
	b := &batch{s, layout, newRowReader(layout), newRowReader(layout)}
	binding := observer.Binding{Prefix: table.Prefix(def.Primary), Release: func() {
		s.Txn, s.Inside = nil, 0
		closeSession()
	}}
	for _, d := range def.Triggers {
		if d.Timing == catalog.Async {
			tr := &trigger{batch: b, def: d}
			binding.Observers = append(binding.Observers, observer.Observer{ID: observer.ID(d.ID), Wants: tr.wants, Run: tr.run})
		}
	}
	return binding, nil
}

// wants leaves the change decoded, for run.
func (t *trigger) wants(c observer.Change) (bool, error) {
	event := catalog.Update
	if c.Old == nil {
		event = catalog.Insert
	} else if c.New == nil {
		event = catalog.Delete
	}
	if t.def.Events&event == 0 {
		return false, nil
	}
	if _, err := t.old.read(c.Old); err != nil {
		return false, err
	}
	if _, err := t.new.read(c.New); err != nil || event != catalog.Update {
		return true, err
	}
	// Records can differ in dropped or added columns alone.
	def := t.layout.Table
	if len(t.def.UpdateOf) == 0 {
		for column := range def.Columns {
			if t.changed(column) {
				return true, nil
			}
		}
	}
	for _, name := range t.def.UpdateOf {
		if column := def.ColumnIndex(name); column < 0 {
			return false, sqlerr.BadField.New(name, "UPDATE OF")
		} else if t.changed(column) {
			return true, nil
		}
	}
	return false, nil
}

func (b *batch) changed(column int) bool { return b.layout.Changed(column, b.old.row, b.new.row) }

func (t *trigger) run(_ context.Context, tx *txn.Txn, _ observer.Change) (err error) {
	s, ctx, snapshot := t.s, t.s.Context(), tx.Snapshot()
	defer s.EndRun(s.BeginRun())
	s.StampStatement()
	s.Client.User, s.Client.Host = t.def.Definer.User, t.def.Definer.Host
	if t.firing == nil {
		t.firing, err = program.Trigger(ctx, t.layout.Table, t.def)
	}
	if err == nil {
		err = t.firing.Fire(ctx, t.old.row, t.new.row)
	}
	if tx.Snapshot() != snapshot {
		// A lock moved the snapshot, perhaps past DDL that the plans know nothing of.
		if now, loadErr := s.Services.Catalogs.At(ctx, tx.View()); loadErr != nil {
			return loadErr
		} else if now != s.Catalog {
			return txn.ErrStale
		}
	}
	if err != nil {
		return shownError{sqlerr.From(err).Error(), err}
	}
	return nil
}

// shownError reads as a client would see it, and keeps its identity for the pool.
type shownError struct {
	text  string
	cause error
}

func (e shownError) Error() string { return e.text }
func (e shownError) Unwrap() error { return e.cause }
