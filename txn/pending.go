package txn

import (
	"context"
	"errors"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

const chunkRows = 512

type outcomes map[oracle.Timestamp]int
type collector struct{}

func (db *DB) SetGCLifeTime(time.Duration)                                           {}
func (db *DB) collectForever(context.Context)                                        {}
func (t *Txn) holdHistory(context.Context, oracle.Timestamp, oracle.Timestamp) error { return nil }
func (t *Txn) settle(context.Context, *kv.Row, oracle.Timestamp) error               { return nil }
func (db *DB) outwait(context.Context, []byte, *kv.Lock, time.Duration) error {
	return errors.ErrUnsupported
}
func (t *Txn) commitInTwoPhases(context.Context) (oracle.Timestamp, error) {
	return 0, errors.ErrUnsupported
}
