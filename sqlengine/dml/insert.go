package dml

import (
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

func compileInsert(ctx *sql.Context, node *ast.Insert, ignore bool, src session.Source) (session.Plan, error) {
	replace := node.Action == ast.ReplaceStr
	if replace && node.OnDup != nil {
		return nil, sqlerr.Parse.New("ON DUPLICATE KEY UPDATE", 1)
	}
	names := make([]string, len(node.Columns))
	for i, column := range node.Columns {
		names[i] = column.String()
	}
	into, err := resolveDestination(ctx, node.Table, names, replace, src)
	if err != nil {
		return nil, err
	}
	in, err := newInserter(ctx, into, ignore, replace, node.OnDup != nil)
	if err != nil {
		return nil, err
	}
	if err := into.showColumns(ctx, node, src); err != nil {
		return nil, err
	}
	switch rows := node.Rows.(type) {
	case *ast.AliasedValues:
		return compileValues(ctx, in, into, node, rows, src)
	case ast.SelectStatement:
		return compileInsertSelect(ctx, in, into, node, rows, src)
	}
	return nil, sqlerr.Unsupported("this source of rows for INSERT")
}

// valuesPlan inserts the rows of a VALUES list.
type valuesPlan struct {
	*inserter
	columns []int
	// byValue converts, for each of columns, a value whose Go type says what it is.
	byValue []converter
	rows    [][]cell
	// scalars is nil if no cell needs evaluating.
	scalars *query.Scalars
}

type cellKind uint8

const (
	defaultCell cellKind = iota
	nullCell
	paramCell
	scalarCell
)

// cell is one item of a VALUES list. Its index is that of a parameter or a scalar.
type cell struct {
	kind    cellKind
	index   int
	convert converter
}

func compileValues(ctx *sql.Context, in *inserter, into *destination, node *ast.Insert, list *ast.AliasedValues, src session.Source) (_ session.Plan, err error) {
	p := &valuesPlan{inserter: in, columns: into.columns}
	if len(node.Columns) == 0 && len(list.Values[0]) == 0 {
		p.columns = nil
	}
	for _, column := range p.columns {
		p.byValue = append(p.byValue, corrections.Assigner(nil, in.def.Columns[column].Type))
	}
	var exprs []ast.Expr
	for number, tuple := range list.Values {
		if len(tuple) != len(p.columns) {
			return nil, sqlerr.WrongValueCount.New(number + 1)
		}
		cells := make([]cell, len(tuple))
		for i, expr := range tuple {
			if cells[i] = plainCell(expr, len(src.Params)); cells[i].kind == scalarCell {
				cells[i].index, exprs = len(exprs), append(exprs, expr)
			}
		}
		p.rows = append(p.rows, cells)
	}
	if exprs != nil {
		if p.scalars, err = query.CompileScalars(ctx, exprs, src, query.RowSource{Name: into.name, Table: in.def}); err != nil {
			return nil, err
		}
	}
	for _, cells := range p.rows {
		for i := range cells {
			if cells[i].convert = p.byValue[i]; cells[i].kind == scalarCell {
				cells[i].convert = converterOf(p.scalars, cells[i].index, in.def.Columns[p.columns[i]].Type)
			}
		}
	}
	if node.OnDup != nil {
		in.upsert, err = compileUpsert(ctx, into, node.OnDup, aliasRow(into, list), src)
	}
	return p, err
}

// plainCell spares the binder what needs no evaluating.
func plainCell(expr ast.Expr, params int) cell {
	switch e := expr.(type) {
	case *ast.NullVal:
		return cell{kind: nullCell}
	case *ast.Default:
		if e.ColName == "" {
			return cell{kind: defaultCell}
		}
	case *ast.SQLVal:
		if e.Type == ast.ValArg {
			if n, err := strconv.Atoi(string(e.Val[len(":v"):])); err == nil && n <= params {
				return cell{kind: paramCell, index: n - 1}
			}
		}
	}
	return cell{kind: scalarCell}
}

// converterOf follows the type of a scalar, which for one that reads a user variable differs between runs.
func converterOf(scalars *query.Scalars, i int, to sql.Type) converter {
	from := scalars.Type(i)
	convert := corrections.Assigner(from, to)
	if !scalars.Transient {
		return convert
	}
	return func(ctx *sql.Context, v any, at corrections.Place) (any, error) {
		return corrections.Assigner(scalars.Type(i), to)(ctx, v, at)
	}
}

func (p *valuesPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	s, insertAll := session.Of(ctx), p.insertCells
	if s.Tuples != nil && s.Inside == 1 {
		insertAll = p.insertTuples
	}
	if err := insertAll(ctx, s); err != nil {
		return session.Result{}, err
	}
	return p.finish(ctx), nil
}

func (p *valuesPlan) insertTuples(ctx *sql.Context, s *session.Session) error {
	if err := p.start(ctx, len(s.Tuples)/len(p.columns)); err != nil {
		return err
	}
	for tuple := range slices.Chunk(s.Tuples, len(p.columns)) {
		if err := p.insertValues(ctx, p.columns, p.byValue, tuple); err != nil {
			return err
		}
	}
	return nil
}

// insertValues inserts a row with the first of values in the given columns.
func (in *inserter) insertValues(ctx *sql.Context, columns []int, converters []converter, values sql.Row) error {
	in.startRow()
	for i, column := range columns {
		if err := in.set(ctx, column, converters[i], values[i]); err != nil {
			return err
		}
	}
	return in.finishRow(ctx, values[len(columns):])
}

func (p *valuesPlan) insertCells(ctx *sql.Context, s *session.Session) error {
	if err := p.start(ctx, len(p.rows)); err != nil {
		return err
	}
	if p.scalars != nil {
		p.scalars.Begin(ctx)
	}
	for _, cells := range p.rows {
		p.startRow()
		for i, c := range cells {
			var v any
			var err error
			switch c.kind {
			case defaultCell:
				if err := p.setDefault(ctx, p.columns[i]); err != nil {
					return err
				}
				continue
			case paramCell:
				v = s.Params[c.index]
			case scalarCell:
				v, err = p.scalars.Eval(ctx, c.index, p.row)
			}
			if err == nil {
				err = p.set(ctx, p.columns[i], c.convert, v)
			}
			if err != nil {
				return err
			}
		}
		if err := p.finishRow(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// selectPlan inserts the rows of a query.
type selectPlan struct {
	*inserter
	columns    []int
	converters []converter
	source     *query.Query
}

func compileInsertSelect(ctx *sql.Context, in *inserter, into *destination, node *ast.Insert, source ast.SelectStatement, src session.Source) (_ session.Plan, err error) {
	p := &selectPlan{inserter: in, columns: into.columns}
	borrowed := borrowColumns(source, into, node.OnDup, src.Scope)
	if p.source, err = query.Compile(ctx, source, src); err != nil {
		return nil, err
	}
	outputs := p.source.Columns()
	if len(outputs) != len(p.columns)+borrowed {
		return nil, sqlerr.WrongValueCount.New(1)
	}
	for i, column := range p.columns {
		p.converters = append(p.converters, corrections.Assigner(outputs[i].Type, in.def.Columns[column].Type))
	}
	if node.OnDup != nil {
		in.upsert, err = compileUpsert(ctx, into, node.OnDup, append(aliasRow(into, nil), borrowedRow(outputs[len(p.columns):])), src)
	}
	return p, err
}

func (p *selectPlan) Run(ctx *sql.Context, _ session.Sink) (session.Result, error) {
	err := p.start(ctx, 0)
	if err == nil {
		err = p.source.Each(ctx, func(row sql.Row) error { return p.insertValues(ctx, p.columns, p.converters, row) })
	}
	if err != nil {
		return session.Result{}, err
	}
	return p.finish(ctx), nil
}
