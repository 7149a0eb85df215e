package program

import (
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func TestSchedule(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	at := func(text string) time.Time {
		parsed, _ := time.ParseInLocation("2006-01-02 15:04", text, berlin)
		return parsed
	}
	for _, c := range []struct {
		every, unit, ends, now, due string
		more                        bool
	}{
		{"", "", "", "2024-01-31 08:59", "", true},
		{"", "", "", "2024-02-01 00:00", "2024-01-31 09:00", false},
		{"1", "MONTH", "", "2024-03-30 00:00", "2024-02-29 09:00", true},
		{"1", "MONTH", "", "2034-03-31 09:00", "2034-03-31 09:00", true},
		{"1", "DAY", "", "2024-07-01 09:00", "2024-07-01 09:00", true},
		{"'1:30'", "HOUR_MINUTE", "2024-01-31 13:00", "2024-01-31 11:59", "2024-01-31 10:30", true},
		{"'1:30'", "HOUR_MINUTE", "2024-01-31 13:00", "2024-01-31 15:00", "2024-01-31 12:00", false},
	} {
		event := &catalog.Event{Every: c.every, Unit: c.unit, Starts: at("2024-01-31 09:00"), Ends: at(c.ends)}
		due, more := schedule(event, berlin, at(c.now))
		require.True(t, at(c.due).Equal(due), "%v gave %v", c, due)
		require.Equal(t, c.more, more, c)
	}
}

func TestNestingIsBounded(t *testing.T) {
	p := newParser(syntax.NewCursor(strings.Repeat("BEGIN ", 1_000_000), syntax.Mode{}), sql.Collation_Default)
	_, _, err := p.parseBody()
	require.True(t, sqlerr.StackOverrun.Is(err), err)
}

// FuzzTrigger also checks that Split ends a statement where the parser does.
func FuzzTrigger(f *testing.F) {
	f.Add("x ASYNC WITH BACKFILL AFTER INSERT OR UPDATE OF a ON t FOR EACH ROW CALL p(NEW.a, @b)")
	f.Add("x BEFORE UPDATE ON t FOR EACH ROW FOLLOWS y l: BEGIN DECLARE n INT DEFAULT 1; DECLARE c CURSOR FOR SELECT 1; " +
		"DECLARE EXIT HANDLER FOR NOT FOUND RESIGNAL SET MYSQL_ERRNO = 5; REPEAT FETCH c INTO n; UNTIL n END REPEAT; " +
		"CASE n WHEN 1 THEN SET NEW.a = OLD.a, @b = 2; ELSE LEAVE l; END CASE; GET DIAGNOSTICS n = NUMBER; END")
	table := &catalog.Table{Columns: []*catalog.Column{{Name: "a", Type: types.Int32}}}
	f.Fuzz(func(t *testing.T, text string) {
		r := syntax.NewReader(text, syntax.Mode{})
		h := parseTriggerHeader(r)
		trigger := &catalog.Trigger{Timing: h.timing, Events: h.events, UpdateOf: h.updateOf}
		p := newParser(r.Cursor, sql.Collation_Default)
		p.strict = true
		_, stored, err := parseTrigger(p, table, trigger)
		if err != nil || r.Err() != nil {
			return
		}
		_, again, err := parseTrigger(newParser(syntax.NewCursor(stored, syntax.Mode{}), sql.Collation_Default), table, trigger)
		require.NoError(t, err)
		require.Equal(t, stored, again)
		_, rest := syntax.Split("CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW "+stored+";DO 1", syntax.Mode{})
		require.Equal(t, "DO 1", rest)
	})
}
