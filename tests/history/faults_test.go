package history_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/kvtest"
	"github.com/percodb/percodb/kv/pebble"
)

// lockTTL is short enough for a stalled commit to outlast it.
const lockTTL = 60 * time.Millisecond

var errInjected = errorfs.ErrInjected

// dice is the one source of chance in a simulation.
type dice struct {
	mu   sync.Mutex
	rand *rand.Rand
}

func (d *dice) intN(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rand.IntN(n)
}

func (d *dice) oneIn(n int) bool { return d.intN(n) == 0 }

// faults delays and fails the calls to a store. Time is simulated, so the delays cost nothing, and
// decide the interleaving.
type faults struct {
	*dice
	on      atomic.Bool
	failLog atomic.Bool
}

func (f *faults) strikes(oneIn int) bool { return f.on.Load() && f.oneIn(oneIn) }

func (f *faults) nap(ctx context.Context, limit time.Duration) {
	select {
	case <-time.After(time.Duration(f.intN(int(limit)))):
	case <-ctx.Done():
	}
}

func (f *faults) delay(ctx context.Context) {
	if f.strikes(30) {
		f.nap(ctx, 2*lockTTL)
	}
	f.nap(ctx, time.Millisecond)
}

// abandonment marks the context of a commit that loses the store after some row updates.
type abandonment struct{}

func (f *faults) aroundRow(ctx context.Context, _ []byte, update func() error) error {
	f.delay(ctx)
	if left, _ := ctx.Value(abandonment{}).(*atomic.Int32); left != nil && left.Add(-1) < 0 || f.strikes(200) {
		return errInjected
	}
	if !f.strikes(12) {
		return update()
	}
	if !f.oneIn(4) {
		if err := update(); err != nil {
			return err
		}
	}
	f.nap(ctx, 2*lockTTL)
	return kv.ErrOutcomeUnknown
}

// onFile fails reads of tables, and once asked to, a sync of the log.
func (f *faults) onFile(op errorfs.Op) error {
	switch {
	case op.Kind == errorfs.OpFileReadAt && strings.HasSuffix(op.Path, ".sst") && f.strikes(20):
		return errInjected
	case op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") && f.failLog.Load():
		return errInjected
	}
	return nil
}

// faultyStore has row atomicity alone.
type faultyStore struct {
	kvtest.RowAtomic
	kv.Spiller
	faults *faults
}

func newFaultyStore(s *pebble.Store, f *faults) faultyStore {
	return faultyStore{kvtest.RowAtomic{Store: s, Around: f.aroundRow}, s, f}
}

func (s faultyStore) Get(ctx context.Context, key []byte, w kv.Window) (kv.Row, error) {
	s.faults.nap(ctx, time.Millisecond)
	defer s.faults.nap(ctx, time.Millisecond)
	if s.faults.strikes(500) {
		return kv.Row{}, errInjected
	}
	return s.Store.Get(ctx, key, w)
}

func (s faultyStore) Scan(ctx context.Context, r kv.Range) kv.Cursor {
	s.faults.nap(ctx, time.Millisecond)
	return s.Store.Scan(ctx, r)
}

// atomicStore adds commits in one phase, which linger between being visible and being on disk.
type atomicStore struct {
	faultyStore
	inner *pebble.Store
}

func (s atomicStore) Apply(b kv.Batch, d kv.Durability) error {
	ctx := context.Background()
	if err := s.inner.Apply(b, kv.Buffered); err != nil {
		return err
	}
	s.faults.nap(ctx, 5*time.Millisecond)
	if err := kv.StoreNumber(ctx, s.inner, "sync", d, uint64(0)); err != nil {
		return errors.Join(kv.ErrOutcomeUnknown, err)
	}
	return nil
}

type quiet struct{}

func (quiet) Debugf(string, ...any) {}
func (quiet) Errorf(string, ...any) {}
