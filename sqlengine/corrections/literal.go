package corrections

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// literal returns nil for a parameter.
func literal(ctx *sql.Context, n *ast.SQLVal) (sql.Expression, error) {
	switch n.Type {
	case ast.StrVal:
		return stringLiteral(string(n.Val), eval.ConnectionCollation(ctx)), nil
	case ast.IntVal, ast.FloatVal:
		return numberLiteral(string(n.Val))
	case ast.HexNum, ast.HexVal, ast.BitVal:
		data, err := literalBytes(n)
		if err != nil {
			return nil, err
		}
		e := eval.Constant(value.HexLiteral{StringType: eval.StringType(sql.Collation_binary, len(data)).(sql.StringType)}, eval.Bytes(data))
		e.Signed, e.Coercibility = n.Type == ast.BitVal && len(data) < 8, eval.Coercible
		return e.Named("0x" + hex.EncodeToString([]byte(data))), nil
	}
	return nil, nil
}

func stringLiteral(text string, collation sql.CollationID) sql.Expression {
	length := len(text)
	if collation != sql.Collation_binary {
		length = utf8.RuneCountInString(text)
	}
	typ := eval.StringType(collation, length)
	return &expression.Literal{Val: eval.StringBoxer(typ)(text), Typ: typ}
}

func numberLiteral(text string) (sql.Expression, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return &expression.Literal{Val: n, Typ: types.Int64}, nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return &expression.Literal{Val: n, Typ: types.Uint64}, nil
	}
	numeral := value.ScanNumeral(text)
	if strings.ContainsAny(text, "eE") {
		f, inRange := numeral.Float()
		if !inRange {
			return nil, sqlerr.IllegalMember.New("double", eval.Excerpt(text))
		}
		return &expression.Literal{Val: f, Typ: types.Float64}, nil
	}
	d := numeral.Decimal()
	if !scalar.Fits(d, eval.MaxWholeDigits) {
		d = eval.Largest(value.MaxDigits, 0, d.Negative)
	}
	scale := -int(d.Exponent)
	return &expression.Literal{Val: d, Typ: value.DecimalType(max(int(d.NumDigits()), scale+1), scale)}, nil
}

// literalBytes returns the bytes that a string, hexadecimal or bit literal spells.
func literalBytes(n *ast.SQLVal) (string, error) {
	digits := string(n.Val)
	switch n.Type {
	case ast.StrVal:
		return digits, nil
	case ast.BitVal:
		if bits, ok := new(big.Int).SetString("0"+digits, 2); ok {
			return string(bits.FillBytes(make([]byte, (len(digits)+7)/8))), nil
		}
	case ast.HexNum:
		digits = "0"[:len(digits)%2] + digits[len("0x"):]
		fallthrough
	case ast.HexVal:
		if data, err := hex.DecodeString(digits); err == nil {
			return string(data), nil
		}
	}
	return "", sqlerr.Parse.New(eval.Excerpt(digits), 1)
}

func isIntroducer(n *ast.UnaryExpr) bool { return strings.HasPrefix(n.Operator, "_") }

// introduced builds _charset'bytes', with any COLLATE that the parser put inside.
func introduced(ctx *sql.Context, n *ast.UnaryExpr) (sql.Expression, error) {
	if outer, ok := n.Expr.(*ast.CollateExpr); ok {
		e, err := introduced(ctx, &ast.UnaryExpr{Operator: n.Operator, Expr: outer.Expr})
		if err != nil {
			return nil, err
		}
		return collate(ctx, e, outer.Collation)
	}
	charset, err := parseCharset(strings.TrimSpace(n.Operator[1:]))
	if err != nil {
		return nil, err
	}
	spelled, ok := n.Expr.(*ast.SQLVal)
	if !ok {
		return nil, sqlerr.Parse.New(ast.String(n.Expr), 1)
	}
	data, err := literalBytes(spelled)
	if err != nil {
		return nil, err
	}
	if spelled.Type == ast.StrVal {
		// The statement was turned into UTF-8 on its way here.
		data = string(value.Spelling(session.Of(ctx).Settings.ClientCharset, []byte(data)))
	}
	data = value.PadToUnits(charset, data)
	text, bad := value.Decode(charset, data)
	if bad >= 0 {
		return nil, eval.InvalidText(charset, data[bad:])
	}
	return stringLiteral(text, charset.DefaultCollation()), nil
}
