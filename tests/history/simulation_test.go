package history_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/tests/history"
	"github.com/percodb/percodb/txn"
)

var seeds = flag.Uint64("seeds", 24, "how many seeds TestSimulation runs")

const (
	clients   = 6
	lives     = 3
	lifeLimit = 3 * time.Second
)

// TestSimulation runs clients against a database that suffers delays, lost replies, abandoned commits,
// I/O errors, DDL, GC and crashes, and checks their history. The seed chooses the isolation level,
// the store's abilities and the faults.
func TestSimulation(t *testing.T) {
	var committed, unknown int
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &simulation{t: t, seed: seed, files: vfs.NewCrashableMem(), dice: &dice{rand: rand.New(rand.NewPCG(seed, 0))}}
				if seed%2 == 1 {
					s.isolation = txn.Serializable
				}
				for range lives {
					s.live()
				}
				s.recover()
				require.NoError(t, s.history.Check(s.isolation == txn.Serializable))
				committed += s.history.Count(history.Committed)
				unknown += s.history.Count(history.Unknown)
			})
		})
	}
	t.Logf("%d transactions committed, and %d had an unknown outcome", committed, unknown)
	require.Greater(t, committed, 2*unknown)
}

type simulation struct {
	*dice
	t         *testing.T
	seed      uint64
	isolation txn.Isolation
	files     *vfs.MemFS
	history   history.History
}

// process is the database between a start and a crash.
type process struct {
	*simulation
	db      *txn.DB
	faults  *faults
	crashed atomic.Bool
}

func (s *simulation) start() *process {
	p := &process{simulation: s, faults: &faults{dice: s.dice}}
	inner, err := pebble.Open(pebble.Options{
		Dir: "data", FS: errorfs.Wrap(s.files, errorfs.InjectorFunc(p.faults.onFile)),
		CacheSize: 2 << (10 + s.intN(12)), Log: quiet{}, OnFatal: func(error) {},
	})
	require.NoError(s.t, err)
	var store kv.Store = newFaultyStore(inner, p.faults)
	if s.seed/2%2 == 1 {
		store = atomicStore{newFaultyStore(inner, p.faults), inner}
	}
	cfg := txn.Config{LockTTL: lockTTL, GCLifeTime: 50 * time.Millisecond, ManualGC: true, OnError: func(error) {}}
	if s.seed%5 == 4 {
		cfg.SpillSize = 2500
	}
	p.db, err = txn.Open(store, cfg)
	require.NoError(s.t, err)
	return p
}

func (s *simulation) live() {
	p := s.start()
	p.faults.on.Store(true)
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	repeat := func(pause time.Duration, work func(context.Context) error) {
		wg.Go(func() {
			for p.faults.nap(ctx, pause); ctx.Err() == nil; p.faults.nap(ctx, pause) {
				if err := work(ctx); !p.crashed.Load() {
					assert.NotErrorIs(s.t, err, history.ErrAnomaly)
				}
			}
		})
	}
	for range clients {
		repeat(20*time.Millisecond, p.transact)
	}
	repeat(200*time.Millisecond, p.db.CollectGarbage)
	repeat(200*time.Millisecond, p.readHistory)
	repeat(lifeLimit, func(ctx context.Context) error {
		return p.db.Update(ctx, func(tx *txn.Txn) error { return rewriteTable(ctx, tx) })
	})

	p.crashSoon(ctx)
	stop()
	wg.Wait()
	if err := p.db.Close(); !p.faults.failLog.Load() {
		require.NoError(s.t, err)
	}
}

// crashSoon leaves the simulation with what a crash would of the files. Nothing done afterwards reaches them.
func (p *process) crashSoon(ctx context.Context) {
	p.faults.nap(ctx, lifeLimit)
	if p.oneIn(3) {
		p.faults.failLog.Store(true)
		p.faults.nap(ctx, lockTTL)
	}
	synctest.Wait()
	p.crashed.Store(true)
	p.files = p.files.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * p.intN(3), RNG: rand.New(rand.NewPCG(p.seed, 1))})
	p.faults.on.Store(false)
}

// recover ends the faults, and requires that everything can be read and that no lock outlives GC.
func (s *simulation) recover() {
	p, ctx := s.start(), context.Background()
	defer func() { require.NoError(s.t, p.db.Close()) }()
	time.Sleep(time.Second)
	for range 2 { // The second pass removes the rollback records that the first leaves.
		require.NoError(s.t, p.db.CollectGarbage(ctx))
	}
	everything := kv.Range{Hi: []byte("\xff\xff\xff"), Filter: kv.All, Window: kv.Window{At: kv.MaxTimestamp}}
	rows := 0
	for row, err := range kv.Rows(p.db.Store().Scan(ctx, everything)) {
		require.NoError(s.t, err)
		require.Nil(s.t, row.Lock)
		rows++
	}
	record := s.history.Begin()
	require.NoError(s.t, p.db.Update(ctx, func(tx *txn.Txn) error {
		table, err := openTable(ctx, tx, tx.View(), false)
		if err == nil {
			record.Ops, err = table.audit(ctx, tx.View())
		}
		return err
	}))
	s.history.End(record, history.Committed)
	require.LessOrEqual(s.t, rows, 2*lists+1, "GC left deleted or dropped rows")
}

// transact runs one random transaction, and records it.
func (p *process) transact(ctx context.Context) (err error) {
	record := p.history.Begin()
	tx := p.db.Begin(txn.Options{Isolation: p.isolation, TwoPhase: p.oneIn(4)})
	defer tx.Rollback()
	for n := 1 + p.intN(4); n > 0 && err == nil; n-- {
		var ops []history.Op
		statement := p.chooseStatement(tx)
		err = tx.Statement(ctx, func() (err error) {
			ops, err = statement(ctx)
			return err
		})
		if err == nil && !p.crashed.Load() {
			record.Ops = append(record.Ops, ops...)
		}
		p.faults.nap(ctx, 5*time.Millisecond)
	}
	outcome := history.Aborted
	if err == nil && !p.crashed.Load() {
		if p.oneIn(10) {
			left := new(atomic.Int32)
			left.Store(int32(p.intN(12)))
			ctx = context.WithValue(ctx, abandonment{}, left)
		}
		if err = tx.Commit(ctx); p.crashed.Load() || errors.Is(err, txn.ErrOutcomeUnknown) {
			outcome = history.Unknown
		} else if err == nil {
			outcome = history.Committed
		}
	}
	p.history.End(record, outcome)
	return err
}

func (p *process) chooseStatement(tx *txn.Txn) func(context.Context) ([]history.Op, error) {
	kind, list := p.intN(10), p.intN(lists)
	end, reverse := min(list+1+p.intN(2)*p.intN(4), lists), p.oneIn(2)
	return func(ctx context.Context) ([]history.Op, error) {
		table, err := openTable(ctx, tx, tx.View(), kind >= 4)
		switch {
		case err != nil:
			return nil, err
		case kind < 4:
			return table.read(ctx, tx.View(), list, end, reverse)
		case kind == 4:
			return nil, tx.Lock(ctx, table.rowKey(list, 0), txn.LockMode(p.intN(2)), txn.Block)
		case kind == 5:
			mark := tx.Mark()
			return nil, errors.Join(table.append(ctx, list, p.history.NewValue()), tx.RollbackTo(mark))
		}
		var ops []history.Op
		for ; list < end && err == nil; list++ {
			ops = append(ops, history.Op{Key: list, Value: p.history.NewValue()})
			err = table.append(ctx, list, ops[len(ops)-1].Value)
		}
		return ops, err
	}
}

// readHistory audits a recent past twice, with time for GC in between.
func (p *process) readHistory(ctx context.Context) error {
	tx := p.db.Begin(txn.Options{ReadOnly: true})
	defer tx.Rollback()
	past, err := tx.ViewAt(ctx, kv.At(time.Now().Add(-time.Duration(p.intN(60))*time.Millisecond)))
	if err != nil {
		return err
	}
	var audits [2]string
	for i := range audits {
		table, err := openTable(ctx, tx, past, false)
		if err != nil {
			return err
		}
		ops, err := table.audit(ctx, past)
		if err != nil {
			return err
		}
		audits[i] = fmt.Sprint(ops)
		p.faults.nap(ctx, 200*time.Millisecond)
	}
	if audits[0] != audits[1] {
		return fmt.Errorf("%w: the past changed from %s to %s", history.ErrAnomaly, audits[0], audits[1])
	}
	return nil
}
