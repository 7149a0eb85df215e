package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/prometheus/procfs"

	"github.com/percodb/percodb/tests/harness"
)

// target is one server.
type target struct {
	name     string
	database string
	config   *mysql.Config
	db       *sql.DB // Has the bench database chosen.
	pid      int     // Zero unless the server runs on this machine.

	// These are set for a percodb that the bench starts.
	binary  string
	args    []string
	process *harness.Process
}

func (t *target) start(scratch string) (err error) {
	if t.binary == "" {
		if t.binary, err = harness.Build(scratch); err != nil {
			return err
		}
	}
	if t.process, err = harness.Launch(t.binary, t.args...); err != nil {
		return err
	}
	t.pid = t.process.PID()
	return t.connect(t.process.Addr)
}

// connect makes an empty bench database on the server.
func (t *target) connect(address string) (err error) {
	if !strings.Contains(address, "/") {
		address = harness.Endpoint{Addr: address}.DSN("")
	}
	if t.config, err = mysql.ParseDSN(address); err != nil {
		return err
	}
	if t.config.Net != "tcp" {
		return errors.New("servers are compared over TCP")
	}
	admin, err := sql.Open("mysql", address)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, admin.Close()) }()
	if err := execAll(admin, "DROP DATABASE IF EXISTS "+t.database, "CREATE DATABASE "+t.database); err != nil {
		return err
	}
	var pidFile string
	if t.pid == 0 && admin.QueryRow("SELECT @@pid_file").Scan(&pidFile) == nil {
		text, _ := os.ReadFile(pidFile)
		t.pid, _ = strconv.Atoi(string(bytes.TrimSpace(text)))
	}
	t.config.DBName = t.database
	if t.db, err = sql.Open("mysql", t.config.FormatDSN()); err == nil {
		t.db.SetMaxIdleConns(128)
	}
	return err
}

func (t *target) close() (err error) {
	if t.db != nil {
		err = errors.Join(execAll(t.db, "DROP DATABASE "+t.database), t.db.Close())
	}
	if t.process != nil {
		err = errors.Join(err, t.process.Stop())
	}
	t.db, t.process = nil, nil
	return err
}

// usage returns the server's CPU time so far, and its resident memory in bytes.
func (t *target) usage() (cpu time.Duration, resident int, err error) {
	process, err := procfs.NewProc(t.pid)
	if err != nil {
		return 0, 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), stat.ResidentMemory(), err
}

func (t *target) hostAndPort() (host, port string) {
	host, port, _ = net.SplitHostPort(t.config.Addr) // The driver has completed the address.
	return host, port
}

// client returns a command that runs one of MySQL's programs on the bench database.
func (t *target) client(ctx context.Context, program string, args ...string) *exec.Cmd {
	host, port := t.hostAndPort()
	login := []string{"--no-defaults", "--protocol=tcp", "--loose-ssl-mode=DISABLED", "--host=" + host, "--port=" + port, "--user=" + t.config.User}
	command := exec.CommandContext(ctx, program, append(append(login, args...), t.database)...)
	command.Env = append(os.Environ(), "MYSQL_PWD="+t.config.Passwd)
	return command
}

// runCommand puts what a failed command printed into its error.
func runCommand(command *exec.Cmd) (output string, err error) {
	var printed strings.Builder
	if command.Stderr = &printed; command.Stdout == nil {
		command.Stdout = &printed
	}
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command.Args[0], err, &printed)
	}
	return printed.String(), nil
}

func execAll(db *sql.DB, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return fmt.Errorf("%.60s: %w", statement, err)
		}
	}
	return nil
}

// inserts returns INSERT statements of about a mebibyte, as a dump has, for rows 1 to n.
func inserts(table string, n int, row func(i int) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 1; i <= n; {
			statement := []byte("INSERT INTO " + table + " VALUES ")
			for ; i <= n && len(statement) < 1<<20; i++ {
				statement = fmt.Appendf(statement, "(%s),", row(i))
			}
			if !yield(string(statement[:len(statement)-1])) {
				return
			}
		}
	}
}

func fill(db *sql.DB, table string, n int, row func(i int) string) error {
	for statement := range inserts(table, n, row) {
		if err := execAll(db, statement); err != nil {
			return err
		}
	}
	return nil
}

// seeded returns a generator that gives every server the same data.
func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func letters(r *rand.Rand, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = byte('a' + r.IntN(26))
	}
	return string(text)
}

// drain reads and discards every value of a result.
func drain(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	targets := make([]any, len(names))
	for i := range targets {
		targets[i] = new(sql.RawBytes)
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
	}
	return errors.Join(err, rows.Err())
}
