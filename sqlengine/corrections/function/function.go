// Package function holds the built-in scalar functions.
//
// Each has a signature, which says what kind of value every argument is
// converted to, and a rule for the type and collation of its result. The body
// sees only converted values. It is go-mysql-server's wherever that is right.
package function

import (
	"maps"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// many is the most arguments of a function that takes any number.
const many = math.MaxInt

// definition is a function: it takes least arguments, or more by steps of step.
type definition struct {
	least, most, step int
	build             func(ctx *sql.Context, name string, args []sql.Expression) (*eval.Node, error)
}

// built defines a function by a builder.
func built(least, most int, build eval.Builder) definition {
	return definition{least, most, 1, func(ctx *sql.Context, _ string, args []sql.Expression) (*eval.Node, error) {
		return build(ctx, args)
	}}
}

// lasting gives a function a constancy less than that of its arguments.
func (d definition) lasting(constancy eval.Constancy) definition {
	return d.adjusted(func(n *eval.Node) { n.Constancy = constancy })
}

// predicate marks a function whose result is a truth value.
func (d definition) predicate() definition {
	return d.adjusted(func(n *eval.Node) { n.Boolean, n.Digits = true, 1 })
}

// counting gives a function of text another's value where a number is wanted.
func (d definition) counting(number definition) definition {
	build := d.build
	d.build = func(ctx *sql.Context, name string, args []sql.Expression) (*eval.Node, error) {
		n, err := build(ctx, name, args)
		if err != nil {
			return nil, err
		}
		counted, err := number.build(ctx, name, args)
		if err == nil {
			n.Held = eval.Values(counted)
		}
		return n, err
	}
	return d
}

func (d definition) adjusted(adjust func(*eval.Node)) definition {
	build := d.build
	d.build = func(ctx *sql.Context, name string, args []sql.Expression) (*eval.Node, error) {
		n, err := build(ctx, name, args)
		if err == nil {
			adjust(n)
		}
		return n, err
	}
	return d
}

// A family is functions by their names, with commas between synonyms.
type family map[string]definition

var definitions = func() map[string]definition {
	all := family{}
	for _, f := range []family{
		choices, texts, searches, codes, packings, addresses, regexps, roundings, maths, clocks, dateParts, dateArithmetic,
		dateTexts, jsonReaders, jsonBuilders, fromLibrary, spatial, information, refused(),
	} {
		maps.Copy(all, f)
	}
	byName := map[string]definition{}
	for names, d := range all {
		for name := range strings.SplitSeq(names, ",") {
			byName[strings.TrimSpace(name)] = d
		}
	}
	return byName
}()

func lookup(ctx *sql.Context, name string) (definition, bool) {
	if f, ok := session.Of(ctx).Services.Functions[name]; ok {
		return ofEngine(f), true
	}
	d, ok := definitions[name]
	return d, ok
}

// Exists reports whether a built-in scalar function has the name.
func Exists(ctx *sql.Context, name string) bool {
	_, ok := lookup(ctx, strings.ToLower(name))
	return ok
}

// Call applies the built-in function of that name, which exists, to args.
func Call(ctx *sql.Context, name string, args ...sql.Expression) (sql.Expression, error) {
	name = strings.ToLower(name)
	if call, handled, err := callWithInterval(ctx, name, args); handled {
		return call, err
	}
	d, _ := lookup(ctx, name)
	if len(args) < d.least || len(args) > d.most || (len(args)-d.least)%d.step != 0 {
		return nil, sqlerr.WrongParameterCount.New(name)
	}
	return d.apply(ctx, name, name, args...)
}

// apply builds a call, whose text is in the form that eval.Apply takes.
func (d definition) apply(ctx *sql.Context, name, text string, args ...sql.Expression) (sql.Expression, error) {
	return eval.Apply(ctx, text, eval.Scalar(func(ctx *sql.Context, args []sql.Expression) (*eval.Node, error) {
		return d.build(ctx, name, args)
	}), args...)
}

// refused lists MySQL's functions that have no body here.
func refused() family {
	const names = `weight_string, icu_version, extractvalue, updatexml, statement_digest, statement_digest_text,
		json_schema_valid, json_schema_validation_report, json_storage_size, json_storage_free,
		gtid_subset, gtid_subtract, wait_for_executed_gtid_set, master_pos_wait, source_pos_wait,
		format_bytes, format_pico_time, ps_thread_id, ps_current_thread_id, roles_graphml, validate_password_strength,
		string_to_vector, to_vector, vector_to_string, from_vector, vector_dim, st_convexhull, st_issimple,
		st_geohash, st_pointfromgeohash, st_latfromgeohash, st_longfromgeohash, st_validate,
		st_buffer, st_buffer_strategy, st_collect, st_crosses, st_difference, st_equals, st_frechetdistance,
		st_hausdorffdistance, st_intersection, st_isvalid, st_lineinterpolatepoint, st_lineinterpolatepoints, st_makeenvelope,
		st_overlaps, st_pointatdistance, st_simplify, st_symdifference, st_touches, st_transform, st_union,
		mbroverlaps, mbrtouches`
	return family{names: {0, many, 1, func(_ *sql.Context, name string, _ []sql.Expression) (*eval.Node, error) {
		return nil, sqlerr.Unsupported(strings.ToUpper(name) + "()")
	}}}
}
