package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/percodb/percodb/tests/differential/gen"
)

// shrinkAndReport simplifies a statement, and removes rows, for as long as it differs in the same way.
// It works in the open transaction, which it leaves as it found it.
func (s *scenario) shrinkAndReport(statement gen.Statement, style gen.Style, found outcome) {
	differs := func() bool {
		o := s.compare(statement, style)
		s.undo(statement)
		alike := o.verdict == found.verdict && o.got.Code == found.got.Code && o.want.Code == found.want.Code
		if alike = alike && s.err() == nil && !s.referenceWavers(statement, style, o.got); alike {
			found = o
		}
		return alike
	}
	s.both("SAVEPOINT shrinking")
	defer s.both("ROLLBACK TO shrinking")
	if style.Placeholders = !style.Placeholders; style.Placeholders || !differs() {
		style.Placeholders = !style.Placeholders
	}
	statement.Shrink(differs)
	for _, table := range slices.Backward(s.involved(statement)) {
		s.removeRows(table, s.reference.Rows("SELECT DISTINCT id FROM "+table+" WHERE id IS NOT NULL"), differs)
	}
	statement.Shrink(differs)
	s.write(s.dump(statement), statement, style, found)
}

// removeRows deletes as many of the rows with these ids as the difference survives.
func (s *scenario) removeRows(table string, ids []string, differs func() bool) {
	if len(ids) == 0 {
		return
	}
	s.both("SAVEPOINT removing")
	removal := "DELETE FROM " + table + " WHERE id IN (" + strings.Join(ids, ", ") + ")"
	if got, want := s.subject.Exec(removal), s.reference.Exec(removal); got.Code == 0 && want.Code == 0 && differs() {
		return
	}
	if s.both("ROLLBACK TO removing"); len(ids) > 1 {
		s.removeRows(table, ids[:len(ids)/2], differs)
		s.removeRows(table, ids[len(ids)/2:], differs)
	}
}

// involved returns the tables that a statement names, and for a write those that triggers and foreign keys tie to them.
func (s *scenario) involved(statement gen.Statement) []string {
	text, tables := statement.Render(gen.Style{}).SQL, s.generator.Tables()
	named := func(table string) bool { return strings.Contains(text, " "+table+" ") }
	for i := 0; i < len(tables) && statement.Kind != gen.Query; i++ {
		for _, table := range tables {
			if _, parent, ok := strings.Cut(s.definition(table), " REFERENCES "); ok && (named(table) || named(strings.Fields(parent)[0])) {
				text += " " + table + " " + parent
			}
		}
		for _, trigger := range s.triggers {
			if _, table, _ := strings.Cut(trigger, " ON "); named(strings.Fields(table)[0]) {
				text += " " + table
			}
		}
	}
	return slices.DeleteFunc(tables, func(table string) bool { return !named(table) })
}

var clutter = regexp.MustCompile("`|\n ?| DEFAULT NULL| ENGINE=InnoDB| /\\*!50100 TABLESPACE.*?\\*/| DEFAULT CHARSET=utf8mb4| CHARACTER SET utf8mb4")

func (s *scenario) definition(table string) string {
	return strings.TrimPrefix(clutter.ReplaceAllString(strings.Join(s.reference.Rows("SHOW CREATE TABLE "+table), ""), ""), table+"|")
}

// dump returns the statements that rebuild what a statement depends on.
func (s *scenario) dump(statement gen.Statement) []string {
	script, tables := []string{s.settings}, s.involved(statement)
	for _, table := range tables {
		script = append(script, s.definition(table))
		var values []string
		for _, column := range s.reference.Rows("SHOW COLUMNS FROM " + table) {
			switch name, _, _ := strings.Cut(column, "|"); {
			case strings.Contains(column, " GENERATED"):
				values = append(values, "'DEFAULT'")
			case strings.Contains(column, "binary") || strings.Contains(column, "blob"):
				values = append(values, "IFNULL(CONCAT('X''', HEX("+name+"), ''''), 'NULL')")
			default:
				values = append(values, "CAST(QUOTE("+name+") AS BINARY)")
			}
		}
		if rows := s.reference.Rows("SELECT CONCAT_WS(',', " + strings.Join(values, ", ") + ") FROM " + table); len(rows) > 0 {
			script = append(script, "INSERT IGNORE INTO "+table+" VALUES ("+strings.Join(rows, "), (")+")")
		}
	}
	for _, trigger := range s.triggers {
		if statement.Kind != gen.Query && slices.ContainsFunc(tables, func(table string) bool { return strings.Contains(trigger, " ON "+table+" ") }) {
			script = append(script, trigger)
		}
	}
	return script
}

// write reports a difference as a case that expects the reference's answer, with percodb's in comments.
func (s *scenario) write(setUp []string, statement gen.Statement, style gen.Style, o outcome) {
	lines := []string{fmt.Sprintf("## %s-%d-%d", o.verdict, s.seed, s.tally.total())}
	for _, step := range setUp {
		lines = append(lines, "A> "+step)
	}
	text := statement.Render(style)
	if len(text.Arguments) > 0 {
		lines = append(lines, "# It differs only when prepared, as "+text.SQL)
	}
	expect := func(query string, got, want []string) {
		lines = append(lines, "A> "+query)
		lines = append(lines, want...)
		lines = append(lines, "# percodb: "+strings.Join(got, "  "))
	}
	expect(statement.Render(gen.Style{}).SQL, o.got.lines(statement.Kind), o.want.lines(statement.Kind))
	for _, table := range s.generator.Tables() {
		if got, want := o.got.tables[table], o.want.tables[table]; o.got.Code == o.want.Code && !sameRows(got, want, 0) {
			expect("SELECT * FROM "+table, rowLines(got), rowLines(want))
		}
	}
	if _, err := fmt.Fprint(s.report, strings.Join(lines, "\n"), "\n\n"); err != nil {
		s.subject.Broken = err
	}
}

func (a answer) lines(kind gen.Kind) []string {
	switch {
	case a.Code != 0:
		return []string{fmt.Sprint("! ", a.Code), "# " + a.Message}
	case kind == gen.Query:
		return rowLines(a.Rows)
	case a.InsertID != 0:
		return []string{fmt.Sprint("+ ", a.Affected), fmt.Sprint("# insert id ", a.InsertID, ", LAST_INSERT_ID ", a.Rows)}
	}
	return []string{fmt.Sprint("+ ", a.Affected)}
}

func rowLines(rows []string) (lines []string) {
	if len(rows) == 0 {
		return []string{"= (none)"}
	}
	for _, row := range rows {
		lines = append(lines, "= "+row)
	}
	return lines
}
