package server

import (
	"fmt"
	"io"
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/server/resultset"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// The commands that vitess has no name for.
const (
	comRefresh     = 0x07
	comStatistics  = 0x09
	comProcessInfo = 0x0a
	comProcessKill = 0x0c
	comChangeUser  = 0x11
)

// command reads and answers one command. An error ends the connection.
func (c *conn) command() error {
	c.stream.Restart()
	c.betweenCommands = true
	payload, err := c.stream.Read(c.maxPacket())
	if err != nil {
		return err
	}
	f := packet.NewFields(payload)
	code := f.Uint(1)
	switch code {
	case mysql.ComQuit:
		return io.EOF
	case comChangeUser:
		return c.changeUser(&f)
	}
	c.reply.begin(code == mysql.ComStmtExecute)
	if err := c.dispatch(code, &f); err != nil {
		if c.broken != nil {
			return c.broken
		}
		failure := sqlerr.From(err)
		if failure.Fatal {
			return failure
		}
		c.reply.fail(failure)
	}
	return c.stream.Flush()
}

// dispatch writes the reply to a command that succeeds.
func (c *conn) dispatch(code uint64, f *packet.Fields) error {
	switch code {
	case mysql.ComQuery:
		return c.queries(c.decode(f.Rest()))
	case mysql.ComStmtExecute:
		return c.execute(f)
	case mysql.ComPrepare:
		return c.prepare(c.decode(f.Rest()))
	case mysql.ComStmtClose:
		c.statements.close(uint32(f.Uint(4)))
		return nil
	case mysql.ComStmtSendLongData:
		c.takeLongData(f)
		return nil
	case mysql.ComStmtReset:
		return c.acknowledge(c.resetStatement(f))
	case mysql.ComStmtFetch:
		return sqlerr.NoOpenCursor.New(f.Uint(4))
	case mysql.ComPing:
		return c.acknowledge(nil)
	case mysql.ComInitDB:
		return c.acknowledge(c.session.Use(c.decode(f.Rest())))
	case mysql.ComResetConnection:
		c.statements.closeAll()
		return c.acknowledge(c.session.Reset())
	case mysql.ComSetOption:
		return c.setOption(f.Uint(2))
	case mysql.ComFieldList:
		return c.listFields(c.decode(f.Terminated()))
	case comStatistics:
		c.stream.End(append(c.stream.Begin(), c.server.statistics()...))
		return nil
	case comProcessInfo:
		return c.queries("SHOW PROCESSLIST")
	case comProcessKill:
		return c.queries(fmt.Sprint("KILL ", f.Uint(4)))
	case comRefresh:
		return c.queries("FLUSH TABLES")
	}
	return sqlerr.UnknownCommand.New()
}

func (c *conn) acknowledge(err error) error {
	if err == nil {
		c.writeOK(session.Result{}, 0)
	}
	return err
}

// queries runs the statements of one command, and stops at the first that fails.
func (c *conn) queries(text string) error {
	for {
		statement, rest := text, ""
		if c.can(mysql.CapabilityClientMultiStatements) && strings.IndexByte(text, ';') >= 0 {
			statement, rest = c.session.Split(text)
		}
		result, err := c.session.Query(statement, &c.reply)
		if err != nil {
			return err
		}
		if strings.TrimLeft(rest, "; \t\r\n") == "" {
			c.reply.finish(result, 0)
			return nil
		}
		c.reply.finish(result, mysql.ServerMoreResultsExists)
		c.reply.begin(false)
		if text = rest; c.aborted.Load() || c.stream.Err() != nil {
			return sqlerr.QueryInterrupted.New()
		}
	}
}

func (c *conn) setOption(option uint64) error {
	const multiStatementsOn, multiStatementsOff = 0, 1
	switch option {
	case multiStatementsOn:
		c.capabilities |= mysql.CapabilityClientMultiStatements
	case multiStatementsOff:
		c.capabilities &^= mysql.CapabilityClientMultiStatements
	default:
		return sqlerr.UnknownCommand.New()
	}
	c.writeEnd(0)
	return nil
}

// listFields describes a table, which is how the mysql client completes column names.
func (c *conn) listFields(table string) error {
	prepared, err := c.session.Prepare("SELECT * FROM " + syntax.Quote(table))
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, definition := range resultset.NewFormat(prepared.Columns, c.session.ResultCharset()).Definitions {
		c.stream.End(append(append(c.stream.Begin(), definition...), mysql.NullValue))
	}
	c.writeEnd(0)
	return nil
}
