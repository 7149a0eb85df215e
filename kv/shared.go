package kv

import (
	"context"
	"errors"
)

var (
	// ErrUnavailable means that a shared store did not answer.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrExpelled means that this process is no longer a member of a shared store. The others have
	// released its locks, and it can do nothing more until it opens the store again.
	ErrExpelled = errors.New("this node has lost its place in the cluster")
)

// Shared is a store that several processes, its nodes, use at once. It also does the job of
// Percolator's lock service: it knows which nodes are alive, and no write of one that is not
// takes effect.
//
// Records are always current. Rows may lag behind other nodes' writes, but only as a prefix of one
// order that all writes have, and never behind a write, record or notice that this node has seen.
type Shared interface {
	Store

	// Node names this process. No other has had the name.
	Node() uint64

	// Expelled is closed when the node has lost its place, or has been closed.
	Expelled() <-chan struct{}

	// Sync returns when this node has seen every write that returned, on any node, before the call.
	Sync(ctx context.Context) error

	// Raise sets a record that holds a number to last, if it is below first. Otherwise it returns false
	// and the number. Unlike UpdateRecord, it need not fail because another node came first.
	Raise(ctx context.Context, name string, first, last uint64) (raised bool, found uint64, err error)

	// Post puts up, changes or withdraws this node's notices, in order, and returns when Follow has
	// told of that. Notices are withdrawn when their node is expelled.
	Post(ctx context.Context, notices []Notice) error

	// Follow calls tell with every node's notices in the order first posted, and from then on with
	// each change, in the same order on all nodes. tell must not block. Follow is called once.
	Follow(tell func(Notice))
}

// Notice is a message to all nodes.
type Notice struct {
	Node  uint64 // Set by the store.
	ID    uint64
	Value []byte // Empty withdraws the notice.
}
