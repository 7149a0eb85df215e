package observer

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// The package's keys. A number is a uvarint, and a row is its length and its key.
//
//	o a <source> <lane>                      ack
//	o n <source> <lane> <row> at:8 <first>   notify: a mark
//	o f <source> <lane> <row>                failure
type space byte

const (
	acks     space = 'a'
	marks    space = 'n'
	failures space = 'f'
)

// laneCount, like laneOf, is part of the stored format. It bounds the workers on one source.
const laneCount = 8

// lane is one share of a source's rows.
type lane struct {
	source SourceID
	index  byte
}

func laneOf(source SourceID, key []byte) lane {
	return lane{source, byte(crc32.ChecksumIEEE(key) % laneCount)}
}

func (l lane) appendKey(dst []byte, s space) []byte {
	return append(binary.AppendUvarint(append(dst, 'o', byte(s)), uint64(l.source)), l.index)
}

func (l lane) key(s space) []byte { return l.appendKey(nil, s) }

func (l lane) end(s space) []byte { return lane{l.source, l.index + 1}.key(s) }

func (l lane) rowKey(s space, key []byte) []byte { return appendBytes(l.key(s), key) }

func (id SourceID) bounds(s space) (lo, hi []byte) {
	return lane{id, 0}.key(s), lane{id, laneCount}.key(s)
}

// afterRow returns a key above a row's cells, given their common prefix, and below the next row's.
func afterRow(rowKey []byte) []byte { return append(slices.Clip(rowKey), 0xff) }

// rowOf returns the key of the row that a mark or a failure is about.
func rowOf(cell []byte) []byte {
	d := decoder{rest: cell}
	d.lane()
	return d.bytes()
}

// cause is what a run passes on to the marks that it writes.
type cause struct {
	// origin is the snapshot of the writer that began the chain, and depth the runs since.
	origin oracle.Timestamp
	depth  uint64
}

// merge keeps the lesser depth, since a chain that a fresh write has joined is not running away.
func (c cause) merge(other cause) cause {
	return cause{min(c.origin, other.origin), min(c.depth, other.depth)}
}

// mark says that a row has changed.
type mark struct {
	at oracle.Timestamp
	// The mark is addressed to the observers from first to last. first is 0 in a writer's mark.
	first, last ID
	cause
	written time.Time
	old     []byte
}

func (m *mark) addresses(id ID) bool { return m.first <= id && id <= m.last }

func (m *mark) appendSuffix(dst []byte) []byte {
	return appendNumbers(binary.BigEndian.AppendUint64(dst, uint64(m.at)), uint64(m.first))
}

func (m *mark) appendKey(dst []byte, l lane, key []byte) []byte {
	return m.appendSuffix(appendBytes(l.appendKey(dst, marks), key))
}

func (m *mark) appendValue(dst []byte) []byte {
	dst = appendNumbers(dst, uint64(m.last), uint64(m.origin), m.depth, uint64(m.written.UnixMicro()))
	if m.old == nil {
		return append(dst, 0)
	}
	return appendBytes(append(dst, 1), m.old)
}

func (m *mark) readSuffix(d *decoder) { m.at, m.first = d.timestamp(), ID(d.number()) }

func (m *mark) readValue(d *decoder) {
	m.last, m.origin, m.depth, m.written = ID(d.number()), oracle.Timestamp(d.number()), d.number(), d.time()
	if m.old = nil; d.number() != 0 {
		m.old = d.bytes()
	}
}

// decodeMark returns slices of its arguments.
func decodeMark(key, value []byte) (row []byte, m mark, err error) {
	d := decoder{rest: key}
	d.lane()
	row = d.bytes()
	m.readSuffix(&d)
	d.rest = value
	m.readValue(&d)
	return row, m, d.err(key)
}

// compact drops the marks that no observer would read, and gives their causes to the first.
func compact(all []mark) (kept []mark) {
	for _, m := range all {
		if !slices.ContainsFunc(kept, func(k mark) bool { return k.first <= m.first && m.last <= k.last }) {
			kept = append(kept, m)
		}
		kept[0].cause = kept[0].merge(m.cause)
	}
	return kept
}

// ack is the state of a lane.
type ack struct {
	// at is the snapshot of the last batch.
	at             oracle.Timestamp
	runs, failures uint64
	// failing counts the lane's failure cells, so that a batch seldom has to look for one.
	failing uint64
}

func (a ack) encode() []byte { return appendNumbers(nil, uint64(a.at), a.runs, a.failures, a.failing) }

func decodeAck(key, value []byte) (lane, ack, error) {
	d := decoder{rest: key}
	l := d.lane()
	d.rest = value
	a := ack{oracle.Timestamp(d.number()), d.number(), d.number(), d.number()}
	return l, a, d.err(key)
}

// Failure is a row whose last run did not succeed.
type Failure struct {
	Source   SourceID
	Observer ID
	Key      []byte
	Error    string
	Attempts uint64
	At       time.Time
	// Stopped is set for ErrTooDeep. Only a change of the row brings another attempt.
	Stopped bool

	marks []mark
}

// Old returns the row's value before the change that failed, or nil.
func (f *Failure) Old() []byte { return f.marks[0].old }

// Failed runs are tried again after pauses that double between these.
const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// RetryAt is when the next attempt is due, unless the failure is Stopped.
func (f *Failure) RetryAt() time.Time {
	return f.At.Add(min(firstBackoff<<min(f.Attempts-1, 20), maxBackoff))
}

func (f *Failure) encode() []byte {
	var stopped uint64
	if f.Stopped {
		stopped = 1
	}
	value := appendNumbers(nil, uint64(f.Observer), f.Attempts, uint64(f.At.UnixMicro()), stopped)
	value = appendBytes(value, []byte(f.Error))
	for _, m := range f.marks {
		value = m.appendValue(m.appendSuffix(value))
	}
	return value
}

// decodeFailure copies its arguments.
func decodeFailure(key, value []byte) (*Failure, error) {
	d := decoder{rest: slices.Clone(key)}
	f := &Failure{Source: d.lane().source, Key: d.bytes()}
	d.rest = slices.Clone(value)
	f.Observer, f.Attempts, f.At, f.Stopped, f.Error = ID(d.number()), d.number(), d.time(), d.number() != 0, string(d.bytes())
	for more := true; more; more = len(d.rest) > 0 {
		var m mark
		m.readSuffix(&d)
		m.readValue(&d)
		f.marks = append(f.marks, m)
	}
	return f, d.err(key)
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendBytes(dst, b []byte) []byte { return append(appendNumbers(dst, uint64(len(b))), b...) }

// decoder reads fields. After one is malformed, it yields zeros.
type decoder struct {
	rest   []byte
	broken bool
}

func (d *decoder) fail() { d.rest, d.broken = nil, true }

func (d *decoder) err(key []byte) error {
	if d.broken {
		return fmt.Errorf("observer cell %x: %w", key, kv.ErrCorrupt)
	}
	return nil
}

func (d *decoder) take(n uint64) (b []byte) {
	if n > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	b, d.rest = d.rest[:n:n], d.rest[n:]
	return b
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte { return d.take(d.number()) }

func (d *decoder) time() time.Time { return time.UnixMicro(int64(d.number())) }

func (d *decoder) timestamp() oracle.Timestamp {
	if b := d.take(8); b != nil {
		return oracle.Timestamp(binary.BigEndian.Uint64(b))
	}
	return 0
}

func (d *decoder) lane() lane {
	d.take(2)
	source, index := d.number(), d.number()
	if index >= laneCount {
		d.fail()
		return lane{}
	}
	return lane{SourceID(source), byte(index)}
}
