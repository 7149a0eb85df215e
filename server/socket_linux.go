package server

import (
	"io"
	"iter"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// directSocket reads and writes a non-blocking socket with the fewest system calls.
//
// A net.Conn tries to read before it waits, and after a reply that read finds nothing, since the
// client has yet to answer. It has to try, because each Read forgets whether the socket became
// readable before it. This type stays inside one RawConn.Read for the life of the connection, as a
// coroutine, so nothing is forgotten and it can wait first.
type directSocket struct {
	net.Conn
	fd      uintptr
	wait    func() (uintptr, bool)
	stop    func()
	drained bool // The last read emptied the socket.
	replied bool // There has been a write since.
}

// direct returns the fastest way to use conn. Only the goroutine that reads it may close it.
func direct(conn net.Conn, raw syscall.RawConn) net.Conn {
	s := &directSocket{Conn: conn}
	s.wait, s.stop = iter.Pull(func(yield func(uintptr) bool) {
		_ = raw.Read(func(fd uintptr) bool { return !yield(fd) }) // It fails only once closed.
	})
	var open bool
	if s.fd, open = s.wait(); !open {
		return conn
	}
	return s
}

func (s *directSocket) Read(p []byte) (int, error) {
	mustWait := s.drained && s.replied
	for len(p) > 0 {
		if mustWait {
			if _, open := s.wait(); !open {
				return 0, net.ErrClosed
			}
		}
		n, errno := s.call(unix.SYS_RECVFROM, p, 0)
		switch {
		case errno == unix.EAGAIN || errno == unix.EINTR:
			mustWait = errno == unix.EAGAIN
		case errno != 0:
			return 0, errno
		case n == 0:
			return 0, io.EOF
		default:
			s.drained, s.replied = n < len(p), false
			return n, nil
		}
	}
	return 0, nil
}

func (s *directSocket) Write(p []byte) (int, error) {
	s.replied = true
	n, errno := s.call(unix.SYS_SENDTO, p, unix.MSG_NOSIGNAL)
	if errno != 0 {
		n = 0
	}
	if n == len(p) {
		return n, nil
	}
	rest, err := s.Conn.Write(p[n:])
	return n + rest, err
}

// call does not tell the scheduler, because the socket never blocks.
func (s *directSocket) call(trap uintptr, p []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall6(trap, s.fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
	return int(n), errno
}

func (s *directSocket) Close() error {
	s.stop()
	return s.Conn.Close()
}

// hungUp reports whether the peer has closed its end, without consuming any input.
func hungUp(fd uintptr) bool {
	polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	n, err := unix.Poll(polled, 0)
	return err == nil && n > 0
}
