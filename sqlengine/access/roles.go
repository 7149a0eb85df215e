package access

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// reachable returns the accounts named in roots, and every role that they hold,
// directly or not.
func reachable(find func(catalog.Account) *account, roots ...catalog.Account) (found []*account) {
	seen := map[catalog.Account]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if a := find(queue[0]); a != nil && !seen[a.Account] {
			seen[a.Account] = true
			found, queue = append(found, a), append(queue, a.grantedRoles()...)
		}
	}
	return found
}

func (e *edit) requireRoleAdmin(role catalog.Account) error {
	if !e.actor.administers[role] && !e.actor.hasDynamic("ROLE_ADMIN") {
		return sqlerr.SpecificAccessDenied.New("WITH ADMIN, ROLE_ADMIN, SUPER")
	}
	if !e.exists(role) {
		return sqlerr.UnknownAuthorizationID.New(role.Quoted())
	}
	for _, held := range reachable(e.find, role) {
		if err := e.actor.checkSystemUser(held); err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) grantRole(to *account, role catalog.Account, admin bool) error {
	if err := e.requireRoleAdmin(role); err != nil {
		return err
	}
	if slices.ContainsFunc(reachable(e.find, role), func(a *account) bool { return a.Account == to.Account }) {
		return sqlerr.RoleLoop.New(to.Quoted(), role.Quoted())
	}
	if i := to.role(role); i >= 0 {
		to.Roles[i].Admin = to.Roles[i].Admin || admin
	} else {
		to.Roles = append(to.Roles, roleGrant{role, admin})
	}
	return nil
}

// eachGrantee calls f for each account, all of which must exist.
func (e *edit) eachGrantee(ids []catalog.Account, f func(*account) error) error {
	for _, id := range ids {
		a, err := e.open(id)
		if err != nil {
			return err
		}
		if a == nil {
			return sqlerr.UnknownAuthorizationID.New(id.Quoted())
		}
		if err := f(a); err != nil {
			return err
		}
	}
	return nil
}

func (p parser) grantRoles() change {
	roles := p.accounts()
	p.Need("TO")
	grantees := p.accounts()
	admin := p.Accept("WITH", "ADMIN", "OPTION")
	return func(e *edit) error {
		if err := e.requireRoleAdmin(roles[0]); err != nil {
			return err
		}
		return e.eachGrantee(grantees, func(a *account) error {
			for _, role := range roles {
				if err := e.grantRole(a, role, admin); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func (p parser) revokeRoles(ifExists bool) change {
	roles := p.accounts()
	from := p.revokees()
	return func(e *edit) error {
		return e.eachGrantee(from.present(e), func(a *account) error {
			for _, role := range roles {
				if err := e.requireRoleAdmin(role); err != nil && (!ifExists || !sqlerr.UnknownAuthorizationID.Is(err)) {
					return err
				}
				a.dropRole(role)
			}
			return nil
		})
	}
}

// roleChoice picks among the roles granted to an account.
type roleChoice func(*account) ([]catalog.Account, error)

// roleChoice reads NONE, ALL [EXCEPT roles], or roles.
func (p parser) roleChoice() roleChoice {
	var listed []catalog.Account
	all := p.Accept("ALL")
	if all && p.Accept("EXCEPT") || !all && !p.Accept("NONE") {
		listed = p.accounts()
	}
	return func(a *account) ([]catalog.Account, error) {
		if all {
			return slices.DeleteFunc(a.grantedRoles(), func(r catalog.Account) bool { return slices.Contains(listed, r) }), nil
		}
		for _, role := range listed {
			if a.role(role) < 0 {
				return nil, sqlerr.RoleNotGranted.New(role.Quoted(), a.Quoted())
			}
		}
		return listed, nil
	}
}

func setDefaultRoles(choose roleChoice, ids []catalog.Account) change {
	return func(e *edit) error {
		if slices.ContainsFunc(ids, func(id catalog.Account) bool { return id != e.actor.id }) {
			if err := e.actor.requireAdministrator(sql.PrivilegeType_Update); err != nil {
				return err
			}
		}
		return e.eachGrantee(ids, func(a *account) (err error) {
			a.DefaultRoles, err = choose(a)
			return err
		})
	}
}
