package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
)

// A large transaction of a single process is written as sorted files, which the store then adopts at once.
// The files hold the commit timestamp, so that must be chosen first, and nobody may pass it meanwhile.
// Making others wait would stall every writer. Instead the timestamp is put in the future, by as long
// as the writing should take, and the files are written again if it is overtaken.

const (
	// stagedSize is the size of buffer from which a commit is staged.
	stagedSize = 8 << 20
	// trialSize is how much is written between looks at the time. The first part sets the pace.
	trialSize = 32 << 20
)

var errOvertaken = errors.New("another commit has passed the timestamp")

// appointment is staged changes, and the timestamp that they hold.
type appointment struct {
	commit oracle.Timestamp
	staged kv.Staged
	err    error // Set by the leader that applies them.
}

func (t *Txn) commitStaged(ctx context.Context) (oracle.Timestamp, error) {
	// The first try expects no other commit.
	for lead := time.Duration(0); ; {
		began := time.Now()
		a := &appointment{commit: max(t.db.wallClock(), t.db.pipeline.floor()+1).Add(lead), staged: t.db.spiller.Stage()}
		share, err := t.stage(ctx, a)
		needed := time.Duration(float64(time.Since(began)) / share)
		if err == nil {
			err = t.db.pipeline.keep(a, began.Add(lead))
		}
		if a.staged.Close(); !errors.Is(err, errOvertaken) {
			return a.commit, err
		}
		lead = max(needed*3/2, 2*lead, time.Millisecond)
	}
}

// stage returns how large a share of the transaction it wrote.
func (t *Txn) stage(ctx context.Context, a *appointment) (share float64, err error) {
	rows, size := 0, 0
	for it, err := range t.writes.items(ctx) {
		if err != nil {
			return 1, err
		}
		it.addTo(a.staged, a.commit)
		rows++
		if size += len(it.key) + len(it.w.Value) + writeOverhead; size < trialSize {
			continue
		}
		if size = 0; ctx.Err() != nil || t.db.pipeline.floor() >= a.commit {
			all := max(t.writeCount.Load(), t.lockCount.Load(), uint64(rows))
			return float64(rows) / float64(all), cmp.Or(ctx.Err(), a.staged.Seal(), errOvertaken)
		}
	}
	return 1, a.staged.Seal()
}

// keep books an appointment, and applies it when it is due, unless a later commit has done so by then.
func (p *pipeline) keep(a *appointment, due time.Time) error {
	if _, err := p.commit(&proposal{book: a}); errors.Is(err, errOvertaken) {
		return err
	}
	time.Sleep(time.Until(due))
	_, _ = p.commit(&proposal{after: a.commit}) // If that fails first, so does the appointment.
	return a.err
}

// book is for the leader, before it takes timestamps.
func (p *pipeline) book(a *appointment) error {
	i, taken := slices.BinarySearchFunc(p.booked, a, func(a, b *appointment) int { return cmp.Compare(a.commit, b.commit) })
	if taken || p.floor() >= a.commit {
		return errOvertaken
	}
	p.booked = slices.Insert(p.booked, i, a)
	return nil
}

// timestamps returns the first of count, all above after, and has applied the appointments before them.
func (p *pipeline) timestamps(count int, after oracle.Timestamp) (first oracle.Timestamp, err error) {
	for err = p.stopped; err == nil; err = cmp.Or(err, p.stopped) {
		switch first, err = p.oracle.Next(context.Background(), count); {
		case err != nil:
		case first <= after: // The clock is behind.
			_, err = p.oracle.Next(context.Background(), int(after-first)+1)
		case len(p.booked) == 0 || p.booked[0].commit >= first+oracle.Timestamp(count):
			return first, nil
		default:
			a := p.booked[0]
			p.booked = slices.Delete(p.booked, 0, 1)
			a.err = p.publish(a.commit, a.staged.Apply())
		}
	}
	for _, a := range p.booked {
		a.err = definite(err)
	}
	p.booked = nil
	return 0, definite(err)
}
