package plan

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/table"
)

// Estimate returns the planner's count of a table's rows and, unless index is
// nil, of the distinct values of its first 1, 2... parts.
func Estimate(ctx *sql.Context, def *catalog.Table, index *catalog.Index) (rows uint64, distinct []uint64, err error) {
	run := &exec.Run{}
	run.Begin(ctx)
	defer run.End()
	p := New(run)
	stats := p.statistics(&bind.Table{Definition: def})
	for parts := 1; index != nil && parts <= len(index.Parts); parts++ {
		distinct = append(distinct, uint64(math.Round(stats.rows/stats.rowsPerKey(index, parts))))
	}
	return uint64(stats.rows), distinct, p.err
}

// ForgetEstimates has the table counted again when it is next planned for.
func ForgetEstimates(def *catalog.Table) { table.LayoutOf(def).Statistics.Store(&census{}) }
