package txn

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

const (
	// presenceID is the notice that says a node is alive, and the oldest time that it reads at.
	// Every other notice is a request for a lock.
	presenceID       = 0
	presenceInterval = 2 * time.Second
)

// cluster is the peers of a node.
type cluster struct {
	db    *DB
	store kv.Shared
	locks *sharedLocks

	mu sync.Mutex // Guards the rest.
	// oldest has an entry for each live node, this one included.
	oldest map[uint64]oracle.Timestamp
	// promised is this node's own horizon: it has told the others, or will, that it reads nothing older.
	promised oracle.Timestamp
}

// join sets a database up as one node of a cluster.
func (db *DB) join(ctx context.Context, store kv.Shared) (err error) {
	c := &cluster{db: db, store: store, locks: newSharedLocks(ctx, db, store), oldest: make(map[uint64]oracle.Timestamp)}
	db.timeline, db.locks, db.peers = sharedTimeline{oracle.NewShared(store, db.cfg.Clock)}, c.locks, c
	store.Follow(c.tell)
	// A collector records its horizon and then looks for nodes. A node does the reverse, so one of
	// them sees the other.
	if err := c.announce(ctx, 0); err != nil {
		return err
	}
	if c.promised, err = kv.LoadNumber[oracle.Timestamp](ctx, store, horizonRecord); err != nil {
		return err
	}
	if db.opened, err = db.timeline.next(ctx); err != nil {
		return err
	}
	db.background.Go(func() { c.announceForever(ctx) })
	db.background.Go(c.locks.sweepForever)
	return nil
}

func (c *cluster) tell(n kv.Notice) {
	if n.ID != presenceID {
		c.locks.tell(n)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(n.Value) == 0 {
		delete(c.oldest, n.Node)
	} else {
		c.oldest[n.Node], _ = kv.DecodeNumber[oracle.Timestamp](n.Value) // Zero, on an error, stops GC.
	}
}

func (c *cluster) announce(ctx context.Context, oldest oracle.Timestamp) error {
	return c.store.Post(ctx, []kv.Notice{{ID: presenceID, Value: kv.EncodeNumber(oldest)}})
}

func (c *cluster) announceForever(ctx context.Context) {
	var announced oracle.Timestamp
	for {
		now, err := c.db.timeline.latest(ctx)
		if err == nil {
			c.db.gc.horizonMu.Lock()
			oldest := c.promise(c.db.oldestNeeded(now))
			c.db.gc.horizonMu.Unlock()
			if oldest != announced {
				if err = c.announce(ctx, oldest); err == nil {
					announced = oldest
				}
			}
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, kv.ErrExpelled) {
			c.db.cfg.OnError(fmt.Errorf("report to the cluster: %w", err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(presenceInterval):
		}
	}
}

func (c *cluster) promise(oldest oracle.Timestamp) oracle.Timestamp {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.promised = max(c.promised, oldest)
	return c.promised
}

func (c *cluster) self() uint64 { return c.store.Node() }

// alive needs no request: a node announces itself before it prewrites.
func (c *cluster) alive(node uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, alive := c.oldest[node]
	return alive
}

func (c *cluster) horizon() oracle.Timestamp { return c.promise(0) }

func (c *cluster) raiseHorizon(limit oracle.Timestamp) { c.promise(limit) }

func (c *cluster) agreeHorizon(ctx context.Context, limit oracle.Timestamp) (oracle.Timestamp, error) {
	limit = c.lowerToPeers(limit)
	_, err := kv.UpdateNumber(ctx, c.store, horizonRecord, func(old oracle.Timestamp) (oracle.Timestamp, error) {
		return max(old, limit), nil
	})
	if err == nil {
		err = c.store.Sync(ctx)
	}
	return c.lowerToPeers(limit), err
}

func (c *cluster) lowerToPeers(limit oracle.Timestamp) oracle.Timestamp {
	c.mu.Lock()
	defer c.mu.Unlock()
	for node, oldest := range c.oldest {
		if node != c.self() {
			limit = min(limit, oldest)
		}
	}
	return limit
}

// sharedTimeline is the timeline of a cluster. A snapshot may pass a commit in flight, which has
// then already prewritten its rows, so the reader finds it.
type sharedTimeline struct{ oracle *oracle.Shared }

func (t sharedTimeline) latest(ctx context.Context) (oracle.Timestamp, error) {
	return t.oracle.Latest(ctx)
}

func (t sharedTimeline) next(ctx context.Context) (oracle.Timestamp, error) {
	return t.oracle.Next(ctx)
}

func (t sharedTimeline) floor() oracle.Timestamp     { return t.oracle.Floor() }
func (t sharedTimeline) close(context.Context) error { return nil }
