package pebble

import (
	"hash/crc32"
	"sync/atomic"

	"github.com/percodb/percodb/kv"
)

// maxHotBatch is the largest batch whose rows may be hot.
const maxHotBatch = 64

// hotLocks remembers the rows whose locks have recently changed.
//
// Pebble keeps every overwritten value of a key until a flush, and walks through them one by one
// behind a deletion. On a row that is locked again and again, that would be most of the cost of
// a read, so a read of one of these rows seeks around the lock instead.
type hotLocks [1024]atomic.Pointer[hotLock]

type hotLock struct {
	key    string
	locked bool // As of the last write that has returned.
}

func (h *hotLocks) slot(key []byte) *atomic.Pointer[hotLock] {
	return &h[crc32.ChecksumIEEE(key)%uint32(len(h))]
}

func (h *hotLocks) find(key []byte) *hotLock {
	if l := h.slot(key).Load(); l != nil && l.key == string(key) {
		return l
	}
	return nil
}

// follow notes a batch that has just entered Pebble. It requires the store's writeMu.
func (h *hotLocks) follow(b kv.Batch) {
	for i := range b {
		m, locked := &b[i], b[i].Op == kv.PutLock
		if !locked && m.Op != kv.DeleteLock {
			continue
		}
		if old := h.find(m.Key); old != nil && old.locked != locked {
			h.slot(m.Key).Store(&hotLock{old.key, locked})
		} else if old == nil && len(b) <= maxHotBatch {
			h.slot(m.Key).Store(&hotLock{string(m.Key), locked})
		}
	}
}
