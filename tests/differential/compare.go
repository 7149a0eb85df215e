package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/percodb/percodb/tests/differential/gen"
	"github.com/percodb/percodb/tests/probe"
)

// answer is what a statement gave, and after a write the rows of each table.
type answer struct {
	probe.Answer
	tables map[string][]string
}

// verdict is how percodb's answer stands to the reference's.
type verdict uint8

const (
	same verdict = iota
	// silent is a success with other rows, counts or ids, or where the reference refuses.
	silent
	// loud is an error where the reference succeeds, or gives another.
	loud
	// unsettled is a difference from a reference that gives percodb's answer too, under another plan or wording.
	unsettled
)

func (v verdict) String() string { return [...]string{"same", "silent", "loud", "unsettled"}[v] }

func judge(got, want answer, traits gen.Traits) verdict {
	switch {
	case got.Code != 0 && got.Code != want.Code && (want.Code == 0 || traits&gen.AnyError == 0):
		return loud
	case got.Code == 0 && want.Code != 0, got.Affected != want.Affected && traits&gen.AnyCount == 0, got.InsertID != want.InsertID,
		!sameRows(got.Rows, want.Rows, traits),
		!maps.EqualFunc(got.tables, want.tables, func(a, b []string) bool { return sameRows(a, b, 0) }):
		return silent
	}
	return same
}

func sameRows(a, b []string, traits gen.Traits) bool {
	return slices.Equal(a, b) || slices.Equal(canonical(a, traits), canonical(b, traits))
}

// folding removes the differences that some collation ignores among the generator's strings.
var folding = strings.NewReplacer("á", "a", "ã", "a", "ß", "s", "ss", "s", " ", "")

var trailingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

func canonical(rows []string, traits gen.Traits) []string {
	rows = slices.Clone(rows)
	for i := 0; i < len(rows) && traits&gen.AnySpelling != 0; i++ {
		rows[i] = folding.Replace(strings.ToLower(rows[i]))
	}
	for i := 0; i < len(rows) && traits&gen.AnyScale != 0; i++ {
		rows[i] = trailingZeros.ReplaceAllString(rows[i], "$1")
	}
	if traits&gen.Ordered == 0 {
		slices.Sort(rows)
	}
	return rows
}
