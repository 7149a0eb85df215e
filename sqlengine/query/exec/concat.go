package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// Concatenation describes a GROUP_CONCAT.
type Concatenation struct {
	// Args give the pieces of each item. Their direction does not matter.
	Args      []Key
	OrderBy   []Key
	Separator string
	Binary    bool
}

// concatenator keeps only the items that can be part of the result.
type concatenator struct {
	*Concatenation
	groups *groups
	items  []concatItem
	// length is that of the items with a separator after each.
	length, counted int64
}

type concatItem struct{ key, text string }

func (c *concatenator) Add(ctx *sql.Context, frame sql.Row) (err error) {
	g := c.groups
	if c.OrderBy == nil && c.overflows(c.length) {
		return nil
	}
	g.key = g.key[:0]
	for _, arg := range c.Args {
		v, err := arg.Expr.Eval(ctx, frame)
		if v == nil || err != nil {
			return err
		}
		if g.key, err = value.AppendText(g.key, arg.Type, v); err != nil {
			return err
		}
	}
	item := concatItem{text: string(g.key)}
	if g.key, _, err = g.run.appendKey(g.key[:0], c.OrderBy); err != nil {
		return err
	}
	item.key = string(g.key)
	c.items, c.length = append(c.items, item), c.length+int64(len(item.text)+len(c.Separator))
	if c.overflows(c.length/4) && len(c.items) >= 64 {
		c.trim()
	}
	if c.length < c.counted {
		return nil
	}
	c.counted = c.length
	return g.grow(48 + len(item.key) + len(item.text))
}

func (c *concatenator) longest() int64 {
	settings := &c.groups.run.Session.Settings
	return int64(min(settings.GroupConcatMaxLen, uint64(settings.MaxAllowedPacket)))
}

func (c *concatenator) overflows(length int64) bool {
	return length-int64(len(c.Separator)) > c.longest()
}

// trim sorts the items, and drops those after the one that passes the limit.
func (c *concatenator) trim() {
	slices.SortStableFunc(c.items, func(a, b concatItem) int { return strings.Compare(a.key, b.key) })
	c.length = 0
	for i, item := range c.items {
		if c.length += int64(len(item.text) + len(c.Separator)); c.overflows(c.length) {
			c.items = slices.Delete(c.items, i+1, len(c.items))
			return
		}
	}
}

func (c *concatenator) Result(*sql.Context) (any, error) {
	if len(c.items) == 0 {
		return nil, nil
	}
	c.trim()
	text := make([]byte, 0, c.length)
	for _, item := range c.items {
		text = append(append(text, item.text...), c.Separator...)
	}
	text = text[:len(text)-len(c.Separator)]
	cut := c.overflows(c.length)
	if cut {
		text = text[:c.longest()]
		c.groups.run.Session.Warn(sqlerr.GroupConcatCut.New(len(c.items)))
	}
	switch {
	case c.Binary:
		return text, nil
	case cut:
		return strings.ToValidUTF8(string(text), ""), nil
	}
	return string(text), nil
}
