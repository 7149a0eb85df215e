package operations

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb"
	"github.com/percodb/percodb/tests/harness"
)

// testdata has a store and a backup for each released format. Add one for a new format; never rewrite one.
var newFixture = flag.String("new-fixture", "", "write a store and its backup to testdata under this name")

const (
	fixtureTransfers = 20
	everyType        = `CREATE TABLE sample(name VARCHAR(20) PRIMARY KEY, word CHAR(5) COLLATE utf8mb4_general_ci UNIQUE, n BIGINT UNSIGNED,
		d DECIMAL(20,4), f DOUBLE, day DATE, at DATETIME(6), stamp TIMESTAMP NULL, span TIME(3), y YEAR, e ENUM('a','b'), s SET('x','y'), bits BIT(9),
		raw BLOB, doc JSON, place POINT, body TEXT, twice BIGINT UNSIGNED AS (n DIV 2), CHECK (f > 0), KEY (d DESC, at), KEY (raw(2)), FULLTEXT (body))`
	sampleValues = `INSERT INTO sample VALUES ('Straße', 'é', 18446744073709551615, -1234.5, 0.25, '2024-02-29', '2024-02-29 01:02:03.000004',
		'2001-02-03 04:05:06', '-838:59:58.5', 1999, 'b', 'x,y', 257, 'raw', '{"k": [1, 2.5, null]}', POINT(1, 2), 'percolator paper', DEFAULT)`
	sampleQuery = `SELECT CONCAT_WS('|', name, word, n, d, f, day, at, stamp, span, y, e, s, bits + 0, raw, doc, ST_AsText(place), body, twice, added, double_of(21))
		FROM samples WHERE name = 'STRASSE'`
	sampleText = `Straße|é|18446744073709551615|-1234.5000|0.25|2024-02-29|2024-02-29 01:02:03.000004|2001-02-03 04:05:06|-838:59:58.500|1999|b|x,y|257|raw|` +
		`{"k": [1, 2.5, null]}|POINT(1 2)|percolator paper|9223372036854775807|7|42`
	inUTC = "time_zone='%2B00:00'"
)

func writeFixture(t *testing.T, path string) {
	require.NoDirExists(t, path)
	server := harness.Start(t, inDir(filepath.Join(path, "store")))
	db := server.Database(t, "bank", inUTC)
	createBank(t, db)
	harness.Exec(t, db, everyType, sampleValues, "ALTER TABLE sample ADD added INT DEFAULT 7", "CREATE VIEW samples AS SELECT * FROM sample",
		"CREATE FUNCTION double_of(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n", "SET GLOBAL percodb_observer_workers = 0")
	for range fixtureTransfers {
		require.NoError(t, transfer(db))
	}
	file, err := os.Create(filepath.Join(path, "backup"))
	require.NoError(t, err)
	require.NoError(t, errors.Join(server.Instance.Backup(ctx, file), file.Close(), server.Close()))
}

func TestEarlierFormatsOpenWhole(t *testing.T) {
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture))
	}
	fixtures, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		copied, restored := t.TempDir(), t.TempDir()
		require.NoError(t, os.CopyFS(copied, os.DirFS(filepath.Join(fixture, "store"))))
		file, err := os.Open(filepath.Join(fixture, "backup"))
		require.NoError(t, err)
		_, err = percodb.Restore(ctx, percodb.Options{Dir: restored}, file)
		require.NoError(t, errors.Join(err, file.Close()))
		for _, dir := range []string{copied, restored} {
			report, err := percodb.Check(ctx, percodb.Options{Dir: dir}, func(int, int) {})
			require.NoError(t, err)
			require.Empty(t, report.Faults)
			server := harness.Start(t, inDir(dir))
			require.Equal(t, fixtureTransfers, requireSoundBank(t, server))
			require.Equal(t, sampleText, harness.Value[string](t, server.Database(t, "bank", inUTC), sampleQuery))
		}
	}
}
