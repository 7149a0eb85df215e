// Command generate writes the weight tables of package collation from the
// answers of a MySQL server to WEIGHT_STRING. The weights are those of the
// Unicode Collation Algorithm's default table, in MySQL's versions of it.
//
// The tables define the order of stored keys, so they never change.
//
//	go run ./generate 'root@tcp(127.0.0.1:3306)/'
package main

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"slices"
	"unicode/utf8"

	_ "github.com/go-sql-driver/mysql"
)

// A run is consecutive characters whose weights are alike but for the last,
// which grows by step.
type run struct {
	first, step int
	weights     []int
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate DSN")
	}
	db, err := sql.Open("mysql", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for collation, levels := range map[string][]string{
		"utf8mb4_0900_as_cs":     {"uca900_primary", "uca900_secondary", "uca900_tertiary"},
		"utf8mb4_unicode_520_ci": {"uca520"},
		"utf8mb4_unicode_ci":     {"uca400"},
		"utf8mb4_general_ci":     {"general"},
	} {
		tables, err := readRuns(db, collation, len(levels))
		if err != nil {
			log.Fatal(err)
		}
		for level, name := range levels {
			if err := writeRuns("tables/"+name+".gz", tables[level]); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func readRuns(db *sql.DB, collation string, levels int) ([][]run, error) {
	rows, err := db.Query(fmt.Sprintf(`
		WITH RECURSIVE d(n) AS (SELECT 0 UNION ALL SELECT n+1 FROM d WHERE n < 255),
		c(n) AS (SELECT a.n*65536 + b.n*256 + c.n FROM d a, d b, d c WHERE a.n <= 16)
		SELECT n, WEIGHT_STRING(CONVERT(CHAR(n USING utf32) USING utf8mb4) COLLATE %s)
		FROM (SELECT n FROM c ORDER BY n LIMIT 2000000) c ORDER BY n`, collation))
	if err != nil {
		return nil, err
	}
	tables := make([][]run, levels)
	for rows.Next() {
		var char int
		var key []byte
		if err := rows.Scan(&char, &key); err != nil {
			return nil, err
		}
		if !utf8.ValidRune(rune(char)) {
			continue
		}
		weights, level := make([][]int, levels), 0
		for ; len(key) > 0; key = key[2:] {
			if w := int(binary.BigEndian.Uint16(key)); w == 0 && levels > 1 {
				level++
			} else {
				weights[level] = append(weights[level], w)
			}
		}
		for level := range tables {
			tables[level] = extend(tables[level], char, weights[level])
		}
	}
	return tables, rows.Err()
}

func extend(runs []run, char int, weights []int) []run {
	if len(runs) > 0 {
		r, last := &runs[len(runs)-1], len(weights)-1
		if len(weights) == 0 && len(r.weights) == 0 {
			return runs
		}
		if len(weights) == len(r.weights) && slices.Equal(weights[:last], r.weights[:last]) {
			growth := weights[last] - r.weights[last]
			if char == r.first+1 && growth == 1 {
				r.step = 1
			}
			if growth == (char-r.first)*r.step {
				return runs
			}
		}
	}
	return append(runs, run{first: char, weights: weights})
}

func writeRuns(path string, runs []run) error {
	var raw []byte
	previous := 0
	for _, r := range runs {
		raw = binary.AppendUvarint(raw, uint64(r.first-previous))
		raw = append(raw, byte(len(r.weights)<<1|r.step))
		for _, w := range r.weights {
			raw = binary.BigEndian.AppendUint16(raw, uint16(w))
		}
		previous = r.first
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(raw); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
