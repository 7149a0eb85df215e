package plan

import (
	"slices"

	"github.com/percodb/percodb/sqlengine/query/exec"
)

// Describe returns, for EXPLAIN, the indexes that could narrow the reading of a
// stored table, the rows that a path is expected to read, and the share of them
// that meet the conditions.
func (p *Planner) Describe(access *Access, path *exec.Path) (possible []string, rows, filtered float64) {
	a := p.newAccess(access.Relation, access.Conditions, wish{live: access.Relation.Slots})
	stats := p.statistics(a.source)
	rows, filtered = stats.rows, selectivity(access.Conditions)
	for _, c := range a.candidates() {
		if c.Whole() {
			continue
		}
		for _, finder := range c.Finders {
			possible = append(possible, finder.IndexName())
		}
		if c.Finders == nil {
			possible = append(possible, c.Index.Name)
		}
		if c.Index == path.Index && !path.Whole() {
			rows, filtered = a.guess(c, stats).rows, selectivity(c.residue)
		}
	}
	return slices.Compact(possible), max(rows, 1), filtered
}
