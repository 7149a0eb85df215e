package jsondoc

import (
	"maps"
	"slices"
)

// update returns root with what change makes of the node that legs select, if any.
func update(root any, legs []leg, change func(node any) any) any {
	array, isArray := root.([]any)
	for !isArray && len(legs) > 0 && legs[0].kind == cellLeg && legs[0].from.in(1) == 0 {
		legs = legs[1:]
	}
	if len(legs) == 0 {
		return change(root)
	}
	l := legs[0]
	object, _ := root.(map[string]any)
	if node, ok := object[l.name]; ok && l.kind == memberLeg {
		object = maps.Clone(object)
		object[l.name] = update(node, legs[1:], change)
		return object
	}
	if i := l.from.in(len(array)); l.kind == cellLeg && i >= 0 && i < len(array) {
		array = slices.Clone(array)
		array[i] = update(array[i], legs[1:], change)
		return array
	}
	return root
}

// The edits take a path that is not plural, and return the new document.

// Replace puts node in the place of the one that the path selects.
func (p Path) Replace(root, node any) any {
	return update(root, p.legs, func(any) any { return node })
}

// Insert adds node where the path selects none, if its parent exists.
func (p Path) Insert(root, node any) any {
	if len(p.Find(root)) > 0 {
		return root
	}
	return p.updateParent(root, func(parent any, last leg) any {
		if last.kind == cellLeg {
			return insertCell(Wrap(parent), last.from, node)
		}
		object, ok := parent.(map[string]any)
		if !ok {
			return parent
		}
		object = maps.Clone(object)
		object[last.name] = node
		return object
	})
}

// Set replaces or inserts.
func (p Path) Set(root, node any) any {
	if len(p.Find(root)) > 0 {
		return p.Replace(root, node)
	}
	return p.Insert(root, node)
}

// Append adds node to the end of the array that the path selects, or makes one.
func (p Path) Append(root, node any) any {
	return update(root, p.legs, func(old any) any { return append(slices.Clip(Wrap(old)), node) })
}

// InsertCell adds node to an array, before the cell in which the path ends.
func (p Path) InsertCell(root, node any) any {
	return p.updateParent(root, func(parent any, last leg) any {
		if array, ok := parent.([]any); ok {
			return insertCell(array, last.from, node)
		}
		return parent
	})
}

// Remove drops the node that the path, which is not the root, selects.
func (p Path) Remove(root any) any {
	return p.updateParent(root, func(parent any, last leg) any {
		if object, ok := parent.(map[string]any); ok && last.kind == memberLeg {
			object = maps.Clone(object)
			delete(object, last.name)
			return object
		}
		array, _ := parent.([]any)
		if i := last.from.in(len(array)); last.kind == cellLeg && i >= 0 && i < len(array) {
			return slices.Delete(slices.Clone(array), i, i+1)
		}
		return parent
	})
}

func (p Path) updateParent(root any, change func(parent any, last leg) any) any {
	last := len(p.legs) - 1
	return update(root, p.legs[:last], func(parent any) any { return change(parent, p.legs[last]) })
}

func insertCell(array []any, at index, node any) []any {
	return slices.Insert(slices.Clip(array), min(max(at.in(len(array)), 0), len(array)), node)
}

// Wrap returns node if it is an array, and else an array of it.
func Wrap(node any) []any {
	if array, ok := node.([]any); ok {
		return array
	}
	return []any{node}
}
