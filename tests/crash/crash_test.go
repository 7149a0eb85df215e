// Package crash kills the real binary while clients write, and checks what it kept.
package crash

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

var (
	kills = flag.Int("kills", 4, "how many times to kill the server under each commit protocol")
	seed  = flag.Uint64("seed", 1, "the seed of the transfers")
)

const (
	accounts       = 20
	openingBalance = 1000
	clients        = 6
	deadlock       = 1213
)

// bank is what the clients know: which transfers they began, and which were acknowledged.
type bank struct {
	begun atomic.Int64

	mu           sync.Mutex
	acknowledged []int64
	lastInsertID int64 // The highest that any client was given.
}

func TestTransfersSurviveKills(t *testing.T) {
	_ = mysql.SetLogger(&mysql.NopLogger{})
	binary, err := harness.Build(t.TempDir())
	require.NoError(t, err)
	for _, protocol := range []string{harness.OnePhase, harness.TwoPhase} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			data := filepath.Join(t.TempDir(), "data")
			r := rand.New(rand.NewPCG(*seed, 0))
			var b bank
			for round := 0; ; round++ {
				server, err := harness.Launch(binary, "--data", data, "--cache-size", "16MiB", "--set", "percodb_commit_protocol="+protocol)
				require.NoError(t, err)
				t.Cleanup(server.Kill)
				db := server.Database(t, "bank", "")
				require.Equal(t, protocol, harness.Value[string](t, db, "SELECT @@percodb_commit_protocol"))
				if round == 0 {
					openAccounts(t, db)
				}
				b.audit(t, db)
				if round == *kills {
					t.Logf("%d of %d transfers were acknowledged", len(b.acknowledged), b.begun.Load())
					require.NoError(t, server.Stop())
					return
				}
				b.transferUntilKilled(t, db, server, r)
			}
		})
	}
}

func openAccounts(t *testing.T, db *sql.DB) {
	harness.Exec(t, db,
		"CREATE TABLE account (id INT PRIMARY KEY, balance INT NOT NULL, KEY by_balance (balance))",
		`CREATE TABLE transfer (id BIGINT AUTO_INCREMENT PRIMARY KEY, ticket BIGINT NOT NULL, payer INT NOT NULL, payee INT NOT NULL,
			amount INT NOT NULL, UNIQUE KEY by_ticket (ticket), KEY by_payer (payer, amount), FOREIGN KEY (payer) REFERENCES account (id))`)
	for id := range accounts {
		harness.Exec(t, db, fmt.Sprintf("INSERT INTO account VALUES (%d, %d)", id, openingBalance))
	}
}

func (b *bank) transferUntilKilled(t *testing.T, db *sql.DB, server *harness.Process, r *rand.Rand) {
	db.SetMaxIdleConns(clients)
	var running sync.WaitGroup
	var killed atomic.Bool
	issuedBefore, goal := b.lastInsertID, len(b.acknowledged)+50+r.IntN(200)
	for range clients {
		own := rand.New(rand.NewPCG(r.Uint64(), 0))
		running.Go(func() {
			for {
				err := b.transfer(db, own, issuedBefore)
				if err == nil || errors.Is(err, &mysql.MySQLError{Number: deadlock}) {
					continue
				}
				if !killed.Load() {
					t.Error(err)
				}
				return
			}
		})
	}
	defer running.Wait()
	defer server.Kill()
	defer killed.Store(true)
	require.Eventually(t, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.acknowledged) >= goal || t.Failed()
	}, time.Minute, time.Millisecond)
}

func (b *bank) transfer(db *sql.DB, r *rand.Rand, issuedBefore int64) error {
	ticket, payer, payee, amount := b.begun.Add(1), r.IntN(accounts), r.IntN(accounts), 1+r.IntN(100)
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, change := range [][]any{{-amount, payer}, {amount, payee}} {
		if _, err := tx.Exec("UPDATE account SET balance = balance + ? WHERE id = ?", change...); err != nil {
			return err
		}
	}
	inserted, err := tx.Exec("INSERT INTO transfer (ticket, payer, payee, amount) VALUES (?, ?, ?, ?)", ticket, payer, payee, amount)
	if err != nil {
		return err
	}
	id, err := inserted.LastInsertId()
	if err != nil || id <= issuedBefore {
		return fmt.Errorf("id %d follows a restart after id %d: %w", id, issuedBefore, err)
	}
	err = tx.Commit()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lastInsertID = max(b.lastInsertID, id); err == nil {
		b.acknowledged = append(b.acknowledged, ticket)
	}
	return err
}

func (b *bank) audit(t *testing.T, db *sql.DB) {
	transfers := integers(t, db, "SELECT ticket, payer, payee, amount FROM transfer FORCE INDEX (PRIMARY) ORDER BY id")
	kept, moved := map[int64]bool{}, map[int64]int64{}
	for _, row := range transfers {
		kept[row[0]] = true
		moved[row[1]] -= row[3]
		moved[row[2]] += row[3]
	}
	for _, ticket := range b.acknowledged {
		require.True(t, kept[ticket], "acknowledged transfer %d was lost", ticket)
	}
	balances := integers(t, db, "SELECT id, balance FROM account FORCE INDEX (PRIMARY)")
	require.Len(t, balances, accounts)
	for _, row := range balances {
		require.Equal(t, openingBalance+moved[row[0]], row[1], "a transfer of account %d was torn", row[0])
	}
	for _, index := range []struct{ table, name, first, columns string }{
		{"account", "by_balance", "balance", "balance, id"},
		{"transfer", "by_ticket", "ticket", "ticket, id"},
		{"transfer", "by_payer", "payer", "payer, amount, id"},
	} {
		through := func(name string) [][]int64 {
			return integers(t, db, fmt.Sprintf("SELECT %[1]s FROM %s FORCE INDEX (%s) WHERE %s > -1000000000 ORDER BY %[1]s",
				index.columns, index.table, name, index.first))
		}
		require.Equal(t, through("PRIMARY"), through(index.name), "index %s disagrees with its table", index.name)
	}
}

func integers(t *testing.T, db *sql.DB, query string) (table [][]int64) {
	rows, err := db.Query(query)
	require.NoError(t, err, query)
	names, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		row, targets := make([]int64, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		require.NoError(t, rows.Scan(targets...))
		table = append(table, row)
	}
	require.NoError(t, rows.Err())
	return table
}
