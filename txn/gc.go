package txn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

const (
	gcTick = time.Second
	// A pass runs when the horizon can move by this fraction of the life time.
	gcPassesPerLifeTime = 4
	// In the background, GC rests after each slice, this many times as long as the slice took.
	gcRest = 4
	// gcSlice is how many rows or versions one cursor reads, so that none stays open for long.
	gcSlice = 4 << 10
	// gcVersionsPerWrite bounds the versions that one write removes from one row.
	gcVersionsPerWrite = 100
)

type collector struct {
	lifeTime atomic.Int64
	// horizonMu orders the moves of the horizon with the readers that ask for history.
	horizonMu sync.RWMutex
	passing   sync.Mutex // Held during a pass.
}

func (db *DB) collectForever(ctx context.Context) {
	// Garbage may exist up to the last time at which this process was seen to have committed.
	dirty, commits := db.wallClock(), uint64(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gcTick):
		}
		if n := db.counters.commits.Load(); n != commits {
			dirty, commits = max(db.wallClock(), db.timeline.floor()), n
		}
		if err := db.collectIfDue(ctx, dirty); err != nil && ctx.Err() == nil && !errors.Is(err, kv.ErrExpelled) {
			db.cfg.OnError(fmt.Errorf("collect garbage: %w", err))
		}
	}
}

func (db *DB) collectIfDue(ctx context.Context, dirty oracle.Timestamp) error {
	collected, err := kv.LoadNumber[oracle.Timestamp](ctx, db.store, collectedRecord)
	if err != nil {
		return err
	}
	if collected == 0 { // A new store has no garbage from before now.
		return kv.StoreNumber(ctx, db.store, collectedRecord, kv.Buffered, db.opened)
	}
	worthwhile := collected.Add(db.GCLifeTime() / gcPassesPerLifeTime)
	if collected > dirty || db.oldestNeeded(kv.MaxTimestamp) <= worthwhile {
		return nil
	}
	return db.collect(ctx, worthwhile, gcRest)
}

// CollectGarbage makes one pass over the store. It removes the versions and the dropped ranges that
// no snapshot can see, and that are older than the life time.
func (db *DB) CollectGarbage(ctx context.Context) error { return db.collect(ctx, 0, 0) }

// collect makes a pass if the horizon can move past a time.
func (db *DB) collect(ctx context.Context, past oracle.Timestamp, rest int) error {
	db.gc.passing.Lock()
	defer db.gc.passing.Unlock()
	horizon, err := db.advanceHorizon(ctx)
	if err != nil || horizon <= past {
		return definite(err)
	}
	p := &gcPass{db: db, horizon: horizon, rest: rest}
	// Locks go first: a secondary needs its primary's write, which the later steps may remove.
	if err := p.inSlices(ctx, p.clearLocks); err != nil {
		return err
	}
	if err := p.removeDropped(ctx); err != nil {
		return err
	}
	if err := p.inSlices(ctx, p.removeVersions); err != nil {
		return err
	}
	db.counters.gcRuns.Add(1)
	db.counters.gcHorizon.Store(uint64(horizon))
	return definite(kv.StoreNumber(ctx, db.store, collectedRecord, kv.Buffered, horizon))
}

type gcPass struct {
	db      *DB
	horizon oracle.Timestamp
	rest    int // As gcRest.
}

// inSlices covers the store with a function that starts at a key, and returns where to resume or nil.
func (p *gcPass) inSlices(ctx context.Context, slice func(ctx context.Context, from []byte) ([]byte, error)) (err error) {
	for from := []byte{}; ; {
		began := time.Now()
		if from, err = slice(ctx, from); from == nil || err != nil {
			return err
		}
		if err := sleep(ctx, time.Duration(p.rest)*time.Since(began)); err != nil {
			return err
		}
	}
}

// clearLocks settles the locks, and removes the stamps, from before the horizon.
func (p *gcPass) clearLocks(ctx context.Context, from []byte) (resume []byte, err error) {
	t := p.db.Begin(Options{ReadOnly: true, Background: true})
	defer t.Rollback()
	if err := t.activate(); err != nil {
		return nil, err
	}
	expired := func(ts oracle.Timestamp) bool { return ts != 0 && ts < p.horizon }
	var stamped [][]byte
	seen := 0
	everything := kv.Range{Lo: from, Hi: asBytes(reservedEnd), Filter: kv.All, Window: kv.Window{At: kv.MaxTimestamp}}
	for row, err := range kv.Rows(p.db.store.Scan(ctx, everything)) {
		if err == nil {
			err = t.settle(ctx, row, p.horizon)
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(row.Stamps[:], expired) {
			stamped = append(stamped, bytes.Clone(row.Key))
		}
		if seen++; seen == gcSlice || len(stamped) == chunkRows {
			resume = kv.Successor(row.Key)
			break
		}
	}
	return resume, p.db.updateSurely(ctx, stamped, func(_ int, row *kv.Row, b *kv.Batch) error {
		for stamp, ts := range row.Stamps {
			if expired(ts) {
				b.DeleteStamp(row.Key, kv.Stamp(stamp))
			}
		}
		return nil
	})
}

// removeDropped removes the ranges dropped before the horizon, and then the rows that say so.
func (p *gcPass) removeDropped(ctx context.Context) error {
	var sequences [][]byte
	drops := kv.Range{Lo: asBytes(droppedPrefix), Hi: asBytes(droppedEnd), Filter: kv.All, Window: kv.Window{At: p.horizon}}
	for row, err := range kv.Rows(p.db.store.Scan(ctx, drops)) {
		if err == nil && !row.Live() {
			continue
		}
		if err == nil && sequences == nil {
			sequences, err = p.db.sequenceKeys(ctx)
		}
		if err == nil {
			err = p.removeRange(ctx, row.Key, sequences)
		}
		if err == nil {
			err = p.deleteVersions(ctx, []garbage{{row.Key, []oracle.Timestamp{row.Commit}}})
		}
		if err != nil {
			return definite(err)
		}
		p.db.counters.gcRanges.Add(1)
	}
	return nil
}

func (p *gcPass) removeRange(ctx context.Context, record []byte, sequences [][]byte) error {
	dropped, ok := droppedSpan(record)
	if !ok {
		return kv.ErrCorrupt
	}
	for _, key := range sequences {
		if dropped.contains(key) {
			if err := p.db.Sequence(key).Drop(ctx); err != nil {
				return err
			}
		}
	}
	return p.db.store.DeleteRange(ctx, dropped.lo, dropped.hi)
}

// garbage is versions of one row, newest first.
type garbage struct {
	key     []byte
	commits []oracle.Timestamp
}

// removeVersions removes the versions that are hidden at the horizon, and deletions with nothing left to hide.
func (p *gcPass) removeVersions(ctx context.Context, from []byte) (resume []byte, err error) {
	var rows []garbage
	var current garbage
	hiding := false // The current row has a version at or before the horizon.
	endRow := func() {
		if len(current.commits) > 0 {
			rows = append(rows, garbage{bytes.Clone(current.key), current.commits})
		}
		current.commits, hiding = nil, false
	}
	seen := 0
	err = p.db.store.History(ctx, from, asBytes(reservedStart), func(key []byte, w kv.Write) bool {
		if !bytes.Equal(key, current.key) {
			if endRow(); seen >= gcSlice {
				resume = bytes.Clone(key)
				return false
			}
			current.key = append(current.key[:0], key...)
		}
		if seen++; w.Commit <= p.horizon {
			if hiding || w.Deleted {
				current.commits = append(current.commits, w.Commit)
			}
			hiding = true
		}
		return true
	})
	if endRow(); err != nil {
		return nil, err
	}
	return resume, p.deleteVersions(ctx, rows)
}

// deleteVersions removes each row's oldest first, so that an interruption uncovers nothing.
func (p *gcPass) deleteVersions(ctx context.Context, rows []garbage) error {
	for len(rows) > 0 {
		part := rows[:min(len(rows), chunkRows)]
		keys := make([][]byte, len(part))
		for i := range part {
			keys[i] = part[i].key
		}
		remaining := func(g *garbage) int { return max(len(g.commits)-gcVersionsPerWrite, 0) }
		err := p.db.writeUnchecked(ctx, keys, func(i int, b *kv.Batch) {
			for _, commit := range part[i].commits[remaining(&part[i]):] {
				b.DeleteWrite(keys[i], commit)
			}
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		rows = rows[len(part):]
		for _, g := range part {
			n := remaining(&g)
			if p.db.counters.gcVersions.Add(uint64(len(g.commits) - n)); n > 0 {
				rows = append(rows, garbage{g.key, g.commits[:n]})
			}
		}
	}
	return nil
}

// writeUnchecked makes changes that do not depend on their rows, without reading those if the store allows.
func (db *DB) writeUnchecked(ctx context.Context, keys [][]byte, change func(i int, b *kv.Batch)) error {
	store, ok := db.store.(kv.Atomic)
	if !ok {
		return db.updateSurely(ctx, keys, func(i int, _ *kv.Row, b *kv.Batch) error {
			change(i, b)
			return nil
		})
	}
	b := make(kv.Batch, 0, len(keys))
	for i := range keys {
		change(i, &b)
	}
	return definite(store.Apply(b, kv.Buffered))
}
