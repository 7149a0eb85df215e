// Command webindex does the job that Percolator was built for, in SQL: it crawls a generated web into
// an embedded percodb, whose ASYNC triggers keep a search index, and then changes a page.
package main

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/examples/webindex/index"
)

func main() {
	pages := flag.Uint("pages", 5000, "how many pages to crawl")
	flag.Parse()
	db, err := open()
	if err == nil {
		err = errors.Join(demonstrate(os.Stdout, db, int(*pages)), db.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func open() (*sql.DB, error) {
	db, err := sql.Open("percodb", percodb.Memory+"?multiStatements=true")
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec(index.Tables + index.Triggers); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func demonstrate(out io.Writer, db *sql.DB, pages int) error {
	const word = "percolator"
	say := log.New(out, "", 0).Printf
	for _, step := range []struct {
		what  string
		pages []index.Page
	}{
		{fmt.Sprintf("Crawl %d pages.", pages), index.NewWeb(pages, 1).VisitAll()},
		{"A page changes.", []index.Page{{URL: index.URL(7), Body: "a percolator brews coffee"}}},
		{"Another copies it, and its URL sorts first.", []index.Page{{URL: index.URL(3), Body: "a percolator brews coffee"}}},
		{"That one changes again.", []index.Page{{URL: index.URL(3), Body: "tea after all"}}},
	} {
		began := time.Now()
		if err := index.Store(db, step.pages...); err != nil {
			return err
		}
		if err := index.Wait(db); err != nil {
			return err
		}
		say("%s Indexed in %v.", step.what, time.Since(began).Round(10*time.Microsecond))
		hits, err := index.Search(db, word, 10)
		if err != nil {
			return err
		}
		if len(hits) == 0 {
			say("  %s: nothing found", word)
		}
		for _, hit := range hits {
			say("  %s: %s (copies: %d, links to it: %d)", word, hit.URL, hit.Copies, hit.Inlinks)
		}
	}
	return nil
}
