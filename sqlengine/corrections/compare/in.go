package compare

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
)

// minHashed is the shortest list that is faster to hash than to search.
const minHashed = 6

// In builds args[0] IN (args[1:]...). The constants of a long list are hashed
// once a run.
func In(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	subject := columnsOf(ctx, args[0], true)
	var sets []*constantSet
	var tests []eval.Reader[bool]
	shape := args[0].Type(ctx)
	for _, item := range args[1:] {
		err := requireSameShape(shape, item.Type(ctx))
		if err != nil {
			return nil, err
		}
		if len(args) > minHashed && eval.TraitsOf(ctx, item).Constant() {
			sets, err = addConstant(ctx, sets, subject, item)
		} else {
			tests, err = appendEquals(ctx, tests, subject, item)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, set := range sets {
		tests = append(tests, set.test(ctx, subject))
	}
	return eval.NewPredicate(after(subject, AnyOf(tests, true))), nil
}

// AnyOf returns the reader that is decisive as soon as one of tests is: their
// OR for true, and their AND for false.
func AnyOf(tests []eval.Reader[bool], decisive bool) eval.Reader[bool] {
	if len(tests) == 1 {
		return tests[0]
	}
	return func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
		known := true
		for _, test := range tests {
			holds, ok, err := test(ctx, row)
			if err != nil || ok && holds == decisive {
				return decisive, ok, err
			}
			known = known && ok
		}
		return !decisive, known, nil
	}
}

func appendEquals(ctx *sql.Context, tests []eval.Reader[bool], subject *columns, item sql.Expression) ([]eval.Reader[bool], error) {
	order, err := orderColumns(ctx, "in", subject, item, orderScalars, true)
	return append(tests, eval.Pure(order, func(n int) bool { return n == 0 })), err
}

// A constantSet holds the items of a list that are compared in the same domains.
type constantSet struct {
	domains []domain
	// items holds the converted columns of each item, end to end.
	items []sql.Expression
}

func addConstant(ctx *sql.Context, sets []*constantSet, subject *columns, item sql.Expression) ([]*constantSet, error) {
	parts := columnsOf(ctx, item, false).parts
	domains := make([]domain, len(parts))
	for i, part := range parts {
		var err error
		if domains[i], err = domainOf(ctx, "in", subject.parts[i], part); err != nil {
			return nil, err
		}
		parts[i] = domains[i].convert(ctx, part)
	}
	at := slices.IndexFunc(sets, func(s *constantSet) bool { return slices.Equal(s.domains, domains) })
	if at < 0 {
		at, sets = len(sets), append(sets, &constantSet{domains: domains})
	}
	sets[at].items = append(sets[at].items, parts...)
	return sets, nil
}

// keyed is a row as the keys of its columns, end to end. A NULL has no bytes.
type keyed struct {
	key  []byte
	ends []int
	null bool
}

func (k *keyed) fill(ctx *sql.Context, row sql.Row, parts []sql.Expression, typs []sql.Type) error {
	k.key, k.ends, k.null = k.key[:0], k.ends[:0], false
	for i, part := range parts {
		v, err := part.Eval(ctx, row)
		if err != nil {
			return err
		}
		if v != nil {
			k.key = value.AppendKey(k.key, typs[i], v)
		}
		k.ends, k.null = append(k.ends, len(k.key)), k.null || v == nil
	}
	return nil
}

// mayEqual reports whether two rows agree wherever neither is NULL.
func (k *keyed) mayEqual(other *keyed) bool {
	from, otherFrom := 0, 0
	for i, end := range k.ends {
		a, b := k.key[from:end], other.key[otherFrom:other.ends[i]]
		if len(a) > 0 && len(b) > 0 && !slices.Equal(a, b) {
			return false
		}
		from, otherFrom = end, other.ends[i]
	}
	return true
}

// hashed is a constantSet's values in one run.
type hashed struct {
	keys map[string]struct{}
	// withNull has the items with a NULL; all has every item, if they are rows.
	withNull, all []*keyed
}

func (s *constantSet) hash(ctx *sql.Context, typs []sql.Type) (*hashed, bool, error) {
	h := &hashed{keys: make(map[string]struct{}, len(s.items)/len(typs))}
	item := &keyed{}
	for parts := range slices.Chunk(s.items, len(typs)) {
		if err := item.fill(ctx, nil, parts, typs); err != nil {
			return nil, false, err
		}
		if item.null {
			h.withNull = append(h.withNull, item)
		} else {
			h.keys[string(item.key)] = struct{}{}
		}
		if item.null || len(typs) > 1 {
			h.all, item = append(h.all, item), &keyed{}
		}
	}
	return h, true, nil
}

func (s *constantSet) test(ctx *sql.Context, subject *columns) eval.Reader[bool] {
	parts, typs := make([]sql.Expression, len(s.domains)), make([]sql.Type, len(s.domains))
	for i, d := range s.domains {
		parts[i], typs[i] = d.convert(ctx, subject.parts[i]), d.keyType()
	}
	hashes := eval.Memo(func(ctx *sql.Context, _ sql.Row) (*hashed, bool, error) { return s.hash(ctx, typs) })
	var probe keyed
	return func(ctx *sql.Context, row sql.Row) (bool, bool, error) {
		h, _, err := hashes(ctx, row)
		if err == nil {
			err = probe.fill(ctx, row, parts, typs)
		}
		if err != nil || probe.null && len(parts) == 1 {
			return false, false, err
		}
		if probe.null {
			return false, !slices.ContainsFunc(h.all, probe.mayEqual), nil
		}
		if _, found := h.keys[string(probe.key)]; found {
			return true, true, nil
		}
		return false, !slices.ContainsFunc(h.withNull, probe.mayEqual), nil
	}
}
