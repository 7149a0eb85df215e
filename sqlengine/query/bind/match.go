package bind

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// Match is MATCH ... AGAINST. Its value is a row's relevance.
type Match struct {
	Computed
	Table   *Table
	Index   *catalog.Index
	Columns []*Expr
	Against *Expr
	Boolean bool
}

func (b *Binder) match(s *scope, node *ast.MatchExpr) (*Expr, error) {
	m := &Match{Boolean: node.Option == ast.BooleanModeStr}
	if !m.Boolean && node.Option != "" && node.Option != ast.NaturalLanguageModeStr {
		return nil, sqlerr.Unsupported("WITH QUERY EXPANSION")
	}
	var err error
	if m.Columns, err = b.callArguments(s, &ast.FuncExpr{Exprs: node.Columns}); err != nil {
		return nil, err
	}
	if m.Against, err = b.scalar(s, node.Expr); err != nil {
		return nil, err
	}
	if !m.Against.Reads.Empty() || m.Against.Volatile {
		return nil, sqlerr.WrongArguments.New("AGAINST")
	}
	if err := m.findIndex(b.tables); err != nil {
		return nil, err
	}
	e := b.node(m.expression(types.Float64, ast.String(node)), Other, "match", append(slices.Clip(m.Columns), m.Against)...)
	e.Match, e.Costly = m, true
	for _, other := range b.Matches {
		if other.Index == m.Index && other.Boolean == m.Boolean && sameExprs(other.Columns, m.Columns) && other.Against.Same(m.Against) {
			e.Match, e.Value = other, other.expression(e.Type, ast.String(node))
			return e, nil
		}
	}
	b.Matches = append(b.Matches, m)
	return e, nil
}

// findIndex finds the FULLTEXT index that has just the columns, in any order.
func (m *Match) findIndex(tables []*Relation) error {
	slots := slotsOf(m.Columns)
	i := slices.IndexFunc(tables, func(r *Relation) bool { return slots.SubsetOf(r.Slots) })
	if i < 0 || slices.ContainsFunc(m.Columns, func(e *Expr) bool { return e.Op != Slot }) {
		return sqlerr.WrongArguments.New("MATCH")
	}
	m.Table = tables[i].Source.(*Table)
	for _, index := range m.Table.Definition.Indexes {
		var parts Slots
		for _, part := range index.Parts {
			parts.Add(tables[i].First + part.Column)
		}
		if index.Kind == catalog.Fulltext && !index.Invisible && parts.Equals(slots) {
			m.Index = index
			return nil
		}
	}
	return sqlerr.NoFulltextIndex.New()
}

// relevanceOrder returns the order of a block that only searches one table in
// natural language: the most relevant rows first.
func relevanceOrder(block *Block) []Order {
	for _, condition := range block.From.Conditions {
		if condition.Match != nil && !condition.Match.Boolean && len(block.From.Members) == 1 {
			return []Order{{Expr: condition, Descending: true}}
		}
	}
	return nil
}
