package etcd

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
)

const (
	// The first load asks for pages of about loadPageBytes, and of at most maxLoadPage keys.
	loadPageBytes = 8 << 20
	maxLoadPage   = 32 << 10
	// applyRows bounds one batch of the load.
	applyRows = 4096
	// stallTimeout is how long a watch may lag, in silence, before another member is tried.
	stallTimeout = time.Second
)

// replica is the node's copy of the database. One goroutine changes it.
type replica struct {
	s    *Store
	rows *pebble.Store

	applied  atomic.Int64 // The revision that the copy shows.
	expected atomic.Int64 // The latest revision that a read must see.

	mu       sync.Mutex    // Guards the rest, and changes to applied.
	advanced chan struct{} // Closed and replaced when applied changes.
	records  map[string]*mvccpb.KeyValue
	notices  map[string]posted
	tell     func(kv.Notice)
}

// posted is a notice, and its place in the order in which they went up.
type posted struct {
	kv.Notice
	revision int64
}

func newReplica(s *Store, opts Options) (*replica, error) {
	rows, err := pebble.OpenTemporary(pebble.Options{CacheSize: opts.CacheSize, Log: s.log, OnFatal: s.expel})
	if err != nil {
		return nil, err
	}
	return &replica{
		s: s, rows: rows, advanced: make(chan struct{}),
		records: make(map[string]*mvccpb.KeyValue), notices: make(map[string]posted),
	}, nil
}

// load copies the database as of a revision.
func (r *replica) load(revision int64) error {
	from, end := string(r.s.keys), clientv3.GetPrefixRangeEnd(string(r.s.keys))
	for limit := 64; ; {
		ctx, cancel := r.s.attempt(r.s.life, time.Minute)
		page, err := r.s.client.Get(ctx, from, clientv3.WithRange(end), clientv3.WithRev(revision), clientv3.WithLimit(int64(limit)))
		cancel()
		if err != nil {
			return r.s.explain(r.s.life, err, kv.ErrUnavailable)
		}
		size := 1
		for _, pair := range page.Kvs {
			size += len(pair.Key) + len(pair.Value)
		}
		for part := range slices.Chunk(page.Kvs, applyRows) {
			if err := r.apply(part, revision); err != nil {
				return err
			}
		}
		if !page.More {
			return nil
		}
		from = string(kv.Successor(page.Kvs[len(page.Kvs)-1].Key))
		limit = min(max(limit*loadPageBytes/size, 1), 4*limit, maxLoadPage)
	}
}

// follow applies etcd's log until the node ends.
func (r *replica) follow() {
	for r.s.life.Err() == nil {
		if err := r.watch(); err != nil {
			r.s.expel(err)
		}
		select {
		case <-r.s.life.Done():
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// watch returns nil if it is worth watching again.
func (r *replica) watch() error {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(r.s.life))
	defer cancel()
	go r.cancelIfStalled(ctx, cancel)
	watcher := clientv3.NewWatcher(r.s.client) // Its own stream, and so perhaps another member.
	defer func() { _ = watcher.Close() }()     // It reports only the cancellation.
	node := r.s.keys.node(r.s.Node())
	var pairs []*mvccpb.KeyValue
	// etcd never splits a revision between responses.
	for resp := range watcher.Watch(ctx, string(r.s.keys), clientv3.WithPrefix(), clientv3.WithRev(r.applied.Load()+1)) {
		if resp.CompactRevision != 0 {
			return errors.New("etcd has compacted changes that it had not yet seen")
		}
		pairs = pairs[:0]
		for _, event := range resp.Events {
			if event.Type == mvccpb.DELETE && string(event.Kv.Key) == node {
				return errLeaseEnded
			}
			pairs = append(pairs, event.Kv)
		}
		if n := len(pairs); n > 0 {
			if err := r.apply(pairs, pairs[n-1].ModRevision); err != nil {
				return fmt.Errorf("update the local copy: %w", err)
			}
		}
	}
	return nil
}

func (r *replica) cancelIfStalled(ctx context.Context, cancel context.CancelFunc) {
	for {
		applied, expected := r.applied.Load(), r.expected.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(stallTimeout):
		}
		if applied < expected && r.applied.Load() == applied {
			cancel()
		}
	}
}

// apply takes changed keys, where an empty value is a deletion. Rows go first, so that whoever is told
// of a notice sees all the rows written before it.
func (r *replica) apply(pairs []*mvccpb.KeyValue, revision int64) error {
	var batch kv.Batch
	for _, pair := range pairs {
		if space, rest := r.split(pair); space == rowSpace {
			if err := decodeCell(&batch, rest, pair.Value); err != nil {
				return fmt.Errorf("key %q: %w", pair.Key, err)
			}
		}
	}
	if len(batch) > 0 {
		if err := r.rows.Apply(batch, kv.Buffered); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pair := range pairs {
		switch space, rest := r.split(pair); {
		case space == recordSpace && pair.Version == 0:
			delete(r.records, string(rest))
		case space == recordSpace:
			r.records[string(rest)] = pair
		case space == noticeSpace && len(rest) == 16:
			r.applyNotice(rest, pair)
		}
	}
	r.applied.Store(revision)
	close(r.advanced)
	r.advanced = make(chan struct{})
	return nil
}

func (r *replica) split(pair *mvccpb.KeyValue) (space byte, rest []byte) {
	if key := pair.Key[len(r.s.keys):]; len(key) > 0 {
		return key[0], key[1:]
	}
	return 0, nil
}

func (r *replica) applyNotice(name []byte, pair *mvccpb.KeyValue) {
	n := kv.Notice{Node: binary.BigEndian.Uint64(name), ID: binary.BigEndian.Uint64(name[8:]), Value: pair.Value}
	switch {
	case r.tell != nil:
		r.tell(n)
	case len(n.Value) == 0:
		delete(r.notices, string(name))
	default:
		r.notices[string(name)] = posted{n, pair.CreateRevision}
	}
}

// Follow implements kv.Shared. Notices posted together are told in order of ID.
func (s *Store) Follow(tell func(kv.Notice)) {
	r := s.copy
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range slices.SortedFunc(maps.Values(r.notices), func(a, b posted) int {
		return cmp.Or(cmp.Compare(a.revision, b.revision), cmp.Compare(a.ID, b.ID))
	}) {
		tell(p.Notice)
	}
	r.tell, r.notices = tell, nil
}

func (r *replica) expect(revision int64) {
	for old := r.expected.Load(); old < revision && !r.expected.CompareAndSwap(old, revision); {
		old = r.expected.Load()
	}
}

// catchUp waits for the copy to show all that is expected, and returns a revision that it shows.
func (r *replica) catchUp(ctx context.Context) (int64, error) {
	target := r.expected.Load()
	if applied := r.applied.Load(); applied >= target {
		return applied, r.s.Err()
	}
	for timeout := time.After(patience); ; {
		r.mu.Lock()
		applied, advanced := r.applied.Load(), r.advanced
		r.mu.Unlock()
		if applied >= target {
			return applied, nil
		}
		select {
		case <-advanced:
		case <-timeout:
			return 0, fmt.Errorf("%w: etcd has not sent its changes for %v", kv.ErrUnavailable, patience)
		case <-r.s.life.Done():
			return 0, r.s.Err()
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}
