package assign

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/collation"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

// textOf returns v as text in a character set, and the text from the first
// character that the set lacks.
func textOf(ctx *sql.Context, from sql.Type, v any, charset sql.CharacterSetID) (text, wrong string, err error) {
	given, err := value.String(from, v)
	var bad int
	if value.ClassOf(from).IsString() && eval.CollationOf(ctx, from) == sql.Collation_binary {
		text, bad = value.Decode(charset, given)
	} else {
		text, bad = value.Restrict(charset, given)
	}
	if bad < 0 {
		return text, "", err
	}
	if charset == sql.CharacterSet_utf8mb4 {
		text = text[:bad]
	}
	return text, given[bad:], err
}

// clip returns the start of text that a column of typ has room for.
func clip(text string, typ sql.StringType) string {
	limit := int(typ.MaxByteLength())
	if typ.Type() != sqltypes.Text || typ.CharacterSet().MaxLength() == 1 {
		return value.Prefix(text, int(typ.MaxCharacterLength()))
	}
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

func textStore(to sql.StringType) store {
	charset, fixed := to.CharacterSet(), to.Type() == sqltypes.Char
	room := int(to.MaxCharacterLength())
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		s, isText := v.(string)
		if isText && charset == sql.CharacterSet_utf8mb4 && len(s) <= room && utf8.ValidString(s) && (!fixed || !strings.HasSuffix(s, " ")) {
			return v, nil
		}
		switch class := value.ClassOf(from); {
		case class == value.Float:
			v = shortened(from, v, room)
		case class == value.Bit && to.Type() != sqltypes.Text:
			from = types.Uint64
		}
		text, wrong, err := textOf(ctx, from, v, charset)
		if err != nil {
			return nil, err
		}
		kept := clip(text, to)
		dropped := text[len(kept):]
		if fixed {
			kept = strings.TrimRight(kept, " ")
		}
		switch {
		case wrong != "":
			return at.adjusted(ctx, kept, at.incorrect("string", eval.Printable(wrong)))
		case strings.TrimLeft(dropped, " \t\n\r") != "":
			return at.tooLong(ctx, kept)
		case dropped != "" && !fixed:
			session.Of(ctx).Note(at.truncation())
		}
		return kept, nil
	}
}

const mostFloatDigits = 17

// shortened returns a float as text, with fewer digits if that makes it fit.
func shortened(from sql.Type, v any, room int) string {
	full, _ := value.String(from, v)
	text := full
	for digits := min(room, mostFloatDigits); len(text) > room && digits > 0; digits-- {
		if text = string(scalar.AppendFloat(nil, eval.FloatOf(v), digits)); len(text) > room {
			text = scalar.ShortExponent.Replace(strconv.FormatFloat(eval.FloatOf(v), 'e', digits-1, 64))
		}
	}
	if len(text) > room {
		return full
	}
	return text
}

func binaryStore(to sql.StringType) store {
	room, fixed := int(to.MaxByteLength()), to.Type() == sqltypes.Binary
	return func(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
		data, ok := v.([]byte)
		if !ok {
			text, err := value.String(from, v)
			if err != nil {
				return nil, err
			}
			data = value.Spelling(eval.CollationOf(ctx, from).CharacterSet(), eval.Bytes(text))
		}
		switch {
		case len(data) > room:
			return at.tooLong(ctx, data[:room:room])
		case fixed && len(data) < room:
			return append(make([]byte, 0, room), data...)[:room], nil
		}
		return data, nil
	}
}

// labels are the members of an ENUM or SET.
type labels struct {
	collation *collation.Collation
	// positions, counted from 0, by the key of each label.
	positions map[string]int
	count     int
}

func newLabels(typ interface {
	Values() []string
	Collation() sql.CollationID
},
) labels {
	l := labels{collation: collation.Of(typ.Collation()), positions: map[string]int{}, count: len(typ.Values())}
	for position, label := range slices.Backward(typ.Values()) {
		l.positions[string(l.collation.AppendKey(nil, label))] = position
	}
	return l
}

func (l labels) find(label string) (int, bool) {
	var buffer [64]byte
	position, ok := l.positions[string(l.collation.AppendKey(buffer[:0], strings.TrimRight(label, " ")))]
	return position, ok
}

// numberOf returns v as a position or a mask, if it is a number or spells one.
func numberOf(from sql.Type, v any, text string) (uint64, bool) {
	if value.ClassOf(from).IsNumber() {
		whole := scalar.Rescale(eval.DecimalOf(v), 0, scalar.TowardZero)
		bits, _ := eval.RoundToInteger(whole, !whole.Negative)
		return uint64(bits), true
	}
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	return n, err == nil
}

func (l labels) storeEnum(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
	text, err := value.String(from, v)
	if err != nil {
		return nil, err
	}
	isNumber := value.ClassOf(from).IsNumber()
	if position, ok := l.find(text); ok && !isNumber {
		return uint16(position + 1), nil
	}
	if n, ok := numberOf(from, v, text); ok && n <= uint64(l.count) && (n > 0 || !isNumber) {
		return uint16(n), nil
	}
	if value.ClassOf(from) == value.Enum && v == uint16(0) {
		return v, nil
	}
	return at.truncated(ctx, uint16(0))
}

func (l labels) storeSet(ctx *sql.Context, from sql.Type, v any, at Place) (any, error) {
	text, err := value.String(from, v)
	if err != nil || text == "" {
		return uint64(0), err
	}
	var mask uint64
	complete := true
	if !value.ClassOf(from).IsNumber() {
		for label := range strings.SplitSeq(text, ",") {
			position, ok := l.find(label)
			if complete = complete && ok; ok {
				mask |= 1 << position
			}
		}
	}
	if n, ok := numberOf(from, v, text); ok && mask == 0 {
		mask = n & (1<<l.count - 1)
		complete = mask == n
	}
	if !complete {
		return at.truncated(ctx, mask)
	}
	return mask, nil
}
