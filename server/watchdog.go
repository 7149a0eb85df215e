package server

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const watchEvery = 200 * time.Millisecond

// activity tells the watchdog what a connection is doing, for the price of one atomic store.
type activity struct {
	// word has a count of changes above the seconds that the present wait may last, which are zero while working.
	word    atomic.Uint64
	changes uint32

	// These belong to the watchdog.
	seen      uint64
	seenSince time.Time
	abortSeen bool
}

func (a *activity) wait(limit time.Duration) {
	a.changes++
	a.word.Store(uint64(a.changes)<<32 | uint64(uint32(limit/time.Second)))
}

func (a *activity) work() { a.wait(0) }

// watchedSocket records each wait for the network in the connection's activity.
type watchedSocket struct {
	socket io.ReadWriter
	c      *conn
}

func (w watchedSocket) Read(p []byte) (int, error) {
	if w.c.betweenCommands {
		w.c.activity.wait(w.c.settings().WaitTimeout)
	} else {
		w.c.activity.wait(w.c.settings().NetReadTimeout)
	}
	n, err := w.socket.Read(p)
	w.c.betweenCommands = false
	w.c.activity.work()
	return n, err
}

// Write sends a long packet in pieces, so that only a client that has stopped reading times out.
func (w watchedSocket) Write(p []byte) (written int, err error) {
	const piece = 1 << 20
	for n := 0; written < len(p) && err == nil; written += n {
		w.c.activity.wait(w.c.settings().NetWriteTimeout)
		n, err = w.socket.Write(p[written:min(written+piece, len(p))])
	}
	w.c.activity.work()
	return written, err
}

func (s *Server) startWatchdog() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		var conns []*conn
		for tick := time.Tick(watchEvery); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-tick:
				conns = s.snapshot(conns[:0])
				for _, c := range conns {
					c.inspect(now)
				}
				clear(conns)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *conn) inspect(now time.Time) {
	a := &c.activity
	if c.aborted.Load() {
		// The interrupt may have come just before its statement began. And a last reply has had its time.
		if c.abort(); a.abortSeen {
			_ = c.socket.SetWriteDeadline(longAgo)
		}
		a.abortSeen = true
		return
	}
	if deadline := c.loginDeadline.Load(); deadline != nil && now.After(*deadline) {
		c.log().Debug("the client took too long to log in")
		c.abort()
	}
	word := a.word.Load()
	if word != a.seen || a.seenSince.IsZero() {
		a.seen, a.seenSince = word, now
		return
	}
	limit, lasted := time.Duration(uint32(word))*time.Second, now.Sub(a.seenSince)
	switch {
	case limit > 0 && lasted >= limit:
		c.log().Debugf("the client was silent for %v", limit)
		c.abort()
	// A wait is woken by a hang-up, unless that came with the last command, so it is checked only at first.
	case (limit == 0 || lasted < 3*watchEvery) && c.clientLeft():
		c.abort()
	}
}

func (c *conn) clientLeft() (left bool) {
	if c.raw != nil {
		_ = c.raw.Control(func(fd uintptr) { left = hungUp(fd) }) // It fails only once closed.
	}
	return left
}
