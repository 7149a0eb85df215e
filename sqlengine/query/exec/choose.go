package exec

import (
	"math"

	"github.com/percodb/percodb/sqlengine/table"
)

// Costs, in units of one entry read in a scan.
const (
	// FetchCost is that of reading one key.
	FetchCost = 12
	// SeekCost is that of starting a scan.
	SeekCost = 20
	// SortCost is that of sorting one row.
	SortCost = 3
)

// probeLimits are how many entries each round of choosing may count in a path.
var probeLimits = [...]float64{32, 2048}

// estimate is what is known of how many entries a path has.
type estimate struct {
	entries float64
	// settled is clear while entries is only a lower bound.
	settled bool
}

// choose prepares the path that is cheapest for this run's values. It counts
// entries in rounds, so that finding a small range costs about as much as
// reading it.
func (s *scanState) choose() (*pathState, error) {
	var storage [8]estimate
	estimates := storage[:0]
	for _, p := range s.paths {
		if err := p.prepare(); err != nil {
			return nil, err
		}
		if len(s.paths) == 1 || p.builder != nil && (len(p.spans) == 0 || len(p.spans) == 1 && p.spans[0].whole) {
			return p, nil
		}
		if p.Whole() {
			estimates = append(estimates, estimate{s.TableRows, true})
		} else {
			estimates = append(estimates, estimate{})
		}
	}
	wanted, err := s.Limit.rowsNeeded(s.run)
	best := 0
	for round := 0; round < len(probeLimits) && err == nil; round++ {
		for i, p := range s.paths {
			if !estimates[i].settled && err == nil {
				estimates[i], err = s.probe(p, probeLimits[round], round == len(probeLimits)-1)
			}
		}
		if best = s.cheapest(estimates, float64(wanted)); estimates[best].settled {
			break
		}
	}
	return s.paths[best], err
}

func (s *scanState) cheapest(estimates []estimate, wanted float64) int {
	matches, sorts := math.Inf(1), false
	for i, e := range estimates {
		matches, sorts = min(matches, e.entries), sorts || s.paths[i].Ordered
	}
	best, least := 0, math.Inf(1)
	for i, p := range s.paths {
		cost := estimates[i].entries
		if p.Fetches(s.Table) {
			cost *= 1 + FetchCost
		}
		if p.Ordered {
			// Matches are taken to be spread evenly along the index.
			cost *= min(1, wanted/max(matches, 1))
		} else if sorts {
			cost += SortCost * matches
		}
		if cost += SeekCost * float64(len(p.spans)); cost < least {
			best, least = i, cost
		}
	}
	return best
}

// probe counts a path's entries up to a limit. In the last round it goes on from
// there by the sizes that the store reports.
func (s *scanState) probe(p *pathState, limit float64, last bool) (estimate, error) {
	const sampledSpans = 8
	if p.builder == nil {
		total := estimate{settled: true}
		for _, finder := range p.finders {
			e, err := s.probe(finder, limit, last)
			if err != nil {
				return total, err
			}
			total = estimate{total.entries + e.entries, total.settled && e.settled}
		}
		return total, nil
	}
	view, counter, count := p.view().Untracked(), newStopper(), 0.0
	visit := func(_, _ []byte) error {
		if count++; count >= limit {
			return counter.stop
		}
		return nil
	}
	step := (len(p.spans) + sampledSpans - 1) / sampledSpans
	for i := 0; i < len(p.spans); i += step {
		if p.spans[i].whole {
			count++
			continue
		}
		full, err := counter.run(func() error { return s.run.visitSpan(view, p.spans[i], false, visit) })
		if err != nil {
			return estimate{}, err
		}
		if full && last {
			share, err := s.share(p, step)
			return estimate{max(2*limit*float64(step), share*s.TableRows), true}, err
		}
		if full {
			return estimate{limit * float64(step), false}, nil
		}
	}
	return estimate{count * float64(step), true}, nil
}

// share returns what part of its index a path's spans are. The store may know
// nothing of rows that are still in memory, and then it is taken to be large.
func (s *scanState) share(p *pathState, step int) (float64, error) {
	db, prefix := s.run.Session.Services.DB, p.builder.prefix
	whole, err := db.EstimateSize(prefix, table.PrefixEnd(prefix))
	if whole == 0 || err != nil {
		return 0.05, err
	}
	var part uint64
	for i := 0; i < len(p.spans); i += step {
		if !p.spans[i].whole {
			size, err := db.EstimateSize(p.spans[i].lo, p.spans[i].hi)
			if err != nil {
				return 0, err
			}
			part += size
		}
	}
	return min(1, float64(part)*float64(step)/float64(whole)), nil
}

// Chosen returns the path that the scan would take now, for EXPLAIN.
func (n *Scan) Chosen(r *Run) (*Path, error) {
	if len(n.Paths) == 1 {
		return n.Paths[0], nil
	}
	n.Link(r, nil)
	p, err := r.shared[n].(*scanState).choose()
	if err != nil {
		return nil, err
	}
	return p.Path, nil
}
