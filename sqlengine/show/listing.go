package show

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/query"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
)

// listing is a SHOW statement that picks columns from a system table.
type listing struct {
	table *systemTable
	// columns is a list of "header=COLUMN", separated by commas.
	columns string
	// like is the position in columns of the one that LIKE tests.
	like int
}

// filter is a LIKE or WHERE clause, or neither.
type filter struct {
	pattern *string
	where   string
	mode    syntax.Mode
}

func parseFilter(r *syntax.Reader) filter {
	f := filter{mode: r.Mode()}
	if r.Accept("LIKE") {
		f.pattern = new(r.NeedString())
	} else if r.Accept("WHERE") {
		f.where = r.Until()
		_, err := syntax.ParseExpr(f.where, f.mode)
		r.Check(err)
	}
	return f
}

// suffix is what a LIKE clause adds to the header of a list of names.
func (f filter) suffix() string {
	if f.pattern == nil {
		return ""
	}
	return " (" + *f.pattern + ")"
}

// exactName returns the only name that the filter's pattern matches, or "" if there may be others.
func (f filter) exactName() string {
	if f.pattern == nil || strings.ContainsAny(withoutEscapes(*f.pattern), `%_\`) {
		return ""
	}
	return strings.ReplaceAll(*f.pattern, `\`, "")
}

var withoutEscapes = strings.NewReplacer(`\_`, "", `\%`, "").Replace

// list answers with the rows of a listing that pass a filter. Headers stand in
// for the listing's first ones.
func (v *viewer) list(l listing, f filter, headers ...string) error {
	var picked []int
	v.columns = nil
	for i, pair := range strings.Split(l.columns, ",") {
		header, name, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if i < len(headers) {
			header = headers[i]
		}
		position := slices.IndexFunc(l.table.columns, func(c session.Column) bool { return strings.EqualFold(c.Name, cmp.Or(name, header)) })
		column := l.table.columns[position]
		column.Name, v.wanted = header, append(v.wanted, column.Name)
		picked, v.columns = append(picked, position), append(v.columns, column)
	}
	if err := l.table.rows(v); err != nil {
		return err
	}
	for i, row := range v.rows {
		v.rows[i] = make(sql.Row, len(picked))
		for n, position := range picked {
			v.rows[i][n] = row[position]
		}
	}
	return v.keep(f, l.like)
}

// keep drops the rows that do not pass a filter.
func (v *viewer) keep(f filter, like int) error {
	if f.pattern != nil {
		f.where, f.mode = syntax.Quote(v.columns[like].Name)+" LIKE "+syntax.QuoteString(*f.pattern), syntax.Mode{}
	}
	if f.where == "" {
		return nil
	}
	tree, err := syntax.ParseExpr(f.where, f.mode)
	if err != nil {
		return err
	}
	src := v.source
	src.Text, src.Mode = f.where, f.mode
	condition, err := query.CompileScalars(v.ctx, []ast.Expr{tree}, src, query.RowSource{Name: "show", Table: tableOf("", "show", v.columns)})
	if err != nil {
		return err
	}
	condition.Begin(v.ctx)
	kept := v.rows[:0]
	for _, row := range v.rows {
		answer, err := condition.Eval(v.ctx, 0, row)
		if err != nil {
			return err
		}
		if passes, err := value.Truth(v.ctx, answer); err != nil {
			return err
		} else if passes {
			kept = append(kept, row)
		}
	}
	v.rows = kept
	return nil
}
