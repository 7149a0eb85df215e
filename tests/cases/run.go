package cases

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"
)

const (
	noRows      = "(none)"
	stillWaits  = 500 * time.Millisecond
	repeatFor   = 10 * time.Second
	repeatEvery = 20 * time.Millisecond
)

type run struct {
	servers []*driver.Config
	clients map[byte]*client
	waiting map[byte]chan answer
}

// Run runs the case in a new database of the server at dsn, and returns its first wrong answer.
// Given the nodes of a cluster, it gives them its connections in turn.
func (c *Case) Run(dsns ...string) (err error) {
	servers := make([]*driver.Config, len(dsns))
	for i, dsn := range dsns {
		if servers[i], err = driver.ParseDSN(dsn); err != nil {
			return err
		}
	}
	config := servers[0]
	admin, err := dial(config)
	if err != nil {
		return err
	}
	defer admin.conn.Close()
	config.DBName = fmt.Sprintf("case_%016x", rand.Uint64())
	if got := admin.ask("CREATE DATABASE " + config.DBName); got.code != 0 {
		return fmt.Errorf("CREATE DATABASE: %v", got)
	}
	for _, server := range servers {
		server.DBName = config.DBName
	}
	r := run{servers, map[byte]*client{}, map[byte]chan answer{}}
	for _, s := range c.steps {
		if err = r.perform(s); err != nil {
			err = fmt.Errorf("line %d: %c%c %.300s\n%w", s.line, s.who, s.mode, s.sql, err)
			break
		}
	}
	for _, open := range r.clients {
		open.conn.Close()
	}
	if got := admin.ask("DROP DATABASE IF EXISTS " + config.DBName); got.code != 0 && err == nil {
		return fmt.Errorf("DROP DATABASE: %v", got)
	}
	return err
}

func (r *run) perform(s step) error {
	reply, waits := r.waiting[s.who]
	if waits != (s.mode == modeCollect) {
		return errors.New("each & needs a < as its connection's next step")
	}
	if s.mode == modeLogin {
		return r.login(s)
	}
	c, err := r.client(s.who)
	if err != nil {
		return err
	}
	switch s.mode {
	case modeSend:
		return r.send(c, s)
	case modeCollect:
		delete(r.waiting, s.who)
		return s.check(<-reply)
	case modeRepeat:
		for deadline := time.Now().Add(repeatFor); time.Now().Before(deadline); time.Sleep(repeatEvery) {
			if s.check(c.ask(s.sql)) == nil {
				return nil
			}
		}
	}
	return s.check(c.ask(s.sql))
}

func (r *run) serverOf(who byte) *driver.Config { return r.servers[int(who)%len(r.servers)] }

func (r *run) client(who byte) (*client, error) {
	if c, ok := r.clients[who]; ok {
		return c, nil
	}
	c, err := dial(r.serverOf(who))
	if err == nil {
		r.clients[who] = c
	}
	return c, err
}

func (r *run) login(s step) error {
	account := r.serverOf(s.who).Clone()
	account.User, account.Passwd, _ = strings.Cut(s.sql, " ")
	account.DBName = ""
	c, err := dial(account)
	if err != nil {
		return s.check(failure(err))
	}
	if old, ok := r.clients[s.who]; ok {
		old.conn.Close()
	}
	r.clients[s.who] = c
	return s.check(answer{})
}

func (r *run) send(c *client, s step) error {
	reply := make(chan answer, 1)
	go func() { reply <- c.ask(s.sql) }()
	select {
	case got := <-reply:
		return fmt.Errorf("did not wait, and got %v", got)
	case <-time.After(stillWaits):
		r.waiting[s.who] = reply
		return nil
	}
}

func (s *step) check(got answer) error {
	if s.errors != nil {
		fromServer := got.code != 0 && (got.code < 2000 || got.code >= 3000)
		if slices.Contains(s.errors, strconv.Itoa(got.code)) || fromServer && s.errors[0] == "any" {
			return nil
		}
		return fmt.Errorf("want error %s, got %v", strings.Join(s.errors, " or "), got)
	}
	if got.code != 0 {
		return fmt.Errorf("want success, got %v", got)
	}
	if got.rows == nil {
		got.rows = []string{noRows}
	}
	// A value may hold a line break, which a script spells as the start of another row.
	if s.rows != nil && strings.Join(s.rows, "\n") != strings.Join(got.rows, "\n") {
		return fmt.Errorf("want%sgot%v", showRows(s.rows), got)
	}
	if s.affected != nil && *s.affected != got.affected {
		return fmt.Errorf("want %d rows affected, got %d", *s.affected, got.affected)
	}
	return nil
}
