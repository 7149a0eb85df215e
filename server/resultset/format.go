package resultset

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/session"
)

// Format is the encoding of one list of columns. It never changes once made.
type Format struct {
	// Definitions has the payload of each column's definition packet.
	Definitions [][]byte

	key     formatKey
	columns []column
	size    int
}

// formatKey names a list of columns by its address. That stays unique because the key keeps the list alive.
type formatKey struct {
	first   *session.Column
	count   int
	charset sql.CharacterSetID
}

// NewFormat encodes columns for a client that wants its text in charset.
func NewFormat(columns []session.Column, charset sql.CharacterSetID) *Format {
	f := &Format{Definitions: make([][]byte, len(columns)), columns: make([]column, len(columns))}
	encoded := make([]byte, 0, 64*len(columns))
	for i := range columns {
		f.columns[i] = describe(&columns[i], charset)
		encoded = f.columns[i].appendDefinition(encoded, &columns[i], charset)
		f.Definitions[i], f.size = encoded[f.size:], len(encoded)
	}
	return f
}

const (
	cacheBuckets  = 1024
	maxCachedSize = 4 << 10
)

var cacheSeed = maphash.MakeSeed()

// Cache keeps the formats of plans that run again and again. It takes no lock, and its zero value is ready.
type Cache struct {
	buckets [cacheBuckets][2]atomic.Pointer[Format] // The newer format comes first.
}

// Format returns the format of columns, which must not be empty and must never change.
func (c *Cache) Format(columns []session.Column, charset sql.CharacterSetID) *Format {
	key := formatKey{&columns[0], len(columns), charset}
	bucket := &c.buckets[maphash.Comparable(cacheSeed, key.first)%cacheBuckets]
	for i := range bucket {
		if f := bucket[i].Load(); f != nil && f.key == key {
			return f
		}
	}
	f := NewFormat(columns, charset)
	if f.key = key; f.size <= maxCachedSize {
		bucket[1].Store(bucket[0].Swap(f))
	}
	return f
}
