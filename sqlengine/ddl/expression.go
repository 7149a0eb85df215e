package ddl

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/syntax"
)

// expression is a default, a generated column, a functional key part or a check.
type expression struct {
	// text is what the catalog keeps. It is spelled as MySQL prints it, and
	// means the same under every sql_mode.
	text      string
	columns   []string
	functions []string
	// variable and subquery say that the expression holds one.
	variable, subquery bool
	isColumn           bool
	isCondition        bool
}

func parseExpression(text string, mode syntax.Mode) (*expression, error) {
	tree, err := syntax.ParseExpr(text, mode)
	if err != nil {
		return nil, err
	}
	e := &expression{}
	syntax.Visit(tree, func(node any) {
		switch node := node.(type) {
		case *ast.ColName:
			if name := node.Name.String(); syntax.IsVariable(node) {
				e.variable = true
			} else {
				e.columns = append(e.columns, name)
			}
		case *ast.SQLVal:
			e.variable = e.variable || node.Type == ast.ValArg
		case *ast.FuncExpr:
			e.functions = append(e.functions, node.Name.Lowered())
			e.variable = e.variable || node.Name.Lowered() == syntax.AssignFunction
		case *ast.Subquery:
			e.subquery = true
		}
	})
	switch node := unparenthesized(tree).(type) {
	case *ast.ColName:
		e.isColumn = true
	case *ast.SQLVal, *ast.NullVal, *ast.BinaryExpr, *ast.CaseExpr, *ast.ConvertExpr:
	case *ast.UnaryExpr:
		e.isCondition = node.Operator == ast.BangStr
	default:
		e.isCondition = true
	}
	e.text = ast.NewTrackedBuffer(printNode).WriteNode(tree).String()
	return e, nil
}

// storedExpression reads an expression of the catalog.
func storedExpression(text string) (*expression, error) { return parseExpression(text, syntax.Mode{}) }

func (e *expression) uses(column string) bool { return containsName(e.columns, column) }

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func unparenthesized(e ast.Expr) ast.Expr {
	for {
		paren, ok := e.(*ast.ParenExpr)
		if !ok {
			return e
		}
		e = paren.Expr
	}
}

var operatorSpellings = map[string]string{ast.NotEqualStr: "<>", ast.IntDivStr: "DIV"}

// printNode prints a node as MySQL does, with each operator in parentheses of its own.
func printNode(out *ast.TrackedBuffer, node ast.SQLNode) {
	switch n := node.(type) {
	case *ast.ParenExpr:
		out.Myprintf("%v", n.Expr)
	case *ast.ColName:
		// A quoted variable would be read back as a column.
		name := n.Name.String()
		if syntax.IsVariable(n) {
			out.WriteByte('@')
			name = name[1:]
		}
		out.WriteString(syntax.Quote(name))
	case *ast.AliasedExpr:
		out.Myprintf("%v", n.Expr)
	case *ast.NullVal:
		out.WriteString("NULL")
	case *ast.SQLVal:
		printLiteral(out, n, "_utf8mb4")
	case ast.ValTuple:
		printList(out, n)
	case *ast.FuncExpr:
		printCall(out, n)
	case *ast.AndExpr, *ast.OrExpr:
		out.WriteByte('(')
		printChain(out, node)
		out.WriteByte(')')
	case *ast.XorExpr, *ast.RangeCond, *ast.IsExpr, *ast.CaseExpr, *ast.CollateExpr:
		out.WriteByte('(')
		node.Format(out)
		out.WriteByte(')')
	case *ast.IntervalExpr:
		out.Myprintf("interval %v %s", n.Expr, strings.ToLower(n.Unit))
	case *ast.NotExpr:
		out.Myprintf("(not(%v))", n.Expr)
	case *ast.UnaryExpr:
		printUnary(out, n)
	case *ast.BinaryExpr:
		printOperator(out, n.Left, n.Operator, n.Right, nil)
	case *ast.ComparisonExpr:
		printOperator(out, n.Left, n.Operator, n.Right, n.Escape)
	default:
		node.Format(out)
	}
}

var escapeString = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`).Replace

func printLiteral(out *ast.TrackedBuffer, literal *ast.SQLVal, introducer string) {
	if literal.Type == ast.StrVal {
		out.WriteString(introducer + "'" + escapeString(string(literal.Val)) + "'")
	} else {
		literal.Format(out)
	}
}

func printList[T ast.SQLNode](out *ast.TrackedBuffer, items []T) {
	out.WriteByte('(')
	for i, item := range items {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Myprintf("%v", item)
	}
	out.WriteByte(')')
}

var functionSpellings = map[string]string{
	"current_timestamp": "now", "localtime": "now", "localtimestamp": "now", "current_date": "curdate", "current_time": "curtime",
	"substring": "substr", "lcase": "lower", "ucase": "upper", "character_length": "char_length",
}

func printCall(out *ast.TrackedBuffer, call *ast.FuncExpr) {
	name := call.Name.Lowered()
	switch {
	case name == syntax.MemberOfFunction && len(call.Exprs) == 2:
		out.Myprintf("(%v member of (%v))", call.Exprs[0], call.Exprs[1])
	case call.Over != nil || call.Distinct || !call.Qualifier.IsEmpty():
		call.Format(out)
	default:
		if spelling, ok := functionSpellings[name]; ok {
			name = spelling
		} else if syntax.NewCursor(name, syntax.Mode{}).Peek() != (syntax.Token{Kind: syntax.Word, Text: name}) {
			name = syntax.Quote(name)
		}
		out.WriteString(name)
		printList(out, call.Exprs)
	}
}

// printChain prints a AND b AND c, or the same of OR, without inner parentheses.
func printChain(out *ast.TrackedBuffer, node ast.SQLNode) {
	left, word, right := connective(node)
	left = unparenthesized(left)
	if _, inner, _ := connective(left); inner == word {
		printChain(out, left)
	} else {
		out.Myprintf("%v", left)
	}
	out.Myprintf(" %s %v", word, right)
}

func connective(node ast.SQLNode) (left ast.Expr, word string, right ast.Expr) {
	switch n := node.(type) {
	case *ast.AndExpr:
		return n.Left, "and", n.Right
	case *ast.OrExpr:
		return n.Left, "or", n.Right
	}
	return nil, "", nil
}

func printUnary(out *ast.TrackedBuffer, n *ast.UnaryExpr) {
	literal, isLiteral := n.Expr.(*ast.SQLVal)
	switch {
	case isLiteral && n.Operator[0] == '_' && literal.Type == ast.StrVal:
		printLiteral(out, literal, strings.TrimSpace(n.Operator))
	case n.Operator[0] == '_':
		out.Myprintf("%s%v", n.Operator, n.Expr)
	case n.Operator == ast.BinaryStr:
		out.Myprintf("cast(%v as binary)", n.Expr)
	case n.Operator == ast.BangStr:
		out.Myprintf("(not(%v))", n.Expr)
	default:
		out.Myprintf("%s(%v)", n.Operator, n.Expr)
	}
}

func printOperator(out *ast.TrackedBuffer, left ast.Expr, operator string, right, escape ast.Expr) {
	switch operator {
	case ast.JSONExtractOp:
		out.Myprintf("json_extract(%v,%v)", left, right)
	case ast.JSONUnquoteExtractOp:
		out.Myprintf("json_unquote(json_extract(%v,%v))", left, right)
	case ast.RegexpStr:
		out.Myprintf("regexp_like(%v,%v)", left, right)
	case ast.NotRegexpStr, ast.NotLikeStr:
		out.WriteString("(not(")
		printOperator(out, left, strings.TrimPrefix(operator, "not "), right, escape)
		out.WriteString("))")
	default:
		if spelling, ok := operatorSpellings[operator]; ok {
			operator = spelling
		}
		out.Myprintf("(%v %s %v", left, operator, right)
		if escape != nil {
			out.Myprintf(" escape %v", escape)
		}
		out.WriteByte(')')
	}
}
