package syntax

import (
	"reflect"
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// visit calls f for every struct under v. vitess's own Walk misses subtrees,
// among them common table expressions and window definitions.
func visit(v reflect.Value, f func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		visit(v.Elem(), f)
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				visit(v.Index(i), f)
			}
		}
	case reflect.Struct:
		f(v)
		for i := range v.NumField() {
			visit(v.Field(i), f)
		}
	}
}

// tokensWithin returns the tokens between two of vitess's positions.
func (p *parser) tokensWithin(start, end int) []Token {
	from := p.tokensBefore(start)
	return p.tokens[from:max(from, p.tokensBefore(end))]
}

// restoreText points the tree at the user's text, not the printed one.
func (p *parser) restoreText(statement ast.Statement) {
	if ddl, ok := statement.(*ast.DDL); ok && ddl.SubStatementPositionEnd > 0 {
		tokens := p.tokensWithin(ddl.SubStatementPositionStart, ddl.SubStatementPositionEnd)
		ddl.SubStatementPositionStart, ddl.SubStatementPositionEnd, _ = sourceRange(tokens)
	}
	if !slices.ContainsFunc(p.tokens, func(t Token) bool { return t.IsAny("SELECT", "RETURNING") }) {
		return
	}
	visit(reflect.ValueOf(statement), func(v reflect.Value) {
		if v.Type() == reflect.TypeFor[ast.AliasedExpr]() && v.CanAddr() && v.CanInterface() {
			p.nameItem(v.Addr().Interface().(*ast.AliasedExpr))
		}
	})
}

// nameItem sets the text from which a result column takes its name. A column
// is named by itself, and a string by its value.
func (p *parser) nameItem(item *ast.AliasedExpr) {
	if item.EndParsePos <= 0 {
		return
	}
	tokens := p.itemTokens(item.EndParsePos)
	item.StartParsePos, item.EndParsePos, item.InputExpression = 0, 0, ""
	if !item.As.IsEmpty() {
		return
	}
	if len(tokens) == 2 && tokens[0].Text[0] == '_' {
		tokens = tokens[1:]
	}
	if len(tokens) == 1 && tokens[0].Kind == String {
		item.InputExpression = tokens[0].Value(Mode{})
		return
	}
	if column, ok := item.Expr.(*ast.ColName); ok && !IsVariable(column) {
		return
	}
	if from, to, ok := sourceRange(tokens); ok {
		item.InputExpression = p.source[from:to]
	}
}

var selectOptions = wordSet("all distinct distinctrow straight_join sql_calc_found_rows sql_cache sql_no_cache")

// itemTokens returns the select list's item that ends at offset. vitess's
// position for its start is off by a look-ahead, and so is not used.
func (p *parser) itemTokens(offset int) []Token {
	to := p.tokensBefore(offset)
	if p.tokens[to-1].Is("FOR") {
		to--
	}
	from := to
	for from > 0 && !p.tokens[from-1].IsAny(",", "SELECT", "RETURNING") {
		if from--; p.tokens[from].Is(")") {
			from = max(partner(p.tokens, from), 0)
		}
	}
	for from < to && selectOptions.holds(p.tokens[from]) {
		from++
	}
	return p.tokens[from:to]
}

// checkNames refuses a reserved word that vitess took for the name of a table,
// a column or an alias.
func (p *parser) checkNames(statement ast.Statement) error {
	var names []string
	switch statement.(type) {
	case *ast.DDL, *ast.AlterTable, ast.SelectStatement:
		visit(reflect.ValueOf(statement), func(v reflect.Value) {
			if v.CanAddr() && v.CanInterface() {
				if name := declaredName(v.Addr().Interface()); Reserved(name) {
					names = append(names, name)
				}
			}
		})
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		quoted := func(t Token) bool { return t.Kind != Word && t.Value(Mode{}) == name }
		bare := func(t Token) bool { return t.Kind == Word && t.Text == name && t.Pos >= 0 }
		if at := slices.IndexFunc(p.tokens, bare); at >= 0 && !slices.ContainsFunc(p.tokens, quoted) {
			return p.errorAt(at)
		}
	}
	return nil
}

func declaredName(node any) string {
	switch node := node.(type) {
	case *ast.ColumnDefinition:
		return node.Name.String()
	case *ast.AliasedExpr:
		return node.As.String()
	case *ast.AliasedTableExpr:
		return node.As.String()
	case *ast.DDL:
		return node.Table.Name.String()
	}
	return ""
}
