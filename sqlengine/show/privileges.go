package show

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
)

func (v *viewer) may(privilege sql.PrivilegeType, db, table, column string) bool {
	return v.session.Authority.Require(privilege, db, table, column) == nil
}

func (v *viewer) is(account catalog.Account) bool { return v.session.Authority.Account() == account }

// sees reports whether the session has any privilege on or within a table or,
// if its name is empty, a database.
func (v *viewer) sees(db, table string) bool {
	return db == informationSchema || v.session.Authority.Sees(db, table, "")
}

func (v *viewer) seesDatabase(db string) bool {
	return v.sees(db, "") || v.may(sql.PrivilegeType_ShowDB, "", "", "")
}

var privilegesOnTables = append([]sql.PrivilegeType{
	sql.PrivilegeType_Delete, sql.PrivilegeType_Create, sql.PrivilegeType_Drop, sql.PrivilegeType_Alter,
	sql.PrivilegeType_Index, sql.PrivilegeType_Trigger, sql.PrivilegeType_CreateView, sql.PrivilegeType_ShowView,
}, privilegesOnColumns...)

// seesWhole reports whether the session has a privilege on a table, and not only on some columns.
func (v *viewer) seesWhole(t *catalog.Table) bool {
	return slices.ContainsFunc(privilegesOnTables, func(p sql.PrivilegeType) bool { return v.may(p, t.Database, t.Name, "") })
}

// mayReadView reports whether the session may read a view's query.
func (v *viewer) mayReadView(view *catalog.View) bool {
	return v.is(view.Definer) ||
		v.may(sql.PrivilegeType_ShowView, view.Database, view.Name, "") && v.may(sql.PrivilegeType_Select, view.Database, view.Name, "")
}

// mayRead reports whether the session may read a routine's body.
func (v *viewer) mayRead(r *catalog.Routine) bool {
	return v.is(r.Definer) || v.may(sql.PrivilegeType_Select, "", "", "") || v.session.Authority.RequireDynamic("SHOW_ROUTINE") == nil
}

func (v *viewer) seesRoutine(r *catalog.Routine) bool {
	held := func(p sql.PrivilegeType) bool {
		return v.session.Authority.RequireRoutine(p, r.Kind, r.Database, r.Name) == nil
	}
	return v.mayRead(r) || held(sql.PrivilegeType_Execute) || held(sql.PrivilegeType_AlterRoutine) || held(sql.PrivilegeType_CreateRoutine)
}
