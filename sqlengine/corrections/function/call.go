package function

import (
	"math"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

// A signature has a letter for each argument:
//
//	t  text, which helps to decide the call's collation   i  integer, stopping at the limits
//	c  text, taken in the call's collation                u  integer, as 64 bits
//	s  text as it is                                      f  double
//	b  bytes, in the argument's own character set         d  decimal
//	D  date                                               j  JSON document
//	N  date other than the zero date                      v  JSON value, null for NULL
//	T  time, with any date before it                      k  name of a JSON member
//	M  date, or else time                                 p  JSON path
//	g  geometry                                           q  JSON path without wildcards
//	G  geometry in the plane                              w  well-known binary
//	a  the value as it is                                 W  well-known text
//
// Letters after | are optional, and those after * repeat. A NULL argument makes
// the result NULL, unless its letter is followed by ?.
type signature struct {
	params      []param
	least, loop int // Loop is where repetition begins, or len(params).
}

type param struct {
	kind     rune
	nullable bool
}

func parseSignature(text string) signature {
	s := signature{least: many, loop: many}
	for _, letter := range text {
		switch letter {
		case '?':
			s.params[len(s.params)-1].nullable = true
		case '*':
			s.loop = len(s.params)
			fallthrough
		case '|':
			s.least = min(s.least, len(s.params))
		default:
			s.params = append(s.params, param{letter, letter == 'v'})
		}
	}
	s.least, s.loop = min(s.least, len(s.params)), min(s.loop, len(s.params))
	return s
}

func (s signature) at(i int) param {
	if i >= s.loop {
		i = s.loop + (i-s.loop)%(len(s.params)-s.loop)
	}
	return s.params[i]
}

// argument is one argument's value, in the field for its kind.
type argument struct {
	null  bool
	text  string
	n     int64
	f     float64
	when  temporal.Reading
	other any
}

// A call is one use of a function in a plan. Its result rule sees it while the
// plan is made, and its body at each evaluation.
type call struct {
	ctx   *sql.Context
	name  string
	exprs []sql.Expression
	// derivation is the collation of the text arguments, and of a text result.
	derivation eval.Derivation
	node       *eval.Node
	args       []argument
	allowance  eval.Allowance
	err        error
}

// A result gives the type of a call.
type result func(c *call) sql.Type

// A body returns nil, or a value of the class of the call's type. Any Go
// integer or bool serves for an integer, and a string for bytes.
type body func(c *call) any

// define makes a function of a signature, a result rule and a body.
func define(letters string, typeOf result, evaluate body) definition {
	return prepare(letters, func(c *call) (sql.Type, body) { return typeOf(c), evaluate })
}

// prepare is define for a function that chooses its body, or keeps state.
func prepare(letters string, choose func(c *call) (sql.Type, body)) definition {
	s := parseSignature(letters)
	d := definition{least: s.least, most: len(s.params), step: 1}
	if s.loop < len(s.params) {
		d.most, d.step = many, len(s.params)-s.loop
	}
	d.build = func(ctx *sql.Context, name string, exprs []sql.Expression) (*eval.Node, error) {
		c := &call{ctx: ctx, name: name, exprs: exprs, args: make([]argument, len(exprs)), allowance: eval.Allowance{Function: name}}
		var deciding []sql.Expression
		for i, e := range exprs {
			if s.at(i).kind == 't' {
				deciding = append(deciding, e)
			}
		}
		if c.derivation, c.err = eval.Derive(ctx, name, deciding...); c.err != nil {
			return nil, c.err
		}
		loaders := make([]loader, len(exprs))
		for i := range exprs {
			loaders[i] = c.loader(i, s.at(i))
		}
		typ, evaluate := choose(c)
		c.node = eval.NewBoxed(typ, c.evaluator(loaders, evaluate, c.finisher(typ)))
		if c.node.Nullable, c.ctx = true, nil; value.ClassOf(typ).IsString() {
			c.node.Derivation = c.derivation
		}
		return c.node, c.err
	}
	return d
}

// A loader fills an argument, and reports whether the call goes on.
type loader func(ctx *sql.Context, row sql.Row) (bool, error)

func load[T any](a *argument, field *T, read eval.Reader[T], nullable bool) loader {
	return func(ctx *sql.Context, row sql.Row) (ok bool, err error) {
		if *field, ok, err = read(ctx, row); !ok {
			*a = argument{null: true}
		}
		return ok || nullable && err == nil, err
	}
}

func boxed[T any](read eval.Reader[T]) eval.Reader[any] {
	return eval.Pure(read, func(v T) any { return v })
}

func (c *call) loader(i int, p param) loader {
	ctx, e, a := c.ctx, c.exprs[i], &c.args[i]
	other := eval.Values(e)
	switch p.kind {
	case 't', 'c':
		return load(a, &a.text, eval.StringsIn(ctx, e, c.derivation.Collation), p.nullable)
	case 's':
		return load(a, &a.text, eval.Strings(ctx, e), p.nullable)
	case 'b':
		return load(a, &a.text, eval.StringsIn(ctx, e, sql.Collation_binary), p.nullable)
	case 'w':
		return load(a, &a.text, wellKnownBinaries(ctx, e, c.name), p.nullable)
	case 'W':
		return load(a, &a.text, wellKnownTexts(ctx, e, c.name), p.nullable)
	case 'M':
		return load(a, &a.when, eval.DateOrTimeReadings(ctx, e), p.nullable)
	case 'k':
		return load(a, &a.text, eval.JSONKeys(ctx, e), p.nullable)
	case 'i':
		return load(a, &a.n, eval.Counts(ctx, e), p.nullable)
	case 'u':
		return load(a, &a.n, eval.Ints(ctx, e), p.nullable)
	case 'f':
		return load(a, &a.f, eval.Floats(ctx, e), p.nullable)
	case 'D':
		return load(a, &a.when, eval.DateReadings(ctx, e), p.nullable)
	case 'N':
		return load(a, &a.when, eval.Map(eval.DateReadings(ctx, e), nonZeroDate), p.nullable)
	case 'T':
		return load(a, &a.when, eval.TimeReadings(ctx, e), p.nullable)
	case 'd':
		other = boxed(eval.Decimals(ctx, e))
	case 'j':
		other = eval.Documents(ctx, e, c.name, i+1)
	case 'v':
		other = eval.JSONValues(ctx, e)
	case 'p', 'q':
		other = eval.Once(ctx, e, boxed(paths(ctx, e, p.kind == 'p')))
	case 'G':
		other = planar(geometries(ctx, e, c.name), c.name)
	case 'g':
		other = geometries(ctx, e, c.name)
	}
	return load(a, &a.other, other, p.nullable)
}

func nonZeroDate(ctx *sql.Context, r temporal.Reading) (temporal.Reading, bool, error) {
	if scalar.IsZeroDate(r.Date) {
		return r, false, eval.Warn(ctx, eval.WrongDate(string(scalar.AppendDate(nil, r.Date))))
	}
	return r, true, nil
}

func (c *call) evaluator(loaders []loader, evaluate body, finish func(any) any) func(*sql.Context, sql.Row) (any, error) {
	return func(ctx *sql.Context, row sql.Row) (v any, err error) {
		defer c.release()
		for _, load := range loaders {
			if ok, err := load(ctx, row); !ok {
				return nil, err
			}
		}
		c.ctx = ctx
		if v = evaluate(c); v != nil && c.err == nil {
			v = finish(v)
		}
		if c.err != nil {
			return nil, c.err
		}
		return v, nil
	}
}

// release keeps a cached plan from holding on to a session or a large value.
func (c *call) release() {
	c.ctx, c.err = nil, nil
	clear(c.args)
}

// finisher returns what makes a body's result a value of typ.
func (c *call) finisher(typ sql.Type) func(any) any {
	switch class := value.ClassOf(typ); {
	case class.IsInteger():
		box := value.Boxer(typ)
		return func(v any) any {
			bits, _, _ := value.Integer(v)
			return box(bits)
		}
	case class == value.Text || class == value.Binary:
		return func(v any) any {
			s, _ := value.String(typ, v)
			if _, isText := v.(string); !c.room(len(s)) {
				return nil
			} else if class == value.Binary {
				return eval.Bytes(s)
			} else if isText {
				return v
			}
			return s
		}
	case class == value.Float:
		return c.finite
	case class == value.Decimal:
		return func(v any) any { return scalar.Rescale(v.(*apd.Decimal), value.ScaleOf(typ), scalar.HalfAway) }
	case class.IsTemporal():
		return func(v any) any { return c.temporalOf(typ, v) }
	}
	return func(v any) any { return v }
}

func (c *call) finite(v any) any {
	switch f := eval.FloatOf(v); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return c.overflow()
	default:
		return f
	}
}

func (c *call) temporalOf(typ sql.Type, v any) any {
	precision := value.ScaleOf(typ)
	if t, ok := v.(time.Time); ok {
		if value.ClassOf(typ) == value.Date {
			return temporal.Midnight(t)
		}
		return temporal.Truncate(t, precision)
	}
	given := temporal.RoundTime(v.(types.Timespan), precision)
	t, inRange := temporal.Clamp(given)
	if !inRange {
		c.err = eval.Truncated(c.ctx, "time", string(scalar.AppendTime(nil, given, precision)))
	}
	return t
}

// fail ends the call with an error, if err is one, and else with NULL.
func (c *call) fail(err error) any {
	c.err = err
	return nil
}

// warn ends the call with NULL and a warning.
func (c *call) warn(warning *sqlerr.Error) any { return c.fail(eval.Warn(c.ctx, warning)) }

func (c *call) overflow() any { return c.fail(operator.OutOfRange(c.ctx, c.node)) }

// room reports whether the call may make a string of so many bytes. If not, it is to end.
func (c *call) room(length int) (ok bool) {
	ok, c.err = c.allowance.Allows(c.ctx, length)
	return ok
}

func (c *call) has(i int) bool              { return i < len(c.args) }
func (c *call) text(i int) string           { return c.args[i].text }
func (c *call) float(i int) float64         { return c.args[i].f }
func (c *call) decimal(i int) *apd.Decimal  { return c.args[i].other.(*apd.Decimal) }
func (c *call) date(i int) time.Time        { return c.args[i].when.Date }
func (c *call) clock(i int) types.Timespan  { return c.args[i].when.Clock }
func (c *call) path(i int) jsondoc.Path     { return c.args[i].other.(jsondoc.Path) }
func (c *call) class(i int) value.Class     { return eval.ClassOf(c.ctx, c.exprs[i]) }
func (c *call) binary() bool                { return c.derivation.Collation == sql.Collation_binary }
func (c *call) charset() sql.CharacterSetID { return c.derivation.Collation.CharacterSet() }

// int returns an integer argument, limited so that sums of a few cannot overflow.
func (c *call) int(i int) int { return int(min(max(c.args[i].n, -1<<40), 1<<40)) }

// intOr returns an optional integer argument.
func (c *call) intOr(i, absent int) int {
	if c.has(i) {
		return c.int(i)
	}
	return absent
}

// always is the result rule of a function with one type, which is not a string's.
func always(typ sql.Type) result { return func(*call) sql.Type { return typ } }

var (
	integer  = always(types.Int64)
	unsigned = always(types.Uint64)
	double   = always(types.Float64)
	document = always(types.JSON)
)

// A width gives the most characters in a call's result.
type width func(c *call) int

func upTo(n int) width { return func(*call) int { return n } }

var unbounded = upTo(eval.Unbounded)

// timesFirst is so many characters for each of the first argument's.
func timesFirst(n int) width {
	return func(c *call) int { return min(n*eval.Width(c.ctx, c.exprs[0]), eval.Unbounded) }
}

func allTogether(c *call) (sum int) {
	for _, e := range c.exprs {
		sum = min(sum+eval.Width(c.ctx, e), eval.Unbounded)
	}
	return sum
}

// derived is text in the collation of the call's text arguments.
func derived(w width) result {
	return func(c *call) sql.Type {
		if c.binary() {
			return eval.StringType(sql.Collation_binary, utf8.UTFMax*w(c))
		}
		return eval.StringType(c.derivation.Collation, w(c))
	}
}

// collated is a string in a collation of the function's own.
func collated(collation sql.CollationID, coercibility eval.Coercibility, w width) result {
	return func(c *call) sql.Type {
		c.derivation = eval.Derivation{Collation: collation, Coercibility: coercibility}
		return eval.StringType(collation, w(c))
	}
}

// plain is text in the connection's collation.
func plain(w width) result {
	return func(c *call) sql.Type { return collated(eval.ConnectionCollation(c.ctx), eval.Coercible, w)(c) }
}

func bytesOf(w width) result { return collated(sql.Collation_binary, eval.Coercible, w) }

// system is text about the server or the session.
func system(w width) result { return collated(sql.Collation_utf8mb3_general_ci, eval.System, w) }
