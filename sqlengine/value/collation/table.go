package collation

import (
	"compress/gzip"
	"embed"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
)

//go:embed tables/*.gz
var tableFiles embed.FS

// A weigher appends a character's weights at one level of comparison: none if
// it is ignorable, several if it expands.
type weigher interface {
	weigh(dst []uint32, r rune) []uint32
}

// table holds runs of characters whose weights differ only in the last, which
// grows by the run's step. Run i starts at first[i] and ends at the next.
type table struct {
	first   []rune
	step    []uint8
	start   []uint32 // Run i has weights[start[i]:start[i+1]].
	weights []uint16
}

func (t *table) weigh(dst []uint32, r rune) []uint32 {
	i, found := slices.BinarySearch(t.first, r)
	if !found {
		i--
	}
	for _, w := range t.weights[t.start[i]:t.start[i+1]] {
		dst = append(dst, uint32(w))
	}
	if t.step[i] != 0 {
		dst[len(dst)-1] += uint32(r - t.first[i])
	}
	return dst
}

var (
	uca900Primary   = lazyTable("uca900_primary")
	uca900Secondary = lazyTable("uca900_secondary")
	uca900Tertiary  = lazyTable("uca900_tertiary")
	uca520          = lazyTable("uca520")
	uca400          = lazyTable("uca400")
	general         = lazyTable("general")
)

func lazyTable(name string) func() *table {
	return sync.OnceValue(func() *table {
		t, err := readTable("tables/" + name + ".gz")
		if err != nil {
			panic(err) // The file is part of the binary.
		}
		return t
	})
}

func readTable(path string) (*table, error) {
	file, err := tableFiles.Open(path)
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	raw, err := io.ReadAll(unpacked)
	t, first := &table{start: []uint32{0}}, rune(0)
	for len(raw) > 0 {
		gap, n := binary.Uvarint(raw)
		first += rune(gap)
		t.first, t.step = append(t.first, first), append(t.step, raw[n]&1)
		count := int(raw[n] >> 1)
		for raw = raw[n+1:]; count > 0; count, raw = count-1, raw[2:] {
			t.weights = append(t.weights, binary.BigEndian.Uint16(raw))
		}
		t.start = append(t.start, uint32(len(t.weights)))
	}
	return t, err
}

// ranks adapts go-mysql-server's one rank a character, which orders the
// collations that have no table here.
type ranks sql.CollationSorter

func (rank ranks) weigh(dst []uint32, r rune) []uint32 {
	return append(dst, uint32(rank(r))^1<<31)
}

// levelsOf returns a collation's weighers, or none if it orders by bytes.
func levelsOf(id sql.CollationID) []weigher {
	switch id {
	case sql.Collation_binary, sql.Collation_utf8mb4_0900_bin, sql.Collation_utf8mb4_bin,
		sql.Collation_utf8mb3_bin, sql.Collation_ascii_bin:
		return nil
	case sql.Collation_utf8mb4_0900_ai_ci:
		return []weigher{uca900Primary()}
	case sql.Collation_utf8mb4_0900_as_ci:
		return []weigher{uca900Primary(), uca900Secondary()}
	case sql.Collation_utf8mb4_0900_as_cs:
		return []weigher{uca900Primary(), uca900Secondary(), uca900Tertiary()}
	case sql.Collation_utf8mb4_unicode_520_ci, sql.Collation_utf8mb3_unicode_520_ci:
		return []weigher{uca520()}
	case sql.Collation_utf8mb4_unicode_ci, sql.Collation_utf8mb3_unicode_ci:
		return []weigher{uca400()}
	case sql.Collation_utf8mb4_general_ci, sql.Collation_utf8mb3_general_ci:
		return []weigher{general()}
	}
	if sorter := id.Sorter(); sorter != nil {
		return []weigher{ranks(sorter)}
	}
	return nil
}
