//go:build !linux

package pebble

import "github.com/cockroachdb/pebble/v2/vfs"

func withDirectLogs(disk vfs.FS) vfs.FS { return disk }
