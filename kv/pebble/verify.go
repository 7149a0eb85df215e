package pebble

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/sstable"
)

// VerifyChecksums reads every block of every table file, and returns an error for each damaged file.
// The log and the manifest were verified by Open.
func (s *Store) VerifyChecksums(ctx context.Context) (damaged []error, err error) {
	levels, err := s.db.SSTables()
	if err != nil {
		return nil, err
	}
	config := s.pebbleOptions()
	config.EnsureDefaults()
	for _, tables := range levels {
		for _, table := range tables {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			path := s.opts.FS.PathJoin(s.opts.Dir, table.BackingSSTNum.String()+".sst")
			// A compaction may have removed it since, having verified what it read.
			if err := s.verifyTable(ctx, path, config.MakeReaderOptions()); err != nil && !errors.Is(err, fs.ErrNotExist) {
				summary, _, _ := strings.Cut(err.Error(), "\n")
				damaged = append(damaged, fmt.Errorf("file %s is damaged: %s", path, summary))
			}
		}
	}
	return damaged, nil
}

func (s *Store) verifyTable(ctx context.Context, path string, opts sstable.ReaderOptions) error {
	file, err := s.opts.FS.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	table, err := sstable.NewReader(ctx, readable, opts)
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(table.ValidateBlockChecksums(), table.Close())
}
