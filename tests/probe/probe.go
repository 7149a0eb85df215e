// Package probe asks a server of the MySQL protocol for answers in a form that can be compared with another's.
package probe

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Session is one connection.
type Session struct {
	pool *sql.DB
	conn *sql.Conn
	// Broken is the first failure that is no answer to a statement. Nothing runs after it.
	Broken error
}

// Answer is what a statement gave. Its Code is 0 unless it failed.
type Answer struct {
	Rows               []string
	Affected, InsertID int64
	Code               uint16
	Message            string
}

// Connect opens a session.
func Connect(dsn string) (*Session, error) {
	pool, err := sql.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &Session{pool: pool, conn: conn}, nil
}

// Close also reports what broke the session.
func (s *Session) Close() error { return errors.Join(s.Broken, s.conn.Close(), s.pool.Close()) }

// Must runs statements that have no reason to fail.
func (s *Session) Must(statements ...string) {
	for _, statement := range statements {
		s.Rows(statement)
	}
}

// Rows returns those of a query that has no reason to fail.
func (s *Session) Rows(query string) []string {
	got := s.Query(query)
	if got.Code != 0 {
		s.Broken = fmt.Errorf("%s: error %d: %s", query, got.Code, got.Message)
	}
	return got.Rows
}

func (s *Session) failure(statement string, err error) Answer {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return Answer{Code: refusal.Number, Message: refusal.Message}
	}
	s.Broken = fmt.Errorf("%s: %w", statement, err)
	return Answer{}
}

// Exec runs a statement for its counts. It is prepared if it has arguments.
func (s *Session) Exec(statement string, args ...any) (got Answer) {
	if s.Broken != nil {
		return got
	}
	result, err := s.conn.ExecContext(context.Background(), statement, args...)
	if err != nil {
		return s.failure(statement, err)
	}
	// This driver's results never fail.
	got.Affected, _ = result.RowsAffected()
	got.InsertID, _ = result.LastInsertId()
	return got
}

// Query runs a statement for its rows. It is prepared if it has arguments.
func (s *Session) Query(statement string, args ...any) (got Answer) {
	if s.Broken != nil {
		return got
	}
	rows, err := s.conn.QueryContext(context.Background(), statement, args...)
	if err == nil {
		got.Rows, err = readRows(rows)
	}
	if err != nil {
		return s.failure(statement, err)
	}
	return got
}

// readRows spells rows as a .case script does.
func readRows(rows *sql.Rows) (lines []string, err error) {
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	columns, err := rows.Columns()
	values, targets, cells := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		for i, v := range values {
			cells[i] = Spell(v)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, err
}

// Spell returns a value as it stands in a row of an Answer.
func Spell(v any) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case []byte:
		return string(v)
	case float32:
		return strconv.FormatFloat(float64(v), 'f', -1, 32)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}
