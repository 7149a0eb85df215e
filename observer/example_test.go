package observer_test

import (
	"context"
	"fmt"
	"log"
	"strconv"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/txn"
)

// An observer keeps the total of the rows under "sale/".
func Example() {
	const sales, totaller = 1, 1
	ctx, total := context.Background(), []byte("total")
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	amount := func(value []byte) int {
		n, _ := strconv.Atoi(string(value)) // No row counts as 0.
		return n
	}
	keepTotal := func(ctx context.Context, t *txn.Txn, c observer.Change) error {
		sum, _, err := t.Get(ctx, total)
		if err != nil {
			return err
		}
		return t.Put(ctx, total, []byte(strconv.Itoa(amount(sum)+amount(c.New)-amount(c.Old))))
	}

	store, err := pebble.OpenMemory()
	check(err)
	db, err := txn.Open(store, txn.Config{})
	check(err)
	pool, err := observer.Open(db, observer.Config{
		Workers: 2,
		Bind: func(context.Context, *txn.Txn, observer.SourceID) (observer.Binding, error) {
			return observer.Binding{Prefix: []byte("sale/"), Observers: []observer.Observer{{ID: totaller, Run: keepTotal}}}, nil
		},
	})
	check(err)
	check(db.Update(ctx, func(t *txn.Txn) error { return pool.Create(ctx, t, sales) }))

	for _, sale := range [][2]string{{"apples", "3"}, {"pears", "4"}, {"apples", "10"}} {
		check(db.Update(ctx, func(t *txn.Txn) error {
			key := []byte("sale/" + sale[0])
			old, _, err := t.Get(ctx, key)
			if err != nil {
				return err
			}
			if err := t.Put(ctx, key, []byte(sale[1])); err != nil {
				return err
			}
			return pool.Notify(ctx, t, sales, totaller, []byte(sale[0]), old)
		}))
	}

	_, err = pool.Wait(ctx, -1)
	check(err)
	check(db.Update(ctx, func(t *txn.Txn) error {
		sum, _, err := t.Get(ctx, total)
		fmt.Printf("total: %s\n", sum)
		return err
	}))
	pool.Close()
	check(db.Close())
	// Output: total: 14
}
