package server

import (
	"math"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/server/resultset"
	"github.com/percodb/percodb/sqlengine"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// longDataPackets is how many times max_allowed_packet one connection may hold in arguments sent ahead.
const longDataPackets = 4

var parameterDefinition = resultset.NewFormat(
	[]session.Column{{Name: "?", Type: types.MustCreateBinary(sqltypes.VarBinary, 0), Nullable: true}}, sql.CharacterSet_utf8mb4).Definitions

// statement is a prepared statement, with what the protocol remembers between its executions.
type statement struct {
	*sqlengine.Prepared
	types       []resultset.ArgumentType // Empty until the client has sent them.
	longData    map[int][]byte
	longDataErr error // Sending long data has no reply, so its error waits for the execution.
}

// statements are one connection's prepared statements.
type statements struct {
	byID         map[uint32]*statement
	lastID       uint32
	longDataSize int
	args         []any // Reused by each execution.
}

func (s *statements) add(prepared *sqlengine.Prepared) uint32 {
	if s.byID == nil {
		s.byID = map[uint32]*statement{}
	}
	for s.lastID++; s.lastID == 0 || s.byID[s.lastID] != nil; {
		s.lastID++
	}
	s.byID[s.lastID] = &statement{Prepared: prepared}
	return s.lastID
}

func (s *statements) find(f *packet.Fields, command string) (*statement, error) {
	id := f.Uint(4)
	if found := s.byID[uint32(id)]; found != nil {
		return found, nil
	}
	return nil, sqlerr.UnknownStatementHandler.New(strconv.FormatUint(id, 10), command)
}

func (s *statements) dropLongData(st *statement) {
	for _, data := range st.longData {
		s.longDataSize -= len(data)
	}
	st.longData, st.longDataErr = nil, nil
}

func (s *statements) close(id uint32) {
	if st := s.byID[id]; st != nil {
		s.dropLongData(st)
		st.Close()
		delete(s.byID, id)
	}
}

func (s *statements) closeAll() {
	for id := range s.byID {
		s.close(id)
	}
}

func (c *conn) prepare(text string) error {
	prepared, err := c.session.Prepare(text)
	if err != nil {
		return err
	}
	params, columns := prepared.NumParams, prepared.Columns
	var definitions [][]byte
	if len(columns) > 0 && len(columns) <= math.MaxUint16 {
		definitions = c.server.formats.Format(columns, c.session.ResultCharset()).Definitions
	}
	p := packet.AppendUint(append(c.stream.Begin(), mysql.OKPacket), uint64(c.statements.add(prepared)), 4)
	p = packet.AppendUint(packet.AppendUint(p, uint64(len(definitions)), 2), uint64(params), 2)
	c.stream.End(append(p, 0, 0, 0))
	c.writeDefinitions(slices.Repeat(parameterDefinition, params), 0)
	c.writeDefinitions(definitions, 0)
	return nil
}

// execute sends the rows at once even if the client asks for a cursor, as the protocol allows.
func (c *conn) execute(f *packet.Fields) error {
	const cursorAndIterations = 5
	st, err := c.statements.find(f, "mysqld_stmt_execute")
	if err != nil {
		return err
	}
	f.Bytes(cursorAndIterations)
	args, err := st.readArguments(c.statements.args[:0], f, c.session.ClientCharset())
	if c.statements.args = args; st.longData != nil || st.longDataErr != nil {
		c.statements.dropLongData(st)
	}
	defer clear(args)
	if err != nil {
		return err
	}
	result, err := c.session.Execute(st.Prepared, args, &c.reply)
	if err == nil {
		c.reply.finish(result, 0)
	}
	return err
}

func (st *statement) readArguments(args []any, f *packet.Fields, charset sql.CharacterSetID) ([]any, error) {
	const unsignedFlag = 0x80
	n := st.NumParams
	if n == 0 || st.longDataErr != nil {
		return args, st.longDataErr
	}
	nulls := f.Bytes(uint64(n+7) / 8)
	if typesFollow := f.Uint(1) != 0; typesFollow {
		st.types = slices.Grow(st.types[:0], n)
		for range n {
			st.types = append(st.types, resultset.ArgumentType{Code: byte(f.Uint(1)), Unsigned: f.Uint(1)&unsignedFlag != 0})
		}
	}
	if f.Malformed() || len(st.types) == 0 {
		st.types = nil
		return args, sqlerr.MalformedPacket.New()
	}
	for i, typ := range st.types {
		var arg any
		if data, sentAhead := st.longData[i]; sentAhead {
			arg = typ.FromBytes(data, charset)
		} else if nulls[i/8]&(1<<(i%8)) == 0 {
			arg = typ.Read(f, charset)
		}
		args = append(args, arg)
	}
	if f.Malformed() {
		return args, sqlerr.MalformedPacket.New()
	}
	return args, nil
}

func (c *conn) takeLongData(f *packet.Fields) {
	st, err := c.statements.find(f, "")
	if err != nil || st.longDataErr != nil {
		return
	}
	index, data, limit := int(f.Uint(2)), f.Rest(), c.maxPacket()
	switch {
	case f.Malformed() || index >= st.NumParams:
		st.longDataErr = sqlerr.WrongArguments.New("mysqld_stmt_send_long_data")
	case len(st.longData[index])+len(data) > limit || c.statements.longDataSize+len(data) > longDataPackets*limit:
		st.longDataErr = sqlerr.Unknown.New("Parameter of prepared statement which is set through " +
			"mysql_send_long_data() is longer than 'max_allowed_packet' bytes")
	default:
		if st.longData == nil {
			st.longData = map[int][]byte{}
		}
		st.longData[index] = append(st.longData[index], data...)
		c.statements.longDataSize += len(data)
	}
}

func (c *conn) resetStatement(f *packet.Fields) error {
	st, err := c.statements.find(f, "mysqld_stmt_reset")
	if err == nil {
		c.statements.dropLongData(st)
	}
	return err
}
