package program

import (
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// cursor is a declared cursor. OPEN reads all its rows, so later changes to the
// tables do not show in it.
type cursor struct {
	slot  int
	query *session.Statement
}

// openRows is the rows of an open cursor. It is the sink of its query.
type openRows struct {
	*exec.Kept
	columns []session.Column
}

func (o *openRows) Columns(columns []session.Column) error {
	o.columns = columns
	return nil
}

func (o *openRows) EndRows() error { return nil }

func (a *activation) close(c *cursor) {
	if open := a.cursors[c.slot]; open != nil {
		open.Release()
		a.cursors[c.slot] = nil
	}
}

type (
	openCursor  struct{ *cursor }
	closeCursor struct{ *cursor }
	fetch       struct {
		*cursor
		targets []target
	}
)

func (c openCursor) run(a *activation) error {
	if a.cursors[c.slot] != nil {
		return sqlerr.CursorAlreadyOpen.New()
	}
	rows := &openRows{Kept: exec.NewKept(a.session)}
	a.cursors[c.slot] = rows
	_, err := a.session.Run(a.ctx, c.query, rows)
	if err != nil {
		a.close(c.cursor)
	}
	return err
}

func (c closeCursor) run(a *activation) error {
	if a.cursors[c.slot] == nil {
		return sqlerr.CursorNotOpen.New()
	}
	a.close(c.cursor)
	return nil
}

func (f fetch) run(a *activation) error {
	open := a.cursors[f.slot]
	switch {
	case open == nil:
		return sqlerr.CursorNotOpen.New()
	case len(open.columns) != len(f.targets):
		return sqlerr.FetchVariableCount.New()
	case len(open.Rows) == 0:
		return sqlerr.NoData.New()
	}
	row := open.Rows[0]
	open.Rows = open.Rows[1:]
	for i, to := range f.targets {
		if err := to.Assign(a.ctx, open.columns[i].Type, row[i]); err != nil {
			return err
		}
	}
	return nil
}
