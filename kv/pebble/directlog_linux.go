package pebble

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	directBlock = 4 << 10
	// logBufferSize is also how far ahead a log is filled with zeros.
	logBufferSize = 256 << 10
)

// directLogs is the disk, with Pebble's logs written around the page cache and over space that is
// already written. A sync then writes one block and no metadata, which takes a third less time.
type directLogs struct{ vfs.FS }

func withDirectLogs(disk vfs.FS) vfs.FS { return directLogs{disk} }

func (d directLogs) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return newDirectLog(name, file)
}

// ReuseForWrite is called only for logs.
func (d directLogs) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := d.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	return newDirectLog(name, file)
}

// directLog takes what Pebble does with a log: writes in order, and syncs. Pebble reads zeros as a log's end.
type directLog struct {
	vfs.File
	direct *os.File
	// buffer, which is aligned and zero past its length, holds the log from offset on.
	buffer []byte
	offset int64
	size   int64 // Of the file.
}

func newDirectLog(name string, file vfs.File) (vfs.File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	direct, err := os.OpenFile(name, os.O_WRONLY|syscall.O_DIRECT, 0)
	if errors.Is(err, syscall.EINVAL) { // The file system has no direct I/O.
		return file, nil
	} else if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	space := make([]byte, logBufferSize+directBlock)
	start := int(-uintptr(unsafe.Pointer(&space[0])) % directBlock)
	return &directLog{File: file, direct: direct, buffer: space[start : start : start+logBufferSize], size: info.Size()}, nil
}

func (l *directLog) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), cap(l.buffer)-len(l.buffer))
		if l.buffer, rest = append(l.buffer, rest[:n]...), rest[n:]; len(l.buffer) == cap(l.buffer) {
			if err := l.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// flush writes the buffer, and keeps its last block if that is to be written again with more.
func (l *directLog) flush() error {
	blocks := l.buffer[:(len(l.buffer)+directBlock-1)&-directBlock]
	if l.offset+int64(len(blocks)) > l.size {
		blocks = l.buffer[:cap(l.buffer)]
	}
	if _, err := l.direct.WriteAt(blocks, l.offset); err != nil {
		return err
	}
	l.size = max(l.size, l.offset+int64(len(blocks)))
	if whole := len(l.buffer) & -directBlock; whole > 0 {
		kept := copy(l.buffer, l.buffer[whole:])
		clear(l.buffer[kept:])
		l.buffer, l.offset = l.buffer[:kept], l.offset+int64(whole)
	}
	return nil
}

func (l *directLog) SyncData() error {
	if err := l.flush(); err != nil {
		return err
	}
	return l.File.SyncData()
}

func (l *directLog) Sync() error { return l.SyncData() }

func (l *directLog) Close() error { return errors.Join(l.flush(), l.direct.Close(), l.File.Close()) }
