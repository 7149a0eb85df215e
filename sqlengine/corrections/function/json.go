package function

import (
	"cmp"
	"errors"
	"maps"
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
	"json_pretty":  define("j", jsonText(unbounded), func(c *call) any { return jsondoc.AppendPretty(nil, c.json(0)) }),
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
	syntax.ReturningFunction: prepare("jpa?", typedScalarAt),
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

var jsonBuilders = family{
	"json_array": define("*v", document, func(c *call) any {
		array := make([]any, len(c.args))
		for i := range array {
			array[i] = c.json(i)
		}
		return c.checked(array)
	}),
	"json_object": define("*kv", document, func(c *call) any {
		object := make(map[string]any, len(c.args)/2)
		for i := 0; c.has(i); i += 2 {
			object[c.text(i)] = c.json(i + 1)
		}
		return c.checked(object)
	}),
	"json_set":          editor(jsondoc.Path.Set),
	"json_insert":       editor(jsondoc.Path.Insert),
	"json_replace":      editor(jsondoc.Path.Replace),
	"json_array_append": editor(jsondoc.Path.Append),
	"json_array_insert": define("jqv*qv", document, func(c *call) any {
		for i := 1; c.has(i); i += 2 {
			if !c.path(i).EndsInCell() {
				return c.fail(sqlerr.JSONPathNotCell.New())
			}
		}
		return c.edit(jsondoc.Path.InsertCell)
	}),
	"json_remove": define("jq*q", document, func(c *call) any {
		root := c.json(0)
		for i := 1; c.has(i); i++ {
			if c.path(i).IsRoot() {
				return c.fail(sqlerr.JSONVacuousPath.New())
			}
			root = c.path(i).Remove(root)
		}
		return types.JSONDocument{Val: root}
	}),
	"json_merge_preserve, json_merge": define("jj*j", document, func(c *call) any {
		root := c.json(0)
		for i := 1; c.has(i) && c.checked(root) != nil; i++ {
			if root = mergePreserve(root, c.json(i)); !c.has(i + 1) {
				return c.checked(root)
			}
		}
		return nil
	}),
	"json_merge_patch": define("j?j?*j?", document, func(c *call) any {
		root, unknown := c.json(0), c.args[0].null
		for i := 1; c.has(i); i++ {
			_, merges := c.json(i).(map[string]any)
			root, unknown = mergePatch(root, c.json(i)), c.args[i].null || unknown && merges
		}
		if unknown {
			return nil
		}
		return c.checked(root)
	}),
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

// checked returns a document that the call has built, if it is within the limits.
func (c *call) checked(node any) any {
	if ok, err := eval.CheckDocument(c.ctx, c.name, node); !ok {
		return c.fail(err)
	}
	return types.JSONDocument{Val: node}
}

func editor(change func(p jsondoc.Path, root, node any) any) definition {
	return define("jqv*qv", document, func(c *call) any { return c.edit(change) })
}

func (c *call) edit(change func(p jsondoc.Path, root, node any) any) (edited any) {
	root := c.json(0)
	for i := 1; c.has(i); i += 2 {
		root = change(c.path(i), root, c.json(i+1))
		if edited = c.checked(root); edited == nil {
			break
		}
	}
	return edited
}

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

// typedScalarAt is NULL where a column of the type would refuse the value.
func typedScalarAt(c *call) (sql.Type, body) {
	typ := c.exprs[2].Type(c.ctx)
	if t, ok := typ.(sql.StringType); ok {
		typ = jsonText(upTo(cmp.Or(int(t.Length()), eval.Unbounded)))(c)
	}
	store := assign.New(nil, typ)
	return typ, func(c *call) any {
		matches := c.path(1).Find(c.json(0))
		if len(matches) != 1 {
			return nil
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
		v, _ = store(c.ctx, v, assign.Place{})
		return v
	}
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
		return contains(node, c.json(1))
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

func contains(target, candidate any) bool {
	switch target := target.(type) {
	case map[string]any:
		members, ok := candidate.(map[string]any)
		for name, member := range members {
			node, found := target[name]
			ok = ok && found && contains(node, member)
		}
		return ok
	case []any:
		has, containers := keySet(target), slices.DeleteFunc(slices.Clone(target), isScalar)
		return !slices.ContainsFunc(jsondoc.Wrap(candidate), func(wanted any) bool {
			return !has(wanted) && !slices.ContainsFunc(containers, func(node any) bool { return contains(node, wanted) })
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
	var found []any
	seen := map[string]bool{}
	for _, root := range roots {
		for _, m := range root.Descend(c.json(0)) {
			if text, ok := m.Node.(string); ok && !seen[m.Path] {
				if seen[m.Path], err = pattern.Match(c.ctx, text); err != nil {
					return c.fail(err)
				} else if seen[m.Path] {
					found = append(found, m.Path)
				}
			}
		}
	}
	switch {
	case len(found) == 0:
		return nil
	case len(found) == 1 || !all:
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

func mergePreserve(a, b any) any {
	left, leftIsObject := a.(map[string]any)
	right, rightIsObject := b.(map[string]any)
	if !leftIsObject || !rightIsObject {
		return append(slices.Clip(jsondoc.Wrap(a)), jsondoc.Wrap(b)...)
	}
	merged := maps.Clone(left)
	for name, node := range right {
		if old, found := merged[name]; found {
			node = mergePreserve(old, node)
		}
		merged[name] = node
	}
	return merged
}

func mergePatch(target, patch any) any {
	members, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	merged := map[string]any{}
	if object, ok := target.(map[string]any); ok {
		maps.Copy(merged, object)
	}
	for name, node := range members {
		if node == nil {
			delete(merged, name)
		} else {
			merged[name] = mergePatch(merged[name], node)
		}
	}
	return merged
}
