package plan

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/query/bind"
	"github.com/percodb/percodb/sqlengine/query/exec"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/txn"
)

// blockPlan builds the operators of one block, from its FROM clause upwards.
type blockPlan struct {
	*Planner
	*bind.Block
	demand
	root exec.Node
	// driver is the scan that may give the wanted order, until something reorders.
	driver *exec.Scan
	// wanted is that order.
	wanted []bind.Order
	// order is that of the result.
	order []bind.Order
	limit *exec.Limit
	locks []exec.RowLock
	// results are the slots that are needed after grouping.
	results bind.Slots
	// firstAccess is where the block's entries begin in Accesses.
	firstAccess int
}

func (p *Planner) block(block *bind.Block, d demand) (exec.Node, error) {
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	b := &blockPlan{Planner: p, Block: block, demand: d, order: block.OrderBy, firstAccess: len(p.Accesses)}
	b.results = bind.Reads(block.ResultInputs()...).Union(d.keep).Intersection(block.Owned)
	if block.Limit != nil {
		b.limit = &exec.Limit{Count: block.Limit.Value, CountsAll: block.CountsAllRows}
		if block.Offset != nil {
			b.limit.Offset = block.Offset.Value
		}
	}
	if err := b.from(); err != nil {
		return nil, err
	}
	if block.Grouped || block.Distinct || len(block.Windows) > 0 {
		b.lock()
	}
	b.pin(block.GroupPins)
	if block.Grouped {
		b.group()
	}
	b.pin(block.RowPins)
	b.root = filter(b.root, block.Having)
	for _, window := range block.Windows {
		b.window(window)
	}
	b.finish()
	return b.root, nil
}

// note adds to what EXPLAIN says of the block's first table. The driver, if
// there is one, may make it untrue.
func (b *blockPlan) note(extra string, driver *exec.Scan) {
	for _, access := range b.Accesses[b.firstAccess:] {
		switch {
		case access.Block != b.Block:
			continue
		case driver == nil:
			access.Notes = append(access.Notes, extra)
		default:
			access.Unordered = append(access.Unordered, extra)
		}
		return
	}
}

func (b *blockPlan) from() (err error) {
	live := b.results.Union(bind.Reads(b.GroupInputs()...))
	b.From.Each(func(r *bind.Relation) {
		if table, ok := r.Source.(*bind.Table); ok && table.Lock != nil {
			lock := exec.RowLock{KeySlot: table.KeySlot, Mode: txn.Exclusive, NoWait: table.Lock.NoWait, SkipLocked: table.Lock.SkipLocked}
			if table.Lock.Shared {
				lock.Mode = txn.Shared
			}
			b.locks = append(b.locks, lock)
			live.Add(table.KeySlot)
		}
	})
	want := wish{live: live, repeated: b.repeated, anyOrder: b.Grouped}
	if b.Grouped || b.Distinct {
		for _, shortcut := range []func(wish) (bool, error){b.extremes, b.skipping} {
			if done, err := shortcut(want); done || err != nil {
				return err
			}
		}
	}
	b.wanted = b.wantedOrder()
	want.order = b.wanted
	if b.limit != nil && !b.limit.CountsAll && len(b.Windows) == 0 && b.follows(b.OrderBy) {
		want.limit = b.limit
	}
	want.few = want.limit != nil || b.first && !b.Grouped
	b.root, b.driver, err = b.join(b.Block, withConditions(b.From, b.extra), want)
	return err
}

func withConditions(join bind.Join, extra []*bind.Expr) bind.Join {
	return bind.Join{Members: join.Members, Conditions: slices.Concat(join.Conditions, extra)}
}

// wantedOrder returns the order of FROM's rows that would save the first sort.
func (b *blockPlan) wantedOrder() []bind.Order {
	switch {
	case b.Rollup != nil:
		return ascending(b.GroupBy)
	case b.Grouped:
		return b.orderOfKeys(b.GroupBy)
	case len(b.Windows) > 0:
		return windowOrder(b.Windows[0])
	}
	return b.OrderBy
}

// orderOfKeys returns an order that brings equal keys together. Any will do, so
// it begins with ORDER BY if that has only keys.
func (b *blockPlan) orderOfKeys(keys []*bind.Expr) []bind.Order {
	order := slices.Clone(b.OrderBy)
	if slices.ContainsFunc(order, func(key bind.Order) bool { return !slices.ContainsFunc(keys, key.Expr.Same) }) {
		order = nil
	}
	for _, key := range keys {
		if !slices.ContainsFunc(bind.OrderExprs(order), key.Same) {
			order = append(order, bind.Order{Expr: key})
		}
	}
	return order
}

func windowOrder(w *bind.Window) []bind.Order {
	return slices.Concat(ascending(w.PartitionBy), w.OrderBy)
}

// follows reports whether rows in the wanted order are also in this one.
func (b *blockPlan) follows(order []bind.Order) bool {
	return len(order) <= len(b.wanted) && bind.SameOrder(order, b.wanted[:len(order)])
}

func (b *blockPlan) lock() {
	if b.locks != nil {
		b.root, b.locks = &exec.Lock{Input: b.root, Rows: b.locks}, nil
	}
}

func (b *blockPlan) pin(pins []bind.Assignment) {
	for _, pin := range pins {
		b.root = &exec.Project{Input: b.root, Exprs: []sql.Expression{pin.Expr.Value}, First: pin.Slot}
	}
}

// sort orders the rows, unless they are sure to be in order.
func (b *blockPlan) sort(order []bind.Order, carry bind.Slots, limit *exec.Limit) {
	if len(order) == 0 {
		return
	}
	if !b.follows(order) {
		b.driver = nil
	}
	if b.driver != nil && !slices.ContainsFunc(b.driver.Paths, func(p *exec.Path) bool { return !p.Ordered }) {
		return
	}
	b.root = &exec.Sort{Input: b.root, Keys: sortKeys(order), Carry: carry.Ordered(), Limit: limit, Driver: b.driver}
	b.note(sortNote, b.driver)
}

func (b *blockPlan) group() {
	rows := b.From.Slots()
	for _, pin := range b.GroupPins {
		rows.Add(pin.Slot)
	}
	carry := b.results.Intersection(rows)
	inputs := bind.Reads(b.GroupInputs()...).Intersection(rows).Union(carry)
	group := &exec.Group{Keys: keysOf(b.GroupBy), Carry: carry.Ordered(), Inputs: inputs.Ordered(), Driver: b.driver}
	for _, call := range b.Aggregates {
		group.Aggregates = append(group.Aggregates, aggregate(call))
	}
	if b.Rollup != nil {
		b.sort(b.wanted, inputs, nil)
		group.Sorted, group.Rollup, b.driver = true, &exec.Rollup{First: b.Rollup.First, Level: b.Rollup.Level}, nil
	} else if len(b.GroupBy) > 0 {
		b.note(temporaryNote, b.driver)
	}
	group.Input, b.root = b.root, group
}

func aggregate(call *bind.Aggregate) exec.Aggregate {
	a := exec.Aggregate{Slot: call.Slot}
	if call.Distinct {
		a.Distinct = keysOf(call.Args)
	}
	if call.Function == nil {
		a.Concat = &exec.Concatenation{
			Args: keysOf(call.Args), OrderBy: sortKeys(call.OrderBy), Separator: call.Separator,
			Binary: value.ClassOf(call.Result.Type) == value.Binary,
		}
		return a
	}
	if a.New = accumulators(call.Function); strings.HasPrefix(call.Name, "json_") {
		a.RowSize = 64
	}
	return a
}

func accumulators(function corrections.Aggregation) func() exec.Accumulator {
	return function.NewState
}

func (b *blockPlan) window(w *bind.Window) {
	carry := b.results.Copy()
	for _, later := range b.Windows[slices.Index(b.Windows, w):] {
		for _, call := range later.Calls {
			carry.Remove(call.Slot)
		}
	}
	b.sort(windowOrder(w), carry, nil)
	node := &exec.Window{Input: b.root, PartitionBy: keysOf(w.PartitionBy), OrderBy: sortKeys(w.OrderBy), Carry: carry.Ordered()}
	for _, call := range w.Calls {
		planned := exec.WindowCall{
			Slot: call.Slot, Name: call.Name, Args: bind.Evaluators(call.Args), Rows: call.Rows,
			Start: frameBound(call.Start, w), End: frameBound(call.End, w),
		}
		if call.Aggregate != nil {
			planned.New, planned.Commutative = accumulators(call.Aggregate), !strings.HasPrefix(call.Name, "json_")
		}
		node.Calls = append(node.Calls, planned)
	}
	b.root, b.driver = node, nil
}

func frameBound(bound bind.FrameBound, w *bind.Window) exec.FrameBound {
	planned := exec.FrameBound{Kind: bound.Kind}
	if bound.Offset != nil {
		planned.Offset = bound.Offset.Value
	}
	if bound.Edge != nil {
		descending := w.OrderBy[0].Descending
		planned.Edge = []exec.Key{{Expr: bound.Edge, Type: bound.Type, Descending: descending}}
		planned.Key = []exec.Key{{Expr: bound.Key, Type: bound.Type, Descending: descending}}
	}
	return planned
}

// finish adds DISTINCT, ORDER BY, the locks, LIMIT and the select list. The list
// is evaluated as late as it can be, for the fewest rows.
func (b *blockPlan) finish() {
	outputs := b.OutputExprs()
	project := func() {
		if len(outputs) > 0 {
			b.root = &exec.Project{Input: b.root, Exprs: bind.Evaluators(outputs), First: b.First}
		}
	}
	carry := bind.Reads(outputs...).Union(b.keep).Intersection(b.Owned)
	if b.Distinct {
		project()
		carry = bind.SlotRange(b.First, len(outputs))
		shown := make([]sql.Type, len(outputs))
		for i, e := range outputs {
			shown[i] = e.Type
		}
		sorted := bind.Reads(bind.OrderExprs(b.OrderBy)...).Intersection(b.Owned)
		b.root = &exec.Distinct{Input: b.root, Keys: slotKeys(b.First, shown), Carry: carry.Union(sorted).Ordered()}
		b.note(temporaryNote, nil)
	}
	top := b.limit
	for _, lock := range b.locks {
		if carry.Add(lock.KeySlot); lock.SkipLocked {
			top = nil
		}
	}
	b.sort(b.order, carry, top)
	b.lock()
	if b.limit != nil {
		b.limit.Input, b.root = b.root, b.limit
	}
	if !b.Distinct {
		project()
	}
}
