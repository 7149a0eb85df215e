package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/percodb/percodb/tests/differential/gen"
)

// server is one session on one of the two servers.
type server struct {
	pool *sql.DB
	conn *sql.Conn
	// withoutIndexes makes it read every table whole.
	withoutIndexes bool
	// broken is the first failure that is no answer to a statement. Nothing runs after it.
	broken error
}

// answer is what a statement gave.
type answer struct {
	rows               []string
	affected, insertID int64
	code               uint16
	message            string
	// tables holds the rows of each table after a write.
	tables map[string][]string
}

func connect(dsn string) (*server, error) {
	pool, err := sql.Open("mysql", dsn)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &server{pool: pool, conn: conn}, nil
}

func (s *server) close() error { return errors.Join(s.broken, s.conn.Close(), s.pool.Close()) }

// must runs statements that have no reason to fail.
func (s *server) must(statements ...string) {
	for _, statement := range statements {
		if got := s.exec(gen.Text{SQL: statement}); got.code != 0 {
			s.broken = fmt.Errorf("%s: error %d: %s", statement, got.code, got.message)
		}
	}
}

// rows returns those of a query that has no reason to fail.
func (s *server) rows(query string) []string {
	got := s.query(gen.Text{SQL: query})
	if got.code != 0 {
		s.broken = fmt.Errorf("%s: error %d: %s", query, got.code, got.message)
	}
	return got.rows
}

func (s *server) failure(text gen.Text, err error) answer {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer{code: refusal.Number, message: refusal.Message}
	}
	s.broken = fmt.Errorf("%s: %w", text.SQL, err)
	return answer{}
}

func (s *server) exec(text gen.Text) (got answer) {
	if s.broken != nil {
		return got
	}
	result, err := s.conn.ExecContext(context.Background(), text.SQL, text.Arguments...)
	if err != nil {
		return s.failure(text, err)
	}
	// This driver's results never fail.
	got.affected, _ = result.RowsAffected()
	got.insertID, _ = result.LastInsertId()
	return got
}

func (s *server) query(text gen.Text) (got answer) {
	if s.broken != nil {
		return got
	}
	rows, err := s.conn.QueryContext(context.Background(), text.SQL, text.Arguments...)
	if err == nil {
		got.rows, err = readRows(rows)
	}
	if err != nil {
		return s.failure(text, err)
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
			cells[i] = spell(v)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, err
}

func spell(v any) string {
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
