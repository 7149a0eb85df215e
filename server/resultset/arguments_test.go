package resultset

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/value"
)

var argumentCases = []struct {
	code           byte
	unsigned       bool
	wire           string
	class, spelled string
}{
	{mysql.TypeTiny, false, "\xff", "bigint", "-1"},
	{mysql.TypeTiny, true, "\xff", "bigint unsigned", "255"},
	{mysql.TypeShort, false, "\x00\x80", "bigint", "-32768"},
	{mysql.TypeFloat, false, "\x00\x00\xc0\x3f", "double", "1.5"},
	{mysql.TypeFloat, false, "\x00\x00\xc0\x7f", "varchar", "NaN"},
	{mysql.TypeNewDecimal, false, "\x05-1.50", "decimal", "-1.50"},
	{mysql.TypeNewDecimal, false, "\x071e99999", "varchar", "1e99999"},
	{mysql.TypeDate, false, "\x04\xe8\x07\x02\x1d", "datetime", "2024-02-29 00:00:00"},
	{mysql.TypeDate, false, "\x04\xe7\x07\x02\x1d", "varchar", "2023-02-29 00:00:00.000000"},
	{mysql.TypeDateTime, false, "\x0b\xe8\x07\x02\x1d\x17\x3b\x3a\x01\x00\x00\x00", "datetime", "2024-02-29 23:59:58.000001"},
	{mysql.TypeTime, false, "\x08\x01\x01\x00\x00\x00\x02\x03\x04", "time", "-26:03:04"},
	{mysql.TypeTime, false, "\x00", "time", "00:00:00"},
	{mysql.TypeString, false, "\x02é", "varchar", "é"},
	{mysql.TypeString, false, "\x01\xe9", "varbinary", "\xe9"},
	{mysql.TypeBlob, false, "\x00", "varbinary", ""},
}

func TestArguments(t *testing.T) {
	for _, c := range argumentCases {
		f := packet.NewFields([]byte(c.wire))
		v := ArgumentType{c.code, c.unsigned}.Read(&f, sql.CharacterSet_utf8mb4)
		require.True(t, f.Empty() && !f.Malformed(), "%q", c.wire)
		require.Regexp(t, "^"+c.class+`(\(|$)`, value.TypeOf(v).String(), "%q", c.wire)
		spelled, err := value.String(value.TypeOf(v), v)
		require.NoError(t, err)
		require.Equal(t, c.spelled, spelled)
	}
}

// FuzzArgument checks that whatever a client sends survives being sent back as a column.
func FuzzArgument(f *testing.F) {
	for _, c := range argumentCases {
		f.Add(c.code, c.unsigned, []byte(c.wire))
	}
	f.Fuzz(func(t *testing.T, code byte, unsigned bool, wire []byte) {
		fields := packet.NewFields(wire)
		v := ArgumentType{code, unsigned}.Read(&fields, sql.CharacterSet_utf8mb4)
		if v == nil {
			return
		}
		typ := value.TypeOf(v)
		format := NewFormat([]session.Column{{Type: typ}}, sql.CharacterSet_utf8mb4)
		row, err := format.AppendBinary(nil, sql.Row{v})
		require.NoError(t, err)
		fields = packet.NewFields(row[2:])
		again := ArgumentType{format.columns[0].code, format.columns[0].flags&flagUnsigned != 0}.Read(&fields, sql.CharacterSet_utf8mb4)
		want, err := value.String(typ, v)
		require.NoError(t, err)
		got, err := value.String(typ, again)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
