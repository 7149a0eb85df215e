// Package cases runs scripts of SQL statements, each with the answer that MySQL gives.
//
// A file in testdata holds cases. Each gets a fresh database and fresh autocommit
// connections, named by capital letters.
//
//	## name          starts a case
//	# text           a comment
//	A> SQL           runs on connection A; indented lines continue it. It must succeed, unless ! follows
//	A& SQL           sends, and checks that it is still waiting half a second later
//	A<               collects the answer to A's waiting statement
//	A~ SQL           repeats for up to 10 s, until the answer is the expected one
//	A@ user [word]   connects A anew as that user with that password, with no database chosen
//	= 1|x|NULL       one expected row, in order; "= (none)" expects no rows
//	| text           continues the expected row after a line break
//	+ 2              the expected count of affected rows
//	! 1062 1213      an expected error: any of these codes; "! any" accepts every server error
//
// To run one file, or to check it against another server:
//
//	go test ./tests/cases -run TestCases/transactions
//	go test ./tests/cases -run TestCases/transactions -dsn 'root@tcp(127.0.0.1:3306)/'
package cases

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The ways to run a step.
const (
	modeRun     = '>'
	modeSend    = '&'
	modeCollect = '<'
	modeRepeat  = '~'
	modeLogin   = '@'
)

// Case is one script.
type Case struct {
	Name  string
	steps []step
}

type step struct {
	line     int
	who      byte
	mode     byte
	sql      string
	rows     []string
	errors   []string
	affected *uint64
}

var stepLine = regexp.MustCompile(`^[A-Z][>&<~@]`)

// Parse reads the cases of a file.
func Parse(text string) ([]Case, error) {
	var cases []Case
	for i, line := range strings.Split(text, "\n") {
		var err error
		switch name, starts := strings.CutPrefix(line, "## "); {
		case starts:
			cases = append(cases, Case{Name: name})
		case line == "" || line[0] == '#':
		case len(cases) == 0:
			err = fmt.Errorf("%q is outside any case", line)
		default:
			err = cases[len(cases)-1].add(i+1, line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return cases, nil
}

func (c *Case) add(number int, line string) error {
	if stepLine.MatchString(line) {
		c.steps = append(c.steps, step{line: number, who: line[0], mode: line[1], sql: strings.TrimPrefix(line[2:], " ")})
		return nil
	}
	if len(c.steps) == 0 {
		return fmt.Errorf("%q follows no statement", line)
	}
	last := &c.steps[len(c.steps)-1]
	switch mark, rest, _ := strings.Cut(line, " "); {
	case strings.HasPrefix(line, "  "):
		last.sql += "\n" + line
	case last.mode == modeSend:
		return fmt.Errorf("%q belongs after %c<", line, last.who)
	case mark == "=":
		last.rows = append(last.rows, rest)
	case mark == "|" && len(last.rows) > 0:
		last.rows[len(last.rows)-1] += "\n" + rest
	case mark == "!":
		last.errors = strings.Fields(rest)
	case mark == "+":
		n, err := strconv.ParseUint(rest, 10, 64)
		last.affected = &n
		return err
	default:
		return fmt.Errorf("cannot read %q", line)
	}
	return nil
}

var (
	transactional = regexp.MustCompile(`(?i)^BEGIN\b|START TRANSACTION|autocommit|\bASYNC\b`)
	serverWide    = regexp.MustCompile(`(?i)\b(GLOBAL|FLUSH|PERSIST\w*|USER|ROLE|GRANT|REVOKE|PASSWORD|(CREATE|DROP) (DATABASE|SCHEMA))\b`)
)

// Transactional reports whether the case's answers could depend on how transactions commit.
func (c *Case) Transactional() bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return s.who != c.steps[0].who || transactional.MatchString(s.sql) })
}

// ServerWide reports whether the case may leave changes outside its own database.
func (c *Case) ServerWide() bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return serverWide.MatchString(s.sql) })
}

var (
	plainQuery = regexp.MustCompile(`(?i)^(SELECT|WITH)\b`)
	// unrepeatable matches the queries that change what they read, or read what the last statement left.
	unrepeatable = regexp.MustCompile(`(?i):=|\b(INTO|UPDATE|DELETE|\w*_LOCKS?|ROW_COUNT|FOUND_ROWS|LAST_INSERT_ID|warning_count|error_count)\b`)
	hasFunction  = regexp.MustCompile(`(?i)^CREATE\b.*\bFUNCTION\b`)
)

// WithQueriesRepeated returns the case with each query run again, and so from the plan cache.
// It stops at the first stored function, since any query may then have effects.
func (c *Case) WithQueriesRepeated() Case {
	repeated := Case{Name: c.Name}
	for i, s := range c.steps {
		if hasFunction.MatchString(s.sql) {
			repeated.steps = append(repeated.steps, c.steps[i:]...)
			break
		}
		if repeated.steps = append(repeated.steps, s); s.mode == modeRun && s.errors == nil && plainQuery.MatchString(s.sql) && !unrepeatable.MatchString(s.sql) {
			repeated.steps = append(repeated.steps, s)
		}
	}
	return repeated
}
