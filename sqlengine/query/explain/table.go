// Package explain describes a plan, in MySQL's traditional columns or as a tree.
package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/query/plan"
	"github.com/percodb/percodb/sqlengine/session"
)

// TableColumns are those of the traditional format.
func TableColumns() []session.Column {
	var columns []session.Column
	for _, name := range strings.Fields("id select_type table partitions type possible_keys key key_len ref rows filtered Extra") {
		column := session.Column{Name: name, Type: types.Text, Nullable: true}
		switch name {
		case "id", "rows":
			column.Type = types.Uint64
		case "filtered":
			column.Type = types.Float64
		}
		columns = append(columns, column)
	}
	return columns
}

// Table returns a row for each relation, in the order of the join. The verb is
// the select_type of an outermost block that is no SELECT.
func Table(p *plan.Planner, run *exec.Run, verb string) ([]sql.Row, error) {
	accesses := slices.Clone(p.Accesses)
	slices.SortStableFunc(accesses, func(a, b *plan.Access) int { return a.Block.Number - b.Block.Number })
	simple := !slices.ContainsFunc(accesses, func(a *plan.Access) bool { return a.Block != accesses[0].Block })
	var rows, results []sql.Row
	for _, access := range accesses {
		line := line{role: access.Role, notes: access.Notes}
		if access.Role == "PRIMARY" && (simple || verb != "") {
			line.role = cmp.Or(verb, "SIMPLE")
		}
		if err := line.describe(p, run, access); err != nil {
			return nil, err
		}
		row := line.row(access.Block.Number)
		if line.result {
			results = append(results, row)
		} else {
			rows = append(rows, row)
		}
	}
	return append(rows, results...), nil
}

// Destination returns the row for the table that an INSERT or REPLACE writes.
func Destination(verb, table string) sql.Row {
	return (&line{role: verb, table: table, kind: "ALL"}).row(1)
}

// line is one row. Empty fields are NULL.
type line struct {
	role, table, kind, key, keyLength, ref string
	possible, notes                        []string
	rows, filtered                         float64
	// result is set for that of a set operation, which comes last.
	result bool
}

func (l *line) row(id int) sql.Row {
	row := sql.Row{
		uint64(id), l.role, l.table, "", l.kind, strings.Join(l.possible, ","), l.key, l.keyLength, l.ref,
		nil, nil, strings.Join(slices.Compact(l.notes), "; "),
	}
	if l.rows > 0 {
		row[9], row[10] = uint64(math.Round(l.rows)), math.Round(l.filtered*10000)/100
	}
	for i, v := range row {
		if v == "" {
			row[i] = nil
		}
	}
	return row
}

func (l *line) describe(p *plan.Planner, run *exec.Run, access *plan.Access) error {
	if access.Relation == nil {
		return nil
	}
	l.table, l.kind = access.Relation.Alias, "ALL"
	switch source := access.Relation.Source.(type) {
	case *bind.Table:
		return l.describeScan(p, run, access)
	case *bind.Derived:
		l.table = fmt.Sprintf("<derived%d>", source.Block.Number)
	case *bind.SetOperation, *bind.Recursion:
		l.role, l.table, l.result = "UNION RESULT", "<union>", true
	}
	if len(access.Conditions) > 0 {
		l.notes = slices.Insert(l.notes, 0, "Using where")
	}
	return nil
}

func (l *line) describeScan(p *plan.Planner, run *exec.Run, access *plan.Access) error {
	path, err := access.Scan.Chosen(run)
	if err != nil {
		return err
	}
	def := access.Scan.Table
	l.possible, l.rows, l.filtered = p.Describe(access, path)
	l.kind = accessType(def, path, access.Joined)
	if !path.Ordered {
		l.notes = slices.Concat(access.Unordered, l.notes)
	}
	var notes []string
	if slices.ContainsFunc(path.Stages, func(s exec.Stage) bool { return len(s.Conditions) > 0 }) {
		notes = append(notes, "Using where")
	}
	if path.Reverse {
		notes = append(notes, "Backward index scan")
	}
	switch {
	case path.Finders != nil:
		l.key = finderNames(path)
	case l.kind != "ALL":
		l.key, l.keyLength = path.Index.Name, keyLength(def, path)
		if path.Index != def.Primary && !path.Fetches(def) {
			notes = append(notes, "Using index")
		}
	}
	if l.kind != "range" {
		var refs []string
		for _, term := range path.Ranges.Equal {
			if access.Joined && term.Operand != nil && !eval.TraitsOf(run.Ctx, term.Operand).Constant() {
				refs = append(refs, term.Operand.String())
			} else {
				refs = append(refs, "const")
			}
		}
		l.ref = strings.Join(refs, ",")
	}
	l.notes = append(notes, l.notes...)
	return nil
}

func accessType(def *catalog.Table, path *exec.Path, joined bool) string {
	switch {
	case len(path.Finders) == 1:
		return "fulltext"
	case path.Finders != nil:
		return "index_merge"
	case path.Whole() && path.Index == def.Primary && !path.Ordered:
		return "ALL"
	case path.Whole():
		return "index"
	case path.Ranges.Rest != nil:
		return "range"
	case !path.Unique:
		return "ref"
	case joined:
		return "eq_ref"
	}
	return "const"
}

func finderNames(path *exec.Path) string {
	var names []string
	for _, finder := range path.Finders {
		if name := finder.IndexName(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// keyLength returns the size that the parts in use have in MySQL.
func keyLength(def *catalog.Table, path *exec.Path) string {
	parts, length := path.Index.Parts, 0
	if !path.Whole() {
		parts = path.Parts[:len(path.Ranges.Equal)+path.Ranges.Width]
	}
	for _, part := range parts {
		column := def.Columns[part.Column]
		spec := catalog.SpecOf(column.Type)
		if part.Prefix > 0 {
			length += part.Prefix * int(spec.Collation.CharacterSet().MaxLength())
		} else {
			length += spec.Size()
		}
		if strings.HasPrefix(spec.Name, "var") || spec.IsLarge() {
			length += 2
		}
		if column.Nullable {
			length++
		}
	}
	return strconv.Itoa(length)
}
