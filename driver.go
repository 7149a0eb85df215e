package percodb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/percodb/percodb/sqlengine/syntax"
)

const (
	// Memory is the name to give sql.Open for a database that lives in memory.
	Memory = ":memory:"
	// DefaultDatabase is the database that sql.Open creates and chooses, unless told another.
	DefaultDatabase = "main"
)

func init() { sql.Register("percodb", embeddedDriver{}) }

// Connect returns a pool of connections from within the process. The DSN is go-sql-driver/mysql's,
// without an address, as in "root@/shop?parseTime=true". Arguments, results and errors are that driver's too.
func (i *Instance) Connect(dsn string) (*sql.DB, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	connector, err := i.connector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (i *Instance) connector(config *mysql.Config) (driver.Connector, error) {
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return i.server.Dial() }
	return mysql.NewConnector(config)
}

type embeddedDriver struct{}

// Open is never called by database/sql, which prefers OpenConnector.
func (embeddedDriver) Open(string) (driver.Conn, error) {
	return nil, errors.New("percodb: connections share an instance, so open them through sql.Open")
}

// OpenConnector starts an instance, which closing the sql.DB stops.
func (embeddedDriver) OpenConnector(name string) (driver.Connector, error) {
	opts, config, err := parseName(name)
	if err != nil {
		return nil, fmt.Errorf("percodb: %w", err)
	}
	instance, err := Open(opts)
	if err != nil {
		return nil, fmt.Errorf("percodb: %w", err)
	}
	connector, err := instance.connector(config)
	if err == nil {
		err = ensureDatabase(instance, connector, config)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("percodb: %w", err), instance.Close())
	}
	return ownedInstance{connector, instance}, nil
}

// parseName reads "DIR?parameters". The parameters that are not the instance's are the driver's.
func parseName(name string) (opts Options, config *mysql.Config, err error) {
	dir, query, _ := strings.Cut(name, "?")
	if dir == "" {
		return opts, nil, fmt.Errorf("name a data directory, or %s", Memory)
	}
	if dir != Memory {
		opts.Dir = dir
	}
	own := map[string]string{"database": "", "user": "", "password": "", "listen": "", "socket": ""}
	var others []string
	for parameter := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(parameter, "=")
		if _, ok := own[key]; !ok {
			others = append(others, parameter)
		} else if own[key], err = url.QueryUnescape(value); err != nil {
			return opts, nil, fmt.Errorf("%s is not escaped as in a URL", key)
		}
	}
	if config, err = mysql.ParseDSN("/?" + strings.Join(others, "&")); err != nil {
		return opts, nil, err
	}
	config.User, config.Passwd, config.DBName = cmp.Or(own["user"], "root"), own["password"], cmp.Or(own["database"], DefaultDatabase)
	if opts.Listen, opts.Socket = own["listen"], own["socket"]; config.User == "root" {
		opts.RootPassword = config.Passwd
	}
	return opts, config, nil
}

func ensureDatabase(instance *Instance, connector driver.Connector, config *mysql.Config) error {
	const unknownDatabase = 1049
	conn, err := connector.Connect(context.Background())
	if err == nil {
		return conn.Close()
	}
	if !errors.Is(err, &mysql.MySQLError{Number: unknownDatabase}) {
		return err
	}
	bare := config.Clone()
	bare.DBName = ""
	if connector, err = instance.connector(bare); err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	_, err = db.Exec("CREATE DATABASE " + syntax.Quote(config.DBName))
	return errors.Join(err, db.Close())
}

// ownedInstance is a connector whose Close, which database/sql calls, stops the instance.
type ownedInstance struct {
	driver.Connector
	*Instance
}

func (o ownedInstance) Connect(ctx context.Context) (driver.Conn, error) {
	return o.Connector.Connect(ctx)
}
