package percodb

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// listen opens the TCP listener and then the Unix one. It returns those that it opened, even with an error.
func listen(opts Options) (listeners []net.Listener, err error) {
	if opts.Listen != "" {
		listener, err := net.Listen("tcp", opts.Listen)
		if err != nil {
			return nil, err
		}
		listeners = append(listeners, listener)
	}
	if opts.Socket == "" {
		return listeners, nil
	}
	listener, err := net.Listen("unix", opts.Socket)
	if errors.Is(err, syscall.EADDRINUSE) && abandoned(opts.Socket) && os.Remove(opts.Socket) == nil {
		listener, err = net.Listen("unix", opts.Socket)
	}
	if err != nil {
		return listeners, err
	}
	// As on loopback, any local user may connect, and accounts decide the rest.
	return append(listeners, listener), os.Chmod(opts.Socket, 0o666)
}

// abandoned reports whether path is a socket that a killed server left behind.
func abandoned(path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
