package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/server/packet"
	"github.com/percodb/percodb/tests/harness"
)

// The figures are MySQL's.
func TestColumnDefinitions(t *testing.T) {
	type definition struct{ collation, length, code, flags, decimals uint64 }
	const binary, utf8mb4 = 63, 255
	server := harness.Start(t)
	db := server.Database(t, "d", "")
	c := logIn(t, server)
	c.run("USE d")
	for declared, want := range map[string]definition{
		"BOOL":                            {binary, 1, 1, 0, 0},
		"SMALLINT UNSIGNED":               {binary, 5, 2, 0x20, 0},
		"INT(5) ZEROFILL":                 {binary, 5, 3, 0x60, 0},
		"FLOAT(7,3)":                      {binary, 7, 4, 0, 3},
		"DOUBLE":                          {binary, 22, 5, 0, 31},
		"DECIMAL(10,2)":                   {binary, 12, 246, 0, 2},
		"DECIMAL(10) UNSIGNED":            {binary, 10, 246, 0x20, 0},
		"VARCHAR(10) CHARSET latin1":      {utf8mb4, 40, 253, 0, 0},
		"VARCHAR(10) COLLATE utf8mb4_bin": {utf8mb4, 40, 253, 0x80, 0},
		"TEXT":                            {utf8mb4, 262140, 252, 0x10, 0},
		"BLOB":                            {binary, 65535, 252, 0x90, 0},
		"TIMESTAMP":                       {binary, 19, 7, 0x80, 0},
		"TIME(2)":                         {binary, 13, 11, 0x80, 2},
		"BIT(5)":                          {binary, 5, 16, 0x20, 0},
		"SET('a','bb')":                   {utf8mb4, 16, 254, 0x800, 0},
		"JSON":                            {binary, 1<<32 - 1, 245, 0x90, 0},
	} {
		harness.Exec(t, db, "DROP TABLE IF EXISTS t", fmt.Sprintf("CREATE TABLE t (v %s)", declared))
		require.Equal(t, []byte{1}, c.command("\x03SELECT v AS w FROM t AS u"))
		f := packet.NewFields(c.read())
		for _, name := range []string{"def", "d", "u", "t", "w", "v"} {
			require.Equal(t, name, string(f.Counted()))
		}
		f.Length()
		require.Equal(t, want, definition{f.Uint(2), f.Uint(4), f.Uint(1), f.Uint(2), f.Uint(1)}, declared)
		c.read() // The end of the columns.
		c.read() // The end of the rows.
	}
}
