package observer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

const (
	// sweepInterval is how often a node of a cluster looks for work that no commit of its own has announced.
	sweepInterval = 500 * time.Millisecond
	// A lane is left alone for busyPause if another has it, and for errorPause after an error.
	busyPause  = 20 * time.Millisecond
	errorPause = time.Second
	// gatherPause lets marks pile up on a source whose writers do not wait for its batches. A batch
	// for each commit would double their syncs.
	gatherPause = 3 * time.Millisecond
)

// Pool runs the observers of a database. Each node of a cluster has one. Workers exist only while
// there is work.
type Pool struct {
	db       *txn.DB
	cfg      Config
	maxDepth atomic.Uint64
	sources  sync.Map // From SourceID to *source.
	batches  sync.Map // From the *txn.Txn of each running batch to the *batch.
	buffers  sync.Pool
	pause    clusterPause

	ctx        context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu             sync.Mutex // Guards the rest, and the sources.
	limit, workers int
	// ready has the sources that may have a lane to take, in the order of their turns.
	ready []*source
	// progress, if anyone waits, is closed when a batch or a worker ends.
	progress chan struct{}
}

// source is what this process knows of a source's work. It is only a hint: the cells decide.
type source struct {
	id     SourceID
	lanes  [laneCount]laneState
	queued bool
	// batchRows follows what a batch gets through without a conflict, in its time.
	batchRows int
	// backlog means that one lane fills a batch, so that the lanes are worth sharing out.
	backlog bool
	// running counts its batches in flight. None starts while it is gathering.
	running   int
	gathering bool
}

type laneState struct {
	// wake and wakeForWriter are commit hooks. The second may start a gatherPause.
	wake, wakeForWriter func(oracle.Timestamp)
	// marked is set when the lane may have a mark that no batch in progress will see.
	marked atomic.Bool
	// taken is set while a worker has the lane, or it is being left alone.
	taken bool
	// retryDue is set when a failure may be due. Otherwise retryAt, unless zero, is when one will be.
	retryDue bool
	retryAt  time.Time
	// retriedLast makes marks and failures take turns.
	retriedLast bool
	passes      passes
}

// Open starts a pool, which takes up the work that is pending in the database.
func Open(db *txn.DB, cfg Config) (*Pool, error) {
	cfg.LockTimeout = cmp.Or(cfg.LockTimeout, DefaultLockTimeout)
	if cfg.OnError == nil {
		cfg.OnError = func(err error) { slog.Error(err.Error()) }
	}
	p := &Pool{db: db, cfg: cfg, limit: cfg.Workers, buffers: sync.Pool{New: func() any { return new([]byte) }}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.SetMaxDepth(cmp.Or(cfg.MaxDepth, DefaultMaxDepth))
	if err := p.sweep(); err != nil {
		p.Close()
		return nil, err
	}
	if db.InCluster() {
		p.goroutines.Go(p.sweepForever)
	}
	return p, nil
}

// Close cancels the runs in flight, whose work stays pending, and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.goroutines.Wait()
}

// SetMaxDepth changes Config.MaxDepth.
func (p *Pool) SetMaxDepth(n int) { p.maxDepth.Store(uint64(n)) }

// SetWorkers changes Config.Workers. Batches in flight go on.
func (p *Pool) SetWorkers(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit = n
	p.hire()
}

// Settle waits until no more batches are in flight than there may be workers. After a grace, it
// cancels them all, and their work stays pending.
func (p *Pool) Settle(ctx context.Context, grace time.Duration) error {
	for impatient := time.After(grace); ; {
		p.mu.Lock()
		settled, progress := p.workers <= p.limit, p.nextProgress()
		p.mu.Unlock()
		if settled {
			return nil
		}
		select {
		case <-progress:
		case <-impatient:
			for _, b := range p.batches.Range {
				b.(*batch).cancel()
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Pool) source(id SourceID) *source {
	s, ok := p.sources.Load(id)
	if !ok {
		fresh := &source{id: id, batchRows: firstBatchRows}
		for i := range fresh.lanes {
			l := &fresh.lanes[i]
			l.wake = func(oracle.Timestamp) { p.wake(fresh, l, false) }
			l.wakeForWriter = func(oracle.Timestamp) { p.wake(fresh, l, true) }
		}
		s, _ = p.sources.LoadOrStore(id, fresh)
	}
	return s.(*source)
}

func (p *Pool) wake(s *source, l *laneState, mayGather bool) {
	if l.marked.Load() || l.marked.Swap(true) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if mayGather && s.running > 0 && !s.backlog && !s.gathering {
		s.gathering = true
		p.later(s, gatherPause, func() { s.gathering = false })
	}
	p.offer(s)
	p.hire()
}

// later changes a source's state after a time.
func (p *Pool) later(s *source, d time.Duration, change func()) {
	time.AfterFunc(d, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		p.offer(s)
		p.hire()
	})
}

// The methods from here to take need p.mu.

func (l *laneState) available() bool { return !l.taken && (l.marked.Load() || l.retryDue) }

// offer queues a source if it has a lane to take.
func (p *Pool) offer(s *source) {
	for i := 0; i < laneCount && !s.queued && !s.gathering; i++ {
		if s.lanes[i].available() {
			s.queued, p.ready = true, append(p.ready, s)
		}
	}
}

// hire starts workers for the ready sources.
func (p *Pool) hire() {
	for p.workers < p.limit && p.ctx.Err() == nil {
		b := p.take()
		if b == nil {
			return
		}
		p.workers++
		p.goroutines.Go(func() { p.work(b) })
	}
}

func (p *Pool) scheduleRetry(s *source, l *laneState, at time.Time) {
	if at.IsZero() || !l.retryAt.IsZero() && !at.Before(l.retryAt) {
		return
	}
	l.retryAt = at
	p.later(s, time.Until(at), func() {
		if l.retryAt.Equal(at) {
			l.retryAt, l.retryDue = time.Time{}, true
		}
	})
}

func (p *Pool) nextProgress() <-chan struct{} {
	if p.progress == nil {
		p.progress = make(chan struct{})
	}
	return p.progress
}

// take returns the next batch to run, or nil. It starts at a random lane, so that nodes seldom meet.
func (p *Pool) take() *batch {
	if len(p.ready) == 0 {
		return nil
	}
	s := p.ready[0]
	p.ready, s.queued = p.ready[1:], false
	s.running++
	b := &batch{pool: p, source: s, limit: s.batchRows}
	for i, start := 0, rand.IntN(laneCount); i < laneCount && (len(b.claims) == 0 || !s.backlog); i++ {
		index := (start + i) % laneCount
		l := &s.lanes[index]
		if !l.available() {
			continue
		}
		l.taken, l.retriedLast = true, l.retryDue && (!l.retriedLast || !l.marked.Load())
		if l.retriedLast {
			l.retryDue = false
		} else {
			l.marked.Store(false)
		}
		b.claims = append(b.claims, &claim{lane: lane{s.id, byte(index)}, retries: l.retriedLast, start: l.passes})
	}
	p.offer(s)
	return b
}

func (p *Pool) work(b *batch) {
	for b != nil {
		err := b.execute(p.ctx)
		if isFault(err) {
			p.report(fmt.Errorf("run observers: %w", err))
		}
		p.mu.Lock()
		p.giveBack(b, err)
		if b = nil; p.workers <= p.limit && p.ctx.Err() == nil {
			b = p.take()
		}
		if b == nil {
			p.workers--
		}
		p.hire()
		if p.progress != nil {
			close(p.progress)
			p.progress = nil
		}
		p.mu.Unlock()
	}
}

// isFault is false of the errors that a smaller batch, or the same one again, gets past.
func isFault(err error) bool {
	return err != nil && !isRace(err) && !errors.Is(err, txn.ErrTooLarge) && !errors.Is(err, context.Canceled)
}

// giveBack frees a batch's lanes, and learns from how it went.
func (p *Pool) giveBack(b *batch, err error) {
	s := b.source
	s.running--
	switch {
	case err != nil:
		s.batchRows = max(min(b.limit, b.done)/2, 1)
	case b.done < len(b.rows):
		s.batchRows, s.backlog = b.done, true
	case b.full:
		s.batchRows, s.backlog = min(b.limit+b.limit/4+1, maxBatchRows), true
	case len(b.rows) > 0:
		s.backlog = false
	}
	for _, c := range b.claims {
		l := &s.lanes[c.index]
		unfinished := err != nil || c.busy || c.more
		if unfinished && c.retries {
			l.retryDue = true
		} else if unfinished {
			l.marked.Store(true)
		}
		switch {
		case isFault(err):
			p.later(s, errorPause, func() { l.taken = false })
		case c.busy:
			p.later(s, busyPause, func() { l.taken = false })
		case err != nil:
			l.taken = false
		default:
			l.taken, l.passes = false, c.next
			p.scheduleRetry(s, l, c.retryAt)
		}
	}
	p.offer(s)
}

func (p *Pool) report(err error) {
	if p.ctx.Err() == nil && !errors.Is(err, kv.ErrExpelled) {
		p.cfg.OnError(err)
	}
}

func (p *Pool) sweepForever() {
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-p.ctx.Done():
			return
		case <-ticks:
		}
		if err := p.sweep(); err != nil {
			p.report(fmt.Errorf("look for pending changes: %w", err))
		}
	}
}

// sweep wakes the lanes that have marks or failures.
func (p *Pool) sweep() error {
	return p.read(func(r txn.Reader) error {
		return eachLane(p.ctx, r, func(l lane, a ack) error {
			s := p.source(l.source)
			state := &s.lanes[l.index]
			if a.failing > 0 {
				p.mu.Lock()
				p.scheduleRetry(s, state, time.Now().Add(firstBackoff))
				p.mu.Unlock()
			}
			return scan(p.ctx, r, l.key(marks), l.end(marks), func(_, _ []byte) (bool, error) {
				state.wake(0)
				return false, nil
			})
		})
	})
}
