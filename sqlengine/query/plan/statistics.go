package plan

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/sets"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/table"
)

const (
	// countedRows is the most rows that are counted. Beyond, the sizes that the
	// store reports take over.
	countedRows = 16_384
	// sampledEntries are read from each end of an index.
	sampledEntries = 256
	// A census lasts censusLife times as long as it took, which bounds the share
	// of time that goes into taking them.
	censusLife = 500
)

// census is what was found out about a table. It is shared by all sessions, and
// taken again when it is next needed after it has expired.
type census struct {
	rows    float64
	expires time.Time
	// perKey maps an index's id to the rows for each value of its first 1, 2, ... parts.
	perKey sync.Map
}

func censusOf(run *exec.Run, def *catalog.Table) (*census, error) {
	cache, start := &table.LayoutOf(def).Statistics, time.Now()
	last, ok := cache.Load().(*census)
	if ok && start.Before(last.expires) {
		return last, nil
	}
	rows, err := countRows(run, def)
	if err != nil {
		return &census{rows: guessedRows}, err
	}
	c := &census{rows: rows, expires: start.Add(min(censusLife*time.Since(start), 5*time.Second))}
	if ok && !differ(rows, last.rows) && rows > countedRows {
		last.perKey.Range(func(index, perKey any) bool {
			c.perKey.Store(index, perKey)
			return true
		})
	}
	cache.Store(c)
	return c, nil
}

func countRows(run *exec.Run, def *catalog.Table) (float64, error) {
	prefix := table.Prefix(def.Primary)
	end := table.PrefixEnd(prefix)
	it := run.View.Untracked().Scan(run.Ctx, prefix, end, false)
	defer it.Close()
	for n := range countedRows {
		if !it.Next() {
			return float64(n), it.Err()
		}
	}
	db := run.Session.Services.DB
	counted, err := db.EstimateSize(prefix, it.Key())
	if counted == 0 || err != nil {
		// The rows are still in memory, where the store does not measure them.
		return 8 * countedRows, err
	}
	whole, err := db.EstimateSize(prefix, end)
	return countedRows * max(2, float64(whole)/float64(counted)), err
}

func differ(a, b float64) bool { return max(a, b) > 2*min(a, b)+exec.SeekCost }

// Sizes are the numbers of rows that tables had when a plan was made.
type Sizes []tableSize

type tableSize struct {
	def  *catalog.Table
	rows float64
}

// Outdated reports whether a table has doubled or halved since.
func (s Sizes) Outdated(run *exec.Run) (bool, error) {
	for _, then := range s {
		now, err := censusOf(run, then.def)
		if err != nil || differ(now.rows, then.rows) {
			return true, err
		}
	}
	return false, nil
}

// tableStats is a census in the hands of a planner.
type tableStats struct {
	*census
	planner *Planner
	def     *catalog.Table
}

func (p *Planner) statistics(source *bind.Table) *tableStats {
	def := source.Definition
	stats, ok := p.tables[def]
	if !ok {
		c, err := censusOf(p.run, def)
		p.fail(err)
		stats = &tableStats{c, p, def}
		p.tables[def], p.Sizes = stats, append(p.Sizes, tableSize{def, c.rows})
	}
	return stats
}

// rowsPerKey returns the rows for each value of an index's first parts.
func (s *tableStats) rowsPerKey(index *catalog.Index, parts int) float64 {
	switch {
	case parts == 0:
		return s.rows
	case parts >= len(index.Parts) && (index.Unique || index == s.def.Primary), parts > len(index.Parts):
		return 1
	}
	known, ok := s.perKey.Load(index.ID)
	if !ok {
		sampled, err := s.sample(index)
		if known = sampled; err == nil {
			s.perKey.Store(index.ID, known)
		}
		s.planner.fail(err)
	}
	return known.([]float64)[parts-1]
}

// sample measures the runs of equal values at both ends of an index, without
// those that begin with NULL.
func (s *tableStats) sample(index *catalog.Index) ([]float64, error) {
	layout, run := table.LayoutOf(s.def), s.planner.run
	dest := slices.Repeat([]int{-1}, len(s.def.Columns))
	for _, part := range index.Parts {
		dest[part.Column] = part.Column
	}
	decoder, covers := layout.RowDecoder(dest), true
	if index != s.def.Primary {
		decoder, covers = layout.EntryDecoder(index, dest)
	}
	perKey := slices.Repeat([]float64{max(1, min(10, s.rows/10))}, len(index.Parts))
	if !covers {
		return perKey, nil
	}
	prefix, row := table.Prefix(index), make(sql.Row, len(dest))
	entries, distinct := 0.0, make([]float64, len(index.Parts))
	for _, reverse := range []bool{false, true} {
		it, last := run.View.Untracked().Scan(run.Ctx, prefix, table.PrefixEnd(prefix), reverse), []byte(nil)
		defer it.Close()
		for n := 0; n < sampledEntries && it.Next(); n++ {
			if err := decoder.Decode(it.Value(), row); err != nil {
				return perKey, err
			}
			if row[index.Parts[0].Column] == nil {
				continue
			}
			var key []byte
			for i, part := range index.Parts {
				if key = layout.AppendPart(key, part, row[part.Column]); !bytes.HasPrefix(last, key) {
					distinct[i]++
				}
			}
			entries, last = entries+1, key
		}
		if it.Err() != nil {
			return perKey, it.Err()
		}
	}
	for i, count := range distinct {
		if perKey[i] = max(entries, 1) / max(count, 1); count <= 2 && entries > 0 {
			// The runs are longer than the sample.
			perKey[i] = max(perKey[i], s.rows/20)
		}
	}
	return perKey, nil
}

// lookup guesses the cheapest search by values for some columns, of which at
// least one must be among equated.
func (s *tableStats) lookup(indexes []*catalog.Index, fixed, equated sets.FastIntSet) (best size, found bool) {
	for _, index := range indexes {
		parts, joins := 0, false
		for ; parts < len(index.Parts); parts++ {
			column := index.Parts[parts].Column
			if joins = joins || equated.Contains(column); !equated.Contains(column) && !fixed.Contains(column) {
				break
			}
		}
		if !joins {
			continue
		}
		rows := s.rowsPerKey(index, parts)
		search := size{rows, exec.SeekCost + rows*(1+exec.FetchCost)}
		if index == s.def.Primary {
			search.cost = min(exec.SeekCost+rows, rows*exec.FetchCost)
		}
		if !found || search.cost < best.cost {
			best, found = search, true
		}
	}
	return best, found
}
