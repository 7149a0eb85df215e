package txn

import (
	"context"
	"time"
)

// Owner is a connection. It can hold session locks, which outlive its transactions. Its
// transactions never wait for them, and deadlock detection spans both.
type Owner struct {
	db           *DB
	connectionID uint64
	session      map[string]*hold
	id           uint64   // In a cluster, given with its first request.
	waiting      *request // Guarded by the locker.
}

// NewOwner returns the owner of a connection's locks.
func (db *DB) NewOwner(connectionID uint64) *Owner {
	return &Owner{db: db, connectionID: connectionID}
}

// Lock takes a session lock, or returns ErrLockTimeout. A negative timeout is no bound.
// Locks are not counted: one Unlock releases a key however often it was locked.
func (o *Owner) Lock(ctx context.Context, key []byte, mode LockMode, timeout time.Duration) error {
	weaker := o.session[string(key)]
	if weaker != nil && weaker.request.mode.covers(mode) {
		return nil
	}
	h := &hold{request: request{key: string(key), owner: o, mode: mode}, weaker: weaker}
	if err := o.db.acquireBlocking(ctx, &h.request, timeout); err != nil {
		return err
	}
	if o.session == nil {
		o.session = make(map[string]*hold)
	}
	o.session[h.request.key] = h
	return nil
}

// Unlock releases a session lock, if it is held.
func (o *Owner) Unlock(key []byte) {
	if h := o.session[string(key)]; h != nil {
		delete(o.session, string(key))
		o.db.locks.release(h.appendRequests(nil))
	}
}

// UnlockAll releases every session lock.
func (o *Owner) UnlockAll() {
	for key := range o.session {
		o.Unlock(asBytes(key))
	}
}

// Holder returns a connection that holds a lock on a key.
func (db *DB) Holder(ctx context.Context, key []byte) (connectionID uint64, held bool, err error) {
	infos, err := db.locks.list(ctx, append([]byte{}, key...))
	for _, info := range infos {
		if info.Granted {
			return info.ConnectionID, true, nil
		}
	}
	return 0, false, err
}
