package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/percodb/percodb/tests/differential/gen"
	"github.com/percodb/percodb/tests/probe"
)

// altersEvery is how many statements share a transaction, which an ALTER TABLE then ends.
const altersEvery = 400

// tally counts statements by verdict.
type tally struct {
	verdicts [unsettled + 1]int
	// writes, prepared and refused count among the same statements; refused are those that the reference failed.
	writes, prepared, refused int
}

func (t *tally) total() (n int) {
	for _, count := range t.verdicts {
		n += count
	}
	return n
}

func (t *tally) String() string {
	return fmt.Sprintf("%d statements (%d writes, %d prepared, %d refused by the reference): %d silent differences, %d loud, %d where the reference disagrees with itself",
		t.total(), t.writes, t.prepared, t.refused, t.verdicts[silent], t.verdicts[loud], t.verdicts[unsettled])
}

// scenario runs one seed's statements on two servers.
//
// Invariant: between statements both hold the same rows. A write that differs is undone on both.
type scenario struct {
	subject, reference *probe.Session
	// plainReference makes the reference read every table whole.
	plainReference bool
	seed           uint64
	generator      *gen.Generator
	settings       string
	triggers       []string
	tally          *tally
	// report receives a .case script for each difference.
	report io.Writer
}

// outcome is the two answers to a statement.
type outcome struct {
	got, want answer
	verdict   verdict
}

func (s *scenario) both(statements ...string) {
	s.subject.Must(statements...)
	s.reference.Must(statements...)
}

func (s *scenario) err() error { return cmp.Or(s.subject.Broken, s.reference.Broken) }

// run plays about so many statements in a database of the given name, which must not exist.
func (s *scenario) run(database string, statements int) error {
	if s.both("CREATE DATABASE "+database, "USE "+database); s.err() != nil {
		return s.err()
	}
	defer s.both("ROLLBACK", "DROP DATABASE "+database)
	end := s.tally.total() + statements
	s.setUp()
	for alterAt := s.tally.total() + altersEvery; s.tally.total() < end && s.err() == nil; {
		for _, statement := range s.generator.Next() {
			s.play(statement)
		}
		if s.tally.total() >= alterAt {
			if alterAt += altersEvery; !s.alter() {
				break
			}
		}
	}
	return s.err()
}

func (s *scenario) setUp() {
	s.generator = gen.New(s.seed)
	s.settings = s.generator.Settings()
	var tables []string
	tables, s.triggers = s.generator.Schema()
	s.both(s.settings, "DO LAST_INSERT_ID(0)")
	s.both(tables...)
	s.both(s.triggers...)
	s.both("BEGIN")
	for _, statement := range s.generator.Rows() {
		s.play(statement)
	}
}

// play runs a statement twice, so that the second run, with other values, takes the first one's plan.
func (s *scenario) play(statement gen.Statement) {
	style := gen.Style{Placeholders: s.tally.total()%3 == 0}
	if s.playOnce(statement, style) && !statement.Once {
		statement.Redraw()
		s.playOnce(statement, style)
	}
}

func (s *scenario) playOnce(statement gen.Statement, style gen.Style) (agreed bool) {
	o := s.compare(statement, style)
	if o.verdict != same || statement.Render(style).Traits&gen.Undone != 0 {
		s.undo(statement)
	}
	if o.verdict != same {
		if s.referenceWavers(statement, style, o.got) {
			o.verdict = unsettled
		} else {
			s.shrinkAndReport(statement, style, o)
		}
	}
	s.count(statement, style, o)
	return o.verdict == same
}

func (s *scenario) count(statement gen.Statement, style gen.Style, o outcome) {
	s.tally.verdicts[o.verdict]++
	if statement.Kind != gen.Query {
		s.tally.writes++
	}
	if len(statement.Render(style).Arguments) > 0 {
		s.tally.prepared++
	}
	if o.want.Code != 0 {
		s.tally.refused++
	}
}

// alter reports whether the servers still agree, since a definition cannot be undone.
func (s *scenario) alter() bool {
	statement := s.generator.Alter()
	before := s.dump(statement)
	o := s.compare(statement, gen.Style{})
	if s.err() != nil {
		return false
	}
	if s.count(statement, gen.Style{}, o); o.verdict != same {
		s.write(before, statement, gen.Style{}, o)
	} else if o.want.Code == 0 {
		statement.Succeeded()
	}
	s.both("BEGIN")
	return o.verdict == same
}

func (s *scenario) compare(statement gen.Statement, style gen.Style) outcome {
	got, want := s.ask(s.subject, statement, style), s.ask(s.reference, statement, style)
	return outcome{got, want, judge(got, want, statement.Render(style).Traits)}
}

func (s *scenario) ask(on *probe.Session, statement gen.Statement, style gen.Style) answer {
	style.WithoutIndexes = style.WithoutIndexes || s.plainReference && on == s.reference
	text := statement.Render(style)
	switch statement.Kind {
	case gen.Query:
		return answer{Answer: on.Query(text.SQL, text.Arguments...)}
	case gen.Write:
		on.Must("SAVEPOINT statement")
	}
	got := answer{on.Exec(text.SQL, text.Arguments...), map[string][]string{}}
	for _, table := range s.changedBy(text.SQL) {
		got.tables[table] = on.Rows("SELECT * FROM " + table)
	}
	if got.Code == 0 && got.InsertID != 0 {
		got.Rows = on.Rows("SELECT LAST_INSERT_ID()")
	}
	return got
}

// changedBy returns the tables that a write may change: the first that it names, and through cascades and triggers those after it.
func (s *scenario) changedBy(statement string) []string {
	tables := s.generator.Tables()
	for _, word := range strings.Fields(statement) {
		for i, table := range tables {
			if word == table {
				return tables[i:]
			}
		}
	}
	return tables
}

func (s *scenario) undo(statement gen.Statement) {
	if statement.Kind == gen.Write {
		s.both("ROLLBACK TO statement")
	}
}

// referenceWavers reports whether the reference gives percodb's answer once it may use no index and no shortcut,
// and the expressions that it is known to get wrong are said another way.
func (s *scenario) referenceWavers(statement gen.Statement, style gen.Style, got answer) bool {
	if s.plainReference {
		return false
	}
	s.reference.Must("SET optimizer_switch = 'semijoin=off,materialization=off,derived_merge=off,derived_condition_pushdown=off,hash_set_operations=off'")
	defer s.reference.Must("SET optimizer_switch = DEFAULT")
	style.WithoutIndexes, style.Restated = true, true
	want := s.ask(s.reference, statement, style)
	s.undo(statement)
	return judge(got, want, statement.Render(style).Traits) == same
}
