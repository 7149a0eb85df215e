package session

import "github.com/dolthub/go-mysql-server/sql"

// Param reads one of the running statement's parameters.
type Param struct {
	Index int
	typ   sql.Type
}

// NewParam returns the expression for the placeholder at a position, counted from 0.
func NewParam(index int, typ sql.Type) sql.Expression { return &Param{index, typ} }

// Eval implements sql.Expression, as do the methods below.
func (p *Param) Eval(ctx *sql.Context, _ sql.Row) (any, error) { return Of(ctx).Params[p.Index], nil }

func (p *Param) Type(*sql.Context) sql.Type   { return p.typ }
func (p *Param) Resolved() bool               { return true }
func (p *Param) String() string               { return "?" }
func (p *Param) IsNullable(*sql.Context) bool { return true }
func (p *Param) Children() []sql.Expression   { return nil }

func (p *Param) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) { return p, nil }
