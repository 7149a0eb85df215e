package clients

import (
	"database/sql"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
)

func TestSqlx(t *testing.T) {
	type reading struct {
		Station string
		Taken   time.Time
		Celsius sql.NullFloat64
	}
	db := sqlx.MustConnect("mysql", dsn(""))
	db.MustExec("CREATE TABLE reading (station VARCHAR(10), taken DATETIME, celsius DOUBLE, PRIMARY KEY (station, taken))")
	noon := time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)
	readings := []reading{{"east", noon, sql.NullFloat64{Float64: -1.5, Valid: true}}, {"north", noon, sql.NullFloat64{}}, {"west", noon, sql.NullFloat64{}}}

	tx := db.MustBegin()
	_, err := tx.NamedExec("INSERT INTO reading (station, taken, celsius) VALUES (:station, :taken, :celsius)", readings)
	require.NoError(t, err)
	require.NoError(t, tx.Commit())

	query, args, err := sqlx.In("SELECT * FROM reading WHERE station IN (?) AND taken = ? ORDER BY station", []string{"NORTH", "east"}, noon)
	require.NoError(t, err)
	var found []reading
	require.NoError(t, db.Select(&found, query, args...))
	require.Equal(t, readings[:2], found)

	summary := map[string]any{}
	require.NoError(t, db.QueryRowx("SELECT COUNT(celsius) AS known, MIN(celsius) AS low FROM reading WHERE taken < ?", time.Now()).MapScan(summary))
	require.Equal(t, map[string]any{"known": int64(1), "low": -1.5}, summary)
}
