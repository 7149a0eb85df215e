package gen

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// kind is a family of types whose values mix without conversion.
type kind uint8

const (
	integer kind = iota
	decimal
	double
	text
	date
	datetime
	clock
	// Expressions only compare and return the kinds from here on.
	wide
	enum
	set
	binary
	year
	document
)

var columnTypes = [...][]string{
	integer:  {"INT", "INT", "TINYINT", "SMALLINT", "MEDIUMINT", "BIGINT", "INT UNSIGNED", "TINYINT UNSIGNED"},
	decimal:  {"DECIMAL(10,2)", "DECIMAL(5,1)", "DECIMAL(20,6)", "DECIMAL(8,0)"},
	double:   {"DOUBLE", "DOUBLE", "FLOAT"},
	text:     {"VARCHAR(20)", "VARCHAR(40)", "VARCHAR(6)", "CHAR(12)", "TEXT"},
	date:     {"DATE"},
	datetime: {"DATETIME", "DATETIME(3)", "DATETIME(6)", "TIMESTAMP", "TIMESTAMP(3)"},
	clock:    {"TIME", "TIME(3)"},
	wide:     {"BIGINT", "BIGINT UNSIGNED"},
	enum:     {"ENUM('low','high','medium','a')"},
	set:      {"SET('x','a','y')"},
	binary:   {"VARBINARY(12)", "BINARY(4)", "BLOB"},
	year:     {"YEAR"},
	document: {"JSON"},
}

// samples are few, so that rows often match, join and collide.
var samples = [...][]string{
	integer:  {"0", "1", "1", "2", "2", "3", "4", "5", "7", "10", "12", "42", "100", "127", "-1", "-7"},
	decimal:  {"0.00", "1.00", "1.5", "2.25", "2.50", "19.49", "19.99", "-0.5", "-3.75", "100", "0.125", "999.95", "3"},
	double:   {"0e0", "1e0", "0.5e0", "2.5e0", "-1.25e0", "3e0", "100.75e0", "1024e0", "0.125e0"},
	text:     {"", "a", "A", "a ", "á", "ab", "Ab", "abc", "b", "B", "São", "sao", "ß", "ss", "z", "10", "2", "a%", "a_c", "it's", "a,b", " b", "日本", "high", "McDonald", "mcdonald"},
	date:     {"2024-02-29", "2024-01-31", "2023-12-31", "2024-01-01", "2024-03-01", "1999-12-31", "2021-01-03", "2024-06-15"},
	datetime: {"2024-02-29 00:00:00", "2024-02-29 12:30:45", "2023-12-31 23:59:59", "2024-01-01 00:00:00", "2024-01-31 08:00:00.250", "2023-12-31 23:59:59.999600", "2001-09-09 01:46:40"},
	clock:    {"00:00:00", "12:30:45", "08:00:00.250", "23:59:59", "-01:30:00", "100:00:00"},
	wide:     {"0", "1", "2", "4294967296", "9007199254740992", "9007199254740993", "9223372036854775807"},
	enum:     {"low", "high", "medium", "a"},
	set:      {"", "x", "a", "x,a", "a,y", "x,a,y"},
	binary:   {"", "a", "A", "a ", "ab", "abcd", "b"},
	year:     {"1999", "2000", "2023", "2024"},
	document: {`{"a": 1, "b": "x"}`, `{"a": 2.5, "c": [1, 2, 3]}`, `{"b": "São", "a": null}`, `[1, "a", true]`, `{"a": {"b": 7}}`, `"a"`, `3`, `{"a": 9007199254740993}`},
}

// misfits are values that a column of the kind refuses, rounds or cuts.
var misfits = [...][]string{
	integer:  {"300", "-200", "70000", "2.5", "-1.5", "'12'", "' 7'", "'3x'", "''", "'1.5'", "2.5e0", "TRUE"},
	decimal:  {"99999.95", "1.005", "-0.004", "'1.25'", "'x'", "1.5e0", "''"},
	double:   {"'2.5'", "'x'", "7", "0.25"},
	text:     {"'abcdefghijklmnop'", "'abc        '", "12", "1.50", "DATE '2024-01-02'", "2.5e0"},
	date:     {"'2023-02-29'", "'2024-1-5'", "20240105", "'2024-01-05 10:00:00'", "'x'", "''"},
	datetime: {"'2024-13-01 00:00:00'", "'2024-01-05'", "'2024-01-05T10:00:00'", "20240105103000", "'1960-01-01 00:00:00'", "'x'"},
	clock:    {"'900:00:00'", "'10:61:00'", "1230", "'10:30'", "'1 02:00:00'"},
	wide:     {"-1", "18446744073709551615", "18446744073709551616", "-9223372036854775808", "'9007199254740993'"},
	enum:     {"'HIGH'", "'none'", "2", "9", "'3'", "'low '"},
	set:      {"'y,x'", "'A,a'", "'x,q'", "5"},
	binary:   {"X'00FF'", "'abcdefghijklmnop'", "12"},
	year:     {"24", "'99'", "1800", "0"},
	document: {"'{bad'", "''", "JSON_OBJECT('a', 1.50)", "JSON_ARRAY()"},
}

// dice are the generator's only source of chance.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) oneOf(words ...string) string { return pick(d, words) }

// maybe returns the word, or nothing.
func (d dice) maybe(percent int, word string) string {
	if d.chance(percent) {
		return word
	}
	return ""
}

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

// repeat calls next from low to high times.
func repeat[T any](d dice, low, high int, next func() T) []T {
	items := make([]T, d.between(low, high))
	for i := range items {
		items[i] = next()
	}
	return items
}

// some returns from one to most of the items, in random order.
func some[T any](d dice, items []T, most int) (chosen []T) {
	for _, i := range d.Perm(len(items))[:d.between(1, min(most, len(items)))] {
		chosen = append(chosen, items[i])
	}
	return chosen
}

func quoted(s string) literal { return literal{"'" + strings.ReplaceAll(s, "'", "''") + "'", s} }

func number(n int) literal { return literal{fmt.Sprint(n), int64(n)} }

func (d dice) literal(k kind) literal {
	sample := pick(d, samples[k])
	// The samples are well formed.
	switch k {
	case integer, wide, year:
		n, _ := strconv.ParseInt(sample, 10, 64)
		return literal{sample, n}
	case double:
		f, _ := strconv.ParseFloat(sample, 64)
		return literal{sample, f}
	case decimal:
		return literal{sample, sample}
	}
	return quoted(sample)
}

func (d dice) parameter(k kind) *Node { return parameter(func() literal { return d.literal(k) }) }

func (d dice) numberParameter(low, high int) *Node {
	return parameter(func() literal { return number(d.between(low, high)) })
}

// constant has its kind's type wherever it stands.
func (d dice) constant(k kind) *Node {
	return sql(map[kind]string{date: "DATE ", datetime: "TIMESTAMP ", clock: "TIME "}[k] + d.literal(k).text)
}
