package pebble

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// unsyncedRows lists the Synced updates that Pebble shows although they are not yet on disk.
// An update is listed before it becomes visible, so a reader that opens its iterator and then
// waits for those listed has seen nothing that a crash could take back.
type unsyncedRows struct {
	mu      sync.Mutex // Serializes changes to the list, which is copied on each.
	updates atomic.Pointer[[]*unsyncedUpdate]
}

type unsyncedUpdate struct {
	lo, hi []byte
	done   chan struct{}
	err    error // Set before done is closed.
}

func (u *unsyncedRows) list() []*unsyncedUpdate {
	if list := u.updates.Load(); list != nil {
		return *list
	}
	return nil
}

func (u *unsyncedRows) add(lo, hi []byte) *unsyncedUpdate {
	update := &unsyncedUpdate{lo: bytes.Clone(lo), hi: hi, done: make(chan struct{})}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.updates.Store(new(append(slices.Clone(u.list()), update)))
	return update
}

// settle ends the wait. An update that failed stays listed, so that its rows are never read.
func (u *unsyncedRows) settle(update *unsyncedUpdate, err error) {
	defer close(update.done)
	if err != nil {
		update.err = fmt.Errorf("a row cannot be read: %v", err) // The read's own outcome is not in doubt.
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.updates.Store(new(slices.DeleteFunc(slices.Clone(u.list()), func(o *unsyncedUpdate) bool { return o == update })))
}

func (u *unsyncedRows) await(lo, hi []byte) error {
	for _, update := range u.list() {
		if bytes.Compare(lo, update.hi) < 0 && bytes.Compare(update.lo, hi) < 0 {
			if <-update.done; update.err != nil {
				return update.err
			}
		}
	}
	return nil
}
