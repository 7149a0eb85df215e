package query

import (
	"errors"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// Recognize claims queries, DO, and EXPLAIN of a statement.
func Recognize(c *syntax.Cursor) (session.Handler, bool) {
	switch {
	case atQuery(*c):
		return session.Handler{Kind: session.Query, Compile: compileSelect}, true
	case c.At("DO"):
		return session.Handler{Kind: session.Query, Compile: compileDo}, true
	case atExplain(*c):
		return session.Handler{Kind: session.Query, Compile: compileExplain}, true
	}
	return session.Handler{}, false
}

// atQuery reports whether a query begins, and not a change after a WITH clause.
func atQuery(c syntax.Cursor) bool {
	if c.At("WITH") {
		c.Until("SELECT", "UPDATE", "DELETE", "INSERT", "REPLACE")
		return !c.Peek().IsAny("UPDATE", "DELETE", "INSERT", "REPLACE")
	}
	return c.Peek().IsAny("SELECT", "VALUES", "TABLE", "(")
}

func compileSelect(ctx *sql.Context, src session.Source) (session.Plan, error) {
	statement, err := syntax.Parse(src.Text, src.Mode)
	if err != nil {
		return nil, err
	}
	node, ok := statement.(ast.SelectStatement)
	if !ok {
		return nil, syntax.NewCursor(src.Text, src.Mode).SyntaxError()
	}
	q, err := Compile(ctx, node, src)
	if err != nil {
		return nil, err
	}
	if into := node.GetInto(); into != nil && len(into.Variables) > 0 {
		return compileInto(ctx, q, into, src.Scope)
	} else if into != nil {
		return compileExport(ctx, q, into)
	}
	p := &selectPlan{query: q}
	p.send = p.sendRow
	return p, nil
}

// selectPlan sends a query's rows to the client.
type selectPlan struct {
	query *Query
	send  func(sql.Row) error

	out        session.Sink
	sent, most uint64
}

var errSelectLimit = errors.New("query: sql_select_limit is reached")

func (p *selectPlan) Columns() []session.Column { return p.query.columns }

func (p *selectPlan) sendRow(row sql.Row) error {
	switch p.sent++; {
	case p.sent <= p.most:
		return p.out.Row(row)
	case p.query.block.CountsAllRows:
		return nil
	}
	p.sent--
	return errSelectLimit
}

func (p *selectPlan) Run(ctx *sql.Context, out session.Sink) (session.Result, error) {
	s, block := session.Of(ctx), p.query.block
	p.out, p.sent, p.most = out, 0, math.MaxUint64
	if block.Limit == nil {
		p.most = s.Settings.SelectLimit
	}
	err := out.Columns(p.query.columns)
	if err == nil {
		err = p.query.Each(ctx, p.send)
	}
	if p.out = nil; err != nil && err != errSelectLimit {
		return session.Result{}, err
	}
	if s.FoundRows = p.sent; block.Limit != nil {
		s.FoundRows = p.query.run.FoundRows
	}
	return session.Result{}, nil
}

// doPlan evaluates expressions for their effects.
type doPlan struct{ query *Query }

func compileDo(ctx *sql.Context, src session.Source) (session.Plan, error) {
	c := syntax.NewCursor(src.Text, src.Mode)
	keyword := c.Next()
	if c.Until("FROM", "INTO", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "FOR"); !c.AtEnd() {
		return nil, c.SyntaxError()
	}
	statement, err := syntax.Parse(src.Text[:keyword.Pos]+"SELECT "+src.Text[keyword.End():], src.Mode)
	if err != nil {
		return nil, err
	}
	q, err := Compile(ctx, statement.(ast.SelectStatement), src)
	return doPlan{q}, err
}

func (p doPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	return session.Result{}, p.query.Each(ctx, func(sql.Row) error { return nil })
}
