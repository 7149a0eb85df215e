package session

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// roomInterval is how much a temporary file grows between looks at the disk.
const roomInterval = 4 << 20

// TempFile has no name, so not even a crash leaves it behind.
type TempFile struct {
	file      *os.File
	queries   *Queries
	unchecked int
}

// NewTempFile creates a file in TempDir.
func (q *Queries) NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp(q.TempDir, "percodb-")
	if err != nil {
		return nil, sqlerr.TempFileFailure.New(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, sqlerr.TempFileFailure.New(errors.Join(err, file.Close()))
	}
	return &TempFile{file: file, queries: q}, nil
}

// Write fails before it can fill the disk, which would stop the server.
func (f *TempFile) Write(p []byte) (n int, err error) {
	if f.unchecked += len(p); f.unchecked >= roomInterval && f.queries.RequireRoom != nil {
		f.unchecked, err = 0, f.queries.RequireRoom(filepath.Dir(f.file.Name()))
	}
	if err == nil {
		n, err = f.file.Write(p)
	}
	if err != nil {
		return n, sqlerr.TempFileFailure.New(err)
	}
	return n, nil
}

// ReadAt implements io.ReaderAt.
func (f *TempFile) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Close frees the file's space.
func (f *TempFile) Close() error { return f.file.Close() }
