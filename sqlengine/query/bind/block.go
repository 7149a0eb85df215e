package bind

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// query binds a query expression inside a scope. With rowsOnly, as under
// EXISTS, the select list's values are not wanted.
func (b *Binder) query(parent *scope, statement ast.SelectStatement, rowsOnly bool) (*Block, error) {
	if err := b.descend(); err != nil {
		return nil, err
	}
	defer func() { b.depth-- }()
	switch node := statement.(type) {
	case *ast.ParenSelect:
		return b.query(parent, node.Select, rowsOnly)
	case *ast.Select:
		return b.selectBlock(parent, node, rowsOnly)
	case *ast.SetOp:
		return b.setBlock(parent, node)
	}
	return nil, sqlerr.Unsupported(ast.String(statement))
}

// open starts a block, and declares the common table expressions before it.
func (b *Binder) open(parent *scope, with *ast.With) (*scope, error) {
	b.blocks++
	s := &scope{parent: parent, block: &Block{Number: b.blocks}, clause: fromClause}
	if parent != nil {
		s.ctes = parent.ctes
	}
	return s, b.declare(s, with)
}

func (b *Binder) selectBlock(parent *scope, node *ast.Select, rowsOnly bool) (*Block, error) {
	s, err := b.open(parent, node.With)
	if err != nil {
		return nil, err
	}
	block := s.block
	block.Distinct, block.Straight = node.QueryOpts.Distinct, node.QueryOpts.StraightJoinHint
	block.CountsAllRows = node.QueryOpts.SQLCalcFoundRows
	s.aggregates, s.windows = true, node.Window
	if err := checkWindows(node.Window); err != nil {
		return nil, err
	}
	groupBy, rollup := syntax.Rollup(node.GroupBy)
	s.rollsUp = rollup
	if err := b.fromClause(s, node.From, nil); err != nil {
		return nil, err
	}
	if rollup {
		block.Rollup = &Rollup{First: b.allocate(block, len(groupBy)), Level: b.allocate(block, 1)}
	}
	if err := b.selectList(s.in(fieldList), node.SelectExprs); err != nil {
		return nil, err
	}
	if err := b.condition(s.in(whereClause), node.Where, &block.From.Conditions); err != nil {
		return nil, err
	}
	if err := b.groupBy(s, groupBy, node.SelectExprs); err != nil {
		return nil, err
	}
	if err := b.condition(s.in(havingClause), node.Having, &block.Having); err != nil {
		return nil, err
	}
	if err := b.orderAndLimit(s, node.OrderBy, node.Limit); err != nil {
		return nil, err
	}
	if err := b.lock(s, node.Lock); err != nil {
		return nil, err
	}
	if err := b.checkBlock(block, rowsOnly); err != nil {
		return nil, err
	}
	if rowsOnly && block.Offset == nil {
		block.Outputs, block.OrderBy, block.Distinct = nil, nil, false
	}
	b.close(block)
	return block, nil
}

// close finishes a block.
func (b *Binder) close(block *Block) {
	if len(block.OrderBy) == 0 && len(block.Outputs) > 0 && !block.Grouped && !block.Distinct {
		if block.OrderBy = block.inherited; block.OrderBy == nil {
			block.OrderBy = relevanceOrder(block)
		}
	}
	b.pushDown(&block.From, block.From.Conditions)
	block.First = b.allocate(block, len(block.Outputs))
	block.seal()
}

func (b *Binder) checkBlock(block *Block, rowsOnly bool) error {
	if block.Grouped && len(block.GroupBy) == 0 {
		// One row needs no order.
		block.OrderBy = nil
	}
	if !b.session.Settings.SQLMode.Has(session.OnlyFullGroupBy) {
		return nil
	}
	if block.Grouped {
		checked := *block
		if rowsOnly && len(block.Having) == 0 {
			checked.Outputs = nil
		}
		if err := checkGrouping(&checked); err != nil {
			return err
		}
	}
	if block.Distinct {
		return checkDistinctOrder(block)
	}
	return nil
}

func (b *Binder) condition(s *scope, node *ast.Where, conditions *[]*Expr) error {
	if node == nil || node.Expr == nil {
		return nil
	}
	e, err := b.scalar(s, node.Expr)
	if err != nil {
		return err
	}
	parts, err := b.conjuncts(e)
	*conditions = append(*conditions, parts...)
	return err
}

func (b *Binder) selectList(s *scope, items ast.SelectExprs) error {
	for _, item := range items {
		var err error
		switch item := item.(type) {
		case *ast.StarExpr:
			err = b.star(s, item.TableName)
		case *ast.AliasedExpr:
			err = b.selectItem(s, item)
		default:
			err = sqlerr.Parse.New(ast.String(item), 1)
		}
		if err != nil {
			return err
		}
	}
	if len(s.block.Outputs) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	return nil
}

func (b *Binder) star(s *scope, qualifier ast.TableName) error {
	columns := s.names.columns
	if !qualifier.IsEmpty() {
		i := slices.IndexFunc(s.names.tables, func(t *namedTable) bool { return t.isNamed(qualifier) })
		if i < 0 {
			return sqlerr.BadTable.New(qualifier.Name.String())
		}
		columns = s.names.tables[i].columns
	} else if len(s.names.tables) == 0 {
		return sqlerr.NoTablesUsed.New()
	}
	for _, c := range columns {
		if c.invisible {
			continue
		}
		e, err := b.read(c)
		if err != nil {
			return c.table.starDenied()
		}
		b.addOutput(s, b.rolledUp(s, e), c.Column)
	}
	return nil
}

func (b *Binder) selectItem(s *scope, item *ast.AliasedExpr) error {
	var (
		e      *Expr
		source *column
		err    error
	)
	description := session.Column{Name: itemName(item)}
	if name, ok := unparenthesized(item.Expr).(*ast.ColName); ok {
		e, source, err = b.resolve(s, name)
	} else {
		e, err = b.scalar(s, item.Expr)
	}
	if err != nil {
		return err
	}
	if source != nil {
		name := description.Name
		description = source.Column
		// information_schema's columns keep their own spelling, as those of MySQL's views do.
		if !item.As.IsEmpty() || source.Database != "information_schema" {
			description.Name = name
		}
	}
	b.addOutput(s, e, description)
	return nil
}

func (b *Binder) addOutput(s *scope, e *Expr, description session.Column) {
	description.Type, description.Nullable = e.Type, e.Value.IsNullable(b.ctx)
	s.block.Outputs = append(s.block.Outputs, Output{e, description})
}

// itemName returns the name that MySQL gives to an item of a select list.
func itemName(item *ast.AliasedExpr) string {
	if !item.As.IsEmpty() {
		return strings.TrimLeft(item.As.String(), " ")
	}
	name := item.InputExpression
	switch node := unparenthesized(item.Expr).(type) {
	case *ast.ColName:
		if !syntax.IsVariable(node) || name == "" {
			name = node.Name.String()
		}
	case *ast.NullVal:
		name = "NULL"
	case *ast.SQLVal:
		switch {
		case node.Type == ast.StrVal:
			return truncateName(strings.TrimLeft(string(node.Val), " "))
		case node.Type == ast.ValArg:
			name = "?"
		case (node.Type == ast.IntVal || node.Type == ast.FloatVal) && node.Val[0] != '-':
			name = string(node.Val)
		}
	}
	if name == "" {
		name = ast.String(item.Expr)
	}
	return truncateName(name)
}

func truncateName(name string) string {
	const longest = 255
	if len(name) <= longest {
		return name
	}
	return strings.ToValidUTF8(name[:longest], "")
}

// ordinal reads a position in the select list, as in ORDER BY 2.
func ordinal(node ast.Expr) (int, bool) {
	literal, ok := unparenthesized(node).(*ast.SQLVal)
	if !ok || literal.Type != ast.IntVal || literal.Val[0] == '-' {
		return 0, false
	}
	position, err := strconv.Atoi(string(literal.Val))
	return position, err == nil
}

// key binds an item of GROUP BY or ORDER BY.
func (b *Binder) key(s *scope, node ast.Expr) (*Expr, error) {
	if position, ok := ordinal(node); ok {
		if position < 1 || position > len(s.block.Outputs) {
			return nil, sqlerr.BadField.New(strconv.Itoa(position), s.clause)
		}
		return b.output(s, position-1)
	}
	if name, ok := unparenthesized(node).(*ast.ColName); ok {
		// A bare name is an alias first, except that GROUP BY prefers a column
		// that is not ambiguous.
		if c, _ := s.names.find(name, s.clause); c == nil || s.clause == orderClause {
			if e, err := b.alias(s, name); e != nil || err != nil {
				return e, err
			}
		}
	}
	return b.scalar(s, node)
}

func (b *Binder) groupBy(s *scope, nodes ast.GroupBy, items ast.SelectExprs) error {
	if len(nodes) == 0 {
		return nil
	} else if len(nodes) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	block := s.block
	keys, err := bindEach(s.in(groupClause), nodes, b.key)
	if err != nil {
		return err
	}
	block.Grouped, block.GroupBy = true, keys
	if block.Rollup == nil {
		return nil
	}
	// Only now is it known which parts of the select list are rolled up.
	block.Outputs, block.Windows, block.Aggregates = nil, nil, nil
	return b.selectList(s.in(fieldList), items)
}

func (b *Binder) orderAndLimit(s *scope, order ast.OrderBy, limit *ast.Limit) (err error) {
	if len(order) > maxColumns {
		return sqlerr.TooManyColumns.New()
	}
	block := s.block
	grouped := block.Grouped
	for i, item := range order {
		key, err := b.key(s.in(orderClause), item.Expr)
		if err != nil {
			return err
		}
		if block.Grouped && !grouped {
			return sqlerr.OrderAggregateUngrouped.New(i + 1)
		}
		if key.Volatile || !key.Reads.Empty() {
			block.OrderBy = append(block.OrderBy, Order{key, item.Direction == ast.DescScr})
		}
	}
	if limit == nil {
		return nil
	}
	if block.Limit, err = b.count(s, limit.Rowcount); err != nil || limit.Offset == nil {
		return err
	}
	block.Offset, err = b.count(s, limit.Offset)
	return err
}

// count binds an operand of LIMIT.
func (b *Binder) count(s *scope, node ast.Expr) (*Expr, error) {
	name, ok := node.(*ast.ColName)
	if !ok {
		return b.scalar(s, node)
	}
	if syntax.IsVariable(name) {
		return nil, sqlerr.Parse.New(spelling(name), 1)
	}
	e, err := b.variable(name)
	if e == nil && err == nil {
		return nil, sqlerr.UndeclaredVariable.New(spelling(name))
	}
	return e, err
}

// lock applies a locking clause to the block's own tables.
func (b *Binder) lock(s *scope, node *ast.Lock) error {
	clause, ok := syntax.Locking(node)
	if !ok {
		return nil
	}
	tables := s.names.tables
	if len(clause.Tables) > 0 {
		tables = nil
		for _, name := range clause.Tables {
			i := slices.IndexFunc(s.names.tables, func(t *namedTable) bool { return t.isNamed(name) })
			if i < 0 {
				return sqlerr.UnresolvedLockTable.New(syntax.Quote(name.Name.String()))
			}
			tables = append(tables, s.names.tables[i])
		}
	}
	lock := &Lock{Shared: clause.Shared, NoWait: clause.NoWait, SkipLocked: clause.SkipLocked}
	for _, named := range tables {
		if err := named.requireLock(lock); err != nil {
			return err
		}
		for _, relation := range named.relations {
			if table, ok := relation.Source.(*Table); ok {
				if table.AsOf != nil {
					return sqlerr.WrongUsage.New("AS OF", "a locking clause")
				}
				table.Lock, b.Locked = lock, append(b.Locked, table)
			}
		}
	}
	return nil
}
