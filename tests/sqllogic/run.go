package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/go-sql-driver/mysql"
)

// tally counts records.
type tally struct{ passed, failed, skipped int }

func (t *tally) add(other tally) {
	t.passed, t.failed, t.skipped = t.passed+other.passed, t.failed+other.failed, t.skipped+other.skipped
}

// runner runs scripts against one server, each in a database of its own.
type runner struct {
	db     *sql.DB
	engine string // What skipif and onlyif call the server.
	repeat int
}

func newRunner(o options) (*runner, error) {
	config, err := mysql.ParseDSN(o.dsn)
	if err != nil {
		return nil, err
	}
	config.ReadTimeout, config.Logger = o.timeout, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(0) // No script inherits another's session.
	return &runner{db, o.engine, o.repeat}, db.Ping()
}

// scriptRun is the state of one script.
type scriptRun struct {
	conn   *sql.Conn
	labels map[string]string // The hash of each label's first result.
}

// run tells fail of each record that gave a wrong answer. Its error means that the script could not go on.
func (r *runner) run(script io.Reader, fail func(line int, problem string)) (count tally, err error) {
	ctx := context.Background()
	database := fmt.Sprintf("sqllogic_%016x", rand.Uint64())
	if _, err := r.db.Exec("CREATE DATABASE " + database); err != nil {
		return count, err
	}
	defer func() {
		_, dropErr := r.db.Exec("DROP DATABASE IF EXISTS " + database)
		err = errors.Join(err, dropErr)
	}()
	s := scriptRun{labels: map[string]string{}}
	if s.conn, err = r.db.Conn(ctx); err != nil {
		return count, err
	}
	defer func() { _ = s.conn.Close() }()
	if _, err := s.conn.ExecContext(ctx, "USE "+database); err != nil {
		return count, err
	}
	for rec, err := range records(script, r.engine) {
		if rec.skipped {
			count.skipped++
			continue
		}
		if err == nil {
			err = s.check(ctx, rec)
		}
		for runs := 1; err == nil && rec.kind == query && runs < r.repeat; runs++ {
			err = s.checkQuery(ctx, rec)
		}
		if err == nil {
			count.passed++
			continue
		}
		count.failed++
		fail(rec.line, fmt.Sprintf("%s\n%v", rec.sql, err))
		if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
			return count, fmt.Errorf("line %d timed out or lost the connection", rec.line)
		}
	}
	return count, nil
}

func mismatch(expected, got any) error {
	return fmt.Errorf("expected: %v\n     got: %v", expected, got)
}

func (s *scriptRun) check(ctx context.Context, rec record) error {
	if rec.kind == query {
		return s.checkQuery(ctx, rec)
	}
	_, err := s.conn.ExecContext(ctx, rec.sql)
	if rec.kind == statementOK {
		return err
	}
	if err == nil {
		return mismatch("an error", "success")
	}
	if _, fromServer := errors.AsType[*mysql.MySQLError](err); fromServer {
		return nil
	}
	return err
}

func (s *scriptRun) checkQuery(ctx context.Context, rec record) error {
	got, err := s.fetch(ctx, rec)
	if err != nil {
		return err
	}
	got.sort(rec.order)
	if (rec.expected != nil || rec.label == "") && !got.matches(rec.expected) {
		return mismatch(excerpt(rec.expected), fmt.Sprintf("%s (%s)", excerpt(got.rows()), got.hash()))
	}
	if rec.label == "" {
		return nil
	}
	hash := got.hash()
	if first, seen := s.labels[rec.label]; seen && first != hash {
		return mismatch(first+", as for the first "+rec.label, hash)
	}
	s.labels[rec.label] = hash
	return nil
}

func (s *scriptRun) fetch(ctx context.Context, rec record) (result, error) {
	got := result{width: len(rec.types)}
	rows, err := s.conn.QueryContext(ctx, rec.sql)
	if err != nil {
		return got, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil {
		return got, err
	}
	if len(names) != got.width {
		return got, mismatch(fmt.Sprint(got.width, " columns"), len(names))
	}
	values, targets := make([]any, got.width), make([]any, got.width)
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return got, err
		}
		for i, v := range values {
			got.values = append(got.values, render(v, rec.types[i]))
		}
	}
	return got, rows.Err()
}
