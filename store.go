package percodb

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/etcd"
	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/sqlengine/admin"
	"github.com/percodb/percodb/txn"
	"github.com/percodb/percodb/txn/backup"
)

func openStore(ctx context.Context, opts Options, mustExist bool) (kv.Store, error) {
	if opts.Store == "" {
		return pebble.Open(pebble.Options{Dir: opts.Dir, InMemory: opts.Dir == "", CacheSize: opts.CacheSize, Log: opts.Log, MustExist: mustExist})
	}
	config, err := etcd.ParseURL(opts.Store)
	if err != nil {
		return nil, err
	}
	config.CacheSize, config.Log, config.MustExist = opts.CacheSize, opts.Log, mustExist
	return etcd.Open(ctx, config)
}

// openDB closes the store if it fails.
func openDB(store kv.Store, opts Options, manualGC bool) (*txn.DB, error) {
	config := txn.Config{ManualGC: manualGC, OnError: func(err error) { opts.Log.Error(err) }}
	if opts.Store == "" {
		config.SpillSize = max(int(opts.CacheSize/4), txn.DefaultSpillSize)
	}
	db, err := txn.Open(store, config)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return db, nil
}

// Expelled is closed when a node has lost its place in its cluster, after which its statements fail.
// Close it and open another to join again. Outside a cluster it is nil.
func (i *Instance) Expelled() <-chan struct{} {
	if shared, ok := i.db.Store().(kv.Shared); ok {
		return shared.Expelled()
	}
	return nil
}

// Backup writes a consistent copy of the running instance, without holding up its writers.
func (i *Instance) Backup(ctx context.Context, w io.Writer) error { return backup.Write(ctx, i.db, w) }

// Restore makes a new store, at opts.Dir or opts.Store, from a backup. It never changes a store that
// has been used. What a failure leaves cannot be opened; backup.Verify finds damage beforehand.
func Restore(ctx context.Context, opts Options, r io.Reader) (backup.Summary, error) {
	store, err := openStore(ctx, opts.withLog(), false)
	if err != nil {
		return backup.Summary{}, err
	}
	summary, err := backup.Restore(ctx, store, r)
	return summary, errors.Join(err, store.Close())
}

// Report is the result of Check.
type Report struct {
	// Faults describes what is wrong.
	Faults []string
	// LocksSettled counts the locks of interrupted commits, which are no fault. Check resolves them.
	LocksSettled uint64
}

// Check verifies the store at opts.Dir, which must not be in use, or at opts.Store: its checksums, its
// leftover locks, and its rows against their indexes and foreign keys. It runs no trigger or event.
// It calls progress before each table.
func Check(ctx context.Context, opts Options, progress func(done, tables int)) (report Report, err error) {
	opts = opts.withLog()
	store, err := openStore(ctx, opts, true)
	if err != nil {
		return report, err
	}
	if files, ok := store.(*pebble.Store); ok {
		damaged, err := files.VerifyChecksums(ctx)
		for _, fault := range damaged {
			report.Faults = append(report.Faults, fault.Error())
		}
		if err != nil || len(damaged) > 0 {
			return report, errors.Join(err, store.Close())
		}
	}
	db, err := openDB(store, opts, true)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if report.LocksSettled, err = db.SettleLocks(ctx); err != nil {
		return report, fmt.Errorf("resolve leftover locks: %w", err)
	}
	report.Faults, err = admin.Check(ctx, db, progress)
	return report, err
}
