package access

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// change is a parsed statement that changes accounts. It may run again after a conflict.
type change func(*edit) error

// edit gathers a statement's changes, which are stored only if it succeeds.
type edit struct {
	*session.Session
	actor     *rights
	directory *directory
	// changed holds nil for a dropped account.
	changed map[catalog.Account]*account
}

func (c change) apply(ctx *sql.Context) error {
	s := session.Of(ctx)
	e := &edit{Session: s, actor: rightsOf(s), changed: map[catalog.Account]*account{}}
	var err error
	if e.directory, err = e.actor.directory.owner.at(s.Catalog); err != nil {
		return err
	}
	if err := c(e); err != nil || len(e.changed) == 0 {
		return err
	}
	return store(ctx, catalog.NewEditor(s.Services.DB, s.Txn), e.changed)
}

func (e *edit) find(id catalog.Account) *account {
	if a, ok := e.changed[id]; ok {
		return a
	}
	return e.directory.find(id)
}

func (e *edit) exists(id catalog.Account) bool { return e.find(id) != nil }

// writable returns the edit's own copy of an account that exists.
func (e *edit) writable(id catalog.Account) *account {
	if e.changed[id] == nil || e.changed[id].Dynamic == nil {
		e.changed[id] = e.find(id).clone()
	}
	return e.changed[id]
}

// open returns an account that the actor means to change, or nil if there is none.
func (e *edit) open(id catalog.Account) (*account, error) {
	if !e.exists(id) {
		return nil, nil
	}
	return e.writable(id), e.actor.checkSystemUser(e.find(id))
}

// holders returns the accounts that have a role, to be changed.
func (e *edit) holders(role catalog.Account) (holders []*account) {
	for _, a := range e.directory.ordered {
		if e.exists(a.Account) && a.role(role) >= 0 {
			holders = append(holders, e.writable(a.Account))
		}
	}
	return holders
}

// GrantToCreator lets whoever creates a routine run, alter and drop it.
func GrantToCreator(ctx *sql.Context, routine *catalog.Routine) error {
	return change(func(e *edit) error {
		on := routineObject(routine.Kind, routine.Database, routine.Name)
		if missing := routinePrivileges &^ grantOption &^ e.actor.on(on); missing != 0 && e.exists(e.actor.id) {
			creator := e.writable(e.actor.id)
			creator.set(on, creator.on(on)|missing)
		}
		return nil
	}).apply(ctx)
}

// RevokeRoutines removes the grants on routines that are being dropped.
func RevokeRoutines(ctx *sql.Context, routines ...*catalog.Routine) error {
	return change(func(e *edit) error {
		for _, routine := range routines {
			on := routineObject(routine.Kind, routine.Database, routine.Name)
			for _, a := range e.directory.ordered {
				if slices.ContainsFunc(a.Grants, func(g grant) bool { return g.object == on }) {
					e.writable(a.Account).set(on, 0)
				}
			}
		}
		return nil
	}).apply(ctx)
}

// CheckDefiner requires that the session may define a view or stored program
// that runs as definer.
func CheckDefiner(ctx *sql.Context, definer catalog.Account) error {
	s := session.Of(ctx)
	actor := rightsOf(s)
	if definer == actor.id {
		return nil
	}
	if err := actor.RequireDynamic("SET_ANY_DEFINER"); err != nil && !actor.hasDynamic("SET_USER_ID") {
		return err
	}
	if actor.directory.find(definer) == nil {
		s.Note(sqlerr.NoSuchDefiner.New(definer.User, definer.Host))
	}
	return CheckOwner(ctx, definer)
}

// CheckOwner requires SYSTEM_USER of whoever alters or drops a view, routine or
// event whose definer has it.
func CheckOwner(ctx *sql.Context, definer catalog.Account) error {
	actor := rightsOf(session.Of(ctx))
	if a := actor.directory.find(definer); a != nil {
		return actor.checkSystemUser(a)
	}
	return nil
}
