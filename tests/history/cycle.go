package history

import (
	"fmt"
	"slices"
	"strings"
)

// edge leads to a transaction that must come later.
type edge struct {
	to *Txn
	// overwrote is set if it did so only because it overwrote what the earlier one read.
	overwrote bool
}

func (t *Txn) precedes(later *Txn, overwrote bool) {
	if t != later {
		t.dependencies = append(t.dependencies, edge{later, overwrote})
	}
}

// findCycle looks for an impossible order. Serializability allows no cycle. Snapshot isolation
// allows only those with two overwrites in a row, so for it the search never takes the second.
func findCycle(txns []*Txn, serializable bool) error {
	done, onPath := make(map[edge]bool), make(map[edge]bool)
	var path []edge
	var visit func(at edge) error
	visit = func(at edge) error {
		if onPath[at] {
			return anomaly("a cycle of dependencies:%s", describe(path[slices.Index(path, at):]))
		}
		if done[at] {
			return nil
		}
		onPath[at], path = true, append(path, at)
		for _, next := range at.to.dependencies {
			if serializable || !at.overwrote || !next.overwrote {
				if err := visit(next); err != nil {
					return err
				}
			}
		}
		onPath[at], done[at], path = false, true, path[:len(path)-1]
		return nil
	}
	for _, t := range txns {
		if err := visit(edge{to: t}); err != nil {
			return err
		}
	}
	return nil
}

func describe(cycle []edge) string {
	var text strings.Builder
	for _, e := range cycle {
		if e.overwrote {
			fmt.Fprintf(&text, "\n  overwritten by %v", e.to)
		} else if e.to.end != 0 {
			fmt.Fprintf(&text, "\n  followed by %v", e.to)
		}
	}
	return text.String()
}
