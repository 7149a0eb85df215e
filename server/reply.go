package server

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/server/resultset"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// The status flags that vitess has no name for.
const (
	statusNoBackslashEscapes  = 0x0200
	statusOutParameters       = 0x1000
	statusReadOnlyTransaction = 0x2000
)

// reply is the session.Sink that writes one statement's results to the client.
type reply struct {
	*conn
	binary bool
	format *resultset.Format // Set between Columns and EndRows.
	start  packet.Mark       // Where that result set begins.
	// ended means that a result set lacks only its last packet, which has to say whether another follows.
	ended bool
	// setStatus is what the status of the latest result set adds to the session's.
	setStatus uint16
}

func (r *reply) begin(binary bool) { r.binary, r.format, r.ended = binary, nil, false }

// Columns implements session.Sink.
func (r *reply) Columns(columns []session.Column) error {
	r.endEarlierResult()
	if r.setStatus = 0; len(columns) > 0 && columns[0].OutParameter {
		r.setStatus = statusOutParameters
	}
	r.start, r.format = r.stream.Mark(), r.server.formats.Format(columns, r.session.ResultCharset())
	r.stream.End(packet.AppendLength(r.stream.Begin(), uint64(len(columns))))
	r.writeDefinitions(r.format.Definitions, r.setStatus)
	return r.stream.Err()
}

// Row implements session.Sink.
func (r *reply) Row(row sql.Row) (err error) {
	p := r.stream.Begin()
	if r.binary {
		p, err = r.format.AppendBinary(p, row)
	} else {
		p, err = r.format.AppendText(p, row)
	}
	if err != nil {
		return err
	}
	r.stream.End(p)
	return r.stream.Err()
}

// EndRows implements session.Sink.
func (r *reply) EndRows() error {
	r.format, r.ended = nil, true
	return nil
}

// endEarlierResult closes a result set that is not the statement's last. One that was cut short,
// by an error that a stored program handled, is taken back if it can be.
func (r *reply) endEarlierResult() {
	if r.ended || r.format != nil && !r.stream.Retract(r.start) {
		r.writeEnd(mysql.ServerMoreResultsExists | r.setStatus)
	}
	r.format, r.ended = nil, false
}

func (r *reply) finish(result session.Result, flags uint16) {
	if result.Rows {
		r.writeEnd(flags)
		return
	}
	r.endEarlierResult()
	r.writeOK(result, flags)
}

// fail sends an error in place of the unfinished result set, or in place of its next row.
func (r *reply) fail(err *sqlerr.Error) {
	if r.format != nil {
		r.stream.Retract(r.start)
		r.format = nil
	}
	r.endEarlierResult()
	r.writeError(err)
}

func (c *conn) status(flags uint16) (_, warnings uint64) {
	s := c.session.Status()
	if s.InTransaction {
		flags |= mysql.ServerInTransaction
		if s.ReadOnly {
			flags |= statusReadOnlyTransaction
		}
	}
	if s.Autocommit {
		flags |= mysql.ServerStatusAutocommit
	}
	if s.NoBackslashEscapes {
		flags |= statusNoBackslashEscapes
	}
	return uint64(flags), uint64(s.Warnings)
}

func (c *conn) writeOK(result session.Result, flags uint16) {
	c.writeOutcome(mysql.OKPacket, result, flags)
}

func (c *conn) writeOutcome(header byte, result session.Result, flags uint16) {
	status, warnings := c.status(flags)
	p := packet.AppendLength(packet.AppendLength(append(c.stream.Begin(), header), result.Affected), result.InsertID)
	p = packet.AppendUint(packet.AppendUint(p, status, 2), warnings, 2)
	if result.Info != "" {
		p = packet.AppendString(p, result.Info)
	}
	c.stream.End(p)
}

// writeEnd ends a list of rows.
func (c *conn) writeEnd(flags uint16) {
	if c.can(mysql.CapabilityClientDeprecateEOF) {
		c.writeOutcome(mysql.EOFPacket, session.Result{}, flags)
		return
	}
	status, warnings := c.status(flags)
	c.stream.End(packet.AppendUint(packet.AppendUint(append(c.stream.Begin(), mysql.EOFPacket), warnings, 2), status, 2))
}

func (c *conn) writeDefinitions(definitions [][]byte, flags uint16) {
	for _, definition := range definitions {
		c.stream.Write(definition...)
	}
	if len(definitions) > 0 && !c.can(mysql.CapabilityClientDeprecateEOF) {
		c.writeEnd(flags)
	}
}

func (c *conn) writeError(err *sqlerr.Error) {
	p := packet.AppendUint(append(c.stream.Begin(), mysql.ErrPacket), uint64(err.Number), 2)
	if c.can(mysql.CapabilityClientProtocol41) {
		p = append(append(p, '#'), err.State...)
	}
	message := []byte(err.Message)
	if c.session != nil {
		message = value.Encode(c.session.ResultCharset(), message)
	}
	c.stream.End(append(p, message...))
}
