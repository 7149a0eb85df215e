// Package gen makes random schemas and statements from a seed.
//
// Invariant: MySQL defines the result of every statement. Nothing depends on the order of
// evaluation, on the order of rows without a total ORDER BY, or on the gaps of AUTO_INCREMENT.
// Where a collation makes several spellings equal and any may be returned, the statement says so.
package gen

import (
	"slices"
	"strings"
)

// Node is a piece of a statement, which knows the simpler pieces that may stand in its place.
type Node struct {
	// text has a {} for each child. In a list it is the separator instead.
	text     string
	children []*Node
	list     bool
	simpler  []*Node
	// draw is set in a parameter, and gives it a value.
	draw     func() literal
	argument any
	// hintable marks the place after a table's name where an index hint may go.
	hintable bool
	traits   Traits
	// restated, if set, is a text that means the same, and does not meet a fault of MySQL's.
	restated string
}

// Traits say how a statement's answers are to be compared.
type Traits uint8

const (
	// Ordered rows come in a defined order.
	Ordered Traits = 1 << iota
	// AnySpelling allows any of the strings that a collation holds equal.
	AnySpelling
	// AnyError allows any error in place of another, since several apply and MySQL does not say which comes first.
	AnyError
	// AnyScale allows trailing zeros: a choice among decimals has its own scale or the widest, by the plan.
	AnyScale
	// AnyCount allows any count of affected rows. MySQL tells whether an upsert or a REPLACE changed a row
	// from its buffers, in which a NULL, a BLOB or a virtual column leaves stray bytes. ALTER TABLE's count tells its algorithm.
	AnyCount
	// Undone writes are taken back once compared. They may store the zero date, which MySQL's plans treat differently from each other.
	Undone
)

// literal is a constant, as SQL spells it and as a driver passes it.
type literal struct {
	text     string
	argument any
}

// Style is a way to spell a statement.
type Style struct{ Placeholders, WithoutIndexes, Restated bool }

// Text is a statement in one Style.
type Text struct {
	SQL       string
	Arguments []any
	Traits    Traits
}

func sql(text string, children ...*Node) *Node { return &Node{text: text, children: children} }

// list may lose all but one of its items when shrunk.
func list(separator string, items ...*Node) *Node {
	return &Node{text: separator, children: items, list: true}
}

// tuple keeps all its items.
func tuple(items ...*Node) *Node {
	return sql(strings.TrimSuffix(strings.Repeat("{}, ", len(items)), ", "), items...)
}

func optional(text string, children ...*Node) *Node { return sql(text, children...).or(sql("")) }

func parameter(draw func() literal) *Node {
	n := &Node{draw: draw}
	n.Redraw()
	return n
}

func (n *Node) or(simpler ...*Node) *Node {
	n.simpler = append(n.simpler, simpler...)
	return n
}

// restatedAs puts the node in the {} of text, when it is restated.
func (n *Node) restatedAs(text string) *Node {
	return &Node{text: "{}", restated: text, children: []*Node{n}}
}

func (n *Node) with(traits Traits) *Node {
	n.traits |= traits
	return n
}

// Redraw gives the parameters new values.
func (n *Node) Redraw() {
	if n.draw != nil {
		drawn := n.draw()
		n.text, n.argument = drawn.text, drawn.argument
	}
	for _, child := range n.children {
		child.Redraw()
	}
}

// Render spells the statement.
func (n *Node) Render(style Style) (t Text) {
	var out strings.Builder
	n.render(style, &out, &t)
	t.SQL = out.String()
	return t
}

func (n *Node) render(style Style, out *strings.Builder, t *Text) {
	t.Traits |= n.traits
	if n.draw != nil && style.Placeholders {
		out.WriteString("?")
		t.Arguments = append(t.Arguments, n.argument)
		return
	}
	rest := n.text
	if n.restated != "" && style.Restated {
		rest = n.restated
	}
	for i, child := range n.children {
		var before string
		if !n.list {
			before, rest, _ = strings.Cut(rest, "{}")
		} else if i > 0 {
			before = n.text
		}
		out.WriteString(before)
		child.render(style, out, t)
	}
	if !n.list {
		out.WriteString(rest)
	}
	if n.hintable && style.WithoutIndexes {
		out.WriteString(" USE INDEX ()")
	}
}

// Shrink makes the statement as simple as it can be while fails holds.
func (n *Node) Shrink(fails func() bool) {
	for n.simplify(fails) {
	}
}

func (n *Node) simplify(fails func() bool) (changed bool) {
	try := func(candidate Node) bool {
		was := *n
		if *n = candidate; fails() {
			return true
		}
		*n = was
		return false
	}
	if slices.ContainsFunc(n.simpler, func(s *Node) bool { return try(*s) }) {
		return true
	}
	for i := len(n.children) - 1; i >= 0; i-- {
		if n.list && len(n.children) > 1 {
			shorter := *n
			shorter.children = slices.Delete(slices.Clone(n.children), i, i+1)
			if try(shorter) {
				changed = true
				continue
			}
		}
		changed = n.children[i].simplify(fails) || changed
	}
	return changed
}
