package explain

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/query/plan"
)

// Tree returns the operators of a plan, each indented under its consumer, with what any meters measured.
func Tree(p *plan.Planner, root exec.Node, meters exec.Meters) string {
	t := tree{meters: meters, shown: map[*exec.Materialized]bool{}}
	t.node(root, 0)
	for _, sub := range p.Subplans {
		runs := "dependent"
		if sub.Block.Outer.Empty() {
			runs = "run only once"
		}
		t.line(0, fmt.Sprintf("Select #%d (subquery; %s)", sub.Block.Number, runs), sub.Root)
	}
	return t.text.String()
}

type tree struct {
	text   strings.Builder
	meters exec.Meters
	// measured ends the next line.
	measured string
	shown    map[*exec.Materialized]bool
}

func (t *tree) line(depth int, text string, inputs ...exec.Node) {
	const deepestIndent = 64
	t.text.WriteString(strings.Repeat("    ", min(depth, deepestIndent)) + "-> " + text + t.measured + "\n")
	t.measured = ""
	for _, input := range inputs {
		if input != nil {
			t.node(input, depth+1)
		}
	}
}

func (t *tree) node(node exec.Node, depth int) {
	if m := t.meters[node]; m != nil && m.Loops == 0 {
		t.measured = "  (never executed)"
	} else if m != nil {
		loops := float64(m.Loops)
		t.measured = fmt.Sprintf("  (actual time=%.3f rows=%.6g loops=%d)", m.Time.Seconds()*1000/loops, float64(m.Rows)/loops, m.Loops)
	}
	switch n := node.(type) {
	case *exec.Project:
		t.node(n.Input, depth)
	case *exec.Copy:
		t.node(n.Input, depth)
	case *exec.Scan:
		t.scan(n, depth)
	case *exec.Replay:
		if t.shown[n.Source] {
			t.line(depth, "Read the result materialized above")
			return
		}
		t.shown[n.Source] = true
		t.line(depth, "Materialize", n.Source.Input)
	default:
		text, inputs := describe(node)
		t.line(depth, text, inputs...)
	}
}

func describe(node exec.Node) (string, []exec.Node) {
	of := func(text string, inputs ...exec.Node) (string, []exec.Node) { return text, inputs }
	switch n := node.(type) {
	case *exec.Filter:
		return of("Filter: "+conditions(n.Conditions), n.Input)
	case *exec.Limit:
		return of("Limit: "+n.Count.String()+" row(s)", n.Input)
	case *exec.Sort:
		if n.Driver != nil {
			return of("Sort, unless the index gives the order: "+keys(n.Keys), n.Input)
		}
		return of("Sort: "+keys(n.Keys), n.Input)
	case *exec.Group:
		if len(n.Keys) == 0 {
			return of("Aggregate", n.Input)
		}
		return of("Group aggregate: "+keys(n.Keys), n.Input)
	case *exec.Distinct:
		return of("Remove duplicates", n.Input)
	case *exec.Window:
		return of("Window aggregate", n.Input)
	case *exec.Join:
		return of("Nested loop join", n.Inputs...)
	case *exec.Optional:
		return of("Outer join: a row of NULLs if empty", n.Input)
	case *exec.HashLookup:
		if n.Patience > 0 {
			return of(fmt.Sprintf("Direct reads, then after %d a hash table (%s)", n.Patience, keys(n.Build)), n.Direct, n.Input)
		}
		return of("Hash table ("+keys(n.Build)+")", n.Input)
	case *exec.Concat:
		return of("Append", n.Inputs...)
	case *exec.Compare:
		if n.Except {
			return of("Except", n.Left, n.Right)
		}
		return of("Intersect", n.Left, n.Right)
	case *exec.Recursion:
		return of("Repeat the second input until it gives no rows", n.Anchor, n.Step)
	case *exec.WorkingTable:
		return of("Rows of the last round")
	case *exec.Lock:
		return of("Lock rows", n.Input)
	case *exec.Generate:
		return of("Generated rows")
	}
	return of("Rows fetched before execution")
}

func (t *tree) scan(n *exec.Scan, depth int) {
	if len(n.Paths) > 1 {
		t.line(depth, "The cheapest for the values at hand of")
		depth++
	}
	for _, path := range n.Paths {
		kind := accessType(n.Table, path, false)
		text := map[string]string{
			"ALL": "Table scan", "index": "Index scan", "range": "Index range scan", "ref": "Index lookup",
			"const": "Single-row index lookup", "index_merge": "Union of index scans", "fulltext": "Full-text index search",
		}[kind] + " on " + n.Alias
		if path.Finders != nil {
			text += " using " + finderNames(path)
		} else if kind != "ALL" {
			text += " using " + path.Index.Name
		}
		if path.Reverse {
			text += " (reverse)"
		}
		if path.Index != n.Table.Primary && !path.Fetches(n.Table) {
			text += " (covering)"
		}
		for _, stage := range path.Stages {
			if len(stage.Conditions) > 0 {
				text += ", filter: " + conditions(stage.Conditions)
			}
		}
		t.line(depth, text)
	}
}

func conditions(exprs []sql.Expression) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.String()
	}
	return strings.Join(texts, " and ")
}

func keys(list []exec.Key) string {
	texts := make([]string, len(list))
	for i, key := range list {
		if texts[i] = key.Expr.String(); key.Descending {
			texts[i] += " DESC"
		}
	}
	return strings.Join(texts, ", ")
}
