package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/percodb/percodb/kv"
)

const (
	// maxOps and maxRequestBytes keep a transaction within etcd's default --max-txn-ops, 128, with
	// room for the node's own key, and its --max-request-bytes, 1.5 MiB.
	maxOps          = 127
	maxRequestBytes = 1400 << 10

	// attemptTimeout outlasts an election. A request that a dead leader swallowed would otherwise
	// wait for etcd's own limit of 7 seconds.
	attemptTimeout = 2500 * time.Millisecond
	// patience is how long a read, or a write that can be repeated, keeps trying.
	patience = 12 * time.Second
)

// attempt bounds one request, which also ends if the node does.
func (s *Store) attempt(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// explain classifies a failed request. silence is what it means that etcd gave no answer.
func (s *Store) explain(ctx context.Context, err, silence error) error {
	code := status.Code(err)
	if etcdErr, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		code = etcdErr.Code()
	}
	switch {
	case errors.Is(err, rpctypes.ErrNoSpace):
		return fmt.Errorf("%w: etcd has reached its quota; raise --quota-backend-bytes or defragment it, and disarm its alarm", kv.ErrFull)
	case errors.Is(err, rpctypes.ErrRequestTooLarge):
		return fmt.Errorf("a request is %w: %w", kv.ErrTooLarge, err)
	case errors.Is(err, rpctypes.ErrLeaseNotFound):
		s.expel(errLeaseEnded)
		return s.Err()
	case slices.Contains([]codes.Code{codes.InvalidArgument, codes.PermissionDenied, codes.Unauthenticated, codes.OutOfRange}, code):
		return fmt.Errorf("etcd refused a request: %w", err)
	}
	if stopped := cmp.Or(s.Err(), ctx.Err()); stopped != nil {
		return fmt.Errorf("%w: %w", silence, stopped)
	}
	return fmt.Errorf("%w: etcd: %v", silence, err)
}

// persist repeats an idempotent request while etcd is silent.
func (s *Store) persist(ctx context.Context, request func() error) error {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		err := request()
		if !errors.Is(err, kv.ErrUnavailable) && !errors.Is(err, kv.ErrOutcomeUnknown) {
			return err
		}
		if stopped := cmp.Or(s.Err(), ctx.Err()); stopped != nil {
			return stopped
		}
		if time.Since(began) > patience {
			return fmt.Errorf("%w: etcd has not answered for %v", kv.ErrUnavailable, patience)
		}
	}
}

// get is a linearizable read.
func (s *Store) get(ctx context.Context, key string, opts ...clientv3.OpOption) (resp *clientv3.GetResponse, err error) {
	err = s.persist(ctx, func() error {
		attempt, cancel := s.attempt(ctx, attemptTimeout)
		defer cancel()
		if resp, err = s.client.Get(attempt, key, opts...); err != nil {
			return s.explain(ctx, err, kv.ErrUnavailable)
		}
		return nil
	})
	return resp, err
}

// request is one etcd transaction.
type request struct {
	conditions []clientv3.Cmp
	changes    []clientv3.Op
	// otherwise are the keys to read if a condition fails.
	otherwise []string
}

// send makes one attempt at a request. Later reads see what it wrote or found.
func (s *Store) send(ctx context.Context, r request) (*clientv3.TxnResponse, error) {
	if err := cmp.Or(s.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	node := s.keys.node(s.Node())
	reads := make([]clientv3.Op, 0, len(r.otherwise)+1)
	for _, key := range append(r.otherwise, node) {
		reads = append(reads, clientv3.OpGet(key))
	}
	attempt, cancel := s.attempt(ctx, attemptTimeout)
	defer cancel()
	alive := clientv3.Compare(clientv3.CreateRevision(node), ">", 0)
	resp, err := s.client.Txn(attempt).If(append(r.conditions, alive)...).Then(r.changes...).Else(reads...).Commit()
	if errors.Is(err, rpctypes.ErrNoSpace) {
		// etcd applies the request that takes it past its quota, and fails it all the same.
		for _, key := range r.otherwise {
			if _, failure := s.current(ctx, key); failure != nil {
				return nil, fmt.Errorf("%w: %v", kv.ErrOutcomeUnknown, failure)
			}
		}
	}
	if err != nil {
		return nil, s.explain(ctx, err, kv.ErrOutcomeUnknown)
	}
	if !resp.Succeeded && len(resp.Responses[len(reads)-1].GetResponseRange().Kvs) == 0 {
		s.expel(errLeaseEnded)
		return nil, s.Err()
	}
	// Only revisions of this database's keys count. The copy never hears of others.
	for _, result := range resp.Responses {
		if result.GetResponsePut() != nil || result.GetResponseDeleteRange().GetDeleted() > 0 {
			s.copy.expect(resp.Header.Revision)
		}
		for _, found := range result.GetResponseRange().GetKvs() {
			s.copy.expect(found.ModRevision)
		}
	}
	return resp, nil
}

// sendSurely sends changes that are unconditional and idempotent, and waits for the copy to show them.
func (s *Store) sendSurely(ctx context.Context, changes ...clientv3.Op) error {
	attempts := 0
	err := s.persist(ctx, func() error {
		attempts++
		_, err := s.send(ctx, request{changes: changes})
		return err
	})
	if err == nil && attempts > 1 {
		return s.Sync(ctx) // An earlier attempt may have done the work, at a revision that was never told.
	} else if err == nil {
		_, err = s.copy.catchUp(ctx)
	}
	return err
}

// Sync implements kv.Shared, by writing the node's key: a read would not say which revision is the
// last of this database.
func (s *Store) Sync(ctx context.Context) error {
	return s.sendSurely(ctx, clientv3.OpPut(s.keys.node(s.Node()), "ready", clientv3.WithLease(s.lease)))
}
