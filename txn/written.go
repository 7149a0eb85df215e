package txn

import "context"

// Written returns the value that the transaction itself has given a row. It reads nothing committed.
func (t *Txn) Written(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	if !t.HasWrites() {
		return nil, false, nil
	}
	w, err := t.writes.get(ctx, key, t.writes.seq)
	return w.Value, w.Live(), err
}
