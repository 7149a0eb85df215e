package operator

import (
	"math/big"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// The bit operators. They work on 64 bits, or on binary strings byte by byte.
var (
	BitAnd     = bitwise(func(a, b uint64) uint64 { return a & b })
	BitOr      = bitwise(func(a, b uint64) uint64 { return a | b })
	BitXor     = bitwise(func(a, b uint64) uint64 { return a ^ b })
	ShiftLeft  = shift(func(a, n uint64) uint64 { return a << n }, (*big.Int).Lsh)
	ShiftRight = shift(func(a, n uint64) uint64 { return a >> n }, (*big.Int).Rsh)
	BitNot     = eval.Scalar(invert)
)

// IsBitString reports whether bit operations take e as a string of bytes.
func IsBitString(ctx *sql.Context, e sql.Expression) bool {
	return eval.ClassOf(ctx, e) == value.Binary && !eval.TraitsOf(ctx, e).Hex
}

func ofWords(ctx *sql.Context, args []sql.Expression, combine func(a, b uint64) uint64) *eval.Node {
	return eval.NewInteger(types.Uint64, eval.Map2(eval.Ints(ctx, args[0]), eval.Ints(ctx, args[1]),
		func(_ *sql.Context, a, b int64) (int64, bool, error) {
			return int64(combine(uint64(a), uint64(b))), true, nil
		}))
}

func bitStringType(ctx *sql.Context, e sql.Expression) sql.Type {
	return eval.StringType(sql.Collation_binary, eval.Width(ctx, e))
}

func combineBytes(a, b string, combine func(a, b uint64) uint64) string {
	result := make([]byte, len(a))
	for i := range result {
		result[i] = byte(combine(uint64(a[i]), uint64(b[i])))
	}
	return string(result)
}

func bitwise(combine func(a, b uint64) uint64) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		if eval.ClassOf(ctx, args[0]) != value.Binary || eval.ClassOf(ctx, args[1]) != value.Binary ||
			!IsBitString(ctx, args[0]) && !IsBitString(ctx, args[1]) {
			return ofWords(ctx, args, combine), nil
		}
		return eval.NewString(bitStringType(ctx, args[0]), eval.Map2(eval.Strings(ctx, args[0]), eval.Strings(ctx, args[1]),
			func(_ *sql.Context, a, b string) (string, bool, error) {
				if len(a) != len(b) {
					return "", false, sqlerr.BitOperandSizes.New()
				}
				return combineBytes(a, b, combine), true, nil
			})), nil
	})
}

func invert(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
	if !IsBitString(ctx, args[0]) {
		return eval.NewInteger(types.Uint64, eval.Pure(eval.Ints(ctx, args[0]), func(a int64) int64 { return ^a })), nil
	}
	return eval.NewString(bitStringType(ctx, args[0]), eval.Pure(eval.Strings(ctx, args[0]), func(a string) string {
		return combineBytes(a, a, func(a, _ uint64) uint64 { return ^a })
	})), nil
}

func shift(words func(a, n uint64) uint64, long func(z, a *big.Int, n uint) *big.Int) eval.Builder {
	return eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		if !IsBitString(ctx, args[0]) {
			return ofWords(ctx, args, words), nil
		}
		return eval.NewString(bitStringType(ctx, args[0]), eval.Map2(eval.Strings(ctx, args[0]), eval.Ints(ctx, args[1]),
			func(_ *sql.Context, a string, n int64) (string, bool, error) {
				z := new(big.Int).SetBytes(eval.Bytes(a))
				long(z, z, uint(min(uint64(n), 8*uint64(len(a)))))
				return string(z.FillBytes(make([]byte, 2*len(a)))[len(a):]), true, nil
			})), nil
	})
}
