package catalog

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// versionsKept bounds the catalogs held for transactions with older snapshots.
const versionsKept = 32

// Cache turns snapshots into catalogs. It is safe for concurrent use.
type Cache struct {
	newest atomic.Pointer[Catalog]

	mu sync.Mutex // Guards what follows, and stores to newest.
	// newestAt is a snapshot that sees newest.
	newestAt oracle.Timestamp
	// recent holds only committed catalogs: with a transaction's own edits, a
	// stamp does not yet stand for what it will after the commit.
	recent []*Catalog
}

// NewCache returns a cache that has seen only the empty catalog.
func NewCache() *Cache {
	c := &Cache{recent: []*Catalog{Empty()}}
	c.newest.Store(c.recent[0])
	return c
}

// Newest returns the latest catalog that At has read.
func (c *Cache) Newest() *Catalog { return c.newest.Load() }

// At returns the catalog that r sees. While a version is in recent use, it is
// always the same pointer.
func (c *Cache) At(ctx context.Context, r txn.Reader) (*Catalog, error) {
	r = r.Untracked()
	version, err := readVersion(ctx, r)
	if err != nil {
		return nil, err
	}
	newest := c.newest.Load()
	if newest.version == version {
		return newest, nil
	}
	if known := c.known(version); known != nil {
		return known, nil
	}
	loaded, err := load(ctx, r, version, newest)
	if err != nil {
		return nil, err
	}
	if committed, err := readVersion(ctx, r.Committed()); err != nil || committed != version {
		return loaded, err
	}
	at, err := r.Time(ctx)
	if err != nil {
		return nil, err
	}
	return c.keep(loaded, at), nil
}

func readVersion(ctx context.Context, r txn.Reader) (version stamp, err error) {
	value, _, err := r.Get(ctx, versionKey)
	copy(version[:], value)
	return version, err
}

func (c *Cache) known(version stamp) *Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.touch(version)
}

// touch finds a version among the recent ones, and makes it the last to be evicted.
func (c *Cache) touch(version stamp) *Catalog {
	i := slices.IndexFunc(c.recent, func(known *Catalog) bool { return known.version == version })
	if i < 0 {
		return nil
	}
	known := c.recent[i]
	c.recent = append(slices.Delete(c.recent, i, i+1), known)
	return known
}

// keep returns loaded, or its twin if another reader got there first.
func (c *Cache) keep(loaded *Catalog, at oracle.Timestamp) *Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.touch(loaded.version); known != nil {
		return known
	}
	if c.recent = append(c.recent, loaded); len(c.recent) > versionsKept {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	if at >= c.newestAt {
		c.newestAt = at
		c.newest.Store(loaded)
	}
	return loaded
}

// load reads a catalog, taking from base whatever is the same.
func load(ctx context.Context, r txn.Reader, version stamp, base *Catalog) (*Catalog, error) {
	var stamps [shardCount]stamp
	rows := r.Scan(ctx, stampKey(0), stampKey(shardCount), false)
	defer rows.Close()
	for rows.Next() {
		copy(stamps[rows.Key()[len(stampsPrefix)]][:], rows.Value())
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	loaded := &Catalog{version: version, shards: base.shards}
	for i, known := range base.shards {
		if known.stamp == stamps[i] {
			continue
		}
		entries, err := loadShard(ctx, r, i, known)
		if err != nil {
			return nil, err
		}
		loaded.shards[i] = newShard(stamps[i], entries)
	}
	return loaded, nil
}

func loadShard(ctx context.Context, r txn.Reader, number int, known *shard) (map[name]entry, error) {
	entries := make(map[name]entry, len(known.entries)+1)
	rows := r.Scan(ctx, shardPrefix(number), shardPrefix(number+1), false)
	defer rows.Close()
	for rows.Next() {
		n, ok := parseKey(rows.Key())
		if !ok {
			return nil, fmt.Errorf("the catalog has a malformed key %q", rows.Key())
		}
		e, ok := known.entries[n]
		if !ok || !bytes.Equal(e.stored, rows.Value()) {
			definition, err := decode(rows.Value())
			if err != nil {
				return nil, fmt.Errorf("reading the definition of %s.%s: %w", n.scope, n.local, err)
			}
			e = entry{stored: bytes.Clone(rows.Value()), definition: definition}
		}
		entries[n] = e
	}
	return entries, rows.Err()
}
