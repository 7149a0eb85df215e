package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// largestMergedExpr bounds the growth of expressions through layers of merging.
const largestMergedExpr = 64

// derivedBlock binds the query of a derived table or a view. Unlike a subquery,
// it may read the table that its statement changes.
func (b *Binder) derivedBlock(s *scope, node ast.SelectStatement) (*Block, error) {
	targets := b.targets
	b.targets = nil
	defer func() { b.targets = targets }()
	return b.query(s, node, false)
}

// relation adds a source of rows to the scope's block, under the table's name.
func (b *Binder) relation(s *scope, source Source, table *namedTable, columns []session.Column) (*Relation, joined) {
	r := &Relation{Alias: table.alias, Source: source, Width: len(columns)}
	r.First = b.allocate(s.block, r.Width)
	r.Slots = SlotRange(r.First, r.Width)
	storage := make([]column, len(columns))
	table.columns, table.relations = make([]*column, len(columns)), []*Relation{r}
	for i, description := range columns {
		description.Table = table.alias
		storage[i] = column{Column: description, table: table, slot: r.First + i}
		table.columns[i] = &storage[i]
	}
	return r, joined{Join: Join{Members: []*Relation{r}}, names: table.namespace()}
}

// Columns describes the block's result.
func (b *Block) Columns() []session.Column {
	columns := make([]session.Column, len(b.Outputs))
	for i, output := range b.Outputs {
		columns[i] = output.Column
	}
	return columns
}

// renamed returns the columns of a derived table, which need distinct names.
func renamed(columns []session.Column, table *namedTable, given []string) ([]session.Column, error) {
	if len(given) > 0 && len(given) != len(columns) {
		return nil, sqlerr.ViewColumnCount.New()
	}
	seen := make(map[string]bool, len(columns))
	for i := range columns {
		c := &columns[i]
		if len(given) > 0 {
			c.Name = given[i]
		}
		if seen[strings.ToLower(c.Name)] {
			return nil, sqlerr.DuplicateColumn.New(c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
		c.Table, c.OrgName = table.alias, c.Name
		if table.view != nil {
			c.Database, c.OrgTable = table.database, table.view.Name
		}
	}
	return columns, nil
}

// derived puts a block into a FROM clause. Where it may, it merges the block's
// tables and conditions into the join, so that their indexes serve the whole.
func (b *Binder) derived(at position, source *Derived, table *namedTable, given []string, mayMerge bool) (joined, error) {
	block := source.Block
	columns, err := renamed(block.Columns(), table, given)
	if err != nil {
		return joined{}, err
	}
	// ROLLUP tells its keys by their expressions, which merging could make the same.
	if !mayMerge || at.rollsUp || !mergeable(block, at.optional) {
		source.References++
		for i, output := range block.Outputs {
			columns[i].Coercible = eval.TraitsOf(b.ctx, output.Expr.Value).Yields()
		}
		r, result := b.relation(at.scope, source, table, columns)
		r.Needs, r.keys = block.Outer, resultKeys(block, r.First)
		return result, nil
	}
	at.block.Owned.UnionWith(block.Owned)
	block.From.Each(func(r *Relation) { table.relations = append(table.relations, r) })
	for i, output := range block.Outputs {
		table.columns = append(table.columns, &column{Column: columns[i], table: table, expr: output.Expr})
	}
	if table.view != nil {
		table.addLayer(block)
	}
	return joined{Join: block.From, names: table.namespace(), order: block.OrderBy}, nil
}

// mergeable reports whether a block's outputs can be computed where they are
// used. On an outer join's inner side only columns can, which turn NULL with it.
func mergeable(block *Block, optional bool) bool {
	locks := false
	block.From.Each(func(r *Relation) {
		table, ok := r.Source.(*Table)
		locks = locks || ok && table.Lock != nil
	})
	if !block.Plain() || block.Volatile || block.Straight || locks || len(block.From.Members) == 0 {
		return false
	}
	return !slices.ContainsFunc(block.Outputs, func(output Output) bool {
		e := output.Expr
		return e.size > largestMergedExpr || optional && (e.column == nil || !block.Owned.Contains(e.Slot))
	})
}

func (b *Binder) values(s *scope, node *ast.ValuesStatement, alias string) (joined, error) {
	var needs Slots
	rows := make([][]sql.Expression, len(node.Rows))
	for i, tuple := range node.Rows {
		if len(tuple) == 0 {
			return joined{}, sqlerr.EmptyValuesRow.New()
		}
		if len(tuple) != len(node.Rows[0]) {
			return joined{}, sqlerr.WrongValueCount.New(i + 1)
		}
		exprs, err := b.scalars(s, tuple...)
		if err != nil {
			return joined{}, err
		}
		rows[i] = Evaluators(exprs)
		needs.UnionWith(Reads(exprs...))
	}
	columns, err := b.unify(rows)
	if err != nil {
		return joined{}, err
	}
	for i := range columns {
		columns[i].Name = "column_" + strconv.Itoa(i)
	}
	table := &namedTable{alias: alias}
	if columns, err = renamed(columns, table, names(node.Columns)); err != nil {
		return joined{}, err
	}
	r, result := b.relation(s, &Values{rows}, table, columns)
	r.Needs = needs
	return result, nil
}

// unify converts, in place, each column of the rows to one type.
func (b *Binder) unify(rows [][]sql.Expression) ([]session.Column, error) {
	columns := make([]session.Column, len(rows[0]))
	for i := range columns {
		exprs := make([]sql.Expression, len(rows))
		for j, row := range rows {
			exprs[j] = row[i]
			columns[i].Nullable = columns[i].Nullable || row[i].IsNullable(b.ctx)
		}
		typ, traits, err := eval.Unify(b.ctx, "UNION", exprs)
		if err != nil {
			return nil, err
		}
		columns[i].Type, columns[i].Coercible = typ, traits.Yields()
		for _, row := range rows {
			row[i] = corrections.Convert(b.ctx, row[i], typ)
		}
	}
	return columns, nil
}
