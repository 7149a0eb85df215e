package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-sql-driver/mysql"
)

const (
	badCredit   = "BC"
	deadlock    = 1213
	maxAttempts = 1000
)

var errUnknownItem = errors.New("the order names an unknown item")

// terminal is one client of a warehouse. It prepares each statement once.
type terminal struct {
	*tpccSuite
	w          int
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	retries    int64
	err        error // The transaction's first failure, after which its statements are skipped.
}

func newTerminal(s *tpccSuite, db *sql.DB, warehouse int, level string) (*terminal, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	t := &terminal{tpccSuite: s, w: warehouse, conn: conn, statements: map[string]*sql.Stmt{}}
	variable := "transaction_isolation"
	if t.send("SELECT @@" + variable); t.err != nil {
		t.err, variable = nil, "tx_isolation" // MariaDB before 11.1.
	}
	t.exec("SET "+variable+" = ?", level)
	return t, t.err
}

func (t *terminal) close() (err error) {
	for _, statement := range t.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, t.conn.Close())
}

// transact runs one transaction of the mix, again after each deadlock or conflict.
func (t *terminal) transact(r *rand.Rand) error {
	body := t.stockLevel
	switch n := r.IntN(100); {
	case n < 45:
		body = t.newOrder
	case n < 88:
		body = t.payment
	case n < 92:
		body = t.orderStatus
	case n < 96:
		body = t.delivery
	}
	seed := r.Uint64()
	for attempt := 1; ; attempt++ {
		t.send("BEGIN")
		choices := rand.New(rand.NewPCG(seed, 0))
		body(choices, 1+choices.IntN(districts))
		t.send("COMMIT")
		failure := t.err
		if failure == nil {
			return nil
		}
		t.err = nil
		if t.send("ROLLBACK"); errors.Is(failure, errUnknownItem) {
			return t.err
		}
		if !errors.Is(failure, &mysql.MySQLError{Number: deadlock}) || attempt == maxAttempts {
			return failure
		}
		t.retries++
	}
}

func (t *terminal) send(text string) {
	if t.err == nil {
		_, t.err = t.conn.ExecContext(context.Background(), text)
	}
}

// with calls use on the prepared form of text.
func (t *terminal) with(text string, use func(*sql.Stmt) error) {
	if t.err != nil {
		return
	}
	statement, err := t.statements[text], error(nil)
	if statement == nil {
		statement, err = t.conn.PrepareContext(context.Background(), text)
	}
	if err == nil {
		t.statements[text], err = statement, use(statement)
	}
	if err != nil {
		t.err = fmt.Errorf("%s: %w", text, err)
	}
}

func (t *terminal) exec(text string, args ...any) {
	t.with(text, func(s *sql.Stmt) error {
		_, err := s.Exec(args...)
		return err
	})
}

func (t *terminal) read(text string, args ...any) {
	t.with(text, func(s *sql.Stmt) error { return drain(s.Query(args...)) })
}

// values returns the one column of a result.
func values[T any](t *terminal, text string, args ...any) (column []T) {
	t.with(text, func(s *sql.Stmt) error {
		rows, err := s.Query(args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for err == nil && rows.Next() {
			var v T
			err = rows.Scan(&v)
			column = append(column, v)
		}
		return errors.Join(err, rows.Err())
	})
	return column
}

// middle returns the middle value of a result, which must have one.
func middle[T any](t *terminal, text string, args ...any) (v T) {
	column := values[T](t, text, args...)
	if len(column) > 0 {
		return column[(len(column)-1)/2]
	}
	if t.err == nil {
		t.err = fmt.Errorf("%s: %w", text, sql.ErrNoRows)
	}
	return v
}

func (t *terminal) chooseWarehouse(r *rand.Rand, percentRemote int) int {
	if t.warehouses == 1 || r.IntN(100) >= percentRemote {
		return t.w
	}
	return (t.w+r.IntN(t.warehouses-1))%t.warehouses + 1
}

func (t *terminal) chooseCustomer(r *rand.Rand, w, d int) int {
	if r.IntN(100) >= 60 {
		return 1 + skewed(r, 1023, t.customers)
	}
	return middle[int](t, "SELECT c FROM customer WHERE w = ? AND d = ? AND surname = ? ORDER BY given_name",
		w, d, surname(skewed(r, 255, min(surnames, t.customers))))
}

func (t *terminal) newOrder(r *rand.Rand, d int) {
	c := 1 + skewed(r, 1023, t.customers)
	items := make([]int, 5+r.IntN(11))
	for i := range items {
		items[i] = 1 + skewed(r, 8191, t.items)
	}
	if slices.Sort(items); r.IntN(100) == 0 {
		items[len(items)-1] = t.items + 1
	}
	o := middle[int](t, "SELECT next_order FROM district WHERE w = ? AND d = ? FOR UPDATE", t.w, d)
	t.exec("UPDATE district SET next_order = ? WHERE w = ? AND d = ?", o+1, t.w, d)
	t.read("SELECT discount, surname, credit, tax FROM customer JOIN warehouse USING (w) WHERE w = ? AND d = ? AND c = ?", t.w, d, c)
	t.exec("INSERT INTO orders VALUES (?, ?, ?, ?, NOW(), NULL, ?)", t.w, d, o, c, len(items))
	t.exec("INSERT INTO new_order VALUES (?, ?, ?)", t.w, d, o)
	for line, item := range items {
		price := values[string](t, "SELECT price FROM item WHERE i = ?", item)
		if t.err == nil && len(price) == 0 {
			t.err = errUnknownItem
		}
		if t.err != nil {
			return
		}
		supplier, quantity := t.chooseWarehouse(r, 1), 1+r.IntN(10)
		info := middle[string](t, "SELECT SUBSTRING(district_info, ?, 24) FROM stock WHERE w = ? AND i = ? FOR UPDATE", 24*d-23, supplier, item)
		t.exec(`UPDATE stock SET quantity = quantity - ? + IF(quantity < ? + 10, 91, 0), sold = sold + ?, order_count = order_count + 1,
			remote_count = remote_count + ? WHERE w = ? AND i = ?`, quantity, quantity, quantity, supplier != t.w, supplier, item)
		t.exec("INSERT INTO order_line VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ? * CAST(? AS DECIMAL(5,2)), ?)",
			t.w, d, o, line+1, supplier, item, quantity, quantity, price[0], info)
	}
}

func (t *terminal) payment(r *rand.Rand, d int) {
	amount := 1 + r.IntN(5000)
	t.exec("UPDATE warehouse SET ytd = ytd + ? WHERE w = ?", amount, t.w)
	t.read("SELECT name, address FROM warehouse WHERE w = ?", t.w)
	t.exec("UPDATE district SET ytd = ytd + ? WHERE w = ? AND d = ?", amount, t.w, d)
	t.read("SELECT name, address FROM district WHERE w = ? AND d = ?", t.w, d)
	w := t.chooseWarehouse(r, 15)
	c := t.chooseCustomer(r, w, d)
	credit := middle[string](t, "SELECT credit FROM customer WHERE w = ? AND d = ? AND c = ? FOR UPDATE", w, d, c)
	t.exec("UPDATE customer SET balance = balance - ?, paid = paid + ?, payments = payments + 1 WHERE w = ? AND d = ? AND c = ?", amount, amount, w, d, c)
	if credit == badCredit {
		t.exec("UPDATE customer SET remarks = LEFT(CONCAT(?, remarks), 500) WHERE w = ? AND d = ? AND c = ?", fmt.Sprint(t.w, d, amount, "|"), w, d, c)
	}
	t.exec("INSERT INTO history VALUES (?, ?, ?, ?, ?, NOW(), ?, ?)", w, d, c, t.w, d, amount, letters(r, 20))
}

func (t *terminal) orderStatus(r *rand.Rand, d int) {
	c := t.chooseCustomer(r, t.w, d)
	t.read("SELECT balance, given_name, surname FROM customer WHERE w = ? AND d = ? AND c = ?", t.w, d, c)
	o := middle[int](t, "SELECT o FROM orders WHERE w = ? AND d = ? AND c = ? ORDER BY o DESC LIMIT 1", t.w, d, c)
	t.read("SELECT i, supplier, quantity, amount, delivered FROM order_line WHERE w = ? AND d = ? AND o = ?", t.w, d, o)
}

func (t *terminal) delivery(r *rand.Rand, _ int) {
	carrier := 1 + r.IntN(10)
	for d := 1; d <= districts; d++ {
		for _, o := range values[int](t, "SELECT o FROM new_order WHERE w = ? AND d = ? ORDER BY o LIMIT 1 FOR UPDATE", t.w, d) {
			t.exec("DELETE FROM new_order WHERE w = ? AND d = ? AND o = ?", t.w, d, o)
			t.exec("UPDATE orders SET carrier = ? WHERE w = ? AND d = ? AND o = ?", carrier, t.w, d, o)
			c := middle[int](t, "SELECT c FROM orders WHERE w = ? AND d = ? AND o = ?", t.w, d, o)
			t.exec("UPDATE order_line SET delivered = NOW() WHERE w = ? AND d = ? AND o = ?", t.w, d, o)
			total := middle[string](t, "SELECT SUM(amount) FROM order_line WHERE w = ? AND d = ? AND o = ?", t.w, d, o)
			t.exec("UPDATE customer SET balance = balance + CAST(? AS DECIMAL(12,2)), deliveries = deliveries + 1 WHERE w = ? AND d = ? AND c = ?", total, t.w, d, c)
		}
	}
}

func (t *terminal) stockLevel(r *rand.Rand, d int) {
	next := middle[int](t, "SELECT next_order FROM district WHERE w = ? AND d = ?", t.w, d)
	t.read(`SELECT COUNT(DISTINCT stock.i) FROM order_line JOIN stock ON stock.w = order_line.w AND stock.i = order_line.i
		WHERE order_line.w = ? AND d = ? AND o >= ? AND o < ? AND stock.quantity < ?`, t.w, d, next-20, next, 10+r.IntN(11))
}
