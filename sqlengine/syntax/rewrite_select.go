package syntax

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// What vitess cannot say about a query, it carries as names that no user's can
// be, since a name never ends in a space. The functions below read them back.
const (
	anyMarker    = "any "
	allMarker    = "all "
	rollupMarker = "rollup "
	shareMarker  = "share "
	// nothingMarker is selected by an operand that only lets a lone query stand
	// in parentheses.
	nothingMarker = "nothing "
	// numberUnit, in a spelling that is the marker, makes an interval of a number.
	numberUnit = "mIcRoSeCoNd"
)

// rewriteQueries closes the gaps in vitess's grammar of SELECT.
func rewriteQueries(tokens []Token, _ Mode) ([]Token, error) {
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("(") && opensQuery(tokens, i):
			tokens = rewriteParentheses(tokens, i)
		case t.Kind != Word:
		case matches(tokens, i, "VALUES", "ROW", "(") && (i == 0 || followsSetOperator(tokens, i) || tokens[i-1].Is("(") && !tokenAt(tokens, i-2).Is("FROM")):
			tokens = rewriteValues(tokens, i)
		case t.IsAny("ANY", "SOME", "ALL"):
			tokens = rewriteQuantifier(tokens, i)
		case matches(tokens, i, "WITH", "ROLLUP") && !tokenAt(tokens, i+2).IsAny("AS", "("):
			tokens = splice(tokens, i, i+2, ", "+Quote(rollupMarker))
		case matches(tokens, i, "GROUP", "BY", "ROLLUP", "("):
			if end := partner(tokens, i+3); end >= 0 {
				tokens = splice(splice(tokens, end, end+1, ", "+Quote(rollupMarker)), i+2, i+4, "")
			}
		case matches(tokens, i, "FOR", "SHARE", "OF"):
			tokens = splice(tokens, i+1, i+3, "UPDATE OF "+Quote(shareMarker)+",")
		case matches(tokens, i, "FOR", "SHARE"):
			tokens = splice(tokens, i+1, i+2, "UPDATE OF "+Quote(shareMarker))
		case t.IsAny("USE", "FORCE", "IGNORE") && i > 0:
			tokens = rewriteIndexHints(tokens, i)
		case t.IsAny("PRECEDING", "FOLLOWING") && tokenAt(tokens, i-2).IsAny("ROWS", "RANGE", "BETWEEN", "AND"):
			if offset := tokens[i-1]; offset.Kind == Decimal || offset.Kind == Float || offset.Kind == Param {
				tokens = slices.Insert(slices.Insert(tokens, i, made(numberUnit)...), i-1, made("INTERVAL")...)
				i += 2
			}
		case t.Is("SELECT"):
			tokens = rewriteSelectOptions(tokens, i)
		case matches(tokens, i, "RESPECT", "NULLS", "OVER"), matches(tokens, i, "FROM", "FIRST", "OVER"),
			matches(tokens, i, "FROM", "FIRST", "RESPECT", "NULLS"):
			tokens = splice(tokens, i, i+2, "")
			i--
		}
	}
	return tokens, nil
}

// rewriteInto moves INTO to the end of a query, from the places where vitess does not take it:
// inside the last operand of a set operation, and before a locking clause.
func rewriteInto(tokens []Token, _ Mode) ([]Token, error) {
	if !tokens[0].IsAny("SELECT", "WITH", "(") {
		return tokens, nil
	}
	into, combined := -1, false
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("("):
			if i = partner(tokens, i); i < 0 {
				return tokens, nil
			}
		case t.Is("INTO"):
			into = i
		case into < 0:
			combined = combined || isSetOperator(t)
		case t.Is("FROM") && !combined:
			return tokens, nil
		case t.IsAny("FROM", "FOR", "LOCK"):
			return slices.Concat(tokens[:into], tokens[i:], tokens[into:i]), nil
		}
	}
	return tokens, nil
}

// opensQuery reports whether a parenthesized query begins at tokens[i].
func opensQuery(tokens []Token, i int) bool {
	start := i
	for tokenAt(tokens, i).Is("(") {
		i++
	}
	return i > start && (tokenAt(tokens, i).IsAny("SELECT", "WITH", "TABLE") || matches(tokens, i, "VALUES", "ROW"))
}

func isSetOperator(t Token) bool { return t.IsAny("UNION", "INTERSECT", "EXCEPT") }

func followsSetOperator(tokens []Token, i int) bool {
	return isSetOperator(tokenAt(tokens, i-1)) || tokenAt(tokens, i-1).IsAny("ALL", "DISTINCT") && isSetOperator(tokenAt(tokens, i-2))
}

// rewriteParentheses mends a query in parentheses, which vitess takes only as a
// subquery or as the operand of a set operation.
func rewriteParentheses(tokens []Token, open int) []Token {
	before, end := tokenAt(tokens, open-1), partner(tokens, open)
	if end < 0 {
		return tokens
	}
	statement := open == 0 || tokens[0].IsAny("EXPLAIN", "DESC", "DESCRIBE") && !slices.ContainsFunc(tokens[:open], func(t Token) bool {
		return t.IsAny("SELECT", "UPDATE", "DELETE", "INSERT", "(")
	})
	if before.Is(")") {
		// The body of a WITH clause follows its last definition.
		start := partner(tokens, open-1)
		statement = tokenAt(tokens, start-1).Is("AS") && opensQuery(tokens, start)
	}
	if statement || followsSetOperator(tokens, open) || before.IsAny("FROM", "JOIN", "LATERAL", "EXISTS", "AS") {
		for tokens[open+1].Is("(") && partner(tokens, open+1) == end-1 {
			tokens, end = splice(splice(tokens, end-1, end, ""), open+1, open+2, ""), end-2
		}
	}
	if after := tokenAt(tokens, end+1); statement && !isSetOperator(after) || before.Is("(") && after.IsAny("ORDER", "LIMIT") && !tokenAt(tokens, open-2).Is("GROUP_CONCAT") {
		return slices.Insert(tokens, end+1, made("UNION ALL SELECT "+Quote(nothingMarker)+" AS x")...)
	}
	return tokens
}

// rewriteValues makes VALUES ROW(...), ... a SELECT, which can stand anywhere.
func rewriteValues(tokens []Token, start int) []Token {
	end := start
	for matches(tokens, end+1, "ROW", "(") {
		if end = partner(tokens, end+2) + 1; end == 0 {
			return tokens
		}
		if !tokenAt(tokens, end).Is(",") {
			break
		}
	}
	tokens = slices.Insert(tokens, end, made(") AS "+Quote("values "))...)
	return slices.Insert(tokens, start, made("SELECT * FROM (")...)
}

// Parenthesized returns the query of a set operation that stands for nothing
// but that query in parentheses, with the clauses after them.
func Parenthesized(node *ast.SetOp) (ast.SelectStatement, bool) {
	right, ok := node.Right.(*ast.Select)
	if !ok || len(right.SelectExprs) != 1 {
		return nil, false
	}
	item, ok := right.SelectExprs[0].(*ast.AliasedExpr)
	if !ok {
		return nil, false
	}
	name, ok := item.Expr.(*ast.ColName)
	return node.Left, ok && name.Name.String() == nothingMarker
}

// rewriteQuantifier turns = ANY (query) into = marker((query)).
func rewriteQuantifier(tokens []Token, i int) []Token {
	if !tokenAt(tokens, i-1).IsAny("=", "<>", "!=", "<", "<=", ">", ">=") || !opensQuery(tokens, i+1) {
		return tokens
	}
	end, marker := partner(tokens, i+1), anyMarker
	if end < 0 {
		return tokens
	}
	if tokens[i].Is("ALL") {
		marker = allMarker
	}
	return splice(splice(tokens, end, end+1, "))"), i, i+1, Quote(marker)+"(")
}

// rewriteSelectOptions drops the options that change nothing here.
func rewriteSelectOptions(tokens []Token, i int) []Token {
	for i++; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.IsAny("HIGH_PRIORITY", "SQL_SMALL_RESULT", "SQL_BIG_RESULT", "SQL_BUFFER_RESULT"):
			tokens = splice(tokens, i, i+1, "")
			i--
		case t.Is("DISTINCTROW"):
			tokens = splice(tokens, i, i+1, "DISTINCT")
		case !selectOptions.holds(t):
			return tokens
		}
	}
	return tokens
}

// rewriteIndexHints turns all of a table's hints into one USE INDEX, whose list
// has a marker of each hint's kind before its names.
func rewriteIndexHints(tokens []Token, start int) []Token {
	var list []string
	end := start
	for tokenAt(tokens, end).IsAny("USE", "FORCE", "IGNORE") && tokenAt(tokens, end+1).IsAny("INDEX", "KEY") {
		kind, open := strings.ToLower(tokens[end].Text)+" ", end+2
		if matches(tokens, open, "FOR", "JOIN") {
			open += 2
		} else if matches(tokens, open, "FOR", "ORDER", "BY") || matches(tokens, open, "FOR", "GROUP", "BY") {
			kind, open = "order ", open+3
		}
		if !tokenAt(tokens, open).Is("(") || partner(tokens, open) < 0 {
			return tokens
		}
		end, list = partner(tokens, open)+1, append(list, Quote(kind))
		for _, t := range tokens[open+1 : end-1] {
			if !t.Is(",") {
				list = append(list, Quote(t.Value(Mode{})))
			}
		}
	}
	if list == nil {
		return tokens
	}
	return splice(tokens, start, end, "USE INDEX ("+strings.Join(list, ", ")+")")
}

// Quantified reads the right side of a comparison with ANY or ALL rows of a query.
func Quantified(node ast.Expr) (query *ast.Subquery, all, ok bool) {
	call, ok := node.(*ast.FuncExpr)
	if !ok || len(call.Exprs) != 1 || call.Name.String() != anyMarker && call.Name.String() != allMarker {
		return nil, false, false
	}
	argument, ok := call.Exprs[0].(*ast.AliasedExpr)
	if !ok {
		return nil, false, false
	}
	node = argument.Expr
	for paren, ok := node.(*ast.ParenExpr); ok; paren, ok = node.(*ast.ParenExpr) {
		node = paren.Expr
	}
	query, ok = node.(*ast.Subquery)
	return query, call.Name.String() == allMarker, ok
}

// FrameOffset returns the distance of a window frame's bound.
func FrameOffset(bound *ast.FrameBound) ast.Expr {
	if interval, ok := bound.Expr.(*ast.IntervalExpr); ok && interval.Unit == numberUnit {
		return interval.Expr
	}
	return bound.Expr
}

// Rollup returns the expressions of GROUP BY, and whether it has WITH ROLLUP.
func Rollup(list ast.GroupBy) (ast.GroupBy, bool) {
	if len(list) > 1 {
		if name, ok := list[len(list)-1].(*ast.ColName); ok && name.Name.String() == rollupMarker {
			return list[:len(list)-1], true
		}
	}
	return list, false
}

// LockingClause is FOR UPDATE or FOR SHARE.
type LockingClause struct {
	Shared, NoWait, SkipLocked bool
	// Tables are those after OF.
	Tables ast.TableNames
}

// Locking reads a query's locking clause, if it has one.
func Locking(node *ast.Lock) (LockingClause, bool) {
	if node == nil || node.Type == "" {
		return LockingClause{}, false
	}
	clause := LockingClause{Shared: node.Type == ast.ShareModeStr, Tables: node.Tables}
	// The options follow the names, which may look like them.
	names := make([]string, len(node.Tables))
	for i, name := range node.Tables {
		names[i] = name.String()
	}
	options := strings.TrimPrefix(node.Type, ast.ForUpdateOfStr+" "+strings.Join(names, ", "))
	clause.NoWait, clause.SkipLocked = strings.HasSuffix(options, " nowait"), strings.HasSuffix(options, " skip locked")
	if len(node.Tables) > 0 && node.Tables[0].Name.String() == shareMarker {
		clause.Shared, clause.Tables = true, node.Tables[1:]
	}
	return clause, true
}

// IndexHints are a table's USE, FORCE and IGNORE INDEX clauses together.
type IndexHints struct {
	// Restricted means that only the indexes in Use may serve.
	Restricted, Force bool
	Use, Ignore       []string
	// Named has every name, also those of hints FOR ORDER BY and FOR GROUP BY.
	Named []string
}

// Hints reads a table's index hints.
func Hints(node *ast.IndexHints) (hints IndexHints) {
	if node == nil {
		return hints
	}
	var list *[]string
	for _, ident := range node.Indexes {
		switch name := ident.String(); name {
		case ast.UseStr, ast.ForceStr:
			list, hints.Restricted, hints.Force = &hints.Use, true, hints.Force || name == ast.ForceStr
		case ast.IgnoreStr:
			list = &hints.Ignore
		case "order ":
			list = nil
		default:
			if hints.Named = append(hints.Named, name); list != nil {
				*list = append(*list, name)
			}
		}
	}
	return hints
}
