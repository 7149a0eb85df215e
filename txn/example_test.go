package txn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/percodb/percodb/kv/pebble"
	"github.com/percodb/percodb/txn"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	store, err := pebble.OpenMemory()
	check(err)
	db, err := txn.Open(store, txn.Config{})
	check(err)

	check(db.Update(ctx, func(t *txn.Txn) error {
		if err := t.Insert(ctx, []byte("alice"), []byte("3")); err != nil {
			return err
		}
		return t.Insert(ctx, []byte("bob"), []byte("9"))
	}))

	t := db.Begin(txn.Options{})
	check(t.Put(ctx, []byte("carol"), []byte("1")))
	rows := t.View().Scan(ctx, nil, nil, true)
	for rows.Next() {
		fmt.Printf("%s=%s\n", rows.Key(), rows.Value())
	}
	check(rows.Err())
	t.Rollback()
	check(db.Close())
	// Output:
	// carol=1
	// bob=9
	// alice=3
}
