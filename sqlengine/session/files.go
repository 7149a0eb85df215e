package session

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// FileRoot returns the directory that secure_file_priv names, which the caller closes, and a path's name
// within it. It is the only way from SQL to the server's files: the root follows no link out of itself.
func (s *Session) FileRoot(path string) (root *os.Root, name string, err error) {
	directory, _ := s.Services.Globals.Get("secure_file_priv").(string)
	name, err = filepath.Rel(directory, path)
	if directory == "" || err != nil || !filepath.IsLocal(name) {
		return nil, "", sqlerr.OptionPreventsStatement.New("--secure-file-priv")
	}
	root, err = os.OpenRoot(directory)
	return root, name, err
}

// OpenFile opens a regular file under FileRoot for reading. The caller checks the FILE privilege.
func (s *Session) OpenFile(path string) (*os.File, error) {
	root, name, err := s.FileRoot(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // It was only read.
	// Opening a pipe would wait for its writer.
	info, err := root.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return nil, sqlerr.NotRegularFile.New(path)
	}
	file, err := root.Open(name)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return nil, sqlerr.FileNotFound.New(path, failure.Err)
	}
	return file, err
}
