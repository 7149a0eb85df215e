package dml

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// counter gives values to an AUTO_INCREMENT column.
type counter struct {
	column   int
	sequence *txn.Sequence
	convert  converter
	// [next, end) is reserved for the running statement. Clients work out the ids
	// of a multi-row INSERT from the first, so those must be consecutive.
	next, end uint64
	// previous is where next stood before the latest value was generated.
	previous uint64
}

func newCounter(db *txn.DB, def *catalog.Table) *counter {
	i := slices.IndexFunc(def.Columns, func(c *catalog.Column) bool { return c.AutoIncrement })
	if i < 0 {
		return nil
	}
	return &counter{column: i, sequence: db.Sequence(table.AutoIncrementKey(def)), convert: corrections.Assigner(nil, def.Columns[i].Type)}
}

// number returns a value of the column as an id, which is 0 unless it is positive.
func number(v any) uint64 {
	switch v := v.(type) {
	case float64:
		return uint64(max(v, 0))
	case float32:
		return uint64(max(v, 0))
	}
	n, unsigned, _ := value.Integer(v)
	if n < 0 && !unsigned {
		return 0
	}
	return uint64(n)
}

// wanted reports whether v asks for a new value.
func (c *counter) wanted(s *session.Session, v any) bool {
	n, _, isInteger := value.Integer(v)
	zero := isInteger && n == 0 || v == float64(0) || v == float32(0)
	return v == nil || zero && !s.Settings.SQLMode.Has(session.NoAutoValueOnZero)
}

// generate returns a new value, reserving enough for the rows that are known to follow. Past the type's range
// MySQL gives the greatest again, which is done here only if mayRepeat: where a duplicate is an error.
func (c *counter) generate(ctx *sql.Context, following int, mayRepeat bool) (any, error) {
	settings := &session.Of(ctx).Settings
	step, offset := settings.AutoIncrementStep, settings.AutoIncrementOffset
	if offset > step {
		offset = 1
	}
	if c.end-c.next < step {
		count := step * uint64(following+1)
		first, err := c.sequence.Next(ctx, count)
		if err != nil {
			return nil, err
		}
		c.next, c.end = first, first+count
	}
	id := c.next + (offset+step-c.next%step)%step
	c.previous, c.next = c.next, c.next+step
	v, err := c.convert(ctx, id, corrections.Place{})
	if err != nil && mayRepeat {
		err = asStored(ctx, func() error {
			v, err = c.convert(ctx, id, corrections.Place{Lenient: true})
			return err
		})
	}
	if err != nil {
		return nil, sqlerr.AutoIncrementExhausted.New()
	}
	return v, nil
}

// giveBack lets the statement's next row have the latest value, whose own row did not go in.
func (c *counter) giveBack() { c.next = c.previous }

// observe keeps later values above one that a statement gave.
func (c *counter) observe(ctx *sql.Context, v any) error {
	id := number(v)
	if id == 0 {
		return nil
	}
	if id >= c.next {
		c.next = min(id+1, c.end)
	}
	return c.sequence.Observe(ctx, id)
}
