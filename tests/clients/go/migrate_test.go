package clients

import (
	"testing"
	"testing/fstest"

	"github.com/golang-migrate/migrate/v4"
	_ "github.com/golang-migrate/migrate/v4/database/mysql"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
)

func TestMigrate(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"1_post.up.sql":   "CREATE TABLE post (id SERIAL, title TEXT);\n-- The first post.\nINSERT INTO post (title) VALUES ('Hello; world');\n",
		"1_post.down.sql": "DROP TABLE post;",
		"2_slug.up.sql": `ALTER TABLE post ADD slug VARCHAR(40), ADD INDEX (slug);
			CREATE TRIGGER slugged BEFORE INSERT ON post FOR EACH ROW BEGIN SET NEW.slug = LOWER(NEW.title); END;
			INSERT INTO post (title) VALUES ('Second');
			-- The end.`,
		"2_slug.down.sql": "DROP TRIGGER slugged; ALTER TABLE post DROP slug;",
		"3_bad.up.sql":    "BEGIN; DELETE FROM post; SELECT missing; COMMIT;",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	source, err := iofs.New(files, ".")
	require.NoError(t, err)
	m, err := migrate.NewWithSourceInstance("iofs", source, "mysql://"+dsn(""))
	require.NoError(t, err)
	db := sqlx.MustConnect("mysql", dsn(""))
	slugs := func() (found []string) {
		require.NoError(t, db.Select(&found, "SELECT COALESCE(slug, title) FROM post ORDER BY id"))
		return found
	}

	require.NoError(t, m.Migrate(2))
	require.Equal(t, []string{"Hello; world", "second"}, slugs())
	require.NoError(t, m.Down())
	require.ErrorContains(t, m.Up(), "Unknown column 'missing'")
	version, dirty, err := m.Version()
	require.NoError(t, err)
	require.Equal(t, []any{uint(3), true}, []any{version, dirty})
	require.Len(t, slugs(), 2, "the statements after the failed one must not run")
	sourceErr, databaseErr := m.Close()
	require.NoError(t, sourceErr)
	require.NoError(t, databaseErr)
}
