package cases

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/vttls"
	driver "github.com/go-sql-driver/mysql"
)

const answerTimeout = 30 * time.Second

// client uses vitess's connection, because it hands over each value as the server spelled it.
type client struct{ conn *mysql.Conn }

// answer is the first result of a statement, or the error that ended it.
type answer struct {
	rows     []string
	affected uint64
	code     int
	message  string
}

func failure(err error) answer {
	if e, ok := errors.AsType[*mysql.SQLError](err); ok {
		return answer{code: e.Num, message: e.Message}
	}
	return answer{code: mysql.CRUnknownError, message: err.Error()}
}

func dial(dsn *driver.Config) (*client, error) {
	params := mysql.ConnParams{Uname: dsn.User, Pass: dsn.Passwd, DbName: dsn.DBName, Charset: "utf8mb4", SslMode: vttls.Disabled}
	if dsn.Net == "unix" {
		params.UnixSocket = dsn.Addr
	} else {
		address, err := net.ResolveTCPAddr("tcp", dsn.Addr)
		if err != nil {
			return nil, err
		}
		params.Host, params.Port = address.IP.String(), address.Port
	}
	conn, err := mysql.Connect(context.Background(), &params)
	if err != nil {
		return nil, err
	}
	c := &client{conn}
	// The library's handshake can only ask for utf8mb4_general_ci.
	if got := c.ask("SET NAMES utf8mb4"); got.code != 0 {
		conn.Close()
		return nil, errors.New(got.String())
	}
	return c, nil
}

func (c *client) ask(sql string) answer {
	ctx := context.Background()
	if err := c.conn.Conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return failure(err)
	}
	result, status, err := c.conn.ExecuteFetchMulti(ctx, sql, math.MaxInt, true)
	for err == nil && status&mysql.ServerMoreResultsExists != 0 {
		_, status, _, err = c.conn.ReadQueryResult(ctx, math.MaxInt, true)
	}
	if err != nil {
		return failure(err)
	}
	got := answer{affected: result.RowsAffected}
	for _, row := range result.Rows {
		values := make([]string, len(row))
		for i, v := range row {
			values[i] = show(v)
		}
		got.rows = append(got.rows, strings.Join(values, "|"))
	}
	return got
}

// show spells a byte that is not UTF-8 as \xNN.
func show(v sqltypes.Value) string {
	if v.IsNull() {
		return "NULL"
	}
	var text []byte
	for rest := v.Raw(); len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, `\x%02x`, rest[0])
		} else {
			text = append(text, rest[:size]...)
		}
		rest = rest[size:]
	}
	return string(text)
}

func (a answer) String() string {
	if a.code != 0 {
		return "error " + strconv.Itoa(a.code) + " " + a.message
	}
	return showRows(a.rows)
}

func showRows(rows []string) string {
	const most = 40
	if len(rows) == 0 {
		return noRows
	}
	return "\n= " + strings.Join(rows[:min(len(rows), most)], "\n= ") + "\n"
}
