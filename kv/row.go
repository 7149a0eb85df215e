package kv

// Write is one committed version of a row.
type Write struct {
	Commit  Timestamp // Zero if there is no write.
	Start   Timestamp // Names the two-phase commit that made it.
	Deleted bool
	Value   []byte
}

// Live reports whether the write gives the row a value.
func (w *Write) Live() bool { return w.Commit != 0 && !w.Deleted }

// Lock is a prewritten value, waiting for its transaction's outcome.
type Lock struct {
	Start   Timestamp // Names the transaction.
	Primary []byte    // The row that decides the outcome.
	Deleted bool
	Value   []byte

	// The rest counts only on the primary.
	Node      uint64    // The process that is committing.
	Expires   Timestamp // Anyone may roll the transaction back after this.
	MinCommit Timestamp // A reader has passed the lock, relying on a commit no earlier than this.
	Firm      bool      // Readers must wait, and not raise MinCommit.
}

// Stamp names one of a row's stamp columns.
type Stamp uint8

const (
	// SharedAt is the latest commit that held a shared lock on the row without writing it.
	SharedAt Stamp = iota
	// ExclusiveAt is the same for an exclusive lock.
	ExclusiveAt
	// RolledBack is the latest start among the transactions rolled back with this row as primary.
	RolledBack

	stampCount
)

// Stamps holds a row's stamp columns, zero where unset.
type Stamps [stampCount]Timestamp

// Row is a row's lock and stamps as they are now, and its newest write within a Window.
type Row struct {
	Key  []byte // Set by Scan and Update.
	Lock *Lock
	Write
	Stamps Stamps // Get may leave out RolledBack, and a scan all three unless its filter is All.
}

// Window says which of a row's history matters to a read.
type Window struct {
	// At hides later writes.
	At Timestamp
	// Since lets the store leave out a deletion or a stamp at or before it. It is at most At.
	Since Timestamp
}

// AsOf is the window of a plain read.
func AsOf(ts Timestamp) Window { return Window{At: ts, Since: ts} }

// Filter selects the rows of a scan. A locked row is always selected.
type Filter uint8

const (
	// Live selects the rows that have a value.
	Live Filter = iota
	// Changed selects the rows written or deleted after Since.
	Changed
	// All selects the rows with a write or a stamp.
	All
)

// Range describes a scan.
type Range struct {
	Lo, Hi  []byte
	Reverse bool
	Filter  Filter
	Window
}

// Selects reports whether the scan returns a row.
func (r *Range) Selects(row *Row) bool {
	switch {
	case row.Lock != nil:
		return true
	case r.Filter == Live:
		return row.Live()
	case r.Filter == Changed:
		return row.Commit > r.Since
	default:
		return row.Commit != 0 || row.Stamps != Stamps{}
	}
}

// Successor returns a new slice with the first key after key.
func Successor(key []byte) []byte { return append(key[:len(key):len(key)], 0) }
