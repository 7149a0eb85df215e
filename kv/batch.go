package kv

// Op is a kind of change to one column.
type Op uint8

// The changes, with the fields of Mutation that each uses.
const (
	PutWrite    Op = iota // Write
	DeleteWrite           // Commit
	PutLock               // Lock
	DeleteLock
	PutStamp    // Stamp, Commit. A stamp only ever rises.
	DeleteStamp // Stamp
)

// Mutation is a change to one column of one row.
type Mutation struct {
	Op    Op
	Stamp Stamp
	Key   []byte
	Lock  *Lock
	Write
}

// Batch is a list of changes, applied in order. It aliases the slices that it is given.
type Batch []Mutation

// PutWrite adds a version to a row.
func (b *Batch) PutWrite(key []byte, w Write) {
	*b = append(*b, Mutation{Op: PutWrite, Key: key, Write: w})
}

// DeleteWrite removes a version that no reader needs. If that is a deletion, or not the
// newest, a store may go on returning it.
func (b *Batch) DeleteWrite(key []byte, commit Timestamp) {
	*b = append(*b, Mutation{Op: DeleteWrite, Key: key, Write: Write{Commit: commit}})
}

// PutLock sets or replaces a row's lock.
func (b *Batch) PutLock(key []byte, l *Lock) {
	*b = append(*b, Mutation{Op: PutLock, Key: key, Lock: l})
}

// DeleteLock removes a row's lock.
func (b *Batch) DeleteLock(key []byte) {
	*b = append(*b, Mutation{Op: DeleteLock, Key: key})
}

// PutStamp raises a stamp to ts, which must not be below its present value.
func (b *Batch) PutStamp(key []byte, s Stamp, ts Timestamp) {
	*b = append(*b, Mutation{Op: PutStamp, Key: key, Stamp: s, Write: Write{Commit: ts}})
}

// DeleteStamp removes a stamp that no reader needs. A store may go on returning it.
func (b *Batch) DeleteStamp(key []byte, s Stamp) {
	*b = append(*b, Mutation{Op: DeleteStamp, Key: key, Stamp: s})
}
