package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/pflag"
)

type bulkSuite struct {
	rows      int
	dump, csv []byte
}

func (s *bulkSuite) flags(flags *pflag.FlagSet) {
	flags.IntVar(&s.rows, "rows", 1_000_000, "the rows in the table")
}

const createSale = `CREATE TABLE sale (id INT PRIMARY KEY, customer INT NOT NULL, amount DECIMAL(10,2) NOT NULL,
	sold DATETIME NOT NULL, note VARCHAR(100) NOT NULL)`

func (s *bulkSuite) run(ctx context.Context, c *contest) error {
	r := seeded()
	for statement := range inserts("sale", s.rows, func(i int) string {
		sold := time.Unix(1_600_000_000+int64(i)*60, 0).UTC().Format(time.DateTime)
		row := fmt.Sprintf("%d,%d,%d.%02d,'%s','%s'", i, r.IntN(s.rows/10+1), r.IntN(1000), r.IntN(100), sold, letters(r, 20+r.IntN(60)))
		s.csv = append(append(s.csv, row...), '\n')
		return row
	}) {
		s.dump = append(append(s.dump, statement...), ";\n"...)
	}
	mysql.RegisterReaderHandler("sale", func() io.Reader { return bytes.NewReader(s.csv) })
	return c.takeTurns(func(t *target) error { return s.round(ctx, c, t) })
}

func (s *bulkSuite) round(ctx context.Context, c *contest, t *target) error {
	statements := func(texts ...string) func() error { return func() error { return execAll(t.db, texts...) } }
	empty := statements("DROP TABLE IF EXISTS sale", createSale)
	steps := []struct {
		timedAs  string // Empty for a step that is not timed.
		do       func() error
		rowsLeft int
	}{
		{"", empty, 0},
		{"load a dump", func() error { return s.restore(ctx, t) }, s.rows},
		{"", empty, 0},
		{"LOAD DATA", statements(`LOAD DATA LOCAL INFILE 'Reader::sale' INTO TABLE sale FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY ''''`), s.rows},
		{"CREATE INDEX", statements("CREATE INDEX by_customer ON sale (customer, sold)"), s.rows},
		{"mysqldump", func() error { return s.export(ctx, t) }, s.rows},
		{"UPDATE every row", statements("UPDATE sale SET amount = amount + 1"), s.rows},
		{"DELETE every row", statements("DELETE FROM sale WHERE id > 0"), 0},
	}
	for _, step := range steps {
		start := time.Now()
		if err := step.do(); err != nil {
			return err
		}
		if step.timedAs != "" {
			c.record(t, step.timedAs, seconds, time.Since(start).Seconds())
		}
		var rows int
		if err := t.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM sale").Scan(&rows); err != nil {
			return err
		}
		if rows != step.rowsLeft {
			return fmt.Errorf("%s left %d rows, not %d", step.timedAs, rows, step.rowsLeft)
		}
	}
	return nil
}

func (s *bulkSuite) restore(ctx context.Context, t *target) error {
	command := t.client(ctx, "mysql")
	command.Stdin = bytes.NewReader(s.dump)
	_, err := runCommand(command)
	return err
}

func (s *bulkSuite) export(ctx context.Context, t *target) error {
	dump, err := runCommand(t.client(ctx, "mysqldump", "--single-transaction", "--loose-column-statistics=0", "--loose-set-gtid-purged=OFF"))
	if err == nil && !strings.Contains(dump, fmt.Sprintf("(%d,", s.rows)) {
		return fmt.Errorf("the dump lacks row %d", s.rows)
	}
	return err
}
