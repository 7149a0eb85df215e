package function

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/collation"
)

// These compare, and so follow the collation.
var searches = family{
	"strcmp":      define("tt", ordered, func(c *call) any { return c.order().Compare(c.text(0), c.text(1)) }).predicate(),
	"instr":       define("tc", integer, func(c *call) any { return c.locate(c.text(1), c.text(0), 1) }),
	"locate":      define("ct|i", integer, func(c *call) any { return c.locate(c.text(0), c.text(1), c.intOr(2, 1)) }),
	"find_in_set": define("tt", ordered, findInSet),
	"field":       built(2, many, field),
	"interval": define("f?f?*f?", integer, func(c *call) any {
		if c.args[0].null {
			return -1
		}
		if i := slices.IndexFunc(c.args[1:], func(a argument) bool { return !a.null && a.f > c.float(0) }); i >= 0 {
			return i
		}
		return len(c.args) - 1
	}),
}

// ordered is the result of a function whose arguments must agree on a collation.
func ordered(c *call) sql.Type {
	_, c.err = eval.DeriveOrder(c.ctx, c.name, c.exprs...)
	return types.Int64
}

func (c *call) order() *collation.Collation { return collation.Of(c.derivation.Collation) }

// locate returns the position of needle in s, looking from a position on, or 0.
func (c *call) locate(needle, s string, from int) int {
	if from < 1 || from > c.count(s)+1 {
		return 0
	}
	s = c.skip(s, from-1)
	if at := index(c.order(), s, needle); at >= 0 {
		return from + c.count(s[:at])
	}
	return 0
}

// index finds needle character by character, in linear time: each character
// of the two strings is spelled by one rune that stands for all that equal it.
func index(order *collation.Collation, s, needle string) int {
	if order.Bytewise() {
		return strings.Index(s, needle)
	}
	if value.IsASCII(s) && value.IsASCII(needle) {
		both := []byte(s + needle)
		for i, b := range both {
			both[i] = order.Fold[b]
		}
		return bytes.Index(both[:len(s)], both[len(s):])
	}
	var key []byte
	var ascii [utf8.RuneSelf]rune
	classes := map[string]rune{}
	fold := func(text string) (folded []byte) {
		for _, r := range text {
			if r < utf8.RuneSelf && ascii[r] != 0 {
				folded = utf8.AppendRune(folded, ascii[r])
				continue
			}
			key = order.AppendKey(key[:0], string(r))
			class, known := classes[string(key)]
			if !known {
				class, classes[string(key)] = r, r
			}
			if folded = utf8.AppendRune(folded, class); r < utf8.RuneSelf {
				ascii[r] = class
			}
		}
		return folded
	}
	folded := fold(s)
	at := bytes.Index(folded, fold(needle))
	if at < 0 {
		return -1
	}
	return len(value.Prefix(s, utf8.RuneCount(folded[:at])))
}

func findInSet(c *call) any {
	if c.text(1) == "" {
		return 0
	}
	// The mark keeps trailing spaces from being taken for padding.
	wanted, position := c.order().AppendKey(nil, c.text(0)+"."), 0
	var key []byte
	for member := range strings.SplitSeq(c.text(1), ",") {
		key = c.order().AppendKey(key[:0], member+".")
		if position++; bytes.Equal(key, wanted) {
			return position
		}
	}
	return 0
}

func field(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	typ, _, err := eval.Unify(ctx, "field", args)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(args, func(e sql.Expression) bool { return eval.ClassOf(ctx, e).IsNumber() }) && !value.ClassOf(typ).IsNumber() {
		typ = types.Float64
	}
	order, candidates := compare.Values(typ), make([]*eval.Node, len(args))
	for i, arg := range args {
		candidates[i] = eval.Coerce(ctx, arg, typ)
	}
	n := eval.NewInteger(types.Int64, func(ctx *sql.Context, row sql.Row) (int64, bool, error) {
		wanted, err := candidates[0].Eval(ctx, row)
		for i := 1; i < len(candidates) && wanted != nil && err == nil; i++ {
			var v any
			if v, err = candidates[i].Eval(ctx, row); v != nil && order(v, wanted) == 0 {
				return int64(i), true, nil
			}
		}
		return 0, err == nil, err
	})
	n.NeverNull = true
	return n, nil
}
