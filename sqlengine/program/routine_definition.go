package program

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/access"
	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

func (d *definition) createRoutine(r *syntax.Reader, kind catalog.RoutineKind, definer *catalog.Account) error {
	ifNotExists := r.Accept("IF", "NOT", "EXISTS")
	name, err := d.name(r)
	if err != nil {
		return err
	}
	if err := d.Authority.Require(sql.PrivilegeType_CreateRoutine, name.Database, "", ""); err != nil {
		return err
	}
	if err := d.checkName(name); err != nil {
		return err
	}
	routine := &catalog.Routine{Kind: kind, Database: name.Database, Name: name.Name, DataAccess: "CONTAINS SQL"}
	if routine.Origin, err = access.NewOrigin(d.ctx, definer); err != nil {
		return err
	}
	routine.Altered = routine.Created
	p := d.parser(r, name.Database)
	parseSignature(r, p, routine)
	parseCharacteristics(r, routine, true)
	if err := r.Err(); err != nil {
		return err
	}
	if _, routine.Body, err = parseRoutine(p, routine); err != nil {
		return err
	}
	if _, exists := d.Catalog.Routine(kind, name.Database, name.Name); exists {
		return d.tolerate(ifNotExists, sqlerr.RoutineExists.New(kind, name.Name))
	}
	if err := d.editor.PutRoutine(d.ctx, routine); err != nil {
		return err
	}
	return access.GrantToCreator(d.ctx, routine)
}

func parseSignature(r *syntax.Reader, p *parser, routine *catalog.Routine) {
	dataType := func(name string) sql.Type {
		typ, err := p.dataType(name)
		r.Check(err)
		return typ
	}
	r.Need("(")
	start := *r.Cursor
	if !r.At(")") {
		r.List(func() {
			direction := ""
			if routine.Kind == catalog.Procedure {
				direction = r.AcceptAny("IN", "OUT", "INOUT")
			}
			name := r.NeedName()
			routine.Parameters = append(routine.Parameters, catalog.Parameter{
				Name: name, Type: dataType(name), In: direction != "OUT", Out: strings.HasSuffix(direction, "OUT"),
			})
		})
	}
	routine.ParameterText = r.Since(start)
	r.Need(")")
	if routine.Kind == catalog.Function {
		r.Need("RETURNS")
		routine.Returns = dataType(routine.Name)
	}
}

func parseCharacteristics(r *syntax.Reader, routine *catalog.Routine, creating bool) {
	for {
		if ahead := *r.Cursor; ahead.Label() != "" {
			return
		}
		switch {
		case r.Accept("COMMENT"):
			routine.Comment = r.NeedString()
		case r.Accept("LANGUAGE"):
			if !r.Accept("SQL") {
				r.Check(sqlerr.Unsupported("stored programs in languages other than SQL"))
			}
		case creating && r.Accept("DETERMINISTIC"):
			routine.Deterministic = true
		case creating && r.Accept("NOT", "DETERMINISTIC"):
			routine.Deterministic = false
		case r.Accept("SQL", "SECURITY"):
			routine.Invoker = r.NeedAny("DEFINER", "INVOKER") == "INVOKER"
		case r.Peek().IsAny("CONTAINS", "NO"):
			routine.DataAccess = r.NeedAny("CONTAINS", "NO") + " SQL"
			r.Need("SQL")
		case r.Peek().IsAny("READS", "MODIFIES"):
			routine.DataAccess = r.NeedAny("READS", "MODIFIES") + " SQL DATA"
			r.Need("SQL", "DATA")
		default:
			return
		}
	}
}

// parseRoutine reads the body of a routine whose signature is known.
func parseRoutine(p *parser, routine *catalog.Routine) (b *body, text string, err error) {
	for _, parameter := range routine.Parameters {
		if _, taken := lookUp[*variable](p.scope, nil, parameter.Name); taken {
			return nil, "", sqlerr.DuplicateParameter.New(parameter.Name)
		}
		p.declare(parameter.Name, parameter.Type)
	}
	if routine.Kind == catalog.Procedure {
		return p.parseBody()
	}
	p.body.result = p.newVariable(routine.Name+"()", routine.Returns)
	if b, text, err = p.parseBody(); err != nil {
		return nil, "", err
	}
	if !p.hasReturn {
		return nil, "", sqlerr.NoReturnFound.New(routine.Database + "." + routine.Name)
	}
	return b, text, b.checkContained("function")
}

// routineToChange returns the named routine if the user may alter or drop it.
func (d *definition) routineToChange(kind catalog.RoutineKind, name syntax.ObjectName) (*catalog.Routine, error) {
	if err := d.Authority.RequireRoutine(sql.PrivilegeType_AlterRoutine, kind, name.Database, name.Name); err != nil {
		return nil, err
	}
	routine, ok := d.Catalog.Routine(kind, name.Database, name.Name)
	if !ok {
		return nil, sqlerr.DoesNotExist.New(kind, name)
	}
	return routine, access.CheckOwner(d.ctx, routine.Definer)
}

func (d *definition) alterRoutine(r *syntax.Reader, kind catalog.RoutineKind) error {
	name, err := d.name(r)
	if err != nil {
		return err
	}
	old, err := d.routineToChange(kind, name)
	if err != nil {
		return err
	}
	routine := *old
	routine.Altered = time.Now()
	parseCharacteristics(r, &routine, false)
	if err := r.Finish(); err != nil {
		return err
	}
	if old.Invoker && !routine.Invoker {
		// From now on the body runs as its definer.
		if err := access.CheckDefiner(d.ctx, routine.Definer); err != nil {
			return err
		}
	}
	return d.editor.PutRoutine(d.ctx, &routine)
}

func (d *definition) dropRoutine(r *syntax.Reader, kind catalog.RoutineKind) error {
	ifExists := r.Accept("IF", "EXISTS")
	name, err := d.lastName(r)
	if err != nil {
		return err
	}
	routine, err := d.routineToChange(kind, name)
	if err != nil {
		return d.tolerate(ifExists && sqlerr.DoesNotExist.Is(err), err)
	}
	if err := d.editor.DeleteRoutine(d.ctx, kind, name.Database, name.Name); err != nil {
		return err
	}
	return access.RevokeRoutines(d.ctx, routine)
}
