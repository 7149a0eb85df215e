// Package catalog keeps the definitions of databases, tables, views and stored
// programs in the store, under the same transactions as rows.
//
// Invariants:
//   - A Catalog, and every definition in it, is immutable.
//   - A Catalog is exactly what one snapshot of the store holds.
//   - An id is never given out twice, so the rows of a dropped table can wait for GC.
package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// Catalog is every definition as of one version.
type Catalog struct {
	version stamp
	shards  [shardCount]*shard
}

// shard holds the definitions whose keys hash alike. Catalogs share the shards
// that did not change between them, so a reload costs a fraction of the whole.
type shard struct {
	stamp   stamp
	entries map[name]entry

	// What follows is derived from entries.
	tables     map[uint64]*Table
	references map[name][]Reference
	owners     map[name]*Table // by the name of a trigger or constraint
}

type entry struct {
	stored     []byte
	definition any
}

var emptyShard = newShard(stamp{}, nil)

func newShard(at stamp, entries map[name]entry) *shard {
	s := &shard{stamp: at, entries: entries, tables: map[uint64]*Table{}, references: map[name][]Reference{}, owners: map[name]*Table{}}
	for _, e := range entries {
		t, ok := e.definition.(*Table)
		if !ok {
			continue
		}
		s.tables[t.ID] = t
		for _, fk := range t.ForeignKeys {
			parent := relationName(fk.ParentDatabase, fk.ParentTable)
			s.references[parent] = append(s.references[parent], Reference{Child: t, Key: fk})
		}
		for _, n := range t.ownedNames() {
			s.owners[n] = t
		}
	}
	return s
}

// ownedNames returns the names of t's triggers and constraints.
func (t *Table) ownedNames() (names []name) {
	for _, fk := range t.ForeignKeys {
		names = append(names, foldedName(foreignKeyKind, t.Database, fk.Name))
	}
	for _, check := range t.Checks {
		names = append(names, foldedName(checkKind, t.Database, check.Name))
	}
	for _, trigger := range t.Triggers {
		names = append(names, foldedName(triggerKind, t.Database, trigger.Name))
	}
	return names
}

// Empty returns the catalog of a new store.
func Empty() *Catalog {
	c := &Catalog{}
	for i := range c.shards {
		c.shards[i] = emptyShard
	}
	return c
}

func find[T any](c *Catalog, n name) (T, bool) {
	definition, ok := c.shards[n.shard()].entries[n].definition.(T)
	return definition, ok
}

// list returns the definitions of type T in one scope, or in all if scope is
// empty, ordered by scope and name.
func list[T any](c *Catalog, scope string) []T {
	var names []name
	for _, s := range c.shards {
		for n, e := range s.entries {
			if _, ok := e.definition.(T); ok && (scope == "" || n.scope == scope) {
				names = append(names, n)
			}
		}
	}
	slices.SortFunc(names, func(a, b name) int {
		return cmp.Or(strings.Compare(a.scope, b.scope), strings.Compare(a.local, b.local), cmp.Compare(a.kind, b.kind))
	})
	definitions := make([]T, len(names))
	for i, n := range names {
		definitions[i], _ = find[T](c, n)
	}
	return definitions
}

// Database returns the named database.
func (c *Catalog) Database(name string) (*Database, bool) {
	return find[*Database](c, databaseName(name))
}

// Databases returns all databases, by name.
func (c *Catalog) Databases() []*Database { return list[*Database](c, "") }

// Table returns the named base table.
func (c *Catalog) Table(db, name string) (*Table, bool) {
	return find[*Table](c, relationName(db, name))
}

// Tables returns the base tables of db, or of all databases if db is empty, by name.
func (c *Catalog) Tables(db string) []*Table { return list[*Table](c, db) }

// TableByID returns the table with this id.
func (c *Catalog) TableByID(id uint64) (*Table, bool) {
	for _, s := range c.shards {
		if t, ok := s.tables[id]; ok {
			return t, true
		}
	}
	return nil, false
}

// View returns the named view.
func (c *Catalog) View(db, name string) (*View, bool) { return find[*View](c, relationName(db, name)) }

// Views returns the views of db, or of all databases if db is empty, by name.
func (c *Catalog) Views(db string) []*View { return list[*View](c, db) }

// HasRelation reports whether a table or view has this name.
func (c *Catalog) HasRelation(db, name string) bool {
	_, ok := find[any](c, relationName(db, name))
	return ok
}

// Routine returns the named procedure or function.
func (c *Catalog) Routine(kind RoutineKind, db, name string) (*Routine, bool) {
	return find[*Routine](c, routineName(kind, db, name))
}

// Routines returns the routines of db, or of all databases if db is empty, by name.
func (c *Catalog) Routines(db string) []*Routine { return list[*Routine](c, db) }

// Event returns the named event.
func (c *Catalog) Event(db, name string) (*Event, bool) {
	return find[*Event](c, foldedName(eventKind, db, name))
}

// Events returns the events of db, or of all databases if db is empty, by name.
func (c *Catalog) Events(db string) []*Event { return list[*Event](c, db) }

// Record returns the value of one record.
func (c *Catalog) Record(section, recordName string) ([]byte, bool) {
	if r, ok := find[*Record](c, name{recordKind, section, recordName}); ok {
		return r.Value, true
	}
	return nil, false
}

// Records returns the records of a section, by name.
func (c *Catalog) Records(section string) []*Record { return list[*Record](c, section) }

// Referencing returns the foreign keys that point at t, its own included.
func (c *Catalog) Referencing(t *Table) []Reference {
	if t.Temporary {
		return nil
	}
	var references []Reference
	for _, s := range c.shards {
		references = append(references, s.references[relationName(t.Database, t.Name)]...)
	}
	slices.SortFunc(references, func(a, b Reference) int {
		return cmp.Or(strings.Compare(a.Child.Database, b.Child.Database), strings.Compare(a.Key.Name, b.Key.Name))
	})
	return references
}

func (c *Catalog) owner(n name) (*Table, bool) {
	for _, s := range c.shards {
		if t, ok := s.owners[n]; ok {
			return t, true
		}
	}
	return nil, false
}

// Trigger returns the named trigger and its table.
func (c *Catalog) Trigger(db, name string) (*Table, *Trigger, bool) {
	t, ok := c.owner(foldedName(triggerKind, db, name))
	if !ok {
		return nil, nil, false
	}
	i := slices.IndexFunc(t.Triggers, func(trigger *Trigger) bool { return fold(trigger.Name) == fold(name) })
	return t, t.Triggers[i], true
}

// ForeignKeyOwner returns the table in db that has a foreign key of this name.
func (c *Catalog) ForeignKeyOwner(db, name string) (*Table, bool) {
	return c.owner(foldedName(foreignKeyKind, db, name))
}

// CheckOwner returns the table in db that has a CHECK constraint of this name.
func (c *Catalog) CheckOwner(db, name string) (*Table, bool) {
	return c.owner(foldedName(checkKind, db, name))
}
