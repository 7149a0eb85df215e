// Package index is a web search index in SQL, with a generated web to crawl. The scripts need a
// connection with multiStatements=true.
package index

import (
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	// Tables creates the page table, and the Derived ones.
	//
	//go:embed tables.sql
	Tables string
	// Triggers keeps the derived tables up to date.
	//
	//go:embed triggers.sql
	Triggers string
	// Rebuild computes the derived tables from scratch.
	//
	//go:embed rebuild.sql
	Rebuild string

	// Derived names the tables that follow from the pages.
	Derived = []string{"duplicate", "document", "posting", "link", "popularity"}
)

const (
	vocabulary    = 50_000
	wordsPerPage  = 30
	linksPerPage  = 4
	mirroredOneIn = 10
	pagesPerWrite = 500
)

// Page is what a crawler has fetched.
type Page struct {
	URL, Body string
	Links     []string
}

// Web makes up a number of pages, which are different at each visit. One goroutine uses it at a time.
type Web struct {
	size  int
	dice  *rand.Rand
	words *rand.Zipf
	// mirrored are the bodies that several pages have.
	mirrored []string
}

// NewWeb returns a web that depends only on its arguments.
func NewWeb(size int, seed uint64) *Web {
	w := &Web{size: size, dice: rand.New(rand.NewPCG(seed, 0))}
	w.words = rand.NewZipf(w.dice, 1.1, 10, vocabulary)
	for range size/(3*mirroredOneIn) + 1 {
		w.mirrored = append(w.mirrored, w.text())
	}
	return w
}

// URL names the n-th page.
func URL(n int) string { return fmt.Sprintf("https://site%d.example/%d", n%97, n) }

func (w *Web) text() string {
	words := make([]string, wordsPerPage)
	for i := range words {
		words[i] = fmt.Sprint("w", w.words.Uint64())
	}
	return strings.Join(words, " ")
}

// Visit returns the n-th page as it is now.
func (w *Web) Visit(n int) Page {
	p := Page{URL: URL(n), Body: w.text()}
	if w.dice.IntN(mirroredOneIn) == 0 {
		p.Body = w.mirrored[w.dice.IntN(len(w.mirrored))]
	}
	for range linksPerPage {
		p.Links = append(p.Links, URL(w.dice.IntN(w.size)))
	}
	return p
}

// VisitAll returns every page.
func (w *Web) VisitAll() (pages []Page) {
	for n := range w.size {
		pages = append(pages, w.Visit(n))
	}
	return pages
}

// VisitSome returns pages at random.
func (w *Web) VisitSome(count int) (pages []Page) {
	for range count {
		pages = append(pages, w.Visit(w.dice.IntN(w.size)))
	}
	return pages
}

// Store adds or replaces pages.
func Store(db *sql.DB, pages ...Page) error {
	for part := range slices.Chunk(pages, pagesPerWrite) {
		var args []any
		for _, p := range part {
			links, err := json.Marshal(append([]string{}, p.Links...))
			if err != nil {
				return err
			}
			args = append(args, p.URL, p.Body, string(links))
		}
		if _, err := db.Exec("REPLACE INTO page VALUES (?,?,?)"+strings.Repeat(",(?,?,?)", len(part)-1), args...); err != nil {
			return err
		}
	}
	return nil
}

// Hit is a document that has a word.
type Hit struct {
	URL             string
	Copies, Inlinks int
}

// Search returns the documents that have a word, those with most links to them first.
func Search(db *sql.DB, word string, limit int) (hits []Hit, err error) {
	rows, err := db.Query(`
		SELECT document.url, document.copies, COALESCE(popularity.inlinks, 0) AS score
		FROM posting JOIN document USING (hash) LEFT JOIN popularity ON popularity.url = document.url
		WHERE posting.word = ? ORDER BY score DESC, document.url LIMIT ?`, word, limit)
	if err != nil {
		return nil, err
	}
	for err == nil && rows.Next() {
		var hit Hit
		err = rows.Scan(&hit.URL, &hit.Copies, &hit.Inlinks)
		hits = append(hits, hit)
	}
	return hits, errors.Join(err, rows.Err(), rows.Close())
}

// Wait returns when the triggers have indexed every page stored so far.
func Wait(db *sql.DB) error {
	var timedOut bool
	err := db.QueryRow("SELECT WAIT_FOR_TRIGGERS(600)").Scan(&timedOut)
	if timedOut {
		return errors.New("the triggers did not finish: see percodb.observer_failures")
	}
	return err
}
