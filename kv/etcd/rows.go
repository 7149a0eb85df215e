package etcd

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/percodb/percodb/kv"
)

const (
	// maxRaces bounds how often an update is tried again because another changed its rows first.
	maxRaces = 1000
	// deleteRows is how many rows one request of DeleteRange removes, since every node is told of each key.
	deleteRows = 2048
)

// Get implements kv.Store.
func (s *Store) Get(ctx context.Context, key []byte, w kv.Window) (kv.Row, error) {
	if _, err := s.copy.catchUp(ctx); err != nil {
		return kv.Row{}, err
	}
	return s.copy.rows.Get(ctx, key, w)
}

// Scan implements kv.Store.
func (s *Store) Scan(ctx context.Context, r kv.Range) kv.Cursor {
	if _, err := s.copy.catchUp(ctx); err != nil {
		return failedCursor{err}
	}
	return s.copy.rows.Scan(ctx, r)
}

type failedCursor struct{ err error }

func (failedCursor) Next() *kv.Row { return nil }
func (c failedCursor) Err() error  { return c.err }
func (failedCursor) Close()        {}

// History implements kv.Store.
func (s *Store) History(ctx context.Context, lo, hi []byte, visit func([]byte, kv.Write) bool) error {
	if _, err := s.copy.catchUp(ctx); err != nil {
		return err
	}
	return s.copy.rows.History(ctx, lo, hi, visit)
}

// EstimateSize implements kv.Store.
func (s *Store) EstimateSize(ctx context.Context, lo, hi []byte) (uint64, error) {
	return s.copy.rows.EstimateSize(ctx, lo, hi)
}

// Update implements kv.Store. Every write is synced. It takes a round trip for each 40 rows or so.
func (s *Store) Update(ctx context.Context, keys [][]byte, _ kv.Durability, step kv.Step) error {
	for done, races := 0, 0; done < len(keys); {
		r, n, err := s.plan(ctx, keys, done, step)
		if err != nil {
			return err
		}
		if len(r.changes) > 0 {
			resp, err := s.send(ctx, r)
			if err != nil {
				return err
			}
			if !resp.Succeeded {
				if races++; races == maxRaces {
					return fmt.Errorf("%w: row %q keeps changing", kv.ErrUnavailable, keys[done])
				}
				continue
			}
		}
		done, races = done+n, 0
	}
	return nil
}

// plan runs step on as many rows, from first on, as fit in one request.
func (s *Store) plan(ctx context.Context, keys [][]byte, first int, step kv.Step) (r request, n int, err error) {
	revision, err := s.copy.catchUp(ctx)
	if err != nil {
		return r, 0, err
	}
	size := 0
	var b kv.Batch
	for i := first; i < len(keys); i++ {
		row, err := s.copy.rows.Head(keys[i])
		if b = b[:0]; err == nil {
			err = step(i, &row, &b)
		}
		if err != nil {
			return r, 0, err
		}
		changes, bytes := s.encode(b)
		if len(r.changes)+len(changes)+1 > maxOps || size+bytes > maxRequestBytes {
			if len(r.changes) == 0 {
				return r, 0, fmt.Errorf("a row of %d KiB is %w: the limit in a cluster is %d KiB", bytes>>10, kv.ErrTooLarge, maxRequestBytes>>10)
			}
			return r, i - first, nil
		}
		r.changes, size = append(r.changes, changes...), size+bytes
		if stripe := s.keys.stripe(keys[i]); len(changes) > 0 && !slices.Contains(r.otherwise, stripe) {
			r.conditions = append(r.conditions, clientv3.Compare(clientv3.ModRevision(stripe), "<", revision+1))
			r.changes, r.otherwise = append(r.changes, clientv3.OpPut(stripe, "")), append(r.otherwise, stripe)
		}
	}
	return r, len(keys) - first, nil
}

func (s *Store) encode(b kv.Batch) (changes []clientv3.Op, size int) {
	for i := range b {
		key, value := s.keys.cell(&b[i])
		if size += len(key) + len(value); value == nil {
			changes = append(changes, clientv3.OpDelete(key))
		} else {
			changes = append(changes, clientv3.OpPut(key, string(value)))
		}
	}
	return changes, size
}

// DeleteRange implements kv.Store.
func (s *Store) DeleteRange(ctx context.Context, lo, hi []byte) error {
	for bytes.Compare(lo, hi) < 0 {
		end, count := hi, 0
		for row, err := range kv.Rows(s.Scan(ctx, kv.Range{Lo: lo, Hi: hi, Filter: kv.All, Window: kv.Window{At: kv.MaxTimestamp}})) {
			if err != nil {
				return err
			}
			if count++; count > deleteRows {
				end = bytes.Clone(row.Key)
				break
			}
		}
		if err := s.sendSurely(ctx, clientv3.OpDelete(s.keys.row(lo), clientv3.WithRange(s.keys.row(end)))); err != nil {
			return err
		}
		lo = end
	}
	return nil
}
