package catalog

import (
	"encoding/binary"
	"strings"
)

// The catalog's keys:
//
//	c v                                     the stamp of the whole catalog
//	c g                                     never written; see DefinitionsGuardKey
//	c i                                     the sequence of ids
//	c t <id>                                the note of a temporary table
//	c s <shard>                             the stamp of one shard
//	c d <shard> <kind> <len> <scope> <name> a definition
//
// Every change of a definition writes fresh stamps, blindly: so two DDL
// statements do not conflict over them, and equal stamps mean equal contents.
var (
	versionKey   = []byte("cv")
	stampsPrefix = []byte("cs")
)

// shardCount, like name.shard, is part of the stored format.
const shardCount = 64

// stamp is random. A catalog or shard that was never written has the zero stamp.
type stamp [16]byte

type kind byte

const (
	databaseKind  kind = 'd'
	relationKind  kind = 'r' // tables and views, whose names clash
	procedureKind kind = 'p'
	functionKind  kind = 'f'
	eventKind     kind = 'e'
	recordKind    kind = 'o'

	// These live inside a table's definition, but their names are the database's.
	triggerKind    kind = 't'
	foreignKeyKind kind = 'k'
	checkKind      kind = 'c'
)

// name identifies a definition. Its scope is a database, or a record's section.
type name struct {
	kind         kind
	scope, local string
}

func fold(s string) string { return strings.ToLower(s) }

func databaseName(db string) name              { return name{databaseKind, db, ""} }
func relationName(db, table string) name       { return name{relationKind, db, table} }
func foldedName(k kind, db, local string) name { return name{k, db, fold(local)} }

func routineName(k RoutineKind, db, local string) name {
	return foldedName([...]kind{Procedure: procedureKind, Function: functionKind}[k], db, local)
}

func (n name) shard() int {
	hash := uint32(0)
	for _, part := range [...]string{n.scope, n.local} {
		for i := range len(part) {
			hash = hash*31 + uint32(part[i])
		}
	}
	return int(hash % shardCount)
}

func stampKey(shard int) []byte    { return []byte{'c', 's', byte(shard)} }
func shardPrefix(shard int) []byte { return []byte{'c', 'd', byte(shard)} }

func (n name) key() []byte {
	key := make([]byte, 0, 6+len(n.scope)+len(n.local))
	key = append(key, 'c', 'd', byte(n.shard()), byte(n.kind))
	key = binary.AppendUvarint(key, uint64(len(n.scope)))
	return append(append(key, n.scope...), n.local...)
}

func parseKey(key []byte) (name, bool) {
	if len(key) < 5 || key[0] != 'c' || key[1] != 'd' {
		return name{}, false
	}
	length, n := binary.Uvarint(key[4:])
	if n <= 0 || length > uint64(len(key)-4-n) {
		return name{}, false
	}
	rest := string(key[4+n:])
	return name{kind(key[3]), rest[:length], rest[length:]}, true
}

// GuardKey is the key of a table's or view's definition. A writer of rows
// guards it shared, and DDL exclusively.
func GuardKey(db, name string) []byte { return relationName(db, name).key() }

// DatabaseGuardKey is the key of a database's definition. Whoever creates
// something in the database guards it shared, and DROP DATABASE exclusively.
func DatabaseGuardKey(db string) []byte { return databaseName(db).key() }

// GuardedRelation undoes GuardKey.
func GuardedRelation(key []byte) (db, name string, ok bool) {
	n, ok := parseKey(key)
	return n.scope, n.local, ok && n.kind == relationKind
}

// DefinitionsGuardKey is guarded shared by all DDL, so that one lock can stop it.
var DefinitionsGuardKey = []byte("cg")
