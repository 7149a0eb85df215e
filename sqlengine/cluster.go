package sqlengine

import (
	"context"
	"time"

	"github.com/percodb/percodb/txn"
)

// followInterval is how soon an idle node learns of other nodes' events.
const followInterval = time.Second

// catchUp makes other nodes' definitions and grants the newest known here. Outside a cluster they always are.
func (e *Engine) catchUp(ctx context.Context) error {
	if !e.services.DB.InCluster() {
		return nil
	}
	t := e.services.DB.Begin(txn.Options{ReadOnly: true, Background: true})
	defer t.Rollback()
	_, err := e.services.Catalogs.At(ctx, t.View())
	return err
}

// followCluster catches up until the engine closes.
func (e *Engine) followCluster() {
	for ticks := time.Tick(followInterval); e.services.DB.InCluster(); {
		select {
		case <-e.ctx.Done():
			return
		case <-ticks:
			_ = e.catchUp(e.ctx) // Statements report a store that is out of reach.
		}
	}
}
