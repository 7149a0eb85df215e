package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb/examples/webindex/index"
)

const (
	// A crawler writes at most this often, taking together the pages that are due.
	crawlTick = 5 * time.Millisecond
	// probeInterval is how often it adds a page whose progress is watched.
	probeInterval = 50 * time.Millisecond
)

// stalenessExperiment is the Percolator paper's: the median time from sending a page until the web
// index has it, with triggers and with one rebuild after another, as the crawl gets faster.
type stalenessExperiment struct {
	corpora, rates []int
	plotFile       string

	plot   plot
	probes int
}

func (e *stalenessExperiment) flags(flags *pflag.FlagSet) {
	flags.IntSliceVar(&e.corpora, "corpora", []int{2000, 20_000}, "the numbers of pages in the web index")
	flags.IntSliceVar(&e.rates, "rates", []int{20, 200, 1000, 3000, 10_000}, "the pages crawled a second")
	flags.StringVar(&e.plotFile, "plot", "", "draw staleness against the crawl rate in this SVG file")
}

func (e *stalenessExperiment) run(ctx context.Context, c *contest) error {
	if slices.ContainsFunc(slices.Concat(e.corpora, e.rates), func(n int) bool { return n < 1 }) {
		return errors.New("--corpora and --rates must be at least 1")
	}
	e.plot = plot{xLabel: "pages crawled a second", yLabel: "median staleness, ms"}
	for _, size := range e.corpora {
		if err := e.measure(ctx, c, c.own(), size, true); err != nil {
			return err
		}
		if err := c.each("rebuild", func(t *target) error { return e.measure(ctx, c, t, size, false) }); err != nil {
			return err
		}
	}
	if e.plotFile == "" {
		return nil
	}
	return os.WriteFile(e.plotFile, e.plot.svg(), 0o644)
}

func (e *stalenessExperiment) measure(ctx context.Context, c *contest, t *target, size int, triggers bool) (err error) {
	config := t.config.Clone()
	config.MultiStatements, config.InterpolateParams = true, true
	db, err := sql.Open("mysql", config.FormatDSN())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	web := index.NewWeb(size, 1)
	err = execAll(db, "DROP TABLE IF EXISTS page, "+strings.Join(index.Derived, ", "), index.Tables)
	if err == nil {
		err = index.Store(db, web.VisitAll()...)
	}
	method, staleness := "rebuilds", e.withRebuilds
	if err == nil && triggers {
		method, staleness = "triggers", e.withTriggers
		err = e.startTriggers(c, db, web, size)
	}
	for i := 0; i < len(e.rates) && err == nil; i++ {
		var samples []time.Duration
		if samples, err = staleness(ctx, db, web, e.rates[i], c.duration); err == nil {
			pages, median := format(float64(size))+" pages", percentile(samples, 50)
			c.record(t, fmt.Sprintf("staleness with %s, %s, %d a second", method, pages, e.rates[i]), milliseconds, median)
			e.plot.add(t.name+" "+method, pages, float64(e.rates[i]), median)
		}
	}
	return err
}

// startTriggers hands a rebuilt index over to the triggers, and measures what a page costs them.
func (e *stalenessExperiment) startTriggers(c *contest, db *sql.DB, web *index.Web, size int) error {
	if err := execAll(db, index.Rebuild, index.Triggers); err != nil {
		return err
	}
	changed := web.VisitAll()[:min(size, 1000)]
	elapsed, err := drainAfter(c.own(), func() error { return index.Store(db, changed...) })
	if err == nil {
		c.record(c.own(), "triggers' time for a page, "+format(float64(size))+" pages", microseconds, float64(elapsed.Microseconds())/float64(len(changed)))
	}
	return err
}

// probe is a new page with a word of its own.
type probe struct {
	word            string
	sent, committed time.Time
}

// crawl stores pages at a rate until ctx ends, some of them probes.
func (e *stalenessExperiment) crawl(ctx context.Context, db *sql.DB, web *index.Web, rate int, probed func(probe)) error {
	start, stored := time.Now(), 0
	for nextProbe := start; ctx.Err() == nil; time.Sleep(crawlTick) {
		// A server that holds the crawler up is not made to catch up all at once.
		due := min(int(time.Since(start).Seconds()*float64(rate))+1-stored, rate/4+1)
		pages, word := web.VisitSome(due), ""
		if stored += due; due > 0 && time.Now().After(nextProbe) {
			e.probes++
			word, nextProbe = fmt.Sprint("probe", e.probes), time.Now().Add(probeInterval)
			last := &pages[due-1]
			last.URL, last.Body = last.URL+"/"+word, word+" "+last.Body
		}
		sent := time.Now()
		if err := index.Store(db, pages...); err != nil {
			return err
		}
		if word != "" {
			probed(probe{word, sent, time.Now()})
		}
	}
	return nil
}

func (e *stalenessExperiment) withTriggers(ctx context.Context, db *sql.DB, web *index.Web, rate int, length time.Duration) (samples []time.Duration, err error) {
	var mu sync.Mutex // Guards samples.
	var watchers errgroup.Group
	crawling, stop := context.WithTimeout(ctx, length)
	defer stop()
	err = e.crawl(crawling, db, web, rate, func(p probe) {
		watchers.Go(func() error {
			took, err := pollUntil(ctx, db, p.sent, "SELECT COUNT(*) FROM posting WHERE word = '"+p.word+"'")
			mu.Lock()
			defer mu.Unlock()
			samples = append(samples, took)
			return err
		})
	})
	err = errors.Join(err, watchers.Wait(), index.Wait(db))
	return samples, err
}

// withRebuilds takes a page as indexed when the first rebuild that began after its commit has ended.
// Pages that are not indexed by the end are left out.
func (e *stalenessExperiment) withRebuilds(ctx context.Context, db *sql.DB, web *index.Web, rate int, length time.Duration) (samples []time.Duration, err error) {
	var probes []probe
	var crawler errgroup.Group
	crawling, stop := context.WithCancel(ctx)
	crawler.Go(func() error {
		return e.crawl(crawling, db, web, rate, func(p probe) { probes = append(probes, p) })
	})
	starts := []time.Time{time.Now()}
	for err == nil && (len(starts) < 3 || time.Since(starts[0]) < length) {
		// At this level InnoDB's INSERT ... SELECT does not lock the crawler out.
		_, err = db.ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;\n"+index.Rebuild)
		starts = append(starts, time.Now())
	}
	stop()
	err = errors.Join(err, crawler.Wait())
	for _, p := range probes {
		if next, _ := slices.BinarySearchFunc(starts, p.committed, time.Time.Compare); next+1 < len(starts) {
			samples = append(samples, starts[next+1].Sub(p.sent))
		}
	}
	return samples, err
}
