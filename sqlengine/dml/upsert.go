package dml

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// The names under which an upsert's expressions read the row that was not inserted, and the query that it came from.
const (
	proposedRow = "values of the insert"
	sourceRow   = "source of the insert"
)

// upsert is ON DUPLICATE KEY UPDATE. Its expressions read the existing row, the proposed one and the source's columns, end to end.
type upsert struct {
	values      *query.Scalars
	assignments []assignment
	assigned    []bool
}

// nameProposedRow rewrites VALUES(column) in an upsert's assignments as a column of the proposed row.
func nameProposedRow(text string, mode syntax.Mode) string {
	c := syntax.NewCursor(text, mode)
	for !c.AtEnd() && c.Peek().Kind != syntax.Invalid && !c.Accept("DUPLICATE", "KEY", "UPDATE") {
		c.Next()
	}
	var rewritten strings.Builder
	copied := 0
	for !c.AtEnd() && c.Peek().Kind != syntax.Invalid {
		start, ahead := c.Peek().Pos, *c
		if ahead.Accept("VALUES", "(") {
			if _, column, err := ahead.QualifiedName(); err == nil && ahead.Accept(")") {
				rewritten.WriteString(text[copied:start] + " " + syntax.Quote(proposedRow) + "." + syntax.Quote(column) + " ")
				copied = ahead.Last().End()
			}
		}
		c.Next()
	}
	if copied == 0 {
		return text
	}
	return rewritten.String() + text[copied:]
}

// aliasRow describes the proposed row, under the names that VALUES (...) AS alias (columns) gives it.
func aliasRow(into *destination, list *ast.AliasedValues) []query.RowSource {
	row := query.RowSource{Name: proposedRow, Table: into.shown, QualifiedOnly: true}
	if list != nil && !list.As.IsEmpty() {
		row.Name = list.As.String()
	}
	if list != nil && len(list.Columns) == len(into.columns) && len(list.Columns) > 0 {
		row.Table, row.QualifiedOnly = into.shown.Clone(), false
		for i, column := range row.Table.Columns {
			renamed := *column
			renamed.Name = proposedRow + strconv.Itoa(i)
			if given := slices.Index(into.columns, i); given >= 0 {
				renamed.Name = list.Columns[given].String()
			}
			row.Table.Columns[i] = &renamed
		}
	}
	return []query.RowSource{row}
}

// borrowColumns adds to a query's outputs those of its tables' columns that the
// assignments read, and points the assignments at them. It returns how many.
func borrowColumns(source ast.SelectStatement, into *destination, assignments ast.OnDup, scope session.Scope) (count int) {
	block, ok := source.(*ast.Select)
	if !ok {
		return 0
	}
	borrow := func(node ast.SQLNode) (bool, error) {
		column, ok := node.(*ast.ColName)
		if !ok {
			_, isSubquery := node.(*ast.Subquery)
			return !isSubquery, nil
		}
		qualifier, name := column.Qualifier.Name.String(), column.Name.String()
		variable := syntax.IsVariable(column)
		if scope != nil && !variable {
			_, variable = scope.Resolve(qualifier, name)
		}
		if !variable && qualifier != proposedRow && qualifier != into.name && (qualifier != "" || into.shown.ColumnIndex(name) < 0) {
			block.SelectExprs = append(block.SelectExprs, &ast.AliasedExpr{Expr: new(*column)})
			*column = ast.ColName{Qualifier: ast.TableName{Name: ast.NewTableIdent(sourceRow)}, Name: ast.NewColIdent(strconv.Itoa(count))}
			count++
		}
		return false, nil
	}
	for _, a := range assignments {
		_ = ast.Walk(borrow, a.Expr) // borrow never fails.
	}
	return count
}

func borrowedRow(outputs []session.Column) query.RowSource {
	def := &catalog.Table{Name: sourceRow, Primary: &catalog.Index{}, Slots: len(outputs)}
	for i, output := range outputs {
		def.Columns = append(def.Columns, &catalog.Column{Name: strconv.Itoa(i), Type: withoutZone(output.Type), Nullable: true, Slot: i})
	}
	return query.RowSource{Name: sourceRow, Table: def, QualifiedOnly: true}
}

// withoutZone keeps a query's TIMESTAMP, which is in the session's zone already, from being converted again.
func withoutZone(typ sql.Type) sql.Type {
	if value.ClassOf(typ) == value.Datetime {
		return value.DatetimeType(value.ScaleOf(typ))
	}
	return typ
}

func compileUpsert(ctx *sql.Context, into *destination, nodes ast.OnDup, others []query.RowSource, src session.Source) (u *upsert, err error) {
	s := session.Of(ctx)
	u = &upsert{assigned: make([]bool, len(into.def.Columns))}
	values := assignedValues(ast.AssignmentExprs(nodes))
	if err := into.requireReads(s, values, others[0].Name); err != nil {
		return nil, err
	}
	if u.values, err = query.CompileScalars(ctx, values, src, append([]query.RowSource{{Name: into.name, Table: into.shown}}, others...)...); err != nil {
		return nil, err
	}
	next := 0
	for _, node := range nodes {
		a := assignment{column: into.shown.ColumnIndex(node.Name.Name.String())}
		if qualifier := node.Name.Qualifier.Name.String(); a.column < 0 || qualifier != "" && qualifier != into.name {
			return nil, sqlerr.BadField.New(strings.TrimPrefix(qualifier+"."+node.Name.Name.String(), "."), "field list")
		}
		column := into.shown.Columns[a.column]
		if err := into.require(s, sql.PrivilegeType_Update, column.Name); err != nil {
			return nil, err
		}
		if i := next; !isDefault(node.Expr) {
			a.value = func(ctx *sql.Context, frame sql.Row) (any, error) { return u.values.Eval(ctx, i, frame) }
			a.convert = converterOf(u.values, i, column.Type)
			next++
		}
		if err := a.validate(into.def); err != nil {
			return nil, err
		}
		u.assignments, u.assigned[a.column] = append(u.assignments, a), true
	}
	return u, nil
}

// requireReads checks the privilege to read the existing row's columns that exprs may name.
// It also gives VALUES(column) the alias of the proposed row.
func (d *destination) requireReads(s *session.Session, exprs []ast.Expr, alias string) error {
	err := d.require(s, sql.PrivilegeType_Update, session.AnyColumn)
	for _, expr := range exprs {
		syntax.Visit(expr, func(node any) {
			column, ok := node.(*ast.ColName)
			if !ok {
				return
			}
			qualifier, name := column.Qualifier.Name.String(), column.Name.String()
			if qualifier == proposedRow {
				column.Qualifier.Name = ast.NewTableIdent(alias)
			} else if err == nil && (qualifier == "" || qualifier == d.name) && d.shown.ColumnIndex(name) >= 0 {
				err = d.require(s, sql.PrivilegeType_Select, name)
			}
		})
	}
	return err
}
