package pebble

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

func TestALogHoldsWhatWasSynced(t *testing.T) {
	disk, r := withDirectLogs(vfs.Default), rand.New(rand.NewPCG(1, 2))
	first, second := filepath.Join(t.TempDir(), "1.log"), filepath.Join(t.TempDir(), "2.log")
	fill := func(log vfs.File, path string, writes int) (rest []byte) {
		var want []byte
		for i := range writes {
			piece := bytes.Repeat([]byte{byte(1 + r.IntN(255))}, r.IntN(1<<r.IntN(20)))
			want = append(want, piece...)
			_, err := log.Write(piece)
			require.NoError(t, err)
			if r.IntN(2) == 0 || i == writes-1 {
				require.NoError(t, log.SyncData())
				got, err := os.ReadFile(path)
				require.NoError(t, err)
				require.True(t, bytes.HasPrefix(got, want), "after write %d", i)
				rest = got[len(want):]
			}
		}
		require.NoError(t, log.Close())
		return rest
	}
	log, err := disk.Create(first, vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	require.Empty(t, bytes.Trim(fill(log, first, 80), "\x00"))
	log, err = disk.ReuseForWrite(first, second, vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	fill(log, second, 120)
}
