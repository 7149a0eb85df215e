package plan

import (
	"slices"

	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
)

func (p *Planner) search(m *bind.Match) *exec.Search {
	if p.searches[m] != nil {
		return p.searches[m]
	}
	run, def := p.run, m.Table.Definition
	s := &exec.Search{
		Table: def, Index: m.Index, Columns: bind.Evaluators(m.Columns),
		Against: exec.Key{Expr: m.Against.Value, Type: m.Against.Type}, Boolean: m.Boolean,
		TableRows: func() (float64, error) {
			// Where counting is cheap, a rank is exact.
			c, err := censusOf(run, def)
			if err == nil && c.rows < countedRows {
				return countRows(run, def)
			}
			return c.rows, err
		},
	}
	if m.Table.AsOf != nil {
		s.Past = &m.Table.AsOf.Reader
	}
	p.searches[m] = s
	return s
}

// matching returns a path through a FULLTEXT index, if the condition holds only
// for rows that a search finds.
func (a *access) matching(condition *bind.Expr) *candidate {
	if condition.Op == bind.Greater || condition.Op == bind.GreaterOrEqual {
		threshold, ok := condition.Args[1].Number(a.ctx)
		if !ok || threshold < 0 || threshold == 0 && condition.Op == bind.GreaterOrEqual {
			return nil
		}
		condition = condition.Args[0]
	}
	m := condition.Match
	if m == nil || m.Table != a.source || !slices.Contains(a.def.Indexes, m.Index) {
		return nil
	}
	return &candidate{Path: &exec.Path{Finders: []exec.Finder{a.search(m)}}, residue: a.conditions}
}
