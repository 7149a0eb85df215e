package kv

import (
	"math"
	"time"
)

// Timestamp orders commits. It is microseconds since 1970, then a counter. Zero means never.
type Timestamp uint64

const counterBits = 10

// MaxTimestamp is later than every commit.
const MaxTimestamp Timestamp = math.MaxInt64

// At returns the first timestamp of t's microsecond, within the range of timestamps.
func At(t time.Time) Timestamp {
	const last = int64(MaxTimestamp >> counterBits)
	return Timestamp(min(max(t.UnixMicro(), 0), last)) << counterBits
}

// Time returns the wall-clock part of ts.
func (ts Timestamp) Time() time.Time { return time.UnixMicro(int64(ts >> counterBits)) }

// Add returns the timestamp d later, or zero if that is before 1970.
func (ts Timestamp) Add(d time.Duration) Timestamp {
	return Timestamp(max(int64(ts)+d.Microseconds()<<counterBits, 0))
}
