package plan

import (
	"slices"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/value"
)

// translator turns conditions into terms on the parts [from, to) of an index. A
// term admits at least the rows for which its condition is true. Nil admits all.
type translator struct {
	*access
	parts    []catalog.Part
	from, to int
	// loose is set once a term admits more than its condition does.
	loose bool
}

var comparisonTerms = map[bind.Op]exec.TermKind{
	bind.Equal: exec.EqualTo, bind.NullSafeEqual: exec.NullSafeEqualTo,
	bind.Less: exec.Below, bind.LessOrEqual: exec.AtMost,
	bind.Greater: exec.Above, bind.GreaterOrEqual: exec.AtLeast,
}

var negatedComparisons = map[bind.Op]bind.Op{
	bind.Less: bind.GreaterOrEqual, bind.LessOrEqual: bind.Greater,
	bind.Greater: bind.LessOrEqual, bind.GreaterOrEqual: bind.Less,
}

// combine returns the AND of terms, or their OR.
func (t *translator) combine(all bool, terms ...*exec.Term) *exec.Term {
	if slices.Contains(terms, nil) {
		t.loose = true
		if terms = slices.DeleteFunc(terms, func(term *exec.Term) bool { return term == nil }); !all || len(terms) == 0 {
			return nil
		}
	}
	switch {
	case len(terms) == 1:
		return terms[0]
	case all:
		return &exec.Term{Kind: exec.AllOf, Terms: terms}
	}
	return &exec.Term{Kind: exec.AnyOf, Terms: terms}
}

// term translates a condition, or with negated its NOT.
func (t *translator) term(e *bind.Expr, negated bool) *exec.Term {
	if !e.Reads.Intersects(t.relation.Slots) {
		return nil
	}
	switch e.Op {
	case bind.And, bind.Or:
		var terms []*exec.Term
		for _, operand := range e.Terms(e.Op, nil) {
			terms = append(terms, t.term(operand, negated))
		}
		return t.combine(e.Op == bind.And != negated, terms...)
	case bind.Not:
		return t.term(e.Args[0], !negated)
	case bind.IsNull:
		return t.isNull(e.Args[0], negated)
	case bind.Between:
		return t.between(e.Args[0], e.Args[1], e.Args[2], negated)
	case bind.Equal, bind.NullSafeEqual, bind.Less, bind.LessOrEqual, bind.Greater, bind.GreaterOrEqual:
		return t.comparison(e.Op, e.Args[0], e.Args[1], negated)
	}
	switch {
	case negated:
	case e.Op == bind.In:
		return t.in(e.Args[0], e.Args[1].Args)
	case e.Op == bind.Like && len(e.Args) == 2 && value.ClassOf(e.Args[0].Type) == value.Text:
		if term := t.leaf(exec.StartsLike, e.Args[0], e.Args[1]); term != nil {
			t.loose = true
			return term
		}
	case e.Subquery != nil && e.Subquery.Kind == bind.Any && e.Subquery.Op == bind.Equal:
		return t.inSubquery(e.Subquery)
	}
	return nil
}

// partOf returns the position in the index of the column that e is, or -1.
func (t *translator) partOf(e *bind.Expr) int {
	for i := t.from; i < t.to && e.Op == bind.Slot; i++ {
		if e.Slot == t.relation.First+t.parts[i].Column {
			return i
		}
	}
	return -1
}

func (t *translator) isNull(e *bind.Expr, negated bool) *exec.Term {
	part := t.partOf(e)
	switch {
	case part < 0:
		return nil
	case negated:
		return &exec.Term{Kind: exec.NotNull, Part: part}
	}
	return &exec.Term{Kind: exec.IsNull, Part: part}
}

func (t *translator) leaf(kind exec.TermKind, column, operand *bind.Expr) *exec.Term {
	part := t.partOf(column)
	if part < 0 || operand.Volatile || operand.Reads.Intersects(t.relation.Slots) {
		return nil
	}
	term := &exec.Term{Kind: kind, Part: part, Operand: operand.Value}
	own, other := value.ClassOf(column.Type), value.ClassOf(operand.Type)
	if other == value.Null {
		return term
	}
	var usable bool
	equality := kind == exec.EqualTo || kind == exec.NullSafeEqualTo
	if term.Bound, usable = corrections.KeyBound(t.ctx, column.Type, operand.Value, equality); !usable {
		return nil
	}
	// Only between values of one kind is the order of keys the whole comparison.
	alike := own == other && (own == value.Text || own == value.Binary) || own.IsInteger() && other.IsInteger()
	t.loose = t.loose || !alike || t.parts[part].Prefix > 0
	return term
}

func (t *translator) comparison(op bind.Op, left, right *bind.Expr, negated bool) *exec.Term {
	switch {
	case negated && op == bind.NullSafeEqual, negated && left.Op == bind.Row:
		return nil
	case negated && op == bind.Equal:
		return t.combine(false, t.comparison(bind.Less, left, right, false), t.comparison(bind.Greater, left, right, false))
	case negated:
		op = negatedComparisons[op]
	}
	if left.Op == bind.Row {
		return t.rows(op, left.Args, right.Args)
	}
	if term := t.leaf(comparisonTerms[op], left, right); term != nil {
		return term
	}
	return t.leaf(comparisonTerms[op.Reversed()], right, left)
}

// rows compares two rows: by their first elements, and if those are equal by the rest.
func (t *translator) rows(op bind.Op, left, right []*bind.Expr) *exec.Term {
	t.loose = true
	if len(left) == 1 {
		return t.comparison(op, left[0], right[0], false)
	}
	rest := t.rows(op, left[1:], right[1:])
	switch op {
	case bind.Equal, bind.NullSafeEqual:
		return t.combine(true, t.comparison(op, left[0], right[0], false), rest)
	case bind.LessOrEqual:
		op = bind.Less
	case bind.GreaterOrEqual:
		op = bind.Greater
	}
	tie := t.combine(true, t.comparison(bind.Equal, left[0], right[0], false), rest)
	return t.combine(false, t.comparison(op, left[0], right[0], false), tie)
}

func (t *translator) between(e, low, high *bind.Expr, negated bool) *exec.Term {
	// BETWEEN compares all three as one type, so one bound can change what the other means.
	a, b, c := value.ClassOf(e.Type), value.ClassOf(low.Type), value.ClassOf(high.Type)
	exact := func(c value.Class) bool { return c.IsInteger() || c == value.Decimal || c == value.Null }
	if b != c && (!exact(b) || !exact(c)) && !a.IsTemporal() && a != value.Float {
		return nil
	}
	if t.partOf(e) < 0 && (!exact(a) || !exact(b) || !exact(c)) && (a != b || a != c || a.IsString()) {
		return nil
	}
	from, to := t.comparison(bind.GreaterOrEqual, e, low, negated), t.comparison(bind.LessOrEqual, e, high, negated)
	if a.IsString() && (from == nil || to == nil) {
		return nil
	}
	return t.combine(!negated, from, to)
}

func (t *translator) in(left *bind.Expr, candidates []*bind.Expr) *exec.Term {
	terms := make([]*exec.Term, len(candidates))
	for i, candidate := range candidates {
		if terms[i] = t.comparison(bind.Equal, left, candidate, false); terms[i] == nil {
			return nil
		}
	}
	return t.combine(false, terms...)
}

// inSubquery looks up each row of a subquery, if they are few beside the table's.
func (t *translator) inSubquery(q *bind.Subquery) *exec.Term {
	if q.Block.Volatile || !q.Block.Outer.Empty() || t.want.repeated {
		return nil
	}
	terms := make([]*exec.Term, len(q.Operands))
	for i, operand := range q.Operands {
		terms[i] = t.leaf(exec.EqualTo, operand.Expr, q.Right[i])
	}
	each := t.combine(true, terms...)
	if each == nil {
		return nil
	}
	source := t.keySource(q)
	if source == nil {
		return nil
	}
	t.loose = true
	return &exec.Term{Kind: exec.AnyOf, Terms: []*exec.Term{each}, Source: source}
}

// restricts reports whether all that a term admits is restricted in one part.
func restricts(term *exec.Term, part int) bool {
	switch term.Kind {
	case exec.AllOf:
		return slices.ContainsFunc(term.Terms, func(t *exec.Term) bool { return restricts(t, part) })
	case exec.AnyOf:
		return !slices.ContainsFunc(term.Terms, func(t *exec.Term) bool { return !restricts(t, part) })
	}
	return term.Part == part
}

func lastPart(term *exec.Term) int {
	last := term.Part
	for _, t := range term.Terms {
		last = max(last, lastPart(t))
	}
	return last
}

// oneBox reports whether a term has no alternatives.
func oneBox(term *exec.Term) bool {
	return term.Kind != exec.AnyOf && !slices.ContainsFunc(term.Terms, func(t *exec.Term) bool { return !oneBox(t) })
}

func isPoint(term *exec.Term) bool {
	return term != nil && (term.Kind == exec.EqualTo || term.Kind == exec.NullSafeEqualTo || term.Kind == exec.IsNull)
}
