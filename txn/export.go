package txn

import (
	"bytes"
	"context"
	"errors"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

var (
	// ErrNotEmpty is returned on importing into a store that has been used.
	ErrNotEmpty = errors.New("the store already holds a database")
	// ErrPartialImport is returned on opening a store whose import has not finished.
	ErrPartialImport = errors.New("the store holds an unfinished restore; remove it, and restore again")
)

// Copier receives a database: Begin, then rows in key order, then sequences. It keeps no slice.
type Copier interface {
	Begin(ctx context.Context, snapshot oracle.Timestamp) error
	Row(ctx context.Context, key, value []byte) error
	// Sequence gives a bound on the values that a sequence has issued.
	Sequence(ctx context.Context, key []byte, last uint64) error
}

// Export copies one snapshot of the database, without its history or its dropped ranges.
// It holds up no writer.
func (db *DB) Export(ctx context.Context, to Copier) error {
	t := db.Begin(Options{ReadOnly: true})
	defer t.Rollback()
	snapshot, err := t.Pin(ctx)
	if err != nil {
		return err
	}
	dropped, err := t.droppedSpans(ctx)
	if err == nil {
		err = to.Begin(ctx, snapshot)
	}
	var from []byte
	for _, gap := range append(dropped, span{lo: asBytes(reservedStart)}) {
		if err == nil {
			err = t.exportRows(ctx, span{from, gap.lo}, to)
		}
		from = gap.hi
	}
	if err != nil {
		return err
	}
	// Sequences are read last, so they are past every value in the snapshot.
	keys, err := db.sequenceKeys(ctx)
	for _, key := range keys {
		if err == nil && !covers(dropped, key) {
			var last uint64
			if last, err = db.Sequence(key).issued(ctx); err == nil {
				err = to.Sequence(ctx, key, last)
			}
		}
	}
	return err
}

func (t *Txn) droppedSpans(ctx context.Context) (dropped []span, err error) {
	records := kv.Range{Lo: asBytes(droppedPrefix), Hi: asBytes(droppedEnd), Window: kv.AsOf(t.snapshot)}
	for row, err := range kv.Rows(t.db.store.Scan(ctx, records)) {
		if err == nil {
			err = t.settle(ctx, row, t.snapshot)
		}
		if err != nil {
			return nil, err
		}
		if sp, ok := droppedSpan(bytes.Clone(row.Key)); ok && row.Live() && before(sp.lo, sp.hi) {
			dropped = append(dropped, sp)
		}
	}
	return normalize(dropped), nil
}

func (t *Txn) exportRows(ctx context.Context, rows span, to Copier) error {
	if !before(rows.lo, rows.hi) {
		return nil
	}
	it := t.View().Untracked().Scan(ctx, rows.lo, rows.hi, false)
	defer it.Close()
	for it.Next() {
		if err := to.Row(ctx, it.Key(), it.Value()); err != nil {
			return err
		}
	}
	return it.Err()
}

// Importer is a Copier that fills a store which nobody has open. Until Finish, Open refuses the store.
type Importer struct {
	store    kv.Store
	snapshot oracle.Timestamp
	pending  chunk
	size     int
}

// NewImporter returns an importer into a store, which must be empty.
func NewImporter(store kv.Store) *Importer { return &Importer{store: store} }

// Begin implements Copier.
func (m *Importer) Begin(ctx context.Context, snapshot oracle.Timestamp) error {
	m.snapshot = snapshot
	// Any use of a store leaves a record. Looking again after the claim catches a node that joins meanwhile.
	if err := m.expectRecords(ctx, 0); err != nil {
		return err
	}
	err := m.store.UpdateRecord(ctx, importRecord, kv.Synced, func(claimed []byte) ([]byte, error) {
		if claimed != nil {
			return nil, ErrNotEmpty
		}
		return kv.EncodeNumber(snapshot), nil
	})
	if err != nil {
		return err
	}
	if err := m.expectRecords(ctx, 1); err != nil {
		return errors.Join(err, kv.DeleteRecord(ctx, m.store, importRecord, kv.Synced))
	}
	return nil
}

func (m *Importer) expectRecords(ctx context.Context, n int) error {
	records, err := m.store.Records(ctx, "")
	if err == nil && len(records) != n {
		return ErrNotEmpty
	}
	return err
}

// Row implements Copier.
func (m *Importer) Row(ctx context.Context, key, value []byte) error {
	if isReserved(key) {
		return ErrReservedKey
	}
	m.pending.keys = append(m.pending.keys, bytes.Clone(key))
	m.pending.rows = append(m.pending.rows, item{w: kv.Write{Commit: m.snapshot, Value: bytes.Clone(value)}})
	if m.size += len(key) + len(value); len(m.pending.keys) < chunkRows && m.size < chunkBytes {
		return nil
	}
	return m.flush(ctx)
}

func (m *Importer) flush(ctx context.Context) error {
	ch := m.pending
	m.pending, m.size = chunk{ch.keys[:0], ch.rows[:0]}, 0
	if err := ctx.Err(); err != nil {
		return err
	}
	return repeatInDoubt(ctx, func() error {
		return m.store.Update(ctx, ch.keys, kv.Buffered, func(i int, row *kv.Row, b *kv.Batch) error {
			b.PutWrite(row.Key, ch.rows[i].w)
			return nil
		})
	})
}

// Sequence implements Copier.
func (m *Importer) Sequence(ctx context.Context, key []byte, last uint64) error {
	return kv.StoreNumber(ctx, m.store, sequencePrefix+string(key), kv.Buffered, last)
}

// Finish makes the copy durable and usable. Its timestamps go on from the snapshot's, whatever the
// clock says, and it has no history before that.
func (m *Importer) Finish(ctx context.Context) error {
	err := m.flush(ctx)
	if err == nil {
		err = oracle.StartAfter(ctx, m.store, m.snapshot)
	}
	if err == nil {
		err = kv.StoreNumber(ctx, m.store, horizonRecord, kv.Buffered, m.snapshot)
	}
	if err == nil {
		err = kv.DeleteRecord(ctx, m.store, importRecord, kv.Synced)
	}
	return err
}

func refusePartialImport(ctx context.Context, store kv.Store) error {
	claimed, err := store.Record(ctx, importRecord)
	if claimed != nil {
		return ErrPartialImport
	}
	return err
}

// SettleLocks resolves the locks that interrupted commits have left, as readers otherwise do when they
// meet them, and returns how many it resolved.
func (db *DB) SettleLocks(ctx context.Context) (uint64, error) {
	resolved := db.counters.locksResolved.Load()
	t := db.Begin(Options{ReadOnly: true})
	defer t.Rollback()
	snapshot, err := t.Pin(ctx)
	if err != nil {
		return 0, err
	}
	everything := kv.Range{Hi: asBytes(reservedEnd), Filter: kv.All, Window: kv.AsOf(snapshot)}
	for row, err := range kv.Rows(db.store.Scan(ctx, everything)) {
		if err == nil {
			err = t.settle(ctx, row, snapshot)
		}
		if err != nil {
			return 0, err
		}
	}
	return db.counters.locksResolved.Load() - resolved, nil
}
