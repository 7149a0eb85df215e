// Package shapes holds everyday query shapes, and the tables that they read.
// "go run ./bench shapes" times them.
package shapes

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Table is a table's definition, and its rows by number from 1.
type Table struct {
	Name, Definition string
	Rows             int
	Row              func(i int) string
}

const smallTables = 30

// Tables returns the data for a largest table of n rows, the same at each call.
func Tables(n int) []Table {
	r := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = byte('a' + r.IntN(26))
		}
		return string(letters)
	}
	customers := max(n/10, 1)
	tables := []Table{
		{"sale", `(id INT PRIMARY KEY, a INT NOT NULL, b INT NOT NULL, customer INT NOT NULL, amount DECIMAL(10,2) NOT NULL,
			sold DATETIME NOT NULL, status VARCHAR(10) NOT NULL, note VARCHAR(40) NOT NULL, KEY (a, b), KEY (customer), KEY (note))`, n,
			func(i int) string {
				sold := time.Unix(1_600_000_000+int64(i)*60, 0).UTC().Format(time.DateTime)
				return fmt.Sprintf("%d,%d,%d,%d,%d.%02d,'%s','%s','%s'", i, r.IntN(100), r.IntN(n), 1+r.IntN(customers),
					r.IntN(10_000), r.IntN(100), sold, []string{"new", "paid", "shipped", "returned"}[r.IntN(4)], word(20))
			}},
		{"customer", "(id INT PRIMARY KEY, region INT NOT NULL, code INT NOT NULL, name VARCHAR(30) NOT NULL, KEY (region))", customers,
			func(i int) string { return fmt.Sprintf("%d,%d,%d,'%s'", i, 1+r.IntN(50), r.IntN(n), word(12)) }},
	}
	for t := range smallTables {
		tables = append(tables, Table{fmt.Sprint("small", t), "(id INT PRIMARY KEY, next INT NOT NULL)", 50,
			func(i int) string { return fmt.Sprintf("%d,%d", i, 1+r.IntN(50)) }})
	}
	return tables
}

// Shape is one query.
type Shape struct{ Name, Query string }

func list(n int, separator string, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

// All returns the shapes for a largest table of n rows.
func All(n int) []Shape {
	numbers := func(count, step int) string {
		return list(count, ",", func(i int) string { return fmt.Sprint(i * step) })
	}
	return []Shape{
		{"keyset page", fmt.Sprintf("SELECT * FROM sale WHERE a > 50 OR (a = 50 AND b > %d) ORDER BY a, b LIMIT 10", n/2)},
		{"prefix, then ORDER BY", "SELECT * FROM sale WHERE a = 7 ORDER BY b LIMIT 10"},
		{"last rows", "SELECT * FROM sale ORDER BY id DESC LIMIT 10"},
		{"OR across indexes", "SELECT * FROM sale WHERE customer = 77 OR (a = 3 AND b < 500)"},
		{"MAX within a prefix", "SELECT MAX(b) FROM sale WHERE a = 7"},
		{"MIN and MAX", "SELECT MIN(customer), MAX(customer) FROM sale"},
		{"LIKE with a prefix", "SELECT id, note FROM sale WHERE note LIKE 'abc%'"},
		{"covering range", "SELECT SUM(b) FROM sale WHERE a BETWEEN 10 AND 14"},
		{"range with row reads", "SELECT SUM(amount) FROM sale WHERE customer BETWEEN 100 AND 200"},
		{"wide range", "SELECT SUM(amount) FROM sale WHERE customer > 100"},
		{"top-N by a decimal", "SELECT id, amount FROM sale ORDER BY amount DESC LIMIT 10"},
		{"deep OFFSET", fmt.Sprintf("SELECT id FROM sale ORDER BY amount, id LIMIT %d, 10", n/2)},
		{"COUNT(*)", "SELECT COUNT(*) FROM sale"},
		{"COUNT with a filter", "SELECT COUNT(*) FROM sale WHERE amount > 5000 AND status = 'paid'"},
		{"GROUP BY, few groups", "SELECT status, COUNT(*), SUM(amount) FROM sale GROUP BY status"},
		{"GROUP BY a day", "SELECT DATE(sold), AVG(amount) FROM sale GROUP BY 1 ORDER BY 2 DESC LIMIT 5"},
		{"GROUP BY an index", "SELECT customer, COUNT(*) c FROM sale GROUP BY customer ORDER BY c DESC LIMIT 5"},
		{"DISTINCT of an index", "SELECT DISTINCT a FROM sale"},
		{"MAX of each group", "SELECT a, MAX(b) FROM sale GROUP BY a"},
		{"COUNT(DISTINCT)", "SELECT COUNT(DISTINCT amount) FROM sale"},
		{"ROW_NUMBER", "SELECT COUNT(*) FROM (SELECT ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount) r FROM sale) d WHERE r = 1"},
		{"lookup join", "SELECT s.id, c.name FROM sale s JOIN customer c ON c.id = s.customer WHERE s.id BETWEEN 1000 AND 1100"},
		{"join from a filter", "SELECT SUM(s.amount) FROM sale s JOIN customer c ON c.id = s.customer WHERE c.region = 7"},
		{"join and group", "SELECT c.region, SUM(s.amount) FROM sale s JOIN customer c ON c.id = s.customer GROUP BY c.region"},
		{"join without an index", "SELECT COUNT(*) FROM sale s JOIN customer c ON c.code = s.b WHERE s.id < 2000 AND c.id < 2000"},
		{"join a grouped table", "SELECT c.name, d.n FROM customer c JOIN (SELECT customer, COUNT(*) n FROM sale GROUP BY customer) d ON d.customer = c.id WHERE d.customer = 77"},
		{"EXISTS", "SELECT COUNT(*) FROM customer c WHERE EXISTS (SELECT 1 FROM sale s WHERE s.customer = c.id AND s.amount > 9900)"},
		{"anti-join", "SELECT COUNT(*) FROM customer c LEFT JOIN sale s ON s.customer = c.id WHERE s.id IS NULL"},
		{"IN a subquery", "SELECT SUM(amount) FROM sale WHERE customer IN (SELECT id FROM customer WHERE region = 7 AND code < 5000)"},
		{"correlated aggregate", "SELECT id, (SELECT MAX(amount) FROM sale WHERE customer = c.id) FROM customer c WHERE id < 100"},
		{"IN of 1,000 keys", "SELECT SUM(amount) FROM sale WHERE id IN (" + numbers(1000, max(n/1000, 1)) + ")"},
		{"IN times IN", "SELECT COUNT(*) FROM sale WHERE a IN (" + numbers(100, 1) + ") AND b IN (" + numbers(100, max(n/100, 1)) + ")"},
		{"IN of 10,000 tuples", "SELECT COUNT(*) FROM sale WHERE (a, b) IN (" + list(10_000, ",", func(i int) string { return fmt.Sprintf("(%d,%d)", i%100, i*7919%n) }) + ")"},
		{"30-table join", "SELECT COUNT(*) FROM small0 " + list(smallTables-1, " ", func(i int) string {
			return fmt.Sprintf("JOIN small%d ON small%[1]d.id = small%d.next", i+1, i)
		})},
		{"1,000-way UNION ALL", list(1000, " UNION ALL ", func(i int) string { return fmt.Sprint("SELECT ", i) })},
		{"recursive CTE", "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT SUM(i) FROM n"},
	}
}
