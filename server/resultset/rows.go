package resultset

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

const (
	microsPerSecond = int64(time.Second / time.Microsecond)
	secondsPerDay   = 24 * 60 * 60
)

// AppendText appends a row of the text protocol.
func (f *Format) AppendText(dst []byte, row sql.Row) (_ []byte, err error) {
	for i := range f.columns {
		if row[i] == nil {
			dst = append(dst, mysql.NullValue)
		} else if dst, err = f.columns[i].appendText(dst, row[i]); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// AppendBinary appends a row of the binary protocol.
func (f *Format) AppendBinary(dst []byte, row sql.Row) (_ []byte, err error) {
	const reservedBits = 2
	nulls := len(dst) + 1
	dst = append(dst, make([]byte, 1+(len(f.columns)+reservedBits+7)/8)...)
	for i := range f.columns {
		if bit := i + reservedBits; row[i] == nil {
			dst[nulls+bit/8] |= 1 << (bit % 8)
		} else if dst, err = f.columns[i].appendBinary(dst, row[i]); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (d *column) appendText(dst []byte, v any) ([]byte, error) {
	if s, ok := v.(string); ok && d.recodeTo == sql.CharacterSet_Unspecified {
		return packet.AppendString(dst, s), nil
	}
	at := len(dst)
	dst, err := value.AppendText(append(dst, 0), d.typ, v)
	if err != nil {
		return nil, err
	}
	if d.recodeTo != sql.CharacterSet_Unspecified {
		dst = append(dst[:at+1], value.Encode(d.recodeTo, dst[at+1:])...)
	}
	return packet.EndString(dst, at), nil
}

// integerSize returns the bytes that a type takes in the binary protocol, or zero if it is no integer.
func integerSize(code byte) int {
	switch code {
	case mysql.TypeTiny:
		return 1
	case mysql.TypeShort, mysql.TypeYear:
		return 2
	case mysql.TypeLong, mysql.TypeInt24:
		return 4
	case mysql.TypeLongLong:
		return 8
	}
	return 0
}

func (d *column) appendBinary(dst []byte, v any) ([]byte, error) {
	if encoded, ok, err := d.appendExact(dst, v); ok {
		return encoded, err
	}
	// Some of the library's functions return another Go type than their SQL type has.
	converted, _, err := d.typ.Convert(context.Background(), v)
	if err != nil {
		return nil, err
	}
	if encoded, ok, err := d.appendExact(dst, converted); ok {
		return encoded, err
	}
	return nil, fmt.Errorf("a column of type %s holds a %T", d.typ, v)
}

// appendExact reports whether v has the Go type that the column's encoding needs.
func (d *column) appendExact(dst []byte, v any) (_ []byte, ok bool, err error) {
	if size := integerSize(d.code); size > 0 {
		bits, _, ok := value.Integer(v)
		return packet.AppendUint(dst, uint64(bits), size), ok, nil
	}
	switch d.code {
	case mysql.TypeFloat:
		f, ok := v.(float32)
		return packet.AppendUint(dst, uint64(math.Float32bits(f)), 4), ok, nil
	case mysql.TypeDouble:
		f, ok := v.(float64)
		return packet.AppendUint(dst, math.Float64bits(f), 8), ok, nil
	case mysql.TypeDate, mysql.TypeDateTime, mysql.TypeTimestamp:
		t, ok := v.(time.Time)
		return appendDatetime(dst, t, d.code != mysql.TypeDate), ok, nil
	case mysql.TypeTime:
		t, ok := v.(types.Timespan)
		return appendTime(dst, int64(t)), ok, nil
	}
	dst, err = d.appendText(dst, v)
	return dst, true, err
}

// appendDatetime leaves out the parts at the end that are zero, as MySQL does.
func appendDatetime(dst []byte, t time.Time, withTime bool) []byte {
	at := len(dst)
	dst = append(dst, 0)
	year, month, day := scalar.DateParts(t)
	micros := int64(scalar.TimeOfDay(t))
	if withTime = withTime && micros != 0; withTime || day != 0 {
		dst = append(packet.AppendUint(dst, uint64(year), 2), byte(month), byte(day))
	}
	if withTime {
		dst = appendClock(dst, micros)
	}
	return packet.EndString(dst, at)
}

func appendTime(dst []byte, micros int64) []byte {
	at := len(dst)
	dst = append(dst, 0)
	if micros != 0 {
		var negative byte
		if micros < 0 {
			negative, micros = 1, -micros
		}
		dst = packet.AppendUint(append(dst, negative), uint64(micros/microsPerSecond/secondsPerDay), 4)
		dst = appendClock(dst, micros)
	}
	return packet.EndString(dst, at)
}

func appendClock(dst []byte, micros int64) []byte {
	seconds := micros / microsPerSecond
	dst = append(dst, byte(seconds/3600%24), byte(seconds/60%60), byte(seconds%60))
	if fraction := micros % microsPerSecond; fraction != 0 {
		return packet.AppendUint(dst, uint64(fraction), 4)
	}
	return dst
}
