package kvtest

import (
	"context"

	"github.com/percodb/percodb/kv"
)

// RowAtomic wraps a store so that it offers only what the contract demands: it is neither kv.Atomic
// nor kv.Spiller, and changes the rows of an update one at a time.
type RowAtomic struct {
	kv.Store
	// Around, if set, is given each row's update to run. It may delay it, repeat it, skip it, or fail.
	Around func(ctx context.Context, key []byte, update func() error) error
}

// Update implements kv.Store.
func (s RowAtomic) Update(ctx context.Context, keys [][]byte, d kv.Durability, step kv.Step) (err error) {
	for i := 0; i < len(keys) && err == nil; i++ {
		update := func() error {
			return s.Store.Update(ctx, keys[i:i+1], d, func(_ int, row *kv.Row, b *kv.Batch) error { return step(i, row, b) })
		}
		if s.Around == nil {
			err = update()
		} else {
			err = s.Around(ctx, keys[i], update)
		}
	}
	return err
}
