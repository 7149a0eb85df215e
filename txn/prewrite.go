package txn

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/percodb/percodb/kv"
)

var errMetLock = errors.New("another transaction has prewritten the row")

// prewrite locks every written row, or fails if one has changed since it was checked.
func (c *committer) prewrite(ctx context.Context, heart *heartbeat) error {
	for ch, err := range chunks(c.written(ctx)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if c.primary == nil {
			c.primary = append([]byte{}, ch.keys[0]...)
			heart.start()
		}
		if err := c.prewriteChunk(ctx, ch); err != nil {
			return err
		}
	}
	return nil
}

func (c *committer) prewriteChunk(ctx context.Context, ch chunk) error {
	for {
		var metKey []byte
		var met *kv.Lock
		expires := c.db.wallClock().Add(c.db.cfg.LockTTL)
		err := c.db.updateSurely(ctx, ch.keys, func(i int, row *kv.Row, b *kv.Batch) error {
			w := &ch.rows[i].w
			switch checked := w.Start; {
			case lockedBy(row, c.start):
				return nil
			case row.Lock != nil:
				metKey, met = ch.keys[i], row.Lock
				return errMetLock
			case row.Stamps[kv.RolledBack] >= c.start && string(row.Key) == string(c.primary):
				return errRolledBack
			case checked != 0 && lastConflict(row, Exclusive) > checked:
				return c.db.conflict()
			}
			b.PutLock(row.Key, &kv.Lock{
				Start: c.start, Primary: c.primary, Deleted: w.Deleted, Value: w.Value,
				Node: c.db.peers.self(), Expires: expires,
			})
			return nil
		})
		if !errors.Is(err, errMetLock) {
			return err
		}
		if err := c.db.outwait(ctx, metKey, met, c.t.lockTimeout); err != nil {
			return err
		}
	}
}

// heartbeat keeps the primary's lock from expiring during a long commit.
type heartbeat struct {
	c     *committer
	mu    sync.Mutex // Held during a beat.
	timer *time.Timer
	ctx   context.Context
	end   context.CancelFunc
}

func (c *committer) newHeartbeat() *heartbeat {
	h := &heartbeat{c: c}
	h.ctx, h.end = context.WithCancel(context.Background())
	return h
}

func (h *heartbeat) start() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timer = time.AfterFunc(h.c.db.cfg.LockTTL/3, h.beat)
}

func (h *heartbeat) beat() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	db := h.c.db
	// If beats keep failing, the lock expires, and the commit finds that out.
	_ = h.c.amendPrimary(h.ctx, func(l *kv.Lock) { l.Expires = db.wallClock().Add(db.cfg.LockTTL) })
	h.timer.Reset(db.cfg.LockTTL / 3)
}

func (h *heartbeat) stop() {
	h.end()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		h.timer.Stop()
	}
}
