package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// change is what one statement asks of a table, as parsed. CREATE TABLE is a
// change to a table with nothing in it. As in MySQL, the order of the clauses
// matters only within each list. A change is never modified after parsing,
// because its statement may run again.
type change struct {
	columns     []columnSpec
	tweaks      []columnTweak
	keys        []keySpec
	foreignKeys []catalog.ForeignKey
	checks      []checkSpec

	dropColumns     []string
	dropIndexes     []string
	dropForeignKeys []string
	dropChecks      []string
	// dropConstraints may each name a unique key, a foreign key or a check.
	dropConstraints []string

	indexRenames    []rename
	indexVisibility []toggle
	enforcement     []toggle

	collation sql.CollationID
	// convert gives the collation to the existing columns too.
	convert       bool
	comment       *string
	autoIncrement *uint64
	partitioned   bool
	renameTo      *syntax.ObjectName
	force         bool
}

type rename struct{ from, to string }

type toggle struct {
	name string
	on   bool
}

// columnSpec is a column to add, or the new definition of one.
type columnSpec struct {
	name     string
	declared catalog.TypeSpec
	// null and notNull are both false if neither was said.
	null, notNull bool
	initial       defaultSpec
	// onUpdate is the precision of ON UPDATE CURRENT_TIMESTAMP.
	onUpdate      *int
	generated     *expression
	stored        bool
	autoIncrement bool
	invisible     bool
	comment       string

	// replaces names the column that CHANGE or MODIFY redefines.
	replaces string
	first    bool
	after    string
}

// defaultSpec is a DEFAULT clause.
type defaultSpec struct {
	kind      catalog.DefaultKind
	value     *expression // of a literal or an expression
	precision int         // of CURRENT_TIMESTAMP
	// settled is set instead for a default that comes from the catalog.
	settled string
}

// columnTweak is ALTER COLUMN or RENAME COLUMN. One of its pointers is set.
type columnTweak struct {
	name      string
	renameTo  *string
	initial   *defaultSpec
	invisible *bool
}

const primaryName = "PRIMARY"

// keySpec is an index to add. Its Parts and ID are unset.
type keySpec struct {
	catalog.Index
	primary bool
	// inline keys were written in a column's definition.
	inline bool
	parts  []partSpec
}

// partSpec indexes a column or an expression.
type partSpec struct {
	column     string
	expression *expression
	prefix     int
	descending bool
}

type checkSpec struct {
	name      string
	condition *expression
	enforced  bool
	// column is set if the check was written in a column's definition.
	column string
}
