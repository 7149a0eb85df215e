package main

import (
	"crypto/md5"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	leadingNumber = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	hashLine      = regexp.MustCompile(`^\d+ values hashing to [0-9a-f]{32}$`)
)

// render spells a value from the driver as the format does for a column of the given letter.
func render(v any, letter byte) string {
	var text string
	switch v := v.(type) {
	case nil:
		return "NULL"
	case []byte:
		text = string(v)
	case int64:
		text = strconv.FormatInt(v, 10)
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case float32:
		text = strconv.FormatFloat(float64(v), 'f', -1, 32)
	default:
		text = fmt.Sprint(v)
	}
	switch letter {
	case 'I':
		return renderInteger(text)
	case 'R':
		return strconv.FormatFloat(number(text), 'f', 3, 64)
	}
	return renderText(text)
}

func number(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		f, _ = strconv.ParseFloat(strings.TrimSpace(leadingNumber.FindString(text)), 64)
	}
	if f == 0 {
		return 0 // Never a negative zero.
	}
	return f
}

// renderInteger drops any fraction.
func renderInteger(text string) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if !strings.ContainsAny(fraction, "eE") {
		if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
		if n, err := strconv.ParseUint(whole, 10, 64); err == nil {
			return strconv.FormatUint(n, 10)
		}
	}
	return strconv.FormatInt(int64(number(text)), 10)
}

func renderText(text string) string {
	if text == "" {
		return "(empty)"
	}
	printable := []byte(text)
	for i, b := range printable {
		if b < ' ' || b > '~' {
			printable[i] = '@'
		}
	}
	return string(printable)
}

// result is a query's rendered values, row after row.
type result struct {
	values []string
	width  int
}

func (r *result) sort(order string) {
	switch order {
	case valueSort:
		slices.Sort(r.values)
	case rowSort:
		r.values = slices.Concat(slices.SortedFunc(slices.Chunk(r.values, r.width), slices.Compare)...)
	}
}

func (r *result) hash() string {
	var lines []byte
	for _, v := range r.values {
		lines = append(append(lines, v...), '\n')
	}
	return fmt.Sprintf("%d values hashing to %x", len(r.values), md5.Sum(lines))
}

func (r *result) rows() []string {
	var rows []string
	for row := range slices.Chunk(r.values, r.width) {
		rows = append(rows, strings.Join(row, " "))
	}
	return rows
}

// matches accepts a hash, a value a line, or a row a line.
func (r *result) matches(expected []string) bool {
	if len(expected) == 1 && hashLine.MatchString(expected[0]) {
		return expected[0] == r.hash()
	}
	return slices.Equal(expected, r.values) || slices.Equal(expected, r.rows())
}

func excerpt(lines []string) string {
	const most = 12
	text := strings.Join(lines[:min(len(lines), most)], " | ")
	if len(lines) > most {
		text += fmt.Sprintf(" | ... (%d lines)", len(lines))
	}
	return text
}
