package program

import (
	"context"
	"encoding/binary"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/txn"
)

// maxRunningEvents bounds the events that one node runs at once.
const maxRunningEvents = 16

// lastRunKey holds the time of an event's last run. A node claims a run by
// committing its time there, so each run happens at most once. The key is not a
// definition, since a new catalog at each run would discard every plan.
func lastRunKey(event *catalog.Event) []byte {
	return []byte("ce" + syntax.Quote(event.Database) + strings.ToLower(event.Name))
}

func lastRun(ctx context.Context, t *txn.Txn, event *catalog.Event) (time.Time, error) {
	stored, found, err := t.Get(ctx, lastRunKey(event))
	if err != nil || !found || len(stored) != 8 {
		return time.Time{}, err
	}
	// A record from before the event was created is of one in a dropped database.
	if at := time.Unix(int64(binary.BigEndian.Uint64(stored)), 0); at.Unix() >= event.Created.Unix() {
		return at, nil
	}
	return time.Time{}, nil
}

// LastRun returns when an event last ran, or the zero time.
func LastRun(ctx *sql.Context, event *catalog.Event) (time.Time, error) {
	return lastRun(ctx, session.Of(ctx).Txn, event)
}

// DeleteEvent removes an event and the record of its last run.
func DeleteEvent(ctx context.Context, t *txn.Txn, editor catalog.Editor, event *catalog.Event) error {
	if err := t.Delete(ctx, lastRunKey(event)); err != nil {
		return err
	}
	return editor.DeleteEvent(ctx, event.Database, event.Name)
}

// scheduler looks at the events once a second.
type scheduler struct {
	services *session.Services
	workers  sync.WaitGroup
	// running holds the last-run keys of the events that this node is running.
	running sync.Map
	slots   chan struct{}

	catalog *catalog.Catalog
	// handled has, for each event of catalog, the last run that a worker was given.
	handled map[*catalog.Event]time.Time
}

// StartEvents runs events while event_scheduler is ON. Its result stops them,
// and waits.
func StartEvents(services *session.Services) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &scheduler{services: services, slots: make(chan struct{}, maxRunningEvents)}
	s.workers.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
				if services.Globals.Get("event_scheduler") == "ON" {
					s.dispatch(ctx, now)
				}
			}
		}
	})
	return func() {
		cancel()
		s.workers.Wait()
	}
}

func dueRun(event *catalog.Event, now time.Time) (due time.Time, more bool) {
	zone, err := session.ParseZone(event.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	return schedule(event, zone, now)
}

func (s *scheduler) dispatch(ctx context.Context, now time.Time) {
	if newest := s.services.Catalogs.Newest(); newest != s.catalog {
		handled := map[*catalog.Event]time.Time{}
		for _, event := range newest.Events("") {
			if event.Enabled {
				handled[event] = s.handled[event]
			}
		}
		s.catalog, s.handled = newest, handled
	}
	for event, last := range s.handled {
		due, _ := dueRun(event, now)
		if !due.After(last) || len(s.slots) == cap(s.slots) {
			continue
		}
		key := string(lastRunKey(event))
		if _, busy := s.running.LoadOrStore(key, true); busy {
			continue
		}
		s.handled[event] = due
		s.slots <- struct{}{}
		s.workers.Go(func() {
			if err := s.perform(ctx, event, now); err != nil && ctx.Err() == nil {
				s.services.Log.WithError(err).WithField("event", event.Database+"."+event.Name).Error("an event failed")
			}
			s.running.Delete(key)
			<-s.slots
		})
	}
}

func (s *scheduler) perform(ctx context.Context, seen *catalog.Event, now time.Time) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	var claimed *catalog.Event
	err = s.services.DB.Update(ctx, func(t *txn.Txn) (err error) {
		claimed, err = s.claim(ctx, t, seen, now)
		return err
	})
	if err != nil || claimed == nil {
		return err
	}
	return s.run(ctx, claimed)
}

// claim takes the run that is due, and returns the event as it is now, or nil
// if there is nothing to run. It retires an event that has no further run.
func (s *scheduler) claim(ctx context.Context, t *txn.Txn, seen *catalog.Event, now time.Time) (*catalog.Event, error) {
	if err := t.Lock(ctx, lastRunKey(seen), txn.Exclusive, txn.Block); err != nil {
		return nil, err
	}
	definitions, err := s.services.Catalogs.At(ctx, t.View())
	if err != nil {
		return nil, err
	}
	event, ok := definitions.Event(seen.Database, seen.Name)
	if !ok || !event.Enabled {
		return nil, nil
	}
	last, err := lastRun(ctx, t, event)
	if err != nil {
		return nil, err
	}
	due, more := dueRun(event, now)
	claimed := event
	if !due.After(last) || due.Before(event.Altered) {
		claimed = nil
	} else if err := t.Put(ctx, lastRunKey(event), binary.BigEndian.AppendUint64(nil, uint64(due.Unix()))); err != nil {
		return nil, err
	}
	editor := catalog.NewEditor(s.services.DB, t)
	switch {
	case more:
		return claimed, nil
	case event.Preserve:
		retired := *event
		retired.Enabled = false
		return claimed, editor.PutEvent(ctx, &retired)
	}
	return claimed, DeleteEvent(ctx, t, editor, event)
}

func (s *scheduler) run(parent context.Context, event *catalog.Event) error {
	background, closeSession := s.services.Background()
	defer closeSession()
	ctx := background.Context()
	ctx.Context = parent
	definer, err := s.services.Definer(ctx, event.Definer)
	if err != nil {
		return err
	}
	if err := definer.Require(sql.PrivilegeType_Event, event.Database, "", ""); err != nil {
		return err
	}
	if err := background.SetVariable("time_zone", event.TimeZone); err != nil {
		return err
	}
	p, err := load(background, event, event.Database, event.Body, event.Origin, (*parser).parseBody)
	if err != nil {
		return err
	}
	return p.activate(ctx, nil).run(definer, nil)
}
