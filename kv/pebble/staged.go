package pebble

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"

	"github.com/percodb/percodb/kv"
)

const (
	// stagedTableSize is how many bytes of cells make a table.
	stagedTableSize = 4 << 20
	// A table also ends where the first regionSize bytes of the keys change, so that it spans few
	// rows that it does not write. That happens at most maxRegions times.
	regionSize = 3
	maxRegions = 32
)

// staged writes tables, several at once, for Pebble to ingest.
type staged struct {
	s       *Store
	dir     string
	tables  []stagedTable
	regions int
	writers *errgroup.Group
	failed  context.Context

	// cells is the last table's, each as two lengths of 4 bytes, its key and its value. Nil between tables.
	cells *[]byte
	last  []byte // The key of the last row.
}

// stagedTable is a file, and the range of its rows.
type stagedTable struct {
	path   string
	lo, hi []byte
}

var cellBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Stage implements kv.Spiller.
func (s *Store) Stage() kv.Staged {
	st := &staged{s: s, dir: s.scratchPath()}
	st.writers, st.failed = errgroup.WithContext(context.Background())
	st.writers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	return st
}

func (st *staged) PutWrite(key []byte, w kv.Write) {
	header := st.beginCell(key, writeColumn(w.Commit))
	st.endCell(header, kv.AppendWrite(*st.cells, &w))
}

func (st *staged) PutStamp(key []byte, s kv.Stamp, ts kv.Timestamp) {
	header := st.beginCell(key, stampColumn(s))
	st.endCell(header, append(*st.cells, kv.EncodeNumber(ts)...))
}

func (st *staged) beginCell(key []byte, c column) (header int) {
	if st.cells != nil {
		if st.regions < maxRegions && !bytes.HasPrefix(key, st.last[:min(regionSize, len(st.last))]) {
			st.regions++
			st.endTable()
		} else if len(*st.cells) >= stagedTableSize && !bytes.Equal(key, st.last) {
			st.endTable()
		}
	}
	if st.cells == nil {
		st.cells = cellBuffers.Get().(*[]byte)
		st.tables = append(st.tables, stagedTable{path: st.s.opts.FS.PathJoin(st.dir, fmt.Sprint(len(st.tables), ".sst")), lo: bytes.Clone(key)})
	}
	if n := len(*st.cells); n > stagedTableSize/128 && cap(*st.cells) < stagedTableSize {
		*st.cells = slices.Grow(*st.cells, stagedTableSize) // Once, and not by quarters.
	}
	st.last, header = append(st.last[:0], key...), len(*st.cells)
	cells := appendCell(binary.LittleEndian.AppendUint64(*st.cells, 0), key, c)
	binary.LittleEndian.PutUint32(cells[header:], uint32(len(cells)-header-8))
	*st.cells = cells
	return header
}

func (st *staged) endCell(header int, cells []byte) {
	binary.LittleEndian.PutUint32(cells[header+4:], uint32(len(cells)-len(*st.cells)))
	*st.cells = cells
}

func (st *staged) endTable() {
	table, cells := &st.tables[len(st.tables)-1], st.cells
	table.hi, st.cells = kv.Successor(st.last), nil
	path := table.path
	st.writers.Go(func() (err error) {
		if st.failed.Err() == nil {
			err = st.writeTable(path, *cells)
		}
		*cells = (*cells)[:0]
		cellBuffers.Put(cells)
		return err
	})
}

func (st *staged) writeTable(path string, cells []byte) error {
	files := st.s.opts.FS
	if err := files.MkdirAll(st.dir, 0o700); err != nil {
		return err
	}
	if err := requireRoom(files, st.dir); err != nil {
		return err
	}
	file, err := files.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), st.s.tables)
	for len(cells) > 0 && err == nil {
		keyEnd := 8 + binary.LittleEndian.Uint32(cells)
		end := keyEnd + binary.LittleEndian.Uint32(cells[4:])
		err, cells = w.Set(cells[8:keyEnd], cells[keyEnd:end]), cells[end:]
	}
	return errors.Join(err, w.Close()) // Closing syncs the file.
}

func (st *staged) Seal() error {
	if st.cells != nil {
		st.endTable()
	}
	return st.writers.Wait()
}

func (st *staged) Apply() error {
	if len(st.tables) == 0 {
		return nil
	}
	s, paths := st.s, make([]string, len(st.tables))
	for i, table := range st.tables {
		paths[i] = table.path
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	// An ingestion may bypass the log, and must not outlive the Buffered writes before it.
	if logged := s.lock != nil; logged {
		if err := s.syncLog(); err != nil {
			return err
		}
	}
	// If it returns an error it has changed nothing: a failed write to the log or the manifest is fatal.
	err := s.whileSound(func() error { return s.db.Ingest(context.Background(), paths) })
	for _, table := range st.tables {
		s.rows.Forget(table.lo, table.hi)
	}
	return err
}

func (st *staged) Close() {
	_ = st.writers.Wait()
	_ = st.s.opts.FS.RemoveAll(st.dir) // What stays goes at the next start.
}
