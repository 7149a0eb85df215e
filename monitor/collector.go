package monitor

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/txn"
)

// collector reads the engine's own counters at each scrape, so it costs nothing in between.
type collector struct{ services *session.Services }

// Describe sends nothing, since the metrics depend on the store.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	out.add("connections", "Open sessions.", float64(len(c.services.Processes())))
	out.add("query_memory_bytes", "Working memory of the running queries.", float64(c.services.Queries.Memory.Load()))
	out.transactions(c.services.DB)
	out.triggers(c.services.Observers.Pool())
	if store, ok := c.services.DB.Store().(interface{ Stats() pebble.Stats }); ok {
		out.storage(store.Stats())
	}
}

type sink chan<- prometheus.Metric

// add sends a counter if the name ends in _total, and else a gauge.
func (s sink) add(name, help string, value float64) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("percodb_"+name, help, nil, nil), kind, value)
}

func (s sink) transactions(db *txn.DB) {
	stats, open := db.Stats(), db.Transactions()
	var oldest time.Duration
	for _, t := range open {
		oldest = max(oldest, time.Since(t.Started))
	}
	s.add("transactions", "Transactions in progress.", float64(len(open)))
	s.add("oldest_transaction_seconds", "The age of the oldest of them, which holds GC back.", oldest.Seconds())
	s.add("commits_total", "Commits that wrote.", float64(stats.Commits))
	s.add("two_phase_commits_total", "Those of them in two phases.", float64(stats.TwoPhaseCommits))
	s.add("rollbacks_total", "Rollbacks of transactions that wrote.", float64(stats.Rollbacks))
	s.add("conflicts_total", "Transactions that failed because what they read had changed.", float64(stats.Conflicts))
	s.add("statement_retries_total", "Statements run again on a newer snapshot.", float64(stats.Retries))
	s.add("deadlocks_total", "Deadlocks broken.", float64(stats.Deadlocks))
	s.add("lock_waits_total", "Waits for a lock.", float64(stats.LockWaits))
	s.add("lock_wait_seconds_total", "Time spent in them.", stats.LockWaitTime.Seconds())
	s.add("locks_resolved_total", "Locks of other commits rolled forward or back.", float64(stats.LocksResolved))
	s.add("gc_passes_total", "Passes of garbage collection.", float64(stats.GCRuns))
	s.add("gc_versions_total", "Old versions removed.", float64(stats.GCVersions))
	s.add("gc_ranges_total", "Dropped tables and indexes removed.", float64(stats.GCRanges))
	s.add("gc_horizon_seconds", "The Unix time up to which the last pass collected.", float64(stats.GCHorizon.Time().Unix()))
}

func (s sink) triggers(pool *observer.Pool) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	tables, err := pool.Status(ctx)
	if err != nil {
		s <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	var sum observer.Status
	var lag time.Duration
	for _, t := range tables {
		sum.Pending, sum.Failing = sum.Pending+t.Pending, sum.Failing+t.Failing
		sum.Runs, sum.Failures = sum.Runs+t.Runs, sum.Failures+t.Failures
		if !t.Oldest.IsZero() {
			lag = max(lag, time.Since(t.Oldest))
		}
	}
	s.add("trigger_pending_rows", "Rows that ASYNC triggers have yet to handle.", float64(sum.Pending))
	s.add("trigger_failing_rows", "Those of them whose last run failed.", float64(sum.Failing))
	s.add("trigger_lag_seconds", "The age of the oldest pending change.", lag.Seconds())
	s.add("trigger_runs_total", "Committed runs of ASYNC triggers.", float64(sum.Runs))
	s.add("trigger_failures_total", "Runs that failed.", float64(sum.Failures))
}

func (s sink) storage(stats pebble.Stats) {
	s.add("disk_bytes", "The size of the store's files.", float64(stats.DiskBytes))
	s.add("row_cache_bytes", "Memory of cached rows.", float64(stats.RowCacheBytes))
	s.add("pebble_memtable_bytes", "Memory of recent writes.", float64(stats.MemtableBytes))
	s.add("pebble_block_cache_bytes", "Memory of cached blocks.", float64(stats.BlockCacheBytes))
	s.add("pebble_block_cache_hits_total", "Blocks found in that cache.", float64(stats.BlockHits))
	s.add("pebble_block_cache_misses_total", "Blocks read from files.", float64(stats.BlockMisses))
	s.add("pebble_log_bytes_total", "Bytes written to the log.", float64(stats.LogBytes))
	s.add("pebble_compactions_total", "Compactions.", float64(stats.Compactions))
	s.add("pebble_compaction_debt_bytes", "Bytes that compactions have yet to write.", float64(stats.CompactionDebt))
	s.add("pebble_read_amplification", "The sorted runs that an uncached read consults.", float64(stats.ReadAmplification))
}
