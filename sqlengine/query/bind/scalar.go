package bind

import (
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// scalar binds an expression that must have a single value.
func (b *Binder) scalar(s *scope, node ast.Expr) (*Expr, error) {
	e, err := b.expr(s, node)
	if err == nil && e.Op == Row {
		return nil, sqlerr.OperandColumns.New(1)
	}
	return e, err
}

func (b *Binder) scalars(s *scope, nodes ...ast.Expr) ([]*Expr, error) {
	return bindEach(s, nodes, b.scalar)
}

func bindEach(s *scope, nodes []ast.Expr, bind func(*scope, ast.Expr) (*Expr, error)) ([]*Expr, error) {
	exprs := make([]*Expr, len(nodes))
	for i, node := range nodes {
		var err error
		if exprs[i], err = bind(s, node); err != nil {
			return nil, err
		}
	}
	return exprs, nil
}

// expr binds an expression that may be a row.
func (b *Binder) expr(s *scope, node ast.Expr) (*Expr, error) {
	if err := b.descend(); err != nil {
		return nil, err
	}
	e, err := b.dispatch(s, node)
	b.depth--
	if err != nil {
		return nil, err
	}
	return b.rolledUp(s, e), nil
}

func (b *Binder) dispatch(s *scope, node ast.Expr) (*Expr, error) {
	switch node := node.(type) {
	case *ast.ParenExpr:
		return b.expr(s, node.Expr)
	case *ast.ColName:
		e, _, err := b.resolve(s, node)
		return e, err
	case *ast.SQLVal:
		if node.Type == ast.ValArg {
			return b.parameter(node)
		}
	case ast.ValTuple:
		if len(node) == 1 {
			return b.expr(s, node[0])
		}
		elements, err := bindEach(s, node, b.expr)
		if err != nil {
			return nil, err
		}
		return b.row(elements), nil
	case *ast.ComparisonExpr:
		return b.comparison(s, node)
	case *ast.RangeCond, *ast.IsExpr, *ast.NotExpr:
		return b.predicate(s, node)
	case *ast.UnaryExpr:
		return b.unary(s, node)
	case *ast.Subquery:
		return b.scalarSubquery(s, node)
	case *ast.ExistsExpr:
		return b.exists(s, node.Subquery)
	case *ast.FuncExpr:
		return b.call(s, node)
	case *ast.GroupConcatExpr:
		return b.groupConcat(s, node)
	case *ast.MatchExpr:
		return b.match(s, node)
	case *ast.Default:
		return b.defaultOf(s, node)
	case *ast.ValuesFuncExpr:
		// Outside an upsert, which replaces it before binding, VALUES() is NULL.
		if _, err := b.scalar(s, node.Name); err != nil {
			return nil, err
		}
		return b.expr(s, &ast.NullVal{})
	}
	return b.operation(s, node)
}

// operation binds a node whose operands are all scalars.
func (b *Binder) operation(s *scope, node ast.Expr) (*Expr, error) {
	args, err := b.scalars(s, corrections.Operands(node)...)
	if err != nil {
		return nil, err
	}
	return b.build(node, args...)
}

// build makes the expression of one node, over operands that are bound.
func (b *Binder) build(node ast.Expr, args ...*Expr) (*Expr, error) {
	value, handled, err := corrections.Build(b.ctx, node, Evaluators(args))
	if err != nil {
		return nil, err
	}
	if !handled {
		return nil, sqlerr.Unsupported(ast.String(node))
	}
	op, label := shapeOf(node)
	e := b.node(value, op, label, args...)
	e.Volatile, e.syntax = e.Volatile || corrections.Volatile(value), node
	return e, nil
}

// shapeOf returns a node's shape, and all that it says beside its operands.
func shapeOf(node ast.Expr) (Op, string) {
	switch n := node.(type) {
	case *ast.SQLVal:
		return Literal, string(rune('0'+n.Type)) + string(n.Val)
	case *ast.NullVal, ast.BoolVal:
		return Literal, ast.String(n)
	case *ast.AndExpr:
		return And, ""
	case *ast.OrExpr:
		return Or, ""
	case *ast.NotExpr:
		return Not, ""
	case *ast.RangeCond:
		return Between, ""
	case *ast.ComparisonExpr:
		if op, ok := comparisons[n.Operator]; ok {
			return op, ""
		}
		switch n.Operator {
		case ast.InStr:
			return In, ""
		case ast.LikeStr:
			return Like, ""
		}
		return Strict, n.Operator
	case *ast.IsExpr:
		if n.Operator == ast.IsNullStr {
			return IsNull, ""
		}
		return Other, n.Operator
	case *ast.XorExpr:
		return Strict, "xor"
	case *ast.BinaryExpr:
		return Strict, n.Operator
	case *ast.UnaryExpr:
		if strings.HasPrefix(n.Operator, "_") {
			return Literal, ast.String(n)
		}
		return Strict, "unary " + n.Operator
	case *ast.CollateExpr:
		return Strict, "collate " + n.Collation
	case *ast.ConvertExpr:
		return Strict, "cast " + strings.ToLower(ast.String(n.Type))
	case *ast.ConvertUsingExpr:
		return Strict, "using " + n.Type
	}
	return Other, strings.ToLower(callLabel(node))
}

func callLabel(node ast.Expr) string {
	switch n := node.(type) {
	case *ast.FuncExpr:
		return n.Name.String() + "()"
	case *ast.IntervalExpr:
		return "interval " + n.Unit
	case *ast.TrimExpr:
		return "trim " + n.Dir
	case *ast.TimestampFuncExpr:
		return n.Name + " " + n.Unit
	case *ast.ExtractFuncExpr:
		return "extract " + n.Unit
	case *ast.CaseExpr:
		return "case " + strconv.FormatBool(n.Expr != nil)
	case *ast.SubstrExpr:
		return "substring()"
	case *ast.CharExpr:
		return "char " + n.Type
	}
	return ast.String(node)
}

// arguments returns the expressions of a call's list, unless it has a star.
func arguments(list ast.SelectExprs) ([]ast.Expr, bool) {
	nodes := make([]ast.Expr, len(list))
	for i, item := range list {
		aliased, ok := item.(*ast.AliasedExpr)
		if !ok {
			return nil, false
		}
		nodes[i] = aliased.Expr
	}
	return nodes, true
}

func (b *Binder) row(elements []*Expr) *Expr {
	return b.node(expression.NewTuple(Evaluators(elements)...), Row, "", elements...)
}

func (b *Binder) parameter(node *ast.SQLVal) (*Expr, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(string(node.Val), ":v"))
	if err != nil || n < 1 || n > len(b.params) {
		return nil, sqlerr.Parse.New("?", 1)
	}
	return b.node(session.NewParam(n-1, b.params[n-1]), Other, string(node.Val)), nil
}

// variable binds a stored program's, a user's or the system's variable, or
// returns nil if the name is none.
func (b *Binder) variable(name *ast.ColName) (*Expr, error) {
	if text := spelling(name); syntax.IsVariable(name) {
		if !strings.HasPrefix(text, "@@") {
			b.transient()
		}
		return b.build(name)
	}
	if b.variables == nil || !name.Qualifier.DbQualifier.IsEmpty() {
		return nil, nil
	}
	value, ok := b.variables.Resolve(name.Qualifier.Name.String(), name.Name.String())
	if !ok {
		return nil, nil
	}
	return b.node(value, Other, "variable "+strings.ToLower(spelling(name))), nil
}

func (b *Binder) unary(s *scope, node *ast.UnaryExpr) (*Expr, error) {
	switch node.Operator {
	case ast.UPlusStr:
		return b.expr(s, node.Expr)
	case ast.BangStr:
		return b.predicate(s, &ast.NotExpr{Expr: node.Expr})
	}
	return b.operation(s, node)
}

func (b *Binder) call(s *scope, node *ast.FuncExpr) (*Expr, error) {
	name := node.Name.Lowered()
	if node.Qualifier.IsEmpty() {
		switch {
		case node.Over != nil:
			return b.windowCall(s, node)
		case corrections.IsAggregate(name):
			return b.aggregateCall(s, node)
		case name == "grouping":
			return b.grouping(s, node)
		case name == "any_value":
			return b.anyValue(s, node)
		case corrections.IsFunction(b.ctx, name):
			return b.operation(s, node)
		}
	}
	return b.storedCall(s, node)
}

func (b *Binder) callArguments(s *scope, node *ast.FuncExpr) ([]*Expr, error) {
	nodes, ok := arguments(node.Exprs)
	if !ok {
		return nil, sqlerr.Parse.New("*)", 1)
	}
	return b.scalars(s, nodes...)
}

func (b *Binder) anyValue(s *scope, node *ast.FuncExpr) (*Expr, error) {
	args, err := b.callArguments(s, node)
	if err != nil {
		return nil, err
	}
	if len(args) != 1 {
		return nil, sqlerr.WrongParameterCount.New(node.Name.String())
	}
	return b.node(args[0].Value, anyValue, "", args...), nil
}

// constant returns a literal that the binder itself needs.
func (b *Binder) constant(v int64) *Expr {
	return b.node(expression.NewLiteral(v, types.Int64), Literal, "1"+strconv.FormatInt(v, 10))
}
