// Package history checks what concurrent clients saw for snapshot isolation and serializability.
//
// The database under test holds lists, and transactions read them and append unique numbers. The
// longest reading of a list then gives the order of its writes, so every dependency between two
// transactions can be worked out from the outside, and an anomaly is a cycle among them.
package history

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Outcome is what a client was told of its transaction.
type Outcome uint8

// The outcomes.
const (
	Aborted Outcome = iota
	Committed
	Unknown
)

// Op is an append if Value is not zero, and else a read that returned List.
type Op struct {
	Key   int
	Value int
	List  []int
}

// Txn is one transaction, as its client saw it.
type Txn struct {
	Ops          []Op
	outcome      Outcome
	begin, end   int
	tookEffect   bool
	dependencies []edge
}

// History records transactions. It is safe for concurrent use.
type History struct {
	mu     sync.Mutex
	txns   []*Txn
	events int
	values int
}

// Begin must be called before the transaction's first request.
func (h *History) Begin() *Txn {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events++
	return &Txn{begin: h.events}
}

// End must be called after the transaction's last reply.
func (h *History) End(t *Txn, outcome Outcome) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events++
	t.end, t.outcome = h.events, outcome
	h.txns = append(h.txns, t)
}

// NewValue returns a number to append.
func (h *History) NewValue() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.values++
	return h.values
}

// Count returns how many transactions had an outcome.
func (h *History) Count(outcome Outcome) (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.txns {
		if t.outcome == outcome {
			n++
		}
	}
	return n
}

// ErrAnomaly is wrapped by every error of Check.
var ErrAnomaly = errors.New("anomaly")

func anomaly(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrAnomaly, fmt.Sprintf(format, args...))
}

// Check returns an error unless the history is snapshot isolated, or serializable if asked, with
// each transaction seeing all that had ended before it began. The last transaction must have read
// every list, after all others ended.
func (h *History) Check(serializable bool) error {
	final := make(map[int][]int)
	for _, op := range h.txns[len(h.txns)-1].Ops {
		final[op.Key] = op.List
	}
	writers, err := h.findWriters(final)
	if err != nil {
		return err
	}
	for _, t := range h.txns {
		t.dependencies = nil
	}
	for _, list := range final {
		for i := 1; i < len(list); i++ {
			writers[list[i-1]].precedes(writers[list[i]], false)
		}
	}
	for _, t := range h.txns {
		if err := t.checkReads(final, writers); err != nil {
			return err
		}
	}
	h.orderByTime()
	return findCycle(h.txns, serializable)
}

// findWriters maps each surviving value to its transaction, and checks that each was all or nothing.
func (h *History) findWriters(final map[int][]int) (map[int]*Txn, error) {
	writers := make(map[int]*Txn)
	for _, t := range h.txns {
		kept, lost := 0, 0
		for _, op := range t.Ops {
			if op.Value != 0 && slices.Contains(final[op.Key], op.Value) {
				writers[op.Value] = t
				kept++
			} else if op.Value != 0 {
				lost++
			}
		}
		switch t.tookEffect = t.outcome == Committed || kept > 0; {
		case kept > 0 && t.outcome == Aborted:
			return nil, anomaly("an aborted transaction took effect: %v", t)
		case lost > 0 && t.tookEffect:
			return nil, anomaly("%d appends of a committed transaction are lost: %v", lost, t)
		}
	}
	total := 0
	for _, list := range final {
		total += len(list)
	}
	if total != len(writers) {
		return nil, anomaly("the lists hold %d values that were repeated or undone", total-len(writers))
	}
	return writers, nil
}

// checkReads holds for aborted transactions too: what they read of others must have committed.
func (t *Txn) checkReads(final map[int][]int, writers map[int]*Txn) error {
	own := make(map[int][]int)
	for _, op := range t.Ops {
		if op.Value != 0 {
			own[op.Key] = append(own[op.Key], op.Value)
			continue
		}
		n, order := len(op.List)-len(own[op.Key]), final[op.Key]
		switch {
		case n < 0 || !slices.Equal(op.List[n:], own[op.Key]):
			return anomaly("a read of list %d misses the transaction's own appends: %v", op.Key, t)
		case n > len(order) || !slices.Equal(op.List[:n], order[:n]):
			return anomaly("list %d was read as %v, and ended as %v", op.Key, op.List, order)
		case !t.tookEffect:
			continue
		}
		if n > 0 {
			writers[order[n-1]].precedes(t, false)
		}
		if n < len(order) {
			t.precedes(writers[order[n]], true)
		}
	}
	return nil
}

// orderByTime makes each committed transaction precede those that began after it ended, through
// a chain of empty ones that keeps the number of edges linear.
func (h *History) orderByTime() {
	chain := make([]*Txn, len(h.txns))
	for i, t := range h.txns {
		chain[i] = new(Txn)
		if t.outcome == Committed {
			t.precedes(chain[i], false)
		}
		if i > 0 {
			chain[i-1].precedes(chain[i], false)
		}
		ended, _ := slices.BinarySearchFunc(h.txns, t.begin, func(o *Txn, event int) int { return o.end - event })
		if ended > 0 && t.tookEffect {
			chain[ended-1].precedes(t, false)
		}
	}
}

// String shows the operations, with the last element of each list read.
func (t *Txn) String() string {
	text := fmt.Sprintf("[%d..%d", t.begin, t.end)
	for _, op := range t.Ops {
		if op.Value != 0 {
			text += fmt.Sprintf(" append(%d, %d)", op.Key, op.Value)
		} else {
			text += fmt.Sprintf(" read(%d)=%v", op.Key, op.List[max(len(op.List)-1, 0):])
		}
	}
	return text + "]"
}
