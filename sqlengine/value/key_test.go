package value_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

// A kind is a type, a source of its values, and their order by other means than keys.
type kind struct {
	typ     sql.Type
	random  func(r *rand.Rand) any
	compare func(a, b any) int
}

// randomBits favours every length of number alike.
func randomBits(r *rand.Rand) int64 { return int64(r.Uint64()) >> r.IntN(64) }

func integerKind(typ sql.Type) kind {
	box := value.Boxer(typ)
	return kind{typ, func(r *rand.Rand) any { return box(randomBits(r)) }, compareIntegers}
}

func compareIntegers(a, b any) int {
	wide := func(v any) *big.Int {
		bits, unsigned, _ := value.Integer(v)
		if unsigned {
			return new(big.Int).SetUint64(uint64(bits))
		}
		return big.NewInt(bits)
	}
	return wide(a).Cmp(wide(b))
}

func byType[T cmp.Ordered](a, b any) int { return cmp.Compare(a.(T), b.(T)) }

func randomFloat(r *rand.Rand) float64 {
	return math.Ldexp(float64(randomBits(r)), r.IntN(100)-50) * float64(r.IntN(3)-1)
}

func randomDecimal(r *rand.Rand) any {
	d := apd.New(randomBits(r)/10*int64(1+r.IntN(2)*9), -r.Int32N(31))
	d.Coeff.Mul(&d.Coeff, apd.NewBigInt(max(randomBits(r), 1)))
	return d
}

func randomBytes(r *rand.Rand) any {
	data := make([]byte, r.IntN(4))
	for i := range data {
		data[i] = "\x00\x01\x02 a\xfe\xff"[r.IntN(7)]
	}
	return data
}

func randomTime(r *rand.Rand) any {
	return time.UnixMicro(max(randomBits(r)%250e15, types.ZeroTime.UnixMicro())).UTC()
}

func kinds() []kind {
	all := []kind{
		{types.Float64, func(r *rand.Rand) any { return randomFloat(r) }, byType[float64]},
		{types.Float32, func(r *rand.Rand) any { return float32(randomFloat(r)) }, byType[float32]},
		{value.DecimalType(65, 30), randomDecimal, func(a, b any) int { return a.(*apd.Decimal).Cmp(b.(*apd.Decimal)) }},
		{types.LongBlob, randomBytes, func(a, b any) int { return bytes.Compare(a.([]byte), b.([]byte)) }},
		{types.DatetimeMaxPrecision, randomTime, func(a, b any) int { return a.(time.Time).Compare(b.(time.Time)) }},
		{value.TimeType(6), func(r *rand.Rand) any { return types.Timespan(randomBits(r) % 3e12) }, byType[types.Timespan]},
	}
	for _, typ := range []sql.Type{
		types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64, types.Year,
		types.MustCreateBitType(64), types.MustCreateEnumType([]string{"b", "a"}, sql.Collation_Default),
		types.MustCreateSetType([]string{"b", "a"}, sql.Collation_Default),
	} {
		all = append(all, integerKind(typ))
	}
	return all
}

// requireKeyOrder checks that keys sort as want says, also with anything after them.
func requireKeyOrder(t *testing.T, typ sql.Type, a, b any, want int) {
	t.Helper()
	x, y := value.AppendKey(nil, typ, a), value.AppendKey(nil, typ, b)
	if bytes.Compare(x, y) != want || want != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
		t.Fatalf("%v: %#v and %#v are in order %d, but have the keys %x and %x", typ, a, b, want, x, y)
	}
}

func TestKeysSortAsValuesDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, k := range kinds() {
		for range 3000 {
			a, b := k.random(r), k.random(r)
			requireKeyOrder(t, k.typ, a, b, k.compare(a, b))
		}
	}
}

func TestIntegerTypesShareKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		a, b := randomBits(r), uint64(randomBits(r))
		requireKeyOrder(t, types.Int64, a, b, compareIntegers(a, b))
		requireKeyOrder(t, types.Int64, int8(a), int64(int8(a)), 0)
	}
}

func TestDecimalKeysIgnoreScale(t *testing.T) {
	requireKeyOrder(t, value.DecimalType(9, 4), apd.New(-15, -1), apd.New(-15000, -4), 0)
	requireKeyOrder(t, value.DecimalType(9, 4), apd.New(0, -1), &apd.Decimal{Negative: true}, 0)
}

func TestJSONKeysFollowMySQLsOrderOfTypes(t *testing.T) {
	ascending := strings.Fields(`null -1e30 -1 0.5 9007199254740992 9007199254740993 "" "A" "a" {} {"a":1} [] [1] [1,2] [2] false true`)
	documents := make([]any, len(ascending))
	for i, text := range ascending {
		node, err := jsondoc.Parse(text)
		require.NoError(t, err)
		documents[i] = types.JSONDocument{Val: node}
	}
	for i, a := range documents {
		for j, b := range documents {
			requireKeyOrder(t, types.JSON, a, b, cmp.Compare(i, j))
		}
	}
}

func TestStoredValuesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, k := range kinds() {
		decode := value.Decoder(k.typ)
		for range 1000 {
			v := k.random(r)
			stored, err := value.AppendStored([]byte{}, k.typ, v)
			require.NoError(t, err)
			back, err := decode(stored)
			require.NoError(t, err)
			require.IsType(t, v, back)
			require.Zero(t, k.compare(v, back), "%v: %v came back as %v", k.typ, v, back)
		}
	}
}

// These bytes are in people's stores.
func TestFormatsAreFixed(t *testing.T) {
	text := types.CreateText(sql.Collation_utf8mb4_0900_ai_ci)
	for _, c := range []struct {
		typ         sql.Type
		v           any
		key, stored string
	}{
		{types.Int32, int32(7), "10", "07"},
		{types.Int64, int64(-300), "06fed4", "fed4"},
		{types.Uint64, uint64(math.MaxUint64), "feffffffffffffffff", "ff"},
		{types.Float64, 1.5, "bff8000000000000", "3ff8000000000000"},
		{value.DecimalType(6, 2), apd.New(-1950, -2), "01f4d89b", "0a079e"},
		{types.Date, time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), "fa65b98d8009", "0610328f5e6000"},
		{types.Blob, []byte{0, 'a'}, "01016100", "0061"},
		{text, "Aß", "587c7c00", "41c39f"},
		{types.JSON, types.JSONDocument{Val: map[string]any{"a": []any{int64(1), nil}}}, "040a0361000502030a140100", "0c020602610b0402020000"},
	} {
		stored, err := value.AppendStored(nil, c.typ, c.v)
		require.NoError(t, err)
		assert.Equal(t, c.key, hex.EncodeToString(value.AppendKey(nil, c.typ, c.v)), "%v", c.typ)
		assert.Equal(t, c.stored, hex.EncodeToString(stored), "%v", c.typ)
	}
}

// FuzzDecoder checks that no bytes crash a decoder, and that what one accepts
// is stored again as the same value.
func FuzzDecoder(f *testing.F) {
	typs := []sql.Type{
		types.Int64, types.Float32, types.Float64, value.DecimalType(65, 30), types.Datetime, value.TimeType(6),
		types.LongText, types.JSON, types.GeometryType{},
	}
	f.Add([]byte{0x0c, 0x02, 0x06, 0x02, 0x61, 0x0b, 0x04, 0x02, 0x02, 0x00, 0x00})
	f.Add(types.LineString{Points: []types.Point{{X: 1}, {Y: 2}}}.Serialize())
	f.Add([]byte{0, 0, 0, 0, 1, 2, 0, 0, 0, 0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, stored []byte) {
		for _, typ := range typs {
			v, err := value.Decoder(typ)(stored)
			if err != nil {
				require.ErrorIs(t, err, value.ErrCorrupt)
				continue
			}
			again, err := value.AppendStored(nil, typ, v)
			require.NoError(t, err)
			back, err := value.Decoder(typ)(again)
			require.NoError(t, err)
			require.Equal(t, value.AppendKey(nil, typ, v), value.AppendKey(nil, typ, back))
		}
	})
}
