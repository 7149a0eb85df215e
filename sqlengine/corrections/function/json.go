package function

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/assign"
	"github.com/percodb/percodb/sqlengine/corrections/compare"
	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

func jsonText(w width) result { return collated(sql.Collation_utf8mb4_bin, eval.Coercible, w) }

var jsonReaders = family{
	"json_extract": define("jp*p", document, extract),
	"json_value":   define("jp", jsonText(upTo(512)), scalarAt),
	"json_type":    define("j", jsonText(upTo(17)), func(c *call) any { return jsondoc.TypeName(c.json(0)) }),
	"json_pretty":  define("j", jsonText(unbounded), pretty),
	"json_depth": define("j", integer, func(c *call) any {
		depth, _ := jsondoc.Measure(c.json(0), many)
		return depth
	}),
	"json_length":            define("j|p", integer, length),
	"json_keys":              define("j|q", document, keys),
	"json_contains":          define("jj|q", integer, containsAt).predicate(),
	"json_contains_path":     define("jsp*p", integer, containsPath).predicate(),
	"json_overlaps":          define("jj", integer, func(c *call) any { return overlaps(c.json(0), c.json(1)) }).predicate(),
	"json_search":            define("jst|s?*p", document, search),
	syntax.MemberOfFunction:  define("vj", integer, memberOf).predicate(),
	syntax.ReturningFunction: prepare("jpa?ia?ia?", typedScalarAt),
	"json_valid":             define("s", integer, valid).predicate(),
	"json_quote": define("s", jsonText(unbounded), func(c *call) any {
		if !c.requireText() {
			return nil
		}
		return jsondoc.AppendQuoted(nil, c.text(0))
	}),
	"json_unquote": either(func(ctx *sql.Context, e sql.Expression) bool { return eval.ClassOf(ctx, e) == value.JSON },
		define("j", jsonText(unbounded), func(c *call) any { return jsondoc.Unquoted(c.json(0)) }),
		define("s", jsonText(timesFirst(1)), unquote)),
}

func paths(ctx *sql.Context, e sql.Expression, mayBePlural bool) eval.Reader[jsondoc.Path] {
	return eval.Map(eval.Strings(ctx, e), func(_ *sql.Context, text string) (jsondoc.Path, bool, error) {
		path, err := jsondoc.ParsePath(text)
		if err == nil && path.Plural() && !mayBePlural {
			err = sqlerr.JSONPathWildcard.New()
		}
		return path, err == nil, err
	})
}

func (c *call) json(i int) any { return c.args[i].other }

// selected returns what optional path i selects in the first argument: an array
// of the matches, if the path is plural.
func (c *call) selected(i int) (any, bool) {
	if !c.has(i) {
		return c.json(0), true
	}
	matches := c.path(i).Find(c.json(0))
	if len(matches) == 1 && !c.path(i).Plural() {
		return matches[0].Node, true
	}
	return appendNodes(nil, matches), len(matches) > 0
}

func appendNodes(nodes []any, matches []jsondoc.Match) []any {
	for _, m := range matches {
		nodes = append(nodes, m.Node)
	}
	return nodes
}

func extract(c *call) any {
	if !c.has(2) && !c.path(1).Plural() {
		if node, found := c.selected(1); found {
			return types.JSONDocument{Val: node}
		}
		return nil
	}
	var nodes []any
	for i := 1; c.has(i); i++ {
		if nodes = appendNodes(nodes, c.path(i).Find(c.json(0))); !c.room(len(nodes)) {
			return nil
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	return c.checked(nodes)
}

func scalarAt(c *call) any {
	const longest = 512
	matches := c.path(1).Find(c.json(0))
	if len(matches) != 1 || matches[0].Node == nil {
		return nil
	}
	if text := jsondoc.Unquoted(matches[0].Node); c.count(text) <= longest {
		return text
	}
	return nil
}

// typedScalarAt takes it as an error where a column of the type would refuse the value.
func typedScalarAt(c *call) (sql.Type, body) {
	const onEmpty, onError = 3, 5
	typ := c.exprs[2].Type(c.ctx)
	if t, ok := typ.(sql.StringType); ok {
		typ = jsonText(upTo(cmp.Or(int(t.Length()), eval.Unbounded)))(c)
	}
	store := assign.New(nil, typ)
	respond := func(c *call, clause int, problem error) any {
		if c.int(clause) != 0 {
			return c.fail(problem)
		}
		if c.args[clause+1].null {
			return nil
		}
		v, err := store(c.ctx, c.args[clause+1].other, assign.Place{Column: "json_value"})
		if err != nil {
			return c.fail(err)
		}
		return v
	}
	return typ, func(c *call) any {
		matches := c.path(1).Find(c.json(0))
		if len(matches) == 0 {
			return respond(c, onEmpty, sqlerr.JSONValueMissing.New())
		} else if len(matches) > 1 {
			return respond(c, onError, sqlerr.JSONValuesSeveral.New())
		}
		var v any = types.JSONDocument{Val: matches[0].Node}
		switch class := value.ClassOf(typ); {
		case class == value.JSON:
			return v
		case matches[0].Node == nil:
			return nil
		case !class.IsNumber():
			v = jsondoc.Unquoted(matches[0].Node)
		}
		v, err := store(c.ctx, v, assign.Place{Column: "json_value"})
		if err != nil {
			return respond(c, onError, err)
		}
		return v
	}
}

func pretty(c *call) any {
	if !c.room(jsondoc.Indentation(c.json(0), 0)) {
		return nil
	}
	return jsondoc.AppendPretty(nil, c.json(0))
}

func length(c *call) any {
	node, found := c.selected(1)
	if !found {
		return nil
	}
	if object, ok := node.(map[string]any); ok {
		return len(object)
	}
	return len(jsondoc.Wrap(node))
}

func keys(c *call) any {
	node, _ := c.selected(1)
	object, ok := node.(map[string]any)
	if !ok {
		return nil
	}
	names := make([]any, 0, len(object))
	for _, name := range jsondoc.Keys(object) {
		names = append(names, name)
	}
	return types.JSONDocument{Val: names}
}

func containsAt(c *call) any {
	if node, found := c.selected(2); found {
		return c.contains(node, c.json(1))
	}
	return nil
}

func isScalar(node any) bool {
	_, isArray := node.([]any)
	_, isObject := node.(map[string]any)
	return !isArray && !isObject
}

// keySet returns a test for being equal to one of nodes.
func keySet(nodes []any) func(node any) bool {
	set := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		set[string(jsondoc.AppendKey(nil, node))] = true
	}
	return func(node any) bool { return set[string(jsondoc.AppendKey(nil, node))] }
}

func (c *call) contains(target, candidate any) bool {
	if c.err = eval.Interrupted(c.ctx); c.err != nil {
		return true // Ends every search around this one.
	}
	switch target := target.(type) {
	case map[string]any:
		members, ok := candidate.(map[string]any)
		for name, member := range members {
			node, found := target[name]
			ok = ok && found && c.contains(node, member)
		}
		return ok
	case []any:
		has, containers := keySet(target), slices.DeleteFunc(slices.Clone(target), isScalar)
		return !slices.ContainsFunc(jsondoc.Wrap(candidate), func(wanted any) bool {
			return !has(wanted) && !slices.ContainsFunc(containers, func(node any) bool { return c.contains(node, wanted) })
		})
	}
	return jsondoc.Compare(target, candidate) == 0
}

func overlaps(a, b any) bool {
	left, leftIsObject := a.(map[string]any)
	right, rightIsObject := b.(map[string]any)
	if !leftIsObject || !rightIsObject {
		return slices.ContainsFunc(jsondoc.Wrap(a), keySet(jsondoc.Wrap(b)))
	}
	for name, node := range left {
		if other, found := right[name]; found && jsondoc.Compare(node, other) == 0 {
			return true
		}
	}
	return false
}

func memberOf(c *call) any {
	if c.args[0].null {
		return nil
	}
	return slices.ContainsFunc(jsondoc.Wrap(c.json(1)), keySet([]any{c.json(0)}))
}

// wantsAll reads the second argument, which is 'one' or 'all'.
func (c *call) wantsAll() bool {
	all := strings.EqualFold(c.text(1), "all")
	if !all && !strings.EqualFold(c.text(1), "one") {
		c.err = sqlerr.JSONOneOrAll.New(c.name)
	}
	return all
}

func containsPath(c *call) any {
	all := c.wantsAll()
	for i := 2; c.has(i); i++ {
		if found := len(c.path(i).Find(c.json(0))) > 0; found != all {
			return found
		}
	}
	return all
}

func search(c *call) any {
	all, escape := c.wantsAll(), `\`
	if c.has(3) && c.text(3) != "" {
		escape = c.text(3)
	}
	if c.err != nil {
		return nil
	}
	pattern, err := compare.NewPattern(c.text(2), escape, searchCollation(c))
	if err != nil {
		return c.fail(err)
	}
	roots := []jsondoc.Path{{}}
	if c.has(4) {
		roots = nil
		for i := 4; c.has(i); i++ {
			roots = append(roots, c.path(i))
		}
	}
	matches, err := jsondoc.Descend(c.json(0), roots, func() error { return eval.Interrupted(c.ctx) })
	var found []any
	for i, length := 0, 0; i < len(matches) && err == nil && (all || len(found) == 0); i++ {
		text, ok := matches[i].Node.(string)
		if ok {
			ok, err = pattern.Match(c.ctx, text)
		}
		if ok {
			path := matches[i].At.String()
			if found, length = append(found, path), length+len(path); !c.room(length) {
				return nil
			}
		}
	}
	switch {
	case err != nil || len(found) == 0:
		return c.fail(err)
	case len(found) == 1:
		return types.JSONDocument{Val: found[0]}
	}
	return c.checked(found)
}

// searchCollation is that of the document's text, unless the pattern insists.
func searchCollation(c *call) sql.CollationID {
	if derivation, err := eval.Derive(c.ctx, c.name, c.exprs[0], c.exprs[2]); err == nil {
		return derivation.Collation
	}
	return sql.Collation_utf8mb4_bin
}

func valid(c *call) any {
	if class := c.class(0); class != value.Text {
		return class == value.JSON
	}
	_, err := jsondoc.Parse(c.text(0))
	if sqlerr.JSONTooDeep.Is(err) {
		return c.fail(err)
	}
	return err == nil
}

// requireText fails the call unless its first argument is text.
func (c *call) requireText() bool {
	switch class := c.class(0); {
	case class == value.Binary:
		c.err = sqlerr.InvalidJSONCharset.New()
	case !class.IsString():
		c.err = sqlerr.WrongArgumentType.New(1, c.name)
	}
	return c.err == nil
}

func unquote(c *call) any {
	text := c.text(0)
	if !c.requireText() || len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	node, err := jsondoc.Parse(text)
	if wrong, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return c.fail(sqlerr.InvalidJSONArgument.New(1, c.name, wrong.Reason, wrong.Position))
	}
	return node
}
