package etcd

import (
	"bytes"
	"context"
	"fmt"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/percodb/percodb/kv"
)

// Record implements kv.Store.
func (s *Store) Record(ctx context.Context, name string) ([]byte, error) {
	return s.current(ctx, s.keys.record(name))
}

// current reads a key from etcd. Later reads of rows are at least as new.
func (s *Store) current(ctx context.Context, key string) ([]byte, error) {
	resp, err := s.get(ctx, key)
	if err != nil || len(resp.Kvs) == 0 {
		return nil, err
	}
	s.copy.expect(resp.Kvs[0].ModRevision)
	return resp.Kvs[0].Value, nil
}

// Records implements kv.Store.
func (s *Store) Records(ctx context.Context, prefix string) (map[string][]byte, error) {
	resp, err := s.get(ctx, s.keys.record(prefix), clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	records := make(map[string][]byte)
	for _, pair := range resp.Kvs {
		s.copy.expect(pair.ModRevision)
		records[string(pair.Key[len(s.keys.record("")):])] = pair.Value
	}
	return records, nil
}

// UpdateRecord implements kv.Store. It starts from the copy's value, which saves a round trip.
func (s *Store) UpdateRecord(ctx context.Context, name string, _ kv.Durability, change func([]byte) ([]byte, error)) error {
	if _, err := s.copy.catchUp(ctx); err != nil {
		return err
	}
	s.copy.mu.Lock()
	old := s.copy.records[name]
	s.copy.mu.Unlock()
	key := s.keys.record(name)
	for range maxRaces {
		r := request{otherwise: []string{key}}
		r.conditions = append(r.conditions, clientv3.Compare(clientv3.ModRevision(key), "=", old.GetModRevision()))
		value, refusal := change(old.GetValue())
		switch {
		case refusal != nil:
		case value == nil:
			r.changes = append(r.changes, clientv3.OpDelete(key))
		case old == nil || !bytes.Equal(value, old.Value):
			r.changes = append(r.changes, clientv3.OpPut(key, string(value)))
		}
		resp, err := s.send(ctx, r)
		if err != nil {
			return err
		} else if resp.Succeeded {
			return refusal
		}
		old = firstFound(resp)
	}
	return fmt.Errorf("%w: record %q keeps changing", kv.ErrUnavailable, name)
}

func firstFound(resp *clientv3.TxnResponse) *mvccpb.KeyValue {
	if found := resp.Responses[0].GetResponseRange().Kvs; len(found) > 0 {
		return found[0]
	}
	return nil
}

// Raise implements kv.Shared. Numbers are big-endian, so etcd's comparison of values orders them.
func (s *Store) Raise(ctx context.Context, name string, first, last uint64) (raised bool, found uint64, err error) {
	key := s.keys.record(name)
	// A comparison of values fails for a missing key.
	for _, below := range [...]clientv3.Cmp{
		clientv3.Compare(clientv3.Value(key), "<", string(kv.EncodeNumber(first))),
		clientv3.Compare(clientv3.CreateRevision(key), "=", 0),
	} {
		resp, err := s.send(ctx, request{[]clientv3.Cmp{below}, []clientv3.Op{clientv3.OpPut(key, string(kv.EncodeNumber(last)))}, []string{key}})
		if err != nil || resp.Succeeded {
			return err == nil, 0, err
		}
		if record := firstFound(resp); record != nil {
			found, err = kv.DecodeNumber[uint64](record.Value)
			return false, found, err
		}
	}
	return false, 0, nil
}

// Post implements kv.Shared.
func (s *Store) Post(ctx context.Context, notices []kv.Notice) error {
	var changes []clientv3.Op
	size := 0
	for i, n := range notices {
		if key := s.keys.notice(s.Node(), n.ID); len(n.Value) == 0 {
			changes = append(changes, clientv3.OpDelete(key))
		} else {
			changes = append(changes, clientv3.OpPut(key, string(n.Value), clientv3.WithLease(s.lease)))
		}
		size += len(n.Value)
		if i+1 == len(notices) || len(changes) == maxOps || size+len(notices[i+1].Value) > maxRequestBytes {
			if err := s.sendSurely(ctx, changes...); err != nil {
				return err
			}
			changes, size = nil, 0
		}
	}
	return nil
}
