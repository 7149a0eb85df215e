package async

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/observer"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/txn"
)

// rewrite gives pending changes the keys and records of a table's new definition.
type rewrite struct {
	ctx  *sql.Context
	t    *txn.Txn
	pool *observer.Pool

	from, to             *table.Layout
	oldPrefix, newPrefix []byte
	// moved has the key of each pending row, and its new one if it was copied, both without prefixes.
	moved map[string][]byte
	// spares counts the keys made up for old values that have no place of their own.
	spares uint64
}

// Rewriting implements session.Observers.
func (a *Triggers) Rewriting(ctx *sql.Context, old, def *catalog.Table) (session.Rewrite, error) {
	r := &rewrite{
		ctx: ctx, t: session.Of(ctx).Txn, pool: a.pool, from: table.LayoutOf(old), to: table.LayoutOf(def),
		oldPrefix: table.Prefix(old.Primary), newPrefix: table.Prefix(def.Primary), moved: map[string][]byte{},
	}
	source, ids := table.Observers(old)
	if len(ids) == 0 {
		return r, nil
	}
	// This ends the runs in flight, and lets no other begin.
	if err := a.pool.Create(ctx, r.t, source); err != nil {
		return nil, err
	}
	return r, observer.EachPending(ctx, r.t.View().Untracked(), source, func(key []byte) bool {
		r.moved[string(key)] = nil
		return true
	})
}

func (r *rewrite) Copied(oldKey, newKey []byte) {
	oldKey = oldKey[len(r.oldPrefix):]
	if _, pending := r.moved[string(oldKey)]; pending {
		r.moved[string(oldKey)] = bytes.Clone(newKey[len(r.newPrefix):])
	}
}

func (r *rewrite) Finish(convert func(old, current sql.Row) (sql.Row, error)) error {
	if len(r.moved) == 0 {
		return nil
	}
	source, ids := table.Observers(r.from.Table)
	before, after := newRowReader(r.from), newRowReader(r.to)
	return r.pool.Carry(r.ctx, r.t, source, ids, func(key, record []byte) (move observer.Move, err error) {
		if move.Key = r.moved[string(key)]; record == nil {
			return move, nil
		}
		var old, current sql.Row
		if old, err = before.read(record); err == nil && move.Key != nil {
			if record, err = r.copiedRecord(move.Key); err == nil {
				current, err = after.read(record)
			}
		}
		if err != nil {
			return move, err
		}
		if old, err = convert(old, current); err != nil {
			return move, cannotCarry(r.from.Table, err)
		}
		if move.Old, err = r.to.AppendRecord(nil, old); err != nil {
			return move, err
		}
		return move, r.place(&move, old)
	})
}

func (r *rewrite) copiedRecord(key []byte) ([]byte, error) {
	record, _, err := r.t.Written(r.ctx, slices.Concat(r.newPrefix, key))
	return record, err
}

// place finds the key at which an old value waits: its own, unless another row now has that.
func (r *rewrite) place(move *observer.Move, old sql.Row) error {
	r.spares++
	// The old prefix keeps apart the spare keys of two rewrites.
	move.SpareKey = binary.AppendUvarint(append([]byte{table.NoRow}, r.oldPrefix...), r.spares)
	if move.OldKey = move.Key; !r.to.Keyless() {
		move.OldKey = r.to.AppendPrimaryKey(nil, old)
	}
	if move.OldKey == nil {
		move.OldKey = move.SpareKey
	} else if !bytes.Equal(move.OldKey, move.Key) {
		other, err := r.copiedRecord(move.OldKey)
		if other != nil {
			move.OldKey = move.SpareKey
		}
		return err
	}
	return nil
}

func cannotCarry(def *catalog.Table, err error) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err
	}
	refusal := *cause
	refusal.Message = fmt.Sprintf("%s, in an earlier value that the ASYNC triggers of '%s' have yet to handle. "+
		"Try again after WAIT_FOR_TRIGGERS()", refusal.Message, def.Name)
	return &refusal
}
