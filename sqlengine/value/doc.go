// Package value says what a scalar value is: its class, its key, its stored
// bytes and its text.
//
// Values are go-mysql-server's: int8 to uint64, float32, float64,
// *apd.Decimal, string, []byte, time.Time, types.Timespan, types.JSONDocument
// and geometry. An ENUM is its uint16 position, a SET or BIT a uint64, a YEAR
// an int16. They are immutable. A string is UTF-8 whatever its character set.
// A time.Time is a wall-clock reading labelled UTC.
//
// Keys and stored bytes are the on-disk format.
package value
