package txn

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/percodb/percodb/kv"
)

// sequenceReserve is how many values one sync reserves, and so the most that a crash skips.
const sequenceReserve = 1024

// Sequence issues increasing numbers from 1, outside any transaction. It never repeats one, even
// after a crash, and skips none across a clean Close. The last it can issue is math.MaxUint64.
type Sequence struct {
	db     *DB
	record string

	// Invariant: last <= stored, the record's value, and Next has issued nothing above synced.
	// In a cluster the record is exactly the last value issued, and last is an observation to store.
	mu                   sync.Mutex
	loaded               bool
	last, stored, synced uint64
}

// Sequence returns the sequence with a key. Sequences and rows do not share keys.
func (db *DB) Sequence(key []byte) *Sequence {
	s, ok := db.sequences.Load(asString(key))
	if !ok {
		s, _ = db.sequences.LoadOrStore(string(key), &Sequence{db: db, record: sequencePrefix + string(key)})
	}
	return s.(*Sequence)
}

// sequenceKeys lists the sequences that have been used.
func (db *DB) sequenceKeys(ctx context.Context) ([][]byte, error) {
	records, err := db.store.Records(ctx, sequencePrefix)
	keys := make([][]byte, 0, len(records))
	for name := range records {
		keys = append(keys, []byte(strings.TrimPrefix(name, sequencePrefix)))
	}
	return keys, err
}

// Next reserves n consecutive values, and returns the first.
func (s *Sequence) Next(ctx context.Context, n uint64) (first uint64, err error) {
	err = s.change(ctx, kv.Synced, func(last uint64) (uint64, error) {
		if n > math.MaxUint64-last {
			return 0, ErrExhausted
		}
		first = last + 1
		return last + n, nil
	})
	return first, err
}

// Observe makes later values exceed one that the caller chose itself. That is durable, and known
// to other nodes, no later than the next commit.
func (s *Sequence) Observe(ctx context.Context, used uint64) error {
	if s.db.InCluster() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.last = max(s.last, used)
		s.db.observed.Store(s, nil)
		return nil
	}
	return s.change(ctx, kv.Buffered, func(last uint64) (uint64, error) { return max(last, used), nil })
}

// Peek returns the value that Next would, or math.MaxUint64 if there is none.
func (s *Sequence) Peek(ctx context.Context) (next uint64, err error) {
	last, err := s.issued(ctx)
	return min(last, math.MaxUint64-1) + 1, err
}

func (s *Sequence) issued(ctx context.Context) (issued uint64, err error) {
	err = s.change(ctx, kv.Buffered, func(last uint64) (uint64, error) {
		issued = last
		return last, nil
	})
	return issued, err
}

// Reset sets the next value, even to one already issued.
func (s *Sequence) Reset(ctx context.Context, next uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded, s.last = false, 0
	return definite(kv.StoreNumber(ctx, s.db.store, s.record, kv.Synced, max(next, 1)-1))
}

// Drop forgets the sequence, so that it starts from 1 again.
func (s *Sequence) Drop(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded, s.last = false, 0
	s.db.sequences.CompareAndDelete(strings.TrimPrefix(s.record, sequencePrefix), s)
	return kv.DeleteRecord(ctx, s.db.store, s.record, kv.Buffered)
}

// change raises the last value issued. The record is written only when its reserve runs out.
func (s *Sequence) change(ctx context.Context, d kv.Durability, raise func(last uint64) (uint64, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db.InCluster() {
		return s.changeShared(ctx, raise)
	}
	if !s.loaded {
		stored, err := kv.LoadNumber[uint64](ctx, s.db.store, s.record)
		if err != nil {
			return err
		}
		s.loaded, s.last, s.stored, s.synced = true, stored, stored, stored
	}
	last, err := raise(s.last)
	if err != nil {
		return err
	}
	if last > s.stored || d == kv.Synced && last > s.synced {
		ceiling := last + min(sequenceReserve, math.MaxUint64-last)
		if err := kv.StoreNumber(ctx, s.db.store, s.record, d, ceiling); err != nil {
			return err
		}
		if s.stored = ceiling; d == kv.Synced {
			s.synced = ceiling
		}
	}
	s.last = last
	return nil
}

// changeShared reserves nothing, so that values increase across nodes. A repeat only skips some.
func (s *Sequence) changeShared(ctx context.Context, raise func(last uint64) (uint64, error)) error {
	err := repeatInDoubt(ctx, func() error {
		_, err := kv.UpdateNumber(ctx, s.db.store, s.record, func(last uint64) (uint64, error) { return raise(max(last, s.last)) })
		return err
	})
	if err == nil {
		s.last = 0
		s.db.observed.Delete(s)
	}
	return definite(err)
}

func (db *DB) storeObservations(ctx context.Context) error {
	for s := range db.observed.Range {
		if _, err := s.(*Sequence).Peek(ctx); err != nil {
			return err
		}
	}
	return nil
}

// closeSequences gives back the values reserved and not issued.
func (db *DB) closeSequences(ctx context.Context) (err error) {
	err = db.storeObservations(ctx)
	for _, value := range db.sequences.Range {
		s := value.(*Sequence)
		s.mu.Lock()
		if s.loaded && s.last < s.stored {
			err = errors.Join(err, kv.StoreNumber(ctx, db.store, s.record, kv.Buffered, s.last))
		}
		s.loaded = false
		s.mu.Unlock()
	}
	return err
}
