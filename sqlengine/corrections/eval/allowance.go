package eval

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// smallLength is the least that max_allowed_packet can be.
const smallLength = 1024

// Allowance bounds the values that one node computes. A node holds one value at
// a time, so the largest of each node's bounds what all of them can hold.
type Allowance struct {
	// Function names the node in messages.
	Function string

	run     uint64
	largest int
}

// Allows reports whether the node may make a value of so many bytes. One that
// is too long by itself is only NULL with a warning, as in MySQL.
func (a *Allowance) Allows(ctx *sql.Context, length int) (bool, error) {
	if length <= smallLength {
		return true, nil
	}
	s, limit := session.Of(ctx), MaxLength(ctx)
	if length > limit {
		return false, Warn(ctx, sqlerr.ResultTooLarge.New(a.Function, limit))
	}
	if a.run != s.RunID {
		a.run, a.largest = s.RunID, 0
	}
	if length <= a.largest {
		return true, nil
	}
	growth := length - a.largest
	if a.largest == 0 {
		before := s.ComputedBytes
		s.AfterStatement(func() { s.ComputedBytes = before })
	}
	a.largest, s.ComputedBytes = a.largest+growth, s.ComputedBytes+growth
	if atOnce := s.ValueMemory(); s.ComputedBytes > atOnce {
		return false, sqlerr.CapacityExceeded.New(atOnce, "computed values")
	}
	return true, nil
}

// AllowsDocument is Allows for a JSON document, which must also not be too deep.
func (a *Allowance) AllowsDocument(ctx *sql.Context, node any) (bool, error) {
	depth, length := jsondoc.Measure(node, MaxLength(ctx))
	if depth > jsondoc.MaxDepth {
		return false, sqlerr.JSONTooDeep.New()
	}
	if err := Interrupted(ctx); err != nil {
		return false, err
	}
	return a.Allows(ctx, length)
}
