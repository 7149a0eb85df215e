package pebble

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percodb/percodb/kv"
)

const (
	scratchDir       = "scratch"
	scratchCacheSize = 64 << 20
	scratchReserve   = 256 << 20
	temporaryPattern = "percodb-copy-*"
)

// Scratch implements kv.Spiller, with a store under the data directory.
func (s *Store) Scratch() (kv.Scratch, error) {
	opts := s.opts
	opts.Dir = s.scratchPath()
	opts.CacheSize = min(opts.CacheSize, scratchCacheSize)
	scratch, err := openUnlogged(opts)
	if err != nil {
		return nil, err
	}
	return scratch, nil
}

// scratchPath returns a new name in the directory that is emptied at every start.
func (s *Store) scratchPath() string {
	return s.opts.FS.PathJoin(s.opts.Dir, scratchDir, strconv.FormatUint(s.scratches.Add(1), 10))
}

// RequireRoom refuses more temporary data in a directory whose disk is nearly full: a full one stops the server.
func RequireRoom(dir string) error { return requireRoom(vfs.Default, dir) }

func requireRoom(fs vfs.FS, dir string) error {
	if disk, err := fs.GetDiskUsage(dir); err == nil && disk.AvailBytes < scratchReserve {
		return fmt.Errorf("%w: less than %d MiB of its disk is free", kv.ErrFull, scratchReserve>>20)
	}
	return nil
}

// MakeScratchDir returns a place for temporary files in an open store's directory.
func MakeScratchDir(dir string) (string, error) {
	dir = filepath.Join(dir, scratchDir)
	return dir, os.MkdirAll(dir, 0o700)
}

// OpenTemporary opens an empty store, in the system's directory for temporary files, that Close
// removes. It takes only Buffered writes. It also removes those that killed processes have left.
func OpenTemporary(opts Options) (_ *Store, err error) {
	removeAbandoned()
	opts.FS = vfs.Default
	if opts.Dir, err = os.MkdirTemp("", temporaryPattern); err != nil {
		return nil, err
	}
	return openUnlogged(opts.withDefaults())
}

// removeAbandoned does what it can: the directories may be another user's.
func removeAbandoned() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), temporaryPattern))
	for _, dir := range dirs {
		// A new one may not have been locked yet.
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if info, err := os.Lstat(filepath.Join(dir, "LOCK")); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if lock, err := pebble.LockDirectory(dir, vfs.Default); err == nil {
			_ = errors.Join(lock.Close(), os.RemoveAll(dir))
		}
	}
}

func openUnlogged(opts Options) (*Store, error) {
	s := &Store{opts: opts}
	config := s.pebbleOptions()
	config.DisableWAL = true
	config.MemTableSize = min(max(config.MemTableSize, 16<<20), 32<<20)
	config.MemTableStopWritesThreshold = 2
	if err := s.open(config); err != nil {
		return nil, fmt.Errorf("open temporary space: %w", err)
	}
	return s, nil
}
