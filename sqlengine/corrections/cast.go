package corrections

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

var plainTargets = map[string]sql.Type{
	"signed": types.Int64, "unsigned": types.Uint64, "float": types.Float32, "double": types.Float64, "real": types.Float64,
	"date": types.Date, "year": types.Year, "json": types.JSON,
}

// cast builds CAST(e AS target).
func cast(ctx *sql.Context, e sql.Expression, target *ast.ConvertType) (sql.Expression, error) {
	name, length := strings.ToLower(target.Type), sizeIn(target.Length, operator.NoLength)
	if name == "char" || name == "nchar" || name == "binary" {
		collation, err := castCollation(ctx, name, target.Charset)
		if err != nil {
			return nil, err
		}
		if length != operator.NoLength {
			name += "(" + strconv.Itoa(length) + ")"
		}
		return eval.Apply(ctx, fmt.Sprintf("cast(%%s as %s charset %s)", name, collation.CharacterSet()), operator.CastString(collation, length), e)
	}
	if name == "real" && eval.HasMode(ctx, session.RealAsFloat) {
		name = "float"
	}
	typ, err := castType(name, max(length, 0), sizeIn(target.Scale, 0), e)
	if err != nil {
		return nil, err
	}
	return eval.Apply(ctx, "cast(%s as "+typ.String()+")", operator.Cast(typ), e)
}

func sizeIn(size *ast.SQLVal, absent int) int {
	if size == nil {
		return absent
	}
	n, _ := strconv.ParseInt(string(size.Val), 10, 32) // Saturates.
	return int(n)
}

func castType(name string, length, scale int, e sql.Expression) (sql.Type, error) {
	switch name {
	case "decimal":
		switch {
		case scale > value.MaxScale:
			return nil, sqlerr.ScaleTooLarge.New(scale, eval.Excerpt(e.String()), value.MaxScale)
		case length > value.MaxDigits:
			return nil, sqlerr.PrecisionTooLarge.New(length, eval.Excerpt(e.String()), value.MaxDigits)
		case length < scale:
			return nil, sqlerr.ScaleAbovePrecision.New("")
		}
		return value.DecimalType(cmp.Or(length, 10), scale), nil
	case "time", "datetime":
		if length > value.MaxPrecision {
			return nil, sqlerr.PrecisionTooLarge.New(length, "CAST", value.MaxPrecision)
		}
		if name == "time" {
			return value.TimeType(length), nil
		}
		return value.DatetimeType(length), nil
	}
	if typ, ok := plainTargets[name]; ok {
		return typ, nil
	}
	return nil, sqlerr.Unsupported("CAST to " + name)
}

func castCollation(ctx *sql.Context, name, charsetName string) (sql.CollationID, error) {
	switch {
	case name == "binary":
		return sql.Collation_binary, nil
	case name == "nchar":
		return sql.Collation_utf8mb3_general_ci, nil
	case charsetName == "":
		return eval.ConnectionCollation(ctx), nil
	}
	charset, err := parseCharset(charsetName)
	return charset.DefaultCollation(), err
}

func parseCharset(name string) (sql.CharacterSetID, error) {
	charset, err := sql.ParseCharacterSet(name)
	switch {
	case err != nil || name == "":
		return charset, sqlerr.UnknownCharacterSet.New(name)
	case charset.Encoder() == nil:
		return charset, sqlerr.Unsupported("the character set " + name)
	}
	return charset, nil
}

func collate(ctx *sql.Context, e sql.Expression, name string) (sql.Expression, error) {
	collation, err := sql.ParseCollation("", name, false)
	switch {
	case err != nil || name == "":
		return nil, sqlerr.UnknownCollation.New(name)
	case collation.Sorter() == nil:
		return nil, sqlerr.Unsupported("the collation " + name)
	}
	return eval.Apply(ctx, "(%s collate "+collation.Name()+")", operator.Collate(collation), e)
}
