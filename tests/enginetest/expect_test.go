package enginetest

import (
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/tests/probe"
)

var sorted = regexp.MustCompile(`(?i)order\s+by[^)]*$`)

// inOrder sorts rows unless the statement does.
func (s step) inOrder(rows []string) []string {
	if sorted.MatchString(s.sql) {
		return rows
	}
	return slices.Sorted(slices.Values(rows))
}

// expects reports whether an answer is the suite's. Its values are Go's, so numbers and times are compared by value.
func (s step) expects(got probe.Answer) bool {
	if s.fails || got.Code != 0 || !s.checked {
		return s.fails == (got.Code != 0)
	}
	if affected, ok := s.counted(); ok {
		return affected == uint64(got.Affected)
	}
	var want, have []string
	for _, row := range s.rows {
		if len(row) > 0 {
			want = append(want, normalized(spellRow(row)))
		}
	}
	for _, row := range got.Rows {
		have = append(have, normalized(row))
	}
	return slices.Equal(s.inOrder(want), s.inOrder(have))
}

func spellRow(row sql.Row) string {
	cells := make([]string, len(row))
	for i, v := range row {
		switch v := v.(type) {
		case bool:
			cells[i] = map[bool]string{false: "0", true: "1"}[v]
		case time.Time:
			cells[i] = v.Format("2006-01-02 15:04:05.999999")
		default:
			cells[i] = probe.Spell(v)
		}
	}
	return strings.Join(cells, "|")
}

func normalized(row string) string {
	cells := strings.Split(row, "|")
	for i, cell := range cells {
		if f, err := strconv.ParseFloat(cell, 64); err == nil && math.Abs(f) < 1<<53 {
			cells[i] = probe.Spell(f)
		} else if t, err := time.Parse(time.DateTime, cell); err == nil {
			cells[i] = strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999999"), " 00:00:00")
		}
	}
	return strings.Join(cells, "|")
}

// summary stands for an answer in the list of exceptions.
func (s step) summary(got probe.Answer) string {
	if got.Code != 0 {
		return fmt.Sprint("error ", got.Code)
	}
	if len(got.Rows) == 0 {
		return fmt.Sprint("affected ", got.Affected)
	}
	var rows []string
	for _, row := range got.Rows {
		rows = append(rows, moment.ReplaceAllStringFunc(row, withoutPresent))
	}
	return "rows " + digest(s.inOrder(rows))
}

var moment = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?`)

// withoutPresent hides a time that came from the clock.
func withoutPresent(text string) string {
	if t, err := time.Parse(time.DateTime, text); err == nil && time.Since(t).Abs() < 24*time.Hour {
		return "now"
	}
	return text
}

func digest(v any) string { return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, v))) }
