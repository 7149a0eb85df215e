package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// clause names a part of a statement, as MySQL's messages do.
type clause string

const (
	fieldList       clause = "field list"
	fromClause      clause = "from clause"
	onClause        clause = "on clause"
	whereClause     clause = "where clause"
	groupClause     clause = "group statement"
	havingClause    clause = "having clause"
	orderClause     clause = "order clause"
	partitionClause clause = "window partition by"
	windowOrder     clause = "window order by"
)

// followsGrouping reports whether the clause sees groups rather than rows.
func (c clause) followsGrouping() bool {
	return c == fieldList || c == havingClause || c == orderClause || c == partitionClause || c == windowOrder
}

// column is a name in a FROM clause.
type column struct {
	session.Column
	table     *namedTable
	invisible bool
	// expr is its value. Unless a merged block supplied it, it is made on first
	// use from the fields below.
	expr   *Expr
	slot   int
	stored *catalog.Column
}

// namedTable is a table, view or derived table under the name that a query uses.
type namedTable struct {
	database, alias string
	columns         []*column
	// relations are those that supply its columns.
	relations []*Relation
	// name is that of the stored table or the view. The reader needs privileges
	// on it, unless it is nil.
	name   string
	reader session.Authority
	// view is set if the table is one, with its own conditions if it was merged.
	view       *catalog.View
	conditions []*Expr
	// qualifiedOnly hides its columns from names without a qualifier.
	qualifiedOnly bool
}

// namespace is what a part of a FROM clause makes visible.
type namespace struct {
	tables []*namedTable
	// columns are those of *, in order: USING leaves one of each pair.
	columns []*column
}

func (n namespace) plus(other namespace) namespace {
	return namespace{
		tables:  append(n.tables[:len(n.tables):len(n.tables)], other.tables...),
		columns: append(n.columns[:len(n.columns):len(n.columns)], other.columns...),
	}
}

func (t *namedTable) namespace() namespace {
	if t.qualifiedOnly {
		return namespace{tables: []*namedTable{t}}
	}
	return namespace{tables: []*namedTable{t}, columns: t.columns}
}

func (t *namedTable) isNamed(name ast.TableName) bool {
	database := name.DbQualifier.String()
	if strings.EqualFold(t.database, "information_schema") || t.qualifiedOnly {
		return strings.EqualFold(t.alias, name.Name.String()) && (database == "" || strings.EqualFold(database, t.database))
	}
	return t.alias == name.Name.String() && (database == "" || database == t.database)
}

// find returns the one column of that name, or nil.
func (n namespace) find(name *ast.ColName, in clause) (*column, error) {
	if name.Qualifier.IsEmpty() {
		return pick(nil, n.columns, name, in)
	}
	var found *column
	for _, table := range n.tables {
		if table.isNamed(name.Qualifier) {
			var err error
			if found, err = pick(found, table.columns, name, in); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func pick(found *column, columns []*column, name *ast.ColName, in clause) (*column, error) {
	want := name.Name.String()
	for _, c := range columns {
		if !strings.EqualFold(c.Name, want) {
			continue
		}
		if found != nil {
			return nil, sqlerr.AmbiguousColumn.New(spelling(name), in)
		}
		found = c
	}
	return found, nil
}

func spelling(name *ast.ColName) string {
	text := name.Name.String()
	for _, qualifier := range []ast.TableIdent{name.Qualifier.Name, name.Qualifier.DbQualifier} {
		if !qualifier.IsEmpty() {
			text = qualifier.String() + "." + text
		}
	}
	return text
}

// scope is the place of an expression in its statement. It is copied, not changed.
type scope struct {
	// rollsUp is set if the block has WITH ROLLUP.
	rollsUp bool
	parent  *scope
	block   *Block
	names   namespace
	ctes    *commonTable
	clause  clause
	// windows are those of the WINDOW clause.
	windows ast.Window
	// aggregates says whether the block may aggregate at all.
	aggregates            bool
	inAggregate, inWindow bool
}

func (s scope) in(c clause) *scope {
	s.clause = c
	return &s
}

func (s scope) seeing(names namespace, c clause) *scope {
	s.names, s.clause = names, c
	return &s
}

// read returns the value of a column, if the reader has the privilege.
func (b *Binder) read(c *column) (*Expr, error) {
	if err := c.table.require(sql.PrivilegeType_Select, c.Name); err != nil {
		return nil, err
	}
	return b.valueOf(c), nil
}

func (b *Binder) valueOf(c *column) *Expr {
	if c.expr != nil {
		return c.expr
	}
	var value sql.Expression
	if c.stored == nil {
		value = corrections.ResultField(c.slot, c.Column)
	} else {
		stored := *c.stored
		stored.Nullable = c.Nullable
		value = corrections.TableField(c.slot, &stored)
	}
	c.expr = b.slotExpr(c.slot, value)
	c.expr.column = c
	return c.expr
}

// allowNull marks the columns of an outer join's inner side.
func (b *Binder) allowNull(names namespace) {
	for _, table := range names.tables {
		for _, c := range table.columns {
			if c.Nullable {
				continue
			}
			if c.expr != nil {
				// Only plain columns are merged into an inner side.
				c.slot, c.stored = c.expr.Slot, c.expr.column.stored
			}
			c.Nullable, c.expr = true, nil
		}
	}
}

// resolve finds what a name means: a variable, a column or an alias, in the
// innermost block that has one. The column is nil unless the name is one's.
func (b *Binder) resolve(in *scope, name *ast.ColName) (*Expr, *column, error) {
	if e, err := b.variable(name); e != nil || err != nil {
		return e, nil, err
	}
	for s := in; s != nil; s = s.parent {
		e, c, err := b.resolveIn(s, name, s != in, in.inAggregate)
		if err != nil {
			return nil, nil, err
		}
		if e != nil {
			if !in.inAggregate {
				e = b.rolledUp(s, e)
			}
			return e, c, nil
		}
	}
	if !name.Qualifier.IsEmpty() && len(in.names.tables) == 0 {
		return nil, nil, sqlerr.UnknownTable.New(name.Qualifier.Name.String(), in.clause)
	}
	return nil, nil, sqlerr.BadField.New(spelling(name), in.clause)
}

func (b *Binder) resolveIn(s *scope, name *ast.ColName, fromSubquery, inAggregate bool) (*Expr, *column, error) {
	if s.clause == havingClause && !s.inAggregate && !inAggregate {
		e, err := b.resolveInHaving(s, name)
		return e, nil, err
	}
	c, err := s.names.find(name, s.clause)
	if c != nil {
		e, err := b.read(c)
		return e, c, err
	}
	seesAliases := s.clause == groupClause || s.clause.followsGrouping() && (s.clause != fieldList || fromSubquery)
	if err != nil || !seesAliases {
		return nil, nil, err
	}
	e, err := b.alias(s, name)
	return e, nil, err
}

// resolveInHaving finds a name among the grouping columns and the select list.
func (b *Binder) resolveInHaving(s *scope, name *ast.ColName) (*Expr, error) {
	var candidates []*column
	for _, table := range s.names.tables {
		if name.Qualifier.IsEmpty() || table.isNamed(name.Qualifier) {
			for _, c := range table.columns {
				if c.expr != nil && strings.EqualFold(c.Name, name.Name.String()) {
					candidates = append(candidates, c)
				}
			}
		}
	}
	among := func(exprs []*Expr) (found *Expr, err error) {
		for _, c := range candidates {
			if indexOf(exprs, c.expr) < 0 {
				continue
			}
			if found != nil && !found.Same(c.expr) {
				return nil, sqlerr.AmbiguousColumn.New(spelling(name), s.clause)
			}
			found = c.expr
		}
		return found, nil
	}
	if e, err := among(s.block.GroupBy); e != nil || err != nil {
		return e, err
	}
	if e, err := b.alias(s, name); e != nil || err != nil {
		return e, err
	}
	return among(s.block.OutputExprs())
}

func indexOf(exprs []*Expr, e *Expr) int {
	for i, candidate := range exprs {
		if candidate.Same(e) {
			return i
		}
	}
	return -1
}

// alias returns the output of that name, or nil.
func (b *Binder) alias(s *scope, name *ast.ColName) (*Expr, error) {
	if !name.Qualifier.IsEmpty() {
		return nil, nil
	}
	found := -1
	for i, output := range s.block.Outputs {
		if !strings.EqualFold(output.Column.Name, name.Name.String()) {
			continue
		}
		switch {
		case found < 0:
			found = i
		case s.block.Outputs[found].Expr.Op != Slot || s.block.Outputs[found].Expr.column == nil:
		case output.Expr.column == nil:
			found = i
		case !s.block.Outputs[found].Expr.Same(output.Expr):
			return nil, sqlerr.AmbiguousColumn.New(spelling(name), s.clause)
		}
	}
	if found < 0 {
		return nil, nil
	}
	return b.output(s, found)
}

// output returns the value of the select list's i-th item for another clause.
func (b *Binder) output(s *scope, i int) (*Expr, error) {
	block := s.block
	output := &block.Outputs[i]
	windowed := output.Expr.Reads.Intersects(block.windowSlots)
	switch {
	case s.clause == groupClause && (windowed || output.Expr.Reads.Intersects(block.aggregateSlots)):
		return nil, sqlerr.WrongGroupField.New(output.Column.Name)
	case windowed && (s.clause == havingClause || s.inWindow):
		return nil, sqlerr.WindowAliasMisplaced.New(output.Column.Name)
	case !output.Expr.Volatile || windowed || s.inAggregate:
		return output.Expr, nil
	}
	pin := Assignment{Slot: b.allocate(block, 1), Expr: output.Expr}
	if s.clause == groupClause {
		block.GroupPins = append(block.GroupPins, pin)
	} else {
		block.RowPins = append(block.RowPins, pin)
	}
	output.Expr = b.copyOf(pin.Slot, pin.Expr)
	return output.Expr, nil
}
