package observer

import (
	"context"
	"sync"

	"github.com/percodb/percodb/txn"
)

// pauseKey is never written. In a cluster each batch guards it, and a node that pauses them all freezes it.
var pauseKey = []byte("op")

// clusterPause is this node's hold on pauseKey.
type clusterPause struct {
	mu    sync.Mutex // Guards owner.
	owner *txn.Owner
}

// PauseCluster stops the other nodes' workers too, if this pool has none, and returns when no batch of
// theirs is in flight. Otherwise it ends this node's pause, as the node's own end does.
func (p *Pool) PauseCluster(ctx context.Context) error {
	if !p.db.InCluster() {
		return nil
	}
	p.pause.mu.Lock()
	defer p.pause.mu.Unlock()
	if p.pause.owner == nil {
		p.pause.owner = p.db.NewOwner(0)
	}
	p.mu.Lock()
	paused := p.limit == 0
	p.mu.Unlock()
	if paused {
		return p.pause.owner.Lock(ctx, pauseKey, txn.Frozen, -1)
	}
	p.pause.owner.UnlockAll()
	return nil
}

// awaitUnpaused comes before a batch takes any other lock, or its snapshot.
func (p *Pool) awaitUnpaused(ctx context.Context, t *txn.Txn) error {
	if !p.db.InCluster() {
		return nil
	}
	t.SetLockTimeout(-1)
	return t.Guard(ctx, pauseKey, txn.Shared)
}
