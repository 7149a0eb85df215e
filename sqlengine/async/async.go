// Package async runs ASYNC triggers as observers.
//
// A table with such triggers is one observer source, named in each of them. Its rows are marked by
// their keys without the index's prefix, so marks outlive TRUNCATE and RENAME, and hold stored
// records, which later definitions of the table can read unless they rewrite it.
package async

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/table"
)

const (
	workersVariable = "percodb_observer_workers"
	// pauseGrace is how long a smaller pool waits for the runs in flight before it cancels them.
	pauseGrace = 10 * time.Second
)

// Triggers is the ASYNC triggers of one engine. It implements session.Observers.
type Triggers struct {
	services *session.Services
	pool     *observer.Pool
	observed atomic.Pointer[observedTables]
}

// observedTables are the tables of one catalog that have ASYNC triggers.
type observedTables struct {
	catalog  *catalog.Catalog
	bySource map[observer.SourceID]*catalog.Table
}

// Open adds ASYNC triggers, with their function and system tables, to an engine's services, which
// must be complete otherwise, and starts them.
func Open(services *session.Services) (_ *Triggers, err error) {
	a := &Triggers{services: services}
	a.pool, err = observer.Open(services.DB, observer.Config{Bind: a.bind, OnError: func(err error) { services.Log.Error(err) }})
	if err != nil {
		return nil, fmt.Errorf("look for the pending work of ASYNC triggers: %w", err)
	}
	services.Observers = a
	services.Functions["wait_for_triggers"] = a.waitFunction()
	services.SystemTables = append(services.SystemTables, a.statusTable(), a.failuresTable())
	return a, errors.Join(
		a.services.Globals.Watch("percodb_observer_max_depth", func(v any) error {
			a.pool.SetMaxDepth(int(v.(int64)))
			return nil
		}),
		a.services.Globals.Watch(workersVariable, func(v any) error {
			a.pool.SetWorkers(int(v.(int64)))
			return nil
		}),
	)
}

// AfterSet waits until a global variable that has just been set is in force.
func AfterSet(ctx *sql.Context, name string) error {
	s := session.Of(ctx)
	if pool := s.Services.Observers.Pool(); name == workersVariable && (s.Txn == nil || !pool.Runs(s.Txn)) {
		if err := pool.Settle(ctx, pauseGrace); err != nil {
			return err
		}
		return pool.PauseCluster(ctx)
	}
	return nil
}

// Close stops the workers. Their work stays pending.
func (a *Triggers) Close() { a.pool.Close() }

// Pool returns the workers.
func (a *Triggers) Pool() *observer.Pool { return a.pool }

// tables returns a catalog's observed tables by source.
func (a *Triggers) tables(c *catalog.Catalog) map[observer.SourceID]*catalog.Table {
	if known := a.observed.Load(); known != nil && known.catalog == c {
		return known.bySource
	}
	bySource := map[observer.SourceID]*catalog.Table{}
	for _, db := range c.Databases() {
		for _, def := range c.Tables(db.Name) {
			if source, ids := table.Observers(def); len(ids) > 0 {
				bySource[source] = def
			}
		}
	}
	a.observed.Store(&observedTables{c, bySource})
	return bySource
}
