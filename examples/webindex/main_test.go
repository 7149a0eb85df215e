package main

import (
	"database/sql"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/examples/webindex/index"
	"github.com/percodb/percodb/tests/harness"
)

func openForTest(t *testing.T) *sql.DB {
	db, err := open()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func TestChangedPageBecomesSearchable(t *testing.T) {
	var out strings.Builder
	require.NoError(t, demonstrate(&out, openForTest(t), 50))
	require.Equal(t, []string{
		"percolator: nothing found",
		"percolator: https://site7.example/7 (copies: 1",
		"percolator: https://site3.example/3 (copies: 2",
		"percolator: https://site7.example/7 (copies: 1",
	}, regexp.MustCompile(`percolator: [^,\n]+`).FindAllString(out.String(), -1))
}

func TestIndexEqualsARebuild(t *testing.T) {
	const pages, crawlers = 120, 3
	db := openForTest(t)
	harness.Exec(t, db, "SET GLOBAL percodb_observer_workers = 4")
	require.NoError(t, index.Store(db, index.NewWeb(pages, 1).VisitAll()...))
	var crawling sync.WaitGroup
	for seed := range uint64(crawlers) {
		crawling.Go(func() {
			for i, page := range index.NewWeb(pages, seed/2).VisitSome(200) {
				if i%7 == int(seed) {
					_, err := db.Exec("DELETE FROM page WHERE url = ?", page.URL)
					assert.NoError(t, err)
				} else {
					assert.NoError(t, index.Store(db, page))
				}
			}
		})
	}
	crawling.Wait()
	require.NoError(t, index.Wait(db))

	harness.Exec(t, db, "CREATE DATABASE scratch",
		"USE scratch;"+index.Tables+"INSERT INTO page SELECT * FROM main.page;"+index.Rebuild+"USE main")
	require.Positive(t, harness.Value[int](t, db, "SELECT COUNT(*) FROM main.document WHERE copies > 1"))
	for _, table := range index.Derived {
		kept, rebuilt := "SELECT * FROM main."+table, "SELECT * FROM scratch."+table
		count := func(query string) int { return harness.Value[int](t, db, "SELECT COUNT(*) FROM ("+query+") q") }
		assert.Positive(t, count(rebuilt), table)
		assert.Equal(t, count(rebuilt), count(kept), table)
		assert.Zero(t, count(kept+" EXCEPT "+rebuilt), table)
	}
}
