package percodb_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/percodb/percodb"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Importing the package registers the driver. A directory in place of :memory: keeps the data.
func Example() {
	db := must(sql.Open("percodb", ":memory:"))
	defer func() { check(db.Close()) }()

	must(db.Exec("CREATE TABLE planet (name VARCHAR(20) PRIMARY KEY, moons INT)"))
	must(db.Exec("INSERT INTO planet VALUES (?, ?), (?, ?)", "Earth", 1, "Mars", 2))

	var moons int
	check(db.QueryRow("SELECT SUM(moons) FROM planet").Scan(&moons))
	fmt.Println(moons)
	// Output: 3
}

// An instance can serve its own program and MySQL clients at once.
func ExampleOpen() {
	instance := must(percodb.Open(percodb.Options{Listen: "127.0.0.1:0"}))
	defer func() { check(instance.Close()) }()

	inside := must(instance.Connect("root@/"))
	must(inside.Exec("CREATE DATABASE shop"))

	outside := must(sql.Open("mysql", fmt.Sprintf("root@tcp(%s)/shop", instance.Addr())))
	var name string
	check(outside.QueryRow("SELECT DATABASE()").Scan(&name))
	fmt.Println(name)
	// Output: shop
}

// transact runs fn in a transaction, and starts again after a conflict or a deadlock.
func transact(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	conflict := &mysql.MySQLError{Number: 1213}
	for attempt := 1; ; attempt++ {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		if err = fn(tx); err == nil {
			err = tx.Commit()
		} else {
			_ = tx.Rollback()
		}
		if !errors.Is(err, conflict) || attempt == 20 {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 5 * time.Millisecond))
	}
}

// A transaction that writes what it read from a stale snapshot gets error 1213, where MySQL would
// lose the other update. It has been rolled back, and can run again.
func Example_retry() {
	db := must(sql.Open("percodb", ":memory:"))
	defer func() { check(db.Close()) }()
	must(db.Exec("CREATE TABLE show_time (id INT PRIMARY KEY, seats INT)"))
	must(db.Exec("INSERT INTO show_time VALUES (1, 100)"))

	book := func(tx *sql.Tx) error {
		var seats int
		if err := tx.QueryRow("SELECT seats FROM show_time WHERE id = 1").Scan(&seats); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE show_time SET seats = ? WHERE id = 1", seats-1)
		return err
	}
	var customers sync.WaitGroup
	for range 10 {
		customers.Go(func() { check(transact(context.Background(), db, book)) })
	}
	customers.Wait()

	var seats int
	check(db.QueryRow("SELECT seats FROM show_time").Scan(&seats))
	fmt.Println(seats)
	// Output: 90
}
