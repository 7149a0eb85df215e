package function

import (
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
	"github.com/percodb/percodb/sqlengine/value/temporal"
)

var dateTexts = family{
	"date_format": define("Ds", plain(formattedWidth), func(c *call) any { return c.formatDate(c.args[0].when, c.text(1)) }),
	"time_format": define("Ms", plain(formattedWidth), func(c *call) any {
		r := c.args[0].when
		if !r.HasDate {
			r.Date = types.ZeroTime
		}
		return c.formatDate(r, c.text(1))
	}),
	"date" + syntax.LiteralSuffix:      literalOf(value.Date, "DATE"),
	"time" + syntax.LiteralSuffix:      literalOf(value.Time, "TIME"),
	"timestamp" + syntax.LiteralSuffix: literalOf(value.Datetime, "DATETIME"),
	"str_to_date":                      define("ss", parsedType, parseDate),
}

// literalOf defines a typed literal, whose text must be exactly of the type.
func literalOf(class value.Class, typeName string) definition {
	asTime := class == value.Time
	return define("s", func(c *call) sql.Type {
		if class == value.Date {
			return types.Date
		}
		return eval.TemporalType(class, eval.PrecisionOf(c.ctx, c.exprs[0], asTime))
	}, func(c *call) any {
		r, ok := eval.ReadingOf(c.ctx, types.LongText, c.text(0), asTime)
		_, inRange := temporal.Clamp(r.Clock)
		switch {
		case !ok || !inRange || r.Trailing || r.HasDate == asTime || r.HasClock == (class == value.Date),
			r.HasDate && scalar.IsZeroDate(r.Date) && eval.NoZeroDate(c.ctx):
			return c.fail(sqlerr.WrongValue.New(typeName, eval.Excerpt(c.text(0))))
		case asTime:
			return r.Clock
		}
		return r.Date
	})
}

func formattedWidth(c *call) int { return min(6*eval.Width(c.ctx, c.exprs[1]), eval.Unbounded) }

// composites are the specifiers that stand for several.
var composites = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%S", "%r", "%I:%i:%S %p")

func (c *call) formatDate(r temporal.Reading, format string) any {
	text := make([]byte, 0, len(time.DateTime))
	if r.Clock < 0 {
		text, r.Clock = append(text, '-'), -r.Clock
	}
	format, named := composites.Replace(format), false
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			text = append(text, format[i])
			continue
		}
		i++
		named = named || strings.IndexByte("MbWa", format[i]) >= 0
		if text = appendSpecifier(text, r, format[i]); text == nil || !c.room(len(text)) {
			return nil
		}
	}
	if len(text) == 0 {
		return nil
	}
	if named {
		return c.english(text)
	}
	return text
}

// weekModes holds the mode of WEEK that each specifier counts in.
var weekModes = map[byte]int{'U': 0, 'u': 1, 'V': 2, 'X': 2, 'v': 3, 'x': 3}

// appendSpecifier returns nil if r lacks what the specifier shows.
func appendSpecifier(dst []byte, r temporal.Reading, specifier byte) []byte {
	if n, width, ok := numberFor(r, specifier); ok {
		return scalar.AppendPadded(dst, n, width)
	}
	switch {
	case specifier == 'p':
		return append(dst, [...]string{"AM", "PM"}[r.Clock/temporal.Hour%24/12]...)
	case !strings.ContainsRune("MbWaDjwUuVvXx", rune(specifier)):
		return append(dst, specifier)
	case scalar.IsZeroDate(r.Date):
		return nil
	}
	switch day := r.Date.Day(); specifier {
	case 'M':
		return append(dst, r.Date.Month().String()...)
	case 'b':
		return append(dst, r.Date.Month().String()[:3]...)
	case 'W':
		return append(dst, dayName(r.Date)...)
	case 'a':
		return append(dst, dayName(r.Date)[:3]...)
	case 'j':
		return scalar.AppendPadded(dst, temporal.DayOfYear(r.Date), 3)
	case 'w':
		return scalar.AppendPadded(dst, (temporal.Weekday(r.Date)+1)%7, 1)
	case 'D':
		suffix := "th"
		if day%10 <= 3 && day/10 != 1 {
			suffix = [...]string{"th", "st", "nd", "rd"}[day%10]
		}
		return append(scalar.AppendPadded(dst, day, 1), suffix...)
	}
	year, week := temporal.Week(r.Date, weekModes[specifier])
	if specifier|0x20 == 'x' {
		return scalar.AppendPadded(dst, max(year, 0), 4)
	}
	return scalar.AppendPadded(dst, week, 2)
}

func numberFor(r temporal.Reading, specifier byte) (n, width int, ok bool) {
	year, month, day := scalar.DateParts(r.Date)
	hour, width := int(r.Clock/temporal.Hour), 2
	if strings.IndexByte("cekl", specifier) >= 0 {
		width = 1
	}
	switch specifier {
	case 'Y':
		return year, 4, true
	case 'y':
		return year % 100, width, true
	case 'm', 'c':
		return month, width, true
	case 'd', 'e':
		return day, width, true
	case 'H', 'k':
		return hour, width, true
	case 'h', 'I', 'l':
		return (hour+11)%12 + 1, width, true
	case 'i':
		return int(r.Clock / temporal.Minute % 60), width, true
	case 's', 'S':
		return int(r.Clock / temporal.Second % 60), width, true
	case 'f':
		return int(r.Clock % temporal.Second), 6, true
	}
	return 0, 0, false
}

// parsedType is a date, a time or both, as the format's specifiers say.
func parsedType(c *call) sql.Type {
	v, known := eval.KnownValue(c.ctx, c.exprs[1])
	if !known || v == nil {
		return value.DatetimeType(value.MaxPrecision)
	}
	format, _ := value.String(c.exprs[1].Type(c.ctx), v)
	has := func(specifiers string) bool {
		for _, after := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
			if after != "" && strings.IndexByte(specifiers, after[0]) >= 0 {
				return true
			}
		}
		return false
	}
	precision := int(eval.Bit(has("f"))) * value.MaxPrecision
	switch {
	case !has("HISThiklrsf"):
		return types.Date
	case !has("MVUXYWabcjmvuxywdeD"):
		return value.TimeType(precision)
	}
	return value.DatetimeType(precision)
}

// dateParser holds the text not yet read, and what each specifier has found.
// Specifiers that mean the same share an entry.
type dateParser struct {
	rest  string
	found map[byte]int
}

func parseDate(c *call) any {
	p := dateParser{rest: c.text(0), found: map[byte]int{}}
	date, clock, ok := p.parse(composites.Replace(c.text(1)))
	asTime := eval.ClassOf(c.ctx, c.node) == value.Time
	if !asTime {
		if err := eval.RefuseIrregular(c.ctx, temporal.IrregularityOf(p.found['Y'], p.found['m'], p.found['d'])); ok && date == nil && err != nil {
			return c.fail(err)
		}
		ok = ok && date != nil && (!scalar.IsZeroDate(*date) || !eval.NoZeroDate(c.ctx))
	}
	if !ok {
		return c.warn(sqlerr.WrongValueForFunction.New("datetime", eval.Excerpt(c.text(0)), c.name))
	}
	if strings.TrimSpace(p.rest) != "" {
		c.err = eval.Truncated(c.ctx, strings.TrimSuffix(c.node.Type(c.ctx).String(), "(6)"), c.text(0))
	}
	if asTime {
		return clock
	}
	return temporal.Add(*date, clock)
}

// parse returns a nil date if the fields make none.
func (p *dateParser) parse(format string) (date *time.Time, clock types.Timespan, ok bool) {
	for i := 0; i < len(format); i++ {
		if p.rest = strings.TrimLeft(p.rest, " \t\n\r"); p.rest == "" {
			break
		}
		switch ok = true; {
		case format[i] == '%' && i+1 < len(format):
			i++
			ok = p.specifier(format[i])
		case strings.IndexByte(" \t\n\r", format[i]) < 0:
			p.rest, ok = strings.CutPrefix(p.rest, format[i:i+1])
		}
		if !ok {
			return nil, 0, false
		}
	}
	f := p.found
	hour := f['H']
	if twelve, isSet := f['h']; isSet {
		if twelve < 1 || twelve > 12 {
			return nil, 0, false
		}
		hour = twelve%12 + 12*f['p']
	}
	if t, valid := p.date(); valid {
		date = &t
	}
	return date, temporal.Clock(hour, f['i'], f['s']) + types.Timespan(f['f']), hour <= 23 && f['i'] <= 59 && f['s'] <= 59 && f['d'] <= 31
}

func (p *dateParser) date() (time.Time, bool) {
	f := p.found
	weekday, hasWeekday := f['w']
	for _, specifier := range []byte("UuVv") {
		week, hasWeek := f[specifier]
		if !hasWeek || !hasWeekday {
			continue
		}
		year, hasYear := f[map[byte]byte{'U': 'Y', 'u': 'Y', 'V': 'X', 'v': 'x'}[specifier]]
		mode := weekModes[specifier]
		t := temporal.FromDayNumber(temporal.FirstWeek(year, mode) + (week-1)*7 + (weekday+7-mode&1)%7)
		return t, hasYear && week <= 53 && (week > 0 || mode < 2) && temporal.InRange(t)
	}
	if f['j'] > 0 {
		t := time.Date(f['Y'], 1, f['j'], 0, 0, 0, 0, time.UTC)
		return t, t.Year() >= 1 && temporal.InRange(t)
	}
	return temporal.Make(f['Y'], f['m'], f['d'])
}

// numericSpecifiers gives the entry and the most digits of those that are plain numbers.
var numericSpecifiers = map[byte]struct {
	entry  byte
	digits int
}{
	'Y': {'Y', 4}, 'y': {'Y', 2}, 'm': {'m', 2}, 'c': {'m', 2}, 'd': {'d', 2}, 'e': {'d', 2}, 'D': {'d', 2}, 'j': {'j', 3},
	'H': {'H', 2}, 'k': {'H', 2}, 'h': {'h', 2}, 'I': {'h', 2}, 'l': {'h', 2}, 'i': {'i', 2}, 's': {'s', 2}, 'S': {'s', 2},
	'f': {'f', 6}, 'w': {'w', 1}, 'U': {'U', 2}, 'u': {'u', 2}, 'V': {'V', 2}, 'v': {'v', 2}, 'X': {'X', 4}, 'x': {'x', 4},
}

func (p *dateParser) specifier(specifier byte) bool {
	isLetter := func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
	isDigit := func(r rune) bool { return r >= '0' && r <= '9' }
	switch specifier {
	case 'M', 'b':
		return p.name('m', 1, 12, p.take(isLetter, many), specifier == 'b', func(i int) string { return time.Month(i).String() })
	case 'W', 'a':
		return p.name('w', 0, 6, p.take(isLetter, many), specifier == 'a', func(i int) string { return time.Weekday(i).String() })
	case 'p':
		_, twelveHours := p.found['h']
		word := p.take(isLetter, 2)
		return twelveHours && len(word) == 2 && p.name('p', 0, 1, word, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case '#':
		p.take(isDigit, many)
	case '@':
		p.take(isLetter, many)
	case '.':
		p.take(func(r rune) bool { return r > ' ' && r < 0x7F && !isLetter(r) && !isDigit(r) }, many)
	default:
		numeric := numericSpecifiers[specifier]
		return p.number(specifier, numeric.entry, p.take(isDigit, numeric.digits))
	}
	return true
}

func (p *dateParser) take(class func(rune) bool, most int) string {
	n := 0
	for n < min(most, len(p.rest)) && class(rune(p.rest[n])) {
		n++
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *dateParser) number(specifier, entry byte, digits string) bool {
	n, err := strconv.Atoi(digits)
	switch {
	case entry == 'Y' && len(digits) <= 2:
		n = temporal.FullYear(n)
	case specifier == 'f':
		n *= int(temporal.Unit(len(digits)))
	case specifier == 'D':
		p.rest = p.rest[min(len("th"), len(p.rest)):]
	}
	p.found[entry] = n
	return err == nil && (specifier != 'w' || n < 7)
}

// name finds the one name, short or in full, that begins with word.
func (p *dateParser) name(entry byte, first, last int, word string, short bool, nameOf func(int) string) bool {
	matches := 0
	for i := first; i <= last; i++ {
		if name := nameOf(i); len(word) <= len(name) && (!short || len(word) <= 3) && strings.EqualFold(name[:len(word)], word) {
			p.found[entry] = i
			matches++
		}
	}
	return matches == 1
}
