package pebble

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	formatFile    = "PERCODB"
	formatDraft   = formatFile + ".new"
	formatVersion = "percodb format 1"
)

var (
	// ErrInUse means that another process, or another Store, has the directory open.
	ErrInUse = errors.New("is in use by another percodb")
	// ErrFormat means that the directory holds something other than a store of this version.
	ErrFormat = errors.New("is not in a format that this percodb reads")
)

// claimDirectory locks a directory that holds a store of this format, or that was empty and is now
// marked as one. It changes nothing in any other.
func claimDirectory(opts Options) (*pebble.Lock, error) {
	fresh, err := checkFormat(opts)
	if err != nil {
		return nil, err
	}
	if fresh {
		if err := makePrivateDirectory(opts.FS, opts.Dir); err != nil {
			return nil, err
		}
	}
	lock, err := pebble.LockDirectory(opts.Dir, opts.FS)
	if errors.As(err, new(*fs.PathError)) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("data directory %s %w (%w)", opts.Dir, ErrInUse, err)
	}
	if fresh {
		err = writeFormat(opts.FS, opts.Dir)
	} else {
		err = opts.FS.RemoveAll(opts.FS.PathJoin(opts.Dir, scratchDir))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func checkFormat(opts Options) (fresh bool, err error) {
	names, err := opts.FS.List(opts.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if !slices.Contains(names, formatFile) {
		if opts.MustExist {
			return false, fmt.Errorf("data directory %s holds no store: %w", opts.Dir, fs.ErrNotExist)
		}
		if i := slices.IndexFunc(names, isForeign); i >= 0 {
			return false, fmt.Errorf("data directory %s %w: it holds %q and no %s file; name an empty directory",
				opts.Dir, ErrFormat, names[i], formatFile)
		}
		return true, nil
	}
	f, err := opts.FS.Open(opts.FS.PathJoin(opts.Dir, formatFile))
	if err != nil {
		return false, err
	}
	text, err := io.ReadAll(io.LimitReader(f, 100))
	if err := errors.Join(err, f.Close()); err != nil {
		return false, err
	}
	if found := strings.TrimSpace(string(text)); found != formatVersion {
		return false, fmt.Errorf("data directory %s %w: it has %q, not %q", opts.Dir, ErrFormat, found, formatVersion)
	}
	return false, nil
}

// isForeign is false for what a new volume, or an interrupted first start, leaves in a directory.
func isForeign(name string) bool {
	return name != "LOCK" && name != formatDraft && name != "lost+found" && !strings.HasPrefix(name, ".")
}

func makePrivateDirectory(files vfs.FS, dir string) error {
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if files == vfs.Default {
		if err := os.Chmod(dir, 0o700); err != nil {
			return err
		}
	}
	return syncDirectory(files, files.PathDir(dir))
}

func writeFormat(files vfs.FS, dir string) error {
	draft := files.PathJoin(dir, formatDraft)
	f, err := files.Create(draft, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = io.WriteString(f, formatVersion+"\n")
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := files.Rename(draft, files.PathJoin(dir, formatFile)); err != nil {
		return err
	}
	return syncDirectory(files, dir)
}

func syncDirectory(files vfs.FS, dir string) error {
	d, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
