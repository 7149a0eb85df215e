package txn

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/oracle"
)

// TxnInfo describes a transaction in progress on this process.
type TxnInfo struct {
	ID           uint64
	ConnectionID uint64 // Zero if it has no Owner.
	Isolation    Isolation
	ReadOnly     bool
	Background   bool
	Started      time.Time        // When it first locked a row or, failing that, was first listed.
	Snapshot     oracle.Timestamp // Zero if it has none.
	Writes       uint64
	Locks        uint64
}

// LockInfo describes a lock that is held or waited for.
type LockInfo struct {
	Key          []byte
	Mode         LockMode
	Granted      bool
	ConnectionID uint64
	TxnID        uint64 // Zero for a session lock.
	BlockedBy    uint64 // For a wait, a connection that is in its way.
}

// Stats counts what this process has done since Open.
type Stats struct {
	Commits         uint64 // Of transactions that wrote.
	TwoPhaseCommits uint64
	Rollbacks       uint64 // Of transactions that wrote.
	Conflicts       uint64
	Refreshes       uint64
	Retries         uint64 // Statements run again.
	Deadlocks       uint64
	LockWaits       uint64
	LockWaitTime    time.Duration
	LocksResolved   uint64 // Prewrites of others that were rolled forward or back.
	GCRuns          uint64
	GCVersions      uint64 // Versions removed.
	GCRanges        uint64 // Dropped ranges removed.
	GCHorizon       oracle.Timestamp
}

type counters struct {
	commits, twoPhaseCommits, rollbacks, conflicts, refreshes, retries atomic.Uint64
	deadlocks, lockWaits, lockWaitNanos, locksResolved                 atomic.Uint64
	gcRuns, gcVersions, gcRanges, gcHorizon                            atomic.Uint64
}

func (c *counters) waited(since time.Time) {
	c.lockWaits.Add(1)
	c.lockWaitNanos.Add(uint64(time.Since(since)))
}

// Stats returns the counters.
func (db *DB) Stats() Stats {
	c := &db.counters
	return Stats{
		Commits:         c.commits.Load(),
		TwoPhaseCommits: c.twoPhaseCommits.Load(),
		Rollbacks:       c.rollbacks.Load(),
		Conflicts:       c.conflicts.Load(),
		Refreshes:       c.refreshes.Load(),
		Retries:         c.retries.Load(),
		Deadlocks:       c.deadlocks.Load(),
		LockWaits:       c.lockWaits.Load(),
		LockWaitTime:    time.Duration(c.lockWaitNanos.Load()),
		LocksResolved:   c.locksResolved.Load(),
		GCRuns:          c.gcRuns.Load(),
		GCVersions:      c.gcVersions.Load(),
		GCRanges:        c.gcRanges.Load(),
		GCHorizon:       oracle.Timestamp(c.gcHorizon.Load()),
	}
}

// Transactions lists this process's transactions that have begun work, by ID.
func (db *DB) Transactions() []TxnInfo {
	var infos []TxnInfo
	db.registry.each(func(e *registration) {
		info := TxnInfo{
			ID:         db.identify(e),
			Isolation:  e.opts.Isolation,
			ReadOnly:   e.opts.ReadOnly,
			Background: e.opts.Background,
			Started:    oracle.Timestamp(e.started.Load()).Time(),
			Snapshot:   oracle.Timestamp(e.published.Load()),
			Writes:     e.writeCount.Load(),
			Locks:      e.lockCount.Load(),
		}
		if e.opts.Owner != nil {
			info.ConnectionID = e.opts.Owner.connectionID
		}
		infos = append(infos, info)
	})
	slices.SortFunc(infos, func(a, b TxnInfo) int { return cmp.Compare(a.ID, b.ID) })
	return infos
}

// Locks lists the locks held and waited for, by key and then in the order of its queue.
// The row locks of a transaction that has spilled appear as one.
func (db *DB) Locks() []LockInfo {
	infos, err := db.locks.list(context.Background(), nil)
	if err != nil {
		db.cfg.OnError(fmt.Errorf("list locks: %w", err))
	}
	slices.SortStableFunc(infos, func(a, b LockInfo) int { return bytes.Compare(a.Key, b.Key) })
	return infos
}
