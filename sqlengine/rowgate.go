package sqlengine

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/txn"
)

// rowGate stands between a plan and its sink, so that a statement that is run
// again sends one result. It holds the columns back until the first row, and
// holds rows back once the statement has written, since only then can it be rerun unawares.
type rowGate struct {
	out     session.Sink // Nil to discard.
	txn     *txn.Txn     // Nil outside a transaction.
	start   txn.Mark
	columns []session.Column
	opened  bool
	held    []sql.Row
}

// restart begins an attempt. It fails if the client has seen rows of an earlier one.
func (g *rowGate) restart(t *txn.Txn) error {
	if g.opened {
		return txn.ErrConflict
	}
	*g = rowGate{out: g.out, txn: t, start: t.Mark()}
	return nil
}

func (g *rowGate) Columns(columns []session.Column) error {
	g.columns = columns
	return nil
}

func (g *rowGate) Row(row sql.Row) error {
	switch {
	case g.out == nil:
		return nil
	case g.held != nil || g.txn != nil && g.txn.Mark() != g.start:
		g.held = append(g.held, slices.Clone(row))
		return nil
	case !g.opened:
		if err := g.open(); err != nil {
			return err
		}
	}
	return g.out.Row(row)
}

func (g *rowGate) open() error {
	g.opened = true
	return g.out.Columns(g.columns)
}

// EndRows ends the result set of a nested statement.
func (g *rowGate) EndRows() error {
	err := g.finish()
	g.columns, g.opened, g.held = nil, false, nil
	return err
}

func (g *rowGate) finish() error {
	if g.out == nil {
		return nil
	}
	if !g.opened {
		if err := g.open(); err != nil {
			return err
		}
	}
	for _, row := range g.held {
		if err := g.out.Row(row); err != nil {
			return err
		}
	}
	return g.out.EndRows()
}
