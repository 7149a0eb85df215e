package server

import (
	"io"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// localFile is a file that the client is sending, for LOAD DATA LOCAL. An empty packet ends it.
type localFile struct {
	c      *conn
	unread []byte
	err    error
}

func (c *conn) requestFile(name string) (io.ReadCloser, error) {
	c.stream.End(append(append(c.stream.Begin(), mysql.LocalInfilePacket), value.Encode(c.session.ClientCharset(), []byte(name))...))
	return &localFile{c: c}, c.stream.Flush()
}

func (f *localFile) Read(p []byte) (int, error) {
	if len(f.unread) == 0 && f.err == nil {
		f.unread, f.err = f.c.stream.Read(f.c.maxPacket())
		if f.err != nil {
			// A lost connection must not look like the end of the file.
			f.c.broken, f.unread, f.err = f.err, nil, sqlerr.QueryInterrupted.New()
		} else if len(f.unread) == 0 {
			f.err = io.EOF
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, f.err
}

// Close reads the rest, because the client takes no reply before it has sent it all.
func (f *localFile) Close() error {
	_, err := io.Copy(io.Discard, f)
	return err
}
