package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// joined is a bound part of a FROM clause.
type joined struct {
	Join
	names namespace
	// order is that of a derived table that was merged, if it stands alone.
	order []Order
}

// position is where a table stands in its FROM clause.
type position struct {
	*scope
	// left is what a lateral table may read.
	left namespace
	// optional is set on the inner side of an outer join.
	optional bool
	// changes is set in the FROM clause of a change: the privilege of its targets.
	changes *sql.PrivilegeType
}

func (b *Binder) fromClause(s *scope, nodes ast.TableExprs, changes *sql.PrivilegeType) error {
	if len(nodes) == 1 && isDual(nodes[0]) {
		return nil
	}
	from, err := b.tableList(position{scope: s, changes: changes}, nodes)
	if err != nil {
		return err
	}
	for i, table := range from.names.tables {
		for _, other := range from.names.tables[:i] {
			if other.alias == table.alias && (other.database == table.database || other.database == "" || table.database == "") {
				return sqlerr.NonUniqueTable.New(table.alias)
			}
		}
	}
	s.names, s.block.From, s.block.inherited = from.names, from.Join, from.order
	return nil
}

func isDual(node ast.TableExpr) bool {
	aliased, ok := node.(*ast.AliasedTableExpr)
	if !ok {
		return false
	}
	name, ok := aliased.Expr.(ast.TableName)
	return ok && name.DbQualifier.IsEmpty() && strings.EqualFold(name.Name.String(), "dual")
}

func (b *Binder) tableList(at position, nodes ast.TableExprs) (all joined, err error) {
	for i, node := range nodes {
		next, err := b.tableExpr(at, node)
		if err != nil {
			return joined{}, err
		}
		at.left = at.left.plus(next.names)
		if i == 0 {
			all = next
		} else if all, err = innerJoin(all, next); err != nil {
			return joined{}, err
		}
	}
	return all, nil
}

func innerJoin(left, right joined) (joined, error) {
	both := joined{names: left.names.plus(right.names)}
	both.Members, both.Conditions = slices.Concat(left.Members, right.Members), slices.Concat(left.Conditions, right.Conditions)
	if len(both.Members) > maxJoinedTables || len(both.names.tables) > maxJoinedTables {
		return joined{}, sqlerr.TooManyTables.New(maxJoinedTables)
	}
	return both, nil
}

func (b *Binder) tableExpr(at position, node ast.TableExpr) (joined, error) {
	if err := b.descend(); err != nil {
		return joined{}, err
	}
	defer func() { b.depth-- }()
	switch node := node.(type) {
	case *ast.ParenTableExpr:
		return b.tableList(at, node.Exprs)
	case *ast.JoinTableExpr:
		return b.join(at, node)
	case *ast.JSONTableExpr:
		return b.jsonTable(at, node)
	case *ast.AliasedTableExpr:
		// A derived table sees the blocks around this one, but not its neighbours.
		s := at.seeing(namespace{}, fromClause)
		if node.Lateral {
			s.names = at.left
		}
		switch source := node.Expr.(type) {
		case ast.TableName:
			return b.tableName(at, source, node)
		case *ast.ValuesStatement:
			return b.values(s, source, node.As.String())
		case *ast.Subquery:
			block, err := b.derivedBlock(s, source.Select)
			if err != nil {
				return joined{}, err
			}
			return b.derived(at, &Derived{Block: block}, &namedTable{alias: node.As.String()}, names(source.Columns), true)
		}
	}
	return joined{}, sqlerr.Parse.New(ast.String(node), 1)
}

func names(idents []ast.ColIdent) []string {
	var list []string
	for _, ident := range idents {
		list = append(list, ident.String())
	}
	return list
}

func (b *Binder) join(at position, node *ast.JoinTableExpr) (joined, error) {
	kind := strings.ToLower(node.Join)
	if strings.Contains(kind, "full") {
		return joined{}, sqlerr.Unsupported("FULL OUTER JOIN")
	}
	leftOuter, rightOuter := strings.Contains(kind, "left"), strings.Contains(kind, "right")
	leftAt, rightAt := at, at
	leftAt.optional, rightAt.optional = at.optional || rightOuter, at.optional || leftOuter
	left, err := b.tableExpr(leftAt, node.LeftExpr)
	if err != nil {
		return joined{}, err
	}
	if !rightOuter {
		rightAt.left = at.left.plus(left.names)
	}
	right, err := b.tableExpr(rightAt, node.RightExpr)
	if err != nil {
		return joined{}, err
	}

	visible := left.names.plus(right.names)
	if rightOuter {
		left, right = right, left
	}
	var on []*Expr
	switch {
	case strings.HasPrefix(kind, "natural"):
		on, visible.columns, err = b.using(left.names, right.names, commonNames(left.names, right.names))
	case len(node.Condition.Using) > 0:
		on, visible.columns, err = b.using(left.names, right.names, node.Condition.Using)
	default:
		err = b.condition(at.seeing(visible, onClause), &ast.Where{Expr: node.Condition.On}, &on)
	}
	if err != nil {
		return joined{}, err
	}
	right.Conditions = slices.Concat(right.Conditions, on)
	if kind == ast.StraightJoinStr {
		for _, member := range right.Members {
			member.Follows = member.Follows.Union(left.Slots())
		}
	}
	if leftOuter || rightOuter {
		b.allowNull(right.names)
		slots := right.Slots()
		inner := &Relation{Source: &Optional{right.Join}, Slots: slots, Needs: right.Reads().Difference(slots)}
		right.Join = Join{Members: []*Relation{inner}}
	}
	both, err := innerJoin(left, right)
	both.names = visible
	return both, err
}

func commonNames(left, right namespace) []ast.ColIdent {
	var common []ast.ColIdent
	for _, c := range left.columns {
		same := func(other *column) bool { return !other.invisible && strings.EqualFold(c.Name, other.Name) }
		if !c.invisible && slices.ContainsFunc(right.columns, same) {
			common = append(common, ast.NewColIdent(c.Name))
		}
	}
	return common
}

// using returns the conditions of a USING clause, and the join's columns: the
// common ones, taken from the side that is kept whole, and then the others.
func (b *Binder) using(kept, other namespace, common []ast.ColIdent) (on []*Expr, columns []*column, err error) {
	paired := map[*column]bool{}
	for _, ident := range common {
		var sides [2]*Expr
		for i, side := range []namespace{kept, other} {
			c, err := side.find(&ast.ColName{Name: ident}, fromClause)
			if err != nil {
				return nil, nil, err
			}
			if c == nil {
				return nil, nil, sqlerr.BadField.New(ident.String(), fromClause)
			}
			if sides[i], err = b.read(c); err != nil {
				return nil, nil, err
			}
			paired[c] = true
		}
		equal, err := b.compare(Equal, sides[0], sides[1])
		if err != nil {
			return nil, nil, err
		}
		on = append(on, equal)
	}
	var rest []*column
	for i, c := range slices.Concat(kept.columns, other.columns) {
		if !paired[c] {
			rest = append(rest, c)
		} else if i < len(kept.columns) {
			columns = append(columns, c)
		}
	}
	return on, append(columns, rest...), nil
}
