package function

import (
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
)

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
			if root, c.err = c.path(i).Remove(root), eval.Interrupted(c.ctx); c.err != nil {
				return nil
			}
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

// checked returns a document that the call has built, if it is within the limits.
func (c *call) checked(node any) any {
	if ok, err := c.allowance.AllowsDocument(c.ctx, node); !ok {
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
