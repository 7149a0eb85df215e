package main

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

type recordKind uint8

const (
	statementOK recordKind = iota
	statementError
	query
)

// The orders in which a query's result is compared.
const (
	noSort    = "nosort"
	rowSort   = "rowsort"
	valueSort = "valuesort"
)

// record is a statement or a query, with what it should give.
type record struct {
	kind     recordKind
	line     int
	skipped  bool
	sql      string
	types    string // A letter a column: I, R or T.
	order    string
	label    string
	expected []string // Nil if the record has no "----".
}

// scriptReader reads paragraphs: runs of lines up to a blank one.
type scriptReader struct {
	lines  *bufio.Scanner
	number int
	engine string
}

const maxLine = 64 << 20

// records reads a script up to its end or its halt, as the named engine sees it.
func records(script io.Reader, engine string) iter.Seq2[record, error] {
	r := scriptReader{lines: bufio.NewScanner(script), engine: engine}
	r.lines.Buffer(nil, maxLine)
	return func(yield func(record, error) bool) {
		skipped := false
		for r.next() {
			header, _, _ := strings.Cut(r.lines.Text(), "#")
			words := strings.Fields(header)
			if len(words) == 0 {
				continue
			}
			switch words[0] {
			case "skipif", "onlyif":
				skipped = skipped || slices.Contains(words[1:], r.engine) == (words[0] == "skipif")
				continue
			case "halt":
				if !skipped {
					return
				}
			case "hash-threshold": // A hashed result says that it is one.
			default:
				rec, err := r.record(words)
				if rec.skipped = skipped; !yield(rec, err) {
					return
				}
			}
			skipped = false
		}
		if err := r.lines.Err(); err != nil {
			yield(record{line: r.number}, err)
		}
	}
}

func (r *scriptReader) next() bool {
	r.number++
	return r.lines.Scan()
}

func (r *scriptReader) record(words []string) (record, error) {
	rec := record{line: r.number, order: noSort}
	var sql []string
	for r.next() && strings.TrimSpace(r.lines.Text()) != "" {
		switch line := r.lines.Text(); {
		case rec.expected != nil:
			rec.expected = append(rec.expected, line)
		case line == "----":
			rec.expected = []string{}
		case line[0] != '#':
			sql = append(sql, line)
		}
	}
	rec.sql = strings.Join(sql, "\n")
	switch {
	case len(words) < 2:
	case words[0] == "statement" && words[1] == "ok":
		return rec, nil
	case words[0] == "statement" && words[1] == "error":
		rec.kind = statementError
		return rec, nil
	case words[0] == "query" && strings.Trim(words[1], "IRT") == "":
		rec.kind, rec.types = query, words[1]
		rest := words[2:]
		if len(rest) > 0 && slices.Contains([]string{noSort, rowSort, valueSort}, rest[0]) {
			rec.order, rest = rest[0], rest[1:]
		}
		rec.label = strings.Join(rest, " ")
		return rec, nil
	}
	return rec, fmt.Errorf("cannot read %q", strings.Join(words, " "))
}
