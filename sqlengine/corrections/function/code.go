package function

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/operator"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// These turn numbers into text and bytes, and back.
var codes = family{
	"ascii": define("b", integer, func(c *call) any { return eval.BigEndian(eval.Bytes(c.text(0)[:min(1, len(c.text(0)))])) }),
	"ord": define("t", integer, func(c *call) any {
		return eval.BigEndian(value.Spelling(c.charset(), eval.Bytes(c.prefix(c.text(0), 1))))
	}),
	"hex": either(func(ctx *sql.Context, e sql.Expression) bool { return eval.ClassOf(ctx, e).IsNumber() },
		define("a", plain(upTo(16)), hexOfNumber),
		define("b", plain(timesFirst(8)), func(c *call) any {
			if !c.room(2 * len(c.text(0))) {
				return nil
			}
			return strings.ToUpper(hex.EncodeToString(eval.Bytes(c.text(0))))
		})),
	"unhex": define("s", bytesOf(timesFirst(1)), func(c *call) any {
		data, err := hex.DecodeString("0"[:len(c.text(0))%2] + c.text(0))
		if err != nil {
			return c.wrongString(0)
		}
		return data
	}),
	"bin":  either(isBits, define("u", plain(upTo(64)), bitsIn(2)), define("s", plain(upTo(64)), digitsIn(2))),
	"oct":  either(isBits, define("u", plain(upTo(64)), bitsIn(8)), define("s", plain(upTo(64)), digitsIn(8))),
	"conv": either(isBits, define("uii", plain(upTo(65)), convertBits), define("sii", plain(upTo(65)), convertDigits)),
	"bit_count": either(operator.IsBitString,
		define("b", integer, func(c *call) any {
			count := 0
			for _, b := range []byte(c.text(0)) {
				count += bits.OnesCount8(b)
			}
			return count
		}),
		define("u", integer, func(c *call) any { return bits.OnesCount64(uint64(c.args[0].n)) })),
	"format": either(func(ctx *sql.Context, e sql.Expression) bool { return eval.NumericClass(ctx, e) == value.Float },
		define("fi|s?", plain(upTo(500)), func(c *call) any {
			places := min(max(c.int(1), 0), value.MaxScale)
			rounded := roundFloat(c.float(0), places, scalar.HalfAway)
			return c.format(rounded < 0 || math.Signbit(rounded), scalar.DecimalOfFloat(math.Abs(rounded)), places)
		}),
		define("di|s?", plain(upTo(130)), func(c *call) any {
			places := min(max(c.int(1), 0), value.MaxScale)
			d := scalar.Rescale(c.decimal(0), places, scalar.HalfAway)
			return c.format(d.Negative, new(apd.Decimal).Abs(d), places)
		})),
}

// either chooses between two definitions by the first argument.
func either(test func(*sql.Context, sql.Expression) bool, then, otherwise definition) definition {
	d := then
	d.build = func(ctx *sql.Context, name string, args []sql.Expression) (*eval.Node, error) {
		if len(args) > 0 && test(ctx, args[0]) {
			return then.build(ctx, name, args)
		}
		return otherwise.build(ctx, name, args)
	}
	return d
}

func isBits(ctx *sql.Context, e sql.Expression) bool {
	return eval.ClassOf(ctx, e) == value.Bit || eval.TraitsOf(ctx, e).Hex
}

// wrongString ends the call with NULL and a warning about argument i.
func (c *call) wrongString(i int) any {
	return c.warn(c.wrongStringError(i))
}

func (c *call) wrongStringError(i int) *sqlerr.Error {
	return sqlerr.WrongValueForFunction.New("string", eval.Excerpt(c.text(i)), c.name)
}

func hexOfNumber(c *call) any {
	number := c.args[0].other
	n, _, isInteger := value.Integer(number)
	if !isInteger {
		n, _ = eval.RoundToInteger(number, false)
	}
	return formatBase(n, 16)
}

// formatBase prints n as unsigned, or as signed if the base is negative.
func formatBase(n int64, base int) string {
	if base < 0 {
		return strings.ToUpper(strconv.FormatInt(n, -base))
	}
	return strings.ToUpper(strconv.FormatUint(uint64(n), base))
}

// parseBase reads the digits at the start of s, as signed if the base is negative.
func parseBase(s string, base int) int64 {
	s, negative := strings.CutPrefix(strings.TrimLeft(s, " \t\n\r"), "-")
	s = strings.TrimPrefix(s, "+")
	radix := max(base, -base)
	if end := strings.IndexFunc(s, func(r rune) bool {
		_, err := strconv.ParseUint(string(r), radix, 8)
		return err != nil
	}); end >= 0 {
		s = s[:end]
	}
	magnitude, err := strconv.ParseUint(s, radix, 64) // Saturates.
	switch {
	case base < 0 && negative:
		return -int64(min(magnitude, 1<<63))
	case base < 0:
		return int64(min(magnitude, math.MaxInt64))
	case negative && err == nil:
		return -int64(magnitude)
	}
	return int64(magnitude)
}

func bitsIn(base int) body { return func(c *call) any { return formatBase(c.args[0].n, base) } }

func digitsIn(base int) body {
	return func(c *call) any {
		if c.text(0) == "" {
			return nil
		}
		return formatBase(parseBase(c.text(0), 10), base)
	}
}

func (c *call) validBases() bool {
	from, to := max(c.int(1), -c.int(1)), max(c.int(2), -c.int(2))
	return min(from, to) >= 2 && max(from, to) <= 36
}

func convertBits(c *call) any {
	if !c.validBases() {
		return nil
	}
	return formatBase(c.args[0].n, c.int(2))
}

func convertDigits(c *call) any {
	if !c.validBases() || c.text(0) == "" {
		return nil
	}
	return formatBase(parseBase(c.text(0), c.int(1)), c.int(2))
}

// numberMarks holds the thousands separator and the point of each locale.
var numberMarks = func() map[string][2]string {
	byLocale := map[string][2]string{}
	for marks, locales := range map[[2]string]string{
		{",", "."}: "ar_ae en_au en_ca en_gb en_nz en_ph en_us en_za es_mx es_pe es_us he_il ja_jp ko_kr ms_my th_th zh_cn zh_hk zh_tw",
		{".", ","}: "be_by da_dk de_be de_de de_lu es_ar es_cl es_co es_es hu_hu id_id is_is lt_lt nb_no no_no ro_ro tr_tr uk_ua vi_vn",
		{"", ","}:  "ca_es de_at el_gr fr_be fr_ca fr_ch fr_fr hr_hr it_it nl_be nl_nl pl_pl pt_br pt_pt sl_si",
		{" ", ","}: "cs_cz et_ee fi_fi lv_lv ru_ru sk_sk sv_se",
		{"'", "."}: "de_ch",
		{"'", ","}: "it_ch",
	} {
		for locale := range strings.FieldsSeq(locales) {
			byLocale[locale] = marks
		}
	}
	return byLocale
}()

func (c *call) format(negative bool, magnitude *apd.Decimal, places int) any {
	marks := numberMarks["en_us"]
	if c.has(2) && !c.args[2].null {
		var known bool
		if marks, known = numberMarks[strings.ToLower(c.text(2))]; !known {
			return c.fail(sqlerr.Unsupported("the locale " + eval.Excerpt(c.text(2))))
		}
	}
	whole, fraction, hasFraction := bytes.Cut(scalar.AppendDecimal(nil, scalar.Rescale(magnitude, places, scalar.HalfAway)), []byte("."))
	var text []byte
	if negative {
		text = append(text, '-')
	}
	for i, digit := range whole {
		if i > 0 && (len(whole)-i)%3 == 0 {
			text = append(text, marks[0]...)
		}
		text = append(text, digit)
	}
	if hasFraction {
		text = append(append(text, marks[1]...), fraction...)
	}
	return text
}

// Char builds CHAR(... USING charset).
func Char(ctx *sql.Context, charset sql.CharacterSetID, args []sql.Expression) (sql.Expression, error) {
	typeOf := collated(charset.DefaultCollation(), eval.Coercible, upTo(4*len(args)))
	return define("*u?", typeOf, func(c *call) any {
		var data []byte
		for _, a := range c.args {
			if !a.null {
				code := binary.BigEndian.AppendUint32(nil, uint32(a.n))
				data = append(data, value.PadToUnits(charset, string(code[min(bits.LeadingZeros32(uint32(a.n))/8, 3):]))...)
			}
		}
		text, ok, err := eval.Decode(c.ctx, charset, string(data))
		if !ok {
			return c.fail(err)
		}
		return text
	}).apply(ctx, "char", "char(%s using "+charset.Name()+")", args...)
}
