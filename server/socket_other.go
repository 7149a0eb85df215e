//go:build !linux

package server

import (
	"net"
	"syscall"
)

func direct(conn net.Conn, _ syscall.RawConn) net.Conn { return conn }

// hungUp reports whether the peer has closed its end, without consuming any input.
func hungUp(fd uintptr) bool {
	n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	return n == 0 && err == nil || err == syscall.ECONNRESET
}
