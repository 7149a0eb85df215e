package collation

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"
)

// byDefinition compares weight by weight, padding the shorter string if the collation does.
func (c *Collation) byDefinition(a, b string) int {
	for level := range max(len(c.levels), 1) {
		weights := func(s string) (all []uint32) {
			if c.Bytewise() {
				for _, b := range []byte(s) {
					all = append(all, uint32(b))
				}
				return all
			}
			for _, r := range s {
				all = c.weigh(all, level, r)
			}
			return all
		}
		x, y := weights(a), weights(b)
		for c.PadSpace && len(x) < len(y) {
			x = append(x, weights(" ")...)
		}
		for c.PadSpace && len(y) < len(x) {
			y = append(y, weights(" ")...)
		}
		if order := slices.Compare(x, y); order != 0 {
			return order
		}
	}
	return 0
}

func (c *Collation) requireConsistent(t *testing.T, id sql.CollationID, a, b string) {
	t.Helper()
	want, x, y := c.byDefinition(a, b), c.AppendKey(nil, a), c.AppendKey(nil, b)
	if c.Compare(a, b) != want || bytes.Compare(x, y) != want || want != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
		t.Fatalf("%v: %q and %q are in order %d, but compare as %d and have the keys %x and %x", id, a, b, want, c.Compare(a, b), x, y)
	}
	if whole, prefix := c.AppendKey(nil, a+b), c.AppendPrefixKey(nil, a); !bytes.HasPrefix(whole, prefix) {
		t.Fatalf("%v: the key %x of %q does not begin with %x, for %q", id, whole, a+b, prefix, a)
	}
}

func TestKeysSortAsEveryCollationDoes(t *testing.T) {
	alphabet := []rune("   aAbsSz~_0\t\x00\x01ßéÉ\u0301\u00a0ñжЖ中한😀\uFDFA\U0010FFFF")
	r := rand.New(rand.NewPCG(1, 1))
	random := func() string {
		var s strings.Builder
		for range r.IntN(4) {
			s.WriteRune(alphabet[r.IntN(len(alphabet))])
		}
		return s.String()
	}
	all := sql.NewCollationsIterator()
	for each, more := all.Next(); more; each, more = all.Next() {
		if each.Sorter == nil {
			continue
		}
		for range 1500 {
			shared := random()
			Of(each.ID).requireConsistent(t, each.ID, shared+random(), shared+random())
		}
	}
}

// Each line is in MySQL's order, with = between equal strings.
func TestOrdersOfMySQL(t *testing.T) {
	for id, line := range map[sql.CollationID]string{
		sql.Collation_utf8mb4_0900_ai_ci:     "=\x00<\t< <_<-<😀<😁<0<a=A=á=a\u0301<a <æ=ae<b<ss=ß<z<ж=Ж<한<中",
		sql.Collation_utf8mb4_0900_as_ci:     "a=A<á=a\u0301<ab<ss<ß",
		sql.Collation_utf8mb4_0900_as_cs:     "a<A<á<Á<ab<b",
		sql.Collation_utf8mb4_general_ci:     "a\t<a=A =á<a b<s=ß<ss<_<😀=😁",
		sql.Collation_utf8mb4_unicode_ci:     "_<a=A =á<ss=ß<😀=😁",
		sql.Collation_utf8mb4_unicode_520_ci: "a=A <ss=ß<😀<😁",
		sql.Collation_utf8mb4_bin:            "A<a\t<a=a <a b<á",
		sql.Collation_utf8mb4_0900_bin:       "A<a<a\t<a <á",
		sql.Collation_latin1_swedish_ci:      "a=A =á<z<å<ä<ö",
	} {
		groups := strings.Split(line, "<")
		for i, left := range groups {
			for j, right := range groups {
				for a := range strings.SplitSeq(left, "=") {
					for b := range strings.SplitSeq(right, "=") {
						require.Equal(t, cmp.Compare(i, j), Of(id).Compare(a, b), "%v: %q and %q", id, a, b)
					}
				}
			}
		}
	}
}

func TestPlainTextTakesOneByteACharacter(t *testing.T) {
	const text = "Ann.O'Neil-99@example.com, São Paulo"
	require.Len(t, Of(Default).AppendKey(nil, text), len([]rune(text))+1)
}

func TestLibraryLacksExpansionsAndPadding(t *testing.T) {
	hash := func(id sql.CollationID, s string) uint64 {
		sum, err := id.HashToUint(s)
		require.NoError(t, err)
		return sum
	}
	require.NotEqual(t, hash(Default, "ß"), hash(Default, "ss"))
	require.NotEqual(t, hash(sql.Collation_utf8mb4_bin, "a"), hash(sql.Collation_utf8mb4_bin, "a "))
}

func FuzzKeys(f *testing.F) {
	f.Add("a \t", "A")
	f.Add("Straße", "strasse ")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, id := range []sql.CollationID{
			Default, sql.Collation_utf8mb4_0900_as_cs, sql.Collation_utf8mb4_unicode_ci, sql.Collation_utf8mb4_general_ci,
			sql.Collation_utf8mb4_bin, sql.Collation_binary, sql.Collation_latin1_swedish_ci,
		} {
			Of(id).requireConsistent(t, id, strings.ToValidUTF8(a, "?"), strings.ToValidUTF8(b, "?"))
		}
	})
}
