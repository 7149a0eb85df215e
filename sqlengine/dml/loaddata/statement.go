// Package loaddata reads the statement LOAD DATA, and splits its files of delimited text,
// byte for byte as MySQL does. It knows nothing of tables or sessions.
package loaddata

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// Format describes a file. Enclosure and Escape have one byte at most.
type Format struct {
	Charset            string // Empty if none was named.
	FieldEnd           string
	Enclosure          string
	Escape             string
	LineStart, LineEnd string
}

// Statement is LOAD DATA.
type Statement struct {
	Local           bool
	File            string
	Replace, Ignore bool
	Table           syntax.ObjectName
	Format          Format
	IgnoreLines     uint64
	Targets         []Target // Empty means all of the table's columns.
	Set             []Assignment
}

// Target is where one field of each line goes.
type Target struct {
	Name     string
	Variable bool // Name is a user variable's, without its @.
}

// Assignment is an item of the SET clause.
type Assignment struct{ Column, Expression string }

// Parse reads a statement that starts with LOAD.
func Parse(text string, mode syntax.Mode) (*Statement, error) {
	r, s := syntax.NewReader(text, mode), new(Statement)
	if r.Need("LOAD"); r.At("XML") {
		return nil, sqlerr.Unsupported("LOAD XML")
	}
	r.Need("DATA")
	r.AcceptAny("LOW_PRIORITY", "CONCURRENT")
	r.Accept("FROM")
	s.Local = r.Accept("LOCAL")
	r.Need("INFILE")
	s.File = r.NeedString()
	s.Replace = r.Accept("REPLACE")
	s.Ignore = !s.Replace && r.Accept("IGNORE")
	r.Need("INTO", "TABLE")
	s.Table = r.NeedObject()
	if r.At("PARTITION") {
		return nil, sqlerr.Unsupported("partitions")
	}
	s.Format = parseFormat(r)
	if r.Accept("IGNORE") {
		s.IgnoreLines = r.NeedNumber()
		r.NeedAny("LINES", "ROWS")
	}
	if r.Accept("(") && !r.Accept(")") {
		r.List(func() { s.Targets = append(s.Targets, parseTarget(r)) })
		r.Need(")")
	}
	if r.Accept("SET") {
		r.List(func() { s.Set = append(s.Set, parseAssignment(r)) })
	}
	return s, r.Finish()
}

func parseTarget(r *syntax.Reader) Target {
	if r.Peek().Kind == syntax.UserVar {
		return Target{Name: r.Next().Value(r.Mode()), Variable: true}
	}
	return Target{Name: parseColumn(r)}
}

// parseColumn drops any qualifiers, since there is only one table.
func parseColumn(r *syntax.Reader) string {
	name := r.NeedName()
	for r.Accept(".") {
		name = r.NeedName()
	}
	return name
}

func parseAssignment(r *syntax.Reader) (a Assignment) {
	a.Column = parseColumn(r)
	r.NeedAny("=", ":=")
	if a.Expression = r.Until(","); a.Expression == "" {
		r.Fail()
	}
	return a
}

// parseFormat reads the optional CHARACTER SET, FIELDS and LINES clauses.
func parseFormat(r *syntax.Reader) Format {
	f := Format{FieldEnd: "\t", Escape: `\`, LineEnd: "\n"}
	if r.Accept("CHARACTER", "SET") || r.Accept("CHAR", "SET") || r.Accept("CHARSET") {
		if f.Charset = r.AcceptAny("binary"); f.Charset == "" {
			name, err := r.NameOrString()
			r.Check(err)
			f.Charset = strings.ToLower(name)
		}
	}
	if r.AcceptAny("FIELDS", "COLUMNS") != "" {
		parseSeparators(r, map[string]*string{"TERMINATED": &f.FieldEnd, "ENCLOSED": &f.Enclosure, "ESCAPED": &f.Escape})
	}
	if r.Accept("LINES") {
		parseSeparators(r, map[string]*string{"TERMINATED": &f.LineEnd, "STARTING": &f.LineStart})
	}
	if len(f.Enclosure) > 1 || len(f.Escape) > 1 {
		r.Check(sqlerr.WrongFieldTerminators.New())
	} else if f.FieldEnd == "" && f.Enclosure == "" {
		r.Check(sqlerr.Unsupported("files with fields of fixed width"))
	}
	return f
}

// parseSeparators reads one or more of "name BY text", in any order.
func parseSeparators(r *syntax.Reader, named map[string]*string) {
	for first := true; ; first = false {
		if named["ENCLOSED"] != nil && r.At("OPTIONALLY", "ENCLOSED") {
			r.Next() // It matters only for writing.
		}
		separator := named[strings.ToUpper(r.Peek().Text)]
		if separator == nil {
			if first {
				r.Fail()
			}
			return
		}
		r.Next()
		r.Need("BY")
		*separator = parseBytes(r)
	}
}

// parseBytes reads a string, or a hexadecimal or bit literal.
func parseBytes(r *syntax.Reader) string {
	kind := r.Peek().Kind
	if kind != syntax.Hex && kind != syntax.Bit {
		return r.NeedString()
	}
	digits := strings.Trim(r.Next().Text[2:], "'")
	// The lexer has checked the digits.
	if kind == syntax.Hex {
		decoded, _ := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		return string(decoded)
	}
	var decoded []byte
	for digits = strings.Repeat("0", -len(digits)&7) + digits; digits != ""; digits = digits[8:] {
		b, _ := strconv.ParseUint(digits[:8], 2, 8)
		decoded = append(decoded, byte(b))
	}
	return string(decoded)
}
