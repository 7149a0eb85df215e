package observer

import (
	"bytes"
	"context"
	"time"

	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

// waitInterval is how often Wait looks for the progress of other pools.
const waitInterval = 25 * time.Millisecond

// Status describes a source, across all nodes.
type Status struct {
	Source SourceID
	// Pending counts the rows that have a change to handle, the Failing ones included.
	Pending, Failing uint64
	// Oldest is when the oldest of those changes was written, or zero.
	Oldest time.Time
	// Runs counts the runs that committed, and Failures the attempts that did not.
	Runs, Failures uint64
}

func (p *Pool) read(fn func(txn.Reader) error) error {
	t := p.db.Begin(txn.Options{ReadOnly: true, Background: true})
	defer t.Rollback()
	return fn(t.View().Untracked())
}

func eachLane(ctx context.Context, r txn.Reader, visit func(lane, ack) error) error {
	return scan(ctx, r, []byte{'o', byte(acks)}, []byte{'o', byte(acks) + 1}, func(key, value []byte) (bool, error) {
		l, a, err := decodeAck(key, value)
		if err != nil {
			return false, err
		}
		return true, visit(l, a)
	})
}

func (l lane) eachFailure(ctx context.Context, r txn.Reader, visit func(*Failure) (bool, error)) error {
	return scan(ctx, r, l.key(failures), l.end(failures), func(key, value []byte) (bool, error) {
		f, err := decodeFailure(key, value)
		if err != nil {
			return false, err
		}
		return visit(f)
	})
}

func (l lane) eachMark(ctx context.Context, r txn.Reader, visit func(key []byte, m mark) (bool, error)) error {
	return scan(ctx, r, l.key(marks), l.end(marks), func(cell, value []byte) (bool, error) {
		key, m, err := decodeMark(cell, value)
		if err != nil {
			return false, err
		}
		return visit(key, m)
	})
}

// Status describes every source. Its time grows with the backlog.
func (p *Pool) Status(ctx context.Context) (all []Status, err error) {
	err = p.read(func(r txn.Reader) error {
		return eachLane(ctx, r, func(l lane, a ack) error {
			if l.index == 0 || len(all) == 0 {
				all = append(all, Status{Source: l.source})
			}
			return all[len(all)-1].add(ctx, r, l, a)
		})
	})
	return all, err
}

func (s *Status) add(ctx context.Context, r txn.Reader, l lane, a ack) error {
	s.Runs, s.Failures, s.Failing = s.Runs+a.runs, s.Failures+a.failures, s.Failing+a.failing
	count := func(m mark) {
		if s.Pending++; s.Oldest.IsZero() || m.written.Before(s.Oldest) {
			s.Oldest = m.written
		}
	}
	err := l.eachFailure(ctx, r, func(f *Failure) (bool, error) {
		count(f.marks[0])
		return true, nil
	})
	if err != nil {
		return err
	}
	var previous []byte
	return l.eachMark(ctx, r, func(key []byte, m mark) (_ bool, err error) {
		if previous != nil && bytes.Equal(key, previous) {
			return true, nil
		}
		previous = append(previous[:0], key...)
		counted := false
		if a.failing > 0 {
			_, counted, err = r.Get(ctx, l.rowKey(failures, key))
		}
		if !counted {
			count(m)
		}
		return true, err
	})
}

// Failures visits the rows whose last run failed.
func (p *Pool) Failures(ctx context.Context, visit func(*Failure) error) error {
	return p.read(func(r txn.Reader) error {
		return eachLane(ctx, r, func(l lane, _ ack) error {
			return l.eachFailure(ctx, r, func(f *Failure) (bool, error) { return true, visit(f) })
		})
	})
}

// EachPending visits the keys of a source's rows that have a change to handle, as r sees them, while
// visit returns true. A key may come more than once, and is valid during the visit.
func EachPending(ctx context.Context, r txn.Reader, source SourceID, visit func(key []byte) bool) (err error) {
	more := true
	for _, cells := range [...]space{marks, failures} {
		if lo, hi := source.bounds(cells); more && err == nil {
			err = scan(ctx, r, lo, hi, func(cell, _ []byte) (bool, error) {
				more = visit(rowOf(cell))
				return more, nil
			})
		}
	}
	return err
}

// Wait reports whether, within the timeout, every change committed before the call has been handled,
// with all that its runs changed in turn. Later writes do not prolong it. A chain that was stopped
// as too deep counts as handled. A negative timeout is no bound.
func (p *Pool) Wait(ctx context.Context, timeout time.Duration) (handled bool, err error) {
	var expired <-chan time.Time
	if timeout >= 0 {
		expired = time.After(timeout)
	}
	cutoff, err := p.db.Now(ctx)
	for last := false; err == nil; {
		p.mu.Lock()
		progress := p.nextProgress()
		p.mu.Unlock()
		began := time.Now()
		if handled, err = p.handledBefore(ctx, cutoff); handled || err != nil || last {
			break
		}
		// Looking takes no more than a small share of the workers' processors.
		pause := waitInterval
		if rest := 8 * time.Since(began); rest > time.Millisecond {
			progress, pause = nil, min(rest, time.Second)
		}
		select {
		case <-progress:
		case <-time.After(pause):
		case <-expired:
			last = true
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return handled, err
}

// handledBefore looks in one snapshot, where a chain in progress always has a mark or a failure.
func (p *Pool) handledBefore(ctx context.Context, cutoff oracle.Timestamp) (bool, error) {
	handled := true
	err := p.read(func(r txn.Reader) error {
		return eachLane(ctx, r, func(l lane, a ack) (err error) {
			if handled {
				err = l.eachMark(ctx, r, func(_ []byte, m mark) (bool, error) {
					handled = m.origin >= cutoff
					return handled, nil
				})
			}
			if !handled || err != nil || a.failing == 0 {
				return err
			}
			return l.eachFailure(ctx, r, func(f *Failure) (bool, error) {
				handled = f.Stopped || f.marks[0].origin >= cutoff
				return handled, nil
			})
		})
	})
	return handled && err == nil, err
}
