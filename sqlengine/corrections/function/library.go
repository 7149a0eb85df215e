package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	library "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// These are go-mysql-server's, which are right once given the values they expect.
var fromLibrary = family{
	"md5":       borrow("b", plain(upTo(32))),
	"sha, sha1": borrow("b", plain(upTo(40))),
	"sha2":      borrow("bi", plain(upTo(128))),
	"to_base64": borrow("b", plain(timesFirst(6))),
	"compress":  borrow("b", bytesOf(unbounded)),
	"random_bytes": borrowMended("i", bytesOf(upTo(1024)), func(c *call, v any, err error) any {
		if err != nil {
			return c.fail(sqlerr.ValueOutOfRange.New("length", c.name))
		}
		return v
	}).lasting(eval.Volatile),
	"get_format": borrow("ss", plain(upTo(17))),
	"uuid":       borrow("", system(upTo(36))).lasting(eval.Volatile),
	"uuid_short": borrow("", unsigned).lasting(eval.Volatile),
}

var libraryFunctions = library.NewRegistry()

// borrow defines a function whose body is the library's function of the same
// name, reading its converted arguments from a row.
func borrow(letters string, typeOf result) definition {
	return borrowMended(letters, typeOf, func(c *call, v any, err error) any {
		c.err = err
		return v
	})
}

// borrowMended is borrow, with a last look at what the library returns.
func borrowMended(letters string, typeOf result, mend func(c *call, v any, err error) any) definition {
	s := parseSignature(letters)
	return prepare(letters, func(c *call) (sql.Type, body) {
		fields, row := make([]sql.Expression, len(c.exprs)), make(sql.Row, len(c.exprs))
		for i := range fields {
			typ, _ := new(argument).as(s.at(i).kind)
			fields[i] = expression.NewGetField(i, typ, "", true)
		}
		var stock sql.Expression
		if stock, c.err = libraryFunctions[c.name].NewInstance(c.ctx, fields); c.err != nil {
			c.err = sqlerr.WrongParameterCount.New(c.name)
		}
		return typeOf(c), func(c *call) any {
			defer clear(row)
			for i := range row {
				_, row[i] = c.args[i].as(s.at(i).kind)
			}
			v, err := stock.Eval(c.ctx, row)
			return mend(c, v, err)
		}
	})
}

// as returns an argument of the given kind as the library takes it.
func (a *argument) as(kind rune) (sql.Type, any) {
	switch kind {
	case 't', 's', 'W':
		return types.LongText, a.text
	case 'b', 'w':
		return types.LongBlob, []byte(a.text)
	case 'i':
		return types.Int64, a.n
	case 'f':
		return types.Float64, a.f
	case 'j':
		return types.LongText, string(jsondoc.AppendText(nil, a.other))
	}
	return types.GeometryType{}, a.other
}
