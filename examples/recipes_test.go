// Package examples_test runs the recipes of docs/triggers.md.
package examples_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/tests/harness"
)

func TestRecipesEqualARecount(t *testing.T) {
	page, err := os.ReadFile("../docs/triggers.md")
	require.NoError(t, err)
	_, recipes, _ := strings.Cut(string(page), "\n## Recipes\n")
	recipes, _, _ = strings.Cut(recipes, "\n## ")

	db := harness.Start(t, harness.WithVariable("percodb_observer_workers", int64(4))).Database(t, "recipes", "")
	harness.Exec(t, db,
		"CREATE TABLE sale (id INT PRIMARY KEY, shop INT, amount INT)", "CREATE TABLE shop_total (shop INT PRIMARY KEY, amount INT)",
		"CREATE TABLE customer (id INT PRIMARY KEY, name TEXT)", "CREATE TABLE known_name LIKE customer",
		"CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer_id INT, customer_name TEXT, KEY (customer_id))",
		"CREATE TABLE article (id INT PRIMARY KEY, tags JSON)",
		"CREATE TABLE tagged (tag VARCHAR(64), article INT, PRIMARY KEY (tag, article), KEY (article))",
		"INSERT INTO sale VALUES (99, 1, 5)", "INSERT INTO customer VALUES (9, 'first')", `INSERT INTO article VALUES (99, '["first"]')`)
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(recipes, -1) {
		harness.Exec(t, db, block[1])
	}

	var writers sync.WaitGroup
	for seed := range uint64(4) {
		writers.Go(func() {
			dice := rand.New(rand.NewPCG(seed, 0))
			for range 400 {
				id, a, b := dice.IntN(10), dice.IntN(3), 1+dice.IntN(3)
				_, err := db.Exec([]string{
					fmt.Sprintf("REPLACE INTO sale VALUES (%d, %d, %d)", id, a, b),
					fmt.Sprintf("DELETE FROM sale WHERE id = %d", id),
					fmt.Sprintf("REPLACE INTO customer VALUES (%d, 'name %d')", id, a),
					fmt.Sprintf("INSERT INTO orders (customer_id) VALUES (%d)", id),
					fmt.Sprintf(`REPLACE INTO article VALUES (%d, '["t%d", "t%d"]')`, id, a, b),
					fmt.Sprintf("DELETE FROM article WHERE id = %d", id),
				}[dice.IntN(6)])
				assert.NoError(t, err)
			}
		})
	}
	writers.Wait()
	require.Zero(t, harness.Value[int](t, db, "SELECT WAIT_FOR_TRIGGERS(60)"))

	list := func(query string) string {
		return harness.Value[string](t, db, "SELECT GROUP_CONCAT(a, ':', b ORDER BY a, b) FROM ("+query+") q (a, b)")
	}
	for kept, recount := range map[string]string{
		"SELECT * FROM shop_total WHERE amount <> 0":                         "SELECT shop, SUM(amount) FROM sale GROUP BY shop",
		"SELECT DISTINCT customer_id, IFNULL(customer_name, '') FROM orders": "SELECT id, name FROM customer",
		"SELECT * FROM tagged":                                               "SELECT DISTINCT tag, id FROM article, JSON_TABLE(tags, '$[*]' COLUMNS (tag VARCHAR(64) PATH '$')) t",
	} {
		assert.Equal(t, list(recount), list(kept), kept)
	}
}
