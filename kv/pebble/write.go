package pebble

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/percodb/percodb/kv"
)

// Apply implements kv.Atomic.
func (s *Store) Apply(b kv.Batch, d kv.Durability) error {
	s.writeMu.Lock()
	return s.applyAndUnlock(b, d)
}

func (s *Store) applyAndUnlock(b kv.Batch, d kv.Durability) error {
	batch, err := s.submitRows(b, d)
	if err == nil {
		s.rows.Apply(b)
	}
	s.writeMu.Unlock()
	if err != nil {
		return err
	}
	return s.finish(batch, d)
}

// Update implements kv.Store. All of the rows change together, or none.
func (s *Store) Update(_ context.Context, keys [][]byte, d kv.Durability, step kv.Step) error {
	if len(keys) == 0 {
		return nil
	}
	lo, hi := slices.MinFunc(keys, bytes.Compare), kv.Successor(slices.MaxFunc(keys, bytes.Compare))
	s.writeMu.Lock()
	b, err := s.decide(keys, lo, hi, step)
	if err != nil || len(b) == 0 {
		s.writeMu.Unlock()
		return err
	}
	if d == kv.Buffered {
		return s.applyAndUnlock(b, d)
	}
	hidden := s.unsynced.add(lo, hi)
	batch, err := s.submitRows(b, d)
	s.writeMu.Unlock()
	if err == nil {
		err = s.finish(batch, d)
	}
	if err == nil {
		s.rows.Apply(b)
	}
	s.unsynced.settle(hidden, err)
	return err
}

func (s *Store) decide(keys [][]byte, lo, hi []byte, step kv.Step) (kv.Batch, error) {
	c := s.newCursor(kv.Range{Lo: lo, Hi: hi, Window: kv.Window{At: kv.MaxTimestamp}})
	defer c.Close()
	b := make(kv.Batch, 0, len(keys))
	bulk := len(keys) > maxHotBatch && slices.IsSortedFunc(keys, bytes.Compare)
	for i, key := range keys {
		if bulk {
			c.findAhead(key)
		} else {
			c.find(key, s.hot.find(key))
		}
		if c.Err() != nil {
			return nil, c.Err()
		}
		if err := step(i, &c.row, &b); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// DeleteRange implements kv.Store.
func (s *Store) DeleteRange(_ context.Context, lo, hi []byte) error {
	if bytes.Compare(lo, hi) >= 0 {
		return nil
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	batch := s.db.NewBatch()
	if err := batch.DeleteRange(appendPrefix(nil, rowSpace, lo), appendPrefix(nil, rowSpace, hi), nil); err != nil {
		return err
	}
	defer s.rows.Forget(lo, hi)
	if err := s.submit(batch, kv.Buffered); err != nil {
		return err
	}
	return s.finish(batch, kv.Buffered)
}

// submitRows requires writeMu.
func (s *Store) submitRows(b kv.Batch, d kv.Durability) (*pebble.Batch, error) {
	batch := s.encode(b)
	err := s.submit(batch, d)
	if err == nil {
		s.hot.follow(b)
	}
	return batch, err
}

// encode requires writeMu.
func (s *Store) encode(b kv.Batch) *pebble.Batch {
	size := 0
	for i := range b {
		if size += len(b[i].Key) + len(b[i].Value) + 32; b[i].Lock != nil {
			size += len(b[i].Lock.Primary) + len(b[i].Lock.Value) + 40
		}
	}
	batch := s.db.NewBatchWithSize(size)
	for i := range b {
		m := &b[i]
		col, value := lockColumn, s.value[:0]
		switch m.Op {
		case kv.PutWrite:
			col, value = writeColumn(m.Commit), kv.AppendWrite(value, &m.Write)
		case kv.DeleteWrite:
			col = writeColumn(m.Commit)
		case kv.PutLock:
			value = kv.AppendLock(value, m.Lock)
		case kv.PutStamp:
			col, value = stampColumn(m.Stamp), append(value, kv.EncodeNumber(m.Commit)...)
		case kv.DeleteStamp:
			col = stampColumn(m.Stamp)
		}
		s.key = appendCell(s.key[:0], m.Key, col)
		// Only an indexed batch can refuse an entry.
		if len(value) == 0 {
			_ = batch.Delete(s.key, nil)
		} else {
			_ = batch.Set(s.key, value, nil)
		}
		if cap(value) <= 1<<20 {
			s.value = value
		}
	}
	return batch
}

// submit gives a batch its place in the log, and makes it visible. It requires writeMu.
func (s *Store) submit(batch *pebble.Batch, d kv.Durability) error {
	return s.whileSound(func() error {
		if d == kv.Synced {
			return s.db.ApplyNoSyncWait(batch, pebble.Sync)
		}
		return s.db.Apply(batch, pebble.NoSync)
	})
}

// whileSound runs a write to the log, unless the store has stopped.
func (s *Store) whileSound(write func() error) (err error) {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	defer func() {
		// Pebble panics when its log has failed, and no caller may recover from that and go on.
		if cause := recover(); cause != nil {
			s.wedged.Store(true)
			err = s.fail(fmt.Errorf("%v", cause))
		}
	}()
	return write()
}

// finish waits for a submitted batch to be as durable as it asked, and frees it.
func (s *Store) finish(batch *pebble.Batch, d kv.Durability) error {
	if d == kv.Synced {
		if err := batch.SyncWait(); err != nil {
			return s.fail(err)
		}
	}
	return batch.Close()
}

// syncLog requires writeMu.
func (s *Store) syncLog() error {
	batch := s.db.NewBatch()
	if err := errors.Join(batch.LogData(nil, nil), s.submit(batch, kv.Synced)); err != nil {
		return err
	}
	return s.finish(batch, kv.Synced)
}

// Record implements kv.Store.
func (s *Store) Record(_ context.Context, name string) ([]byte, error) {
	if s.closed.Load() {
		return nil, kv.ErrClosed
	}
	value, closer, err := s.db.Get(appendPrefix(nil, recordSpace, []byte(name)))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value = bytes.Clone(value)
	return value, closer.Close()
}

// Records implements kv.Store.
func (s *Store) Records(_ context.Context, prefix string) (map[string][]byte, error) {
	it, err := s.db.NewIter(&pebble.IterOptions{
		LowerBound: appendPrefix(nil, recordSpace, []byte(prefix)),
		UpperBound: appendPrefix(nil, recordSpace+1, nil),
	})
	if err != nil {
		return nil, err
	}
	records := make(map[string][]byte)
	for ok := it.First(); ok && bytes.HasPrefix(it.Key()[1:], []byte(prefix)); ok = it.Next() {
		records[string(it.Key()[1:len(it.Key())-1])] = bytes.Clone(it.Value())
	}
	return records, it.Close()
}

// UpdateRecord implements kv.Store.
func (s *Store) UpdateRecord(ctx context.Context, name string, d kv.Durability, change func([]byte) ([]byte, error)) error {
	s.writeMu.Lock()
	batch, err := s.changeRecord(ctx, name, change)
	if err == nil {
		err = s.submit(batch, d)
	}
	s.writeMu.Unlock()
	if err != nil {
		return err
	}
	return s.finish(batch, d)
}

func (s *Store) changeRecord(ctx context.Context, name string, change func([]byte) ([]byte, error)) (*pebble.Batch, error) {
	value, err := s.Record(ctx, name)
	if err != nil {
		return nil, err
	}
	if value, err = change(value); err != nil {
		return nil, err
	}
	key, batch := appendPrefix(nil, recordSpace, []byte(name)), s.db.NewBatch()
	if value == nil {
		return batch, batch.Delete(key, nil)
	}
	return batch, batch.Set(key, value, nil)
}
