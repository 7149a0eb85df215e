// Package pebble is the embedded store: versioned rows in a Pebble database, owned by one process.
//
// Writers take turns to enter Pebble's log, and then share its syncs. A failed write to the log
// leaves the disk in an unknown state, so it stops the store for good.
package pebble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/internal/rowcache"
)

// DefaultCacheSize is the cache size of a store that names none.
const DefaultCacheSize = 256 << 20

// Logger receives Pebble's messages. A logrus logger is one.
type Logger interface {
	Debugf(format string, args ...any)
	Errorf(format string, args ...any)
}

// DefaultLogger writes to log/slog.
var DefaultLogger Logger = slogLogger{}

// Options configures a store. Only Dir is required.
type Options struct {
	Dir       string
	CacheSize int64  // Bytes for cached rows and blocks together.
	FS        vfs.FS // Nil means the disk.
	Log       Logger // Nil means DefaultLogger.
	InMemory  bool   // Keep an empty store in memory, in place of Dir and FS.
	MustExist bool   // Refuse to create a store.

	// OnFatal is told, once, that the log cannot be written. Nil logs the error and exits the
	// process. If it returns, the write's outcome is unknown and every later write fails.
	OnFatal func(error)
}

func (o Options) withDefaults() Options {
	if o.InMemory {
		o.Dir, o.FS = "data", vfs.NewMem()
	}
	o.CacheSize = cmp.Or(o.CacheSize, DefaultCacheSize)
	o.FS = cmp.Or(o.FS, vfs.Default)
	o.Log = cmp.Or(o.Log, DefaultLogger)
	return o
}

// Store implements kv.Store, kv.Atomic and kv.Spiller.
type Store struct {
	opts   Options
	db     *pebble.DB
	tables sstable.WriterOptions
	rows   *rowcache.Cache
	lock   *pebble.Lock // Nil for temporary stores.

	// writeMu makes an update's reads and its entry into the log one step. It is not held over a sync.
	writeMu    sync.Mutex
	key, value []byte // Encoding buffers, guarded by writeMu.
	hot        hotLocks
	unsynced   unsyncedRows

	failure   atomic.Pointer[error] // Why writes are refused, once they are.
	wedged    atomic.Bool           // Pebble panicked, perhaps holding its own mutexes, so it cannot be closed.
	closed    atomic.Bool
	scratches atomic.Uint64
}

var _ interface {
	kv.Store
	kv.Atomic
	kv.Spiller
} = (*Store)(nil)

// Open opens the store in a directory, creating both if need be.
func Open(opts Options) (*Store, error) {
	opts = opts.withDefaults()
	lock, err := claimDirectory(opts)
	if err != nil {
		return nil, err
	}
	s := &Store{opts: opts, lock: lock}
	config := s.pebbleOptions()
	if config.Lock = lock; opts.FS == vfs.Default {
		config.FS = withDirectLogs(opts.FS)
	}
	if err := s.open(config); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", opts.Dir, err), lock.Close())
	}
	return s, nil
}

// OpenMemory opens an empty store that lives in memory.
func OpenMemory() (*Store, error) { return Open(Options{InMemory: true}) }

func (s *Store) open(config *pebble.Options) (err error) {
	s.rows = rowcache.New(uncached{s}, s.opts.CacheSize-config.CacheSize)
	config.EnsureDefaults()
	s.tables = config.MakeWriterOptions(0, config.FormatMajorVersion.MaxTableFormat())
	s.db, err = pebble.Open(s.opts.Dir, config)
	return err
}

func (s *Store) pebbleOptions() *pebble.Options {
	o := &pebble.Options{
		FS:                          s.opts.FS,
		Comparer:                    comparer,
		Logger:                      pebbleLogger{s},
		FormatMajorVersion:          pebble.FormatTableFormatV6,
		CacheSize:                   s.opts.CacheSize / 2,
		MemTableSize:                uint64(min(max(s.opts.CacheSize/16, 1<<20), 64<<20)),
		MemTableStopWritesThreshold: 4,
		L0CompactionThreshold:       8,
		L0StopWritesThreshold:       48,
		LBaseMaxBytes:               256 << 20,
		CompactionConcurrencyRange:  func() (int, int) { return 1, max(runtime.GOMAXPROCS(0)/2, 1) },
		EventListener: &pebble.EventListener{
			BackgroundError: s.backgroundError,
			// The read that met the damage fails; the rest of the store stays readable.
			DataCorruption: func(info pebble.DataCorruptionInfo) { s.opts.Log.Errorf("storage: %v", info) },
		},
	}
	o.TargetFileSizes[0] = 8 << 20
	o.Levels[0] = pebble.LevelOptions{
		BlockSize:      8 << 10,
		IndexBlockSize: 128 << 10,
		FilterPolicy:   bloom.FilterPolicy(10),
		Compression:    func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	return o
}

// EstimateSize implements kv.Store. It counts only what has left the memtables.
func (s *Store) EstimateSize(_ context.Context, lo, hi []byte) (uint64, error) {
	return s.db.EstimateDiskUsage(appendPrefix(nil, rowSpace, lo), appendPrefix(nil, rowSpace, hi))
}

// Close implements kv.Store. No call may be in progress, and no cursor open.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	var err error
	if !s.failure.CompareAndSwap(nil, &kv.ErrClosed) {
		err = *s.failure.Load()
	} else if s.lock != nil && s.opts.FS == vfs.Default {
		// A damaged end of the log can pass for a crash, while damage to a table is always found.
		err = s.db.Flush()
	}
	if s.wedged.Load() {
		return err
	}
	err = errors.Join(err, s.db.Close())
	if s.lock == nil {
		return errors.Join(err, s.opts.FS.RemoveAll(s.opts.Dir))
	}
	return errors.Join(err, s.lock.Close())
}

// fail stops the store, and returns the error for the write that was in progress.
func (s *Store) fail(cause error) error {
	err := fmt.Errorf("the store has stopped after a failed write: %w", cause)
	if s.failure.CompareAndSwap(nil, &err) {
		if s.opts.OnFatal == nil {
			s.opts.Log.Errorf("%v", err)
			os.Exit(1)
		}
		s.opts.OnFatal(err)
	}
	return fmt.Errorf("%w: %w", kv.ErrOutcomeUnknown, err)
}

// backgroundError stops the store on a full disk, where Pebble would stall every writer and retry for ever.
func (s *Store) backgroundError(err error) {
	if errors.Is(err, syscall.ENOSPC) {
		_ = s.fail(err) // No write is waiting for this answer.
	} else {
		s.opts.Log.Errorf("storage: %v", err)
	}
}

type pebbleLogger struct{ s *Store }

func (l pebbleLogger) Infof(format string, args ...any)  { l.s.opts.Log.Debugf(format, args...) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.s.opts.Log.Errorf(format, args...) }

// Fatalf must not return: Pebble would report the failed write as a success.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	panic(l.s.fail(fmt.Errorf(format, args...)))
}

type slogLogger struct{}

func (slogLogger) Debugf(format string, args ...any) { slog.Debug(fmt.Sprintf(format, args...)) }
func (slogLogger) Errorf(format string, args ...any) { slog.Error(fmt.Sprintf(format, args...)) }
