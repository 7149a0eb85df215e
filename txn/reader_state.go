package txn

import (
	"context"

	"github.com/percodb/percodb/oracle"
)

// Committed returns a reader that does not see the transaction's own writes.
func (r Reader) Committed() Reader {
	r.seq = 0
	return r
}

// Time returns the timestamp of the state that r reads.
func (r Reader) Time(ctx context.Context) (oracle.Timestamp, error) { return r.timestamp(ctx) }
