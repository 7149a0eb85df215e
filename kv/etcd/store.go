// Package etcd is the store of a cluster: rows in etcd, shared by any number of nodes.
//
// etcd cannot scan quickly (it counts the whole range for each page, and reads all of it to
// reverse it), so each node follows etcd's log into a disposable local copy, and reads rows from that.
//
// Invariants:
//  1. The copy is etcd as of one revision, and a read first waits for it to reach every revision
//     that this node has written or been told of.
//  2. A change to a row is conditional on the row not having changed since the copy showed it.
//  3. Every write is conditional on the node's key, which goes when its lease ends. The node sees
//     that in the log before anything that the others then do, and stops.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/kv/pebble"
)

const (
	joinTimeout = 10 * time.Second
	// compactInterval is how often a node compacts etcd, up to the revision of the time before.
	compactInterval = time.Minute
)

// Store implements kv.Shared.
type Store struct {
	client *clientv3.Client
	keys   layout
	lease  clientv3.LeaseID
	log    pebble.Logger
	copy   *replica

	// life ends, with the reason as its cause, when the node is expelled or closed.
	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup
	closeOnce  sync.Once
}

var _ kv.Shared = (*Store)(nil)

// Open joins a cluster, founding the database if there is none, and loads the local copy.
func Open(ctx context.Context, opts Options) (_ *Store, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("join the cluster at %s: %w", strings.Join(opts.Endpoints, ","), err)
		}
	}()
	if strings.Contains(opts.Name, "/") {
		return nil, fmt.Errorf("the name %q holds a slash", opts.Name)
	}
	s := &Store{keys: layout("/" + cmp.Or(opts.Name, DefaultName) + "/"), log: cmp.Or(opts.Log, pebble.DefaultLogger)}
	if s.client, err = dial(opts); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	stop := context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	defer stop()
	if err := s.join(opts); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func dial(opts Options) (*clientv3.Client, error) {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	return clientv3.New(clientv3.Config{
		Endpoints:            opts.Endpoints,
		TLS:                  opts.TLS,
		Username:             opts.Username,
		Password:             opts.Password,
		DialTimeout:          joinTimeout,
		DialKeepAliveTime:    10 * time.Second, // The least that gRPC allows.
		DialKeepAliveTimeout: attemptTimeout,
		DialOptions:          []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: attemptTimeout})},
		Logger:               zap.NewNop(),
	})
}

func (s *Store) join(opts Options) error {
	ctx, cancel := context.WithTimeout(s.life, joinTimeout)
	defer cancel()
	ttl := cmp.Or(opts.LeaseTTL, DefaultLeaseTTL)
	lease, err := s.client.Grant(ctx, int64(ttl/time.Second))
	if err != nil {
		return s.explain(s.life, err, kv.ErrUnavailable)
	}
	s.lease = lease.ID
	s.background.Go(func() { s.every(ttl/5, s.renewLease) })

	format, register := s.keys.key(formatSpace), clientv3.OpPut(s.keys.node(s.Node()), "", clientv3.WithLease(s.lease))
	founding := []clientv3.Op{clientv3.OpPut(format, formatVersion), register}
	if opts.MustExist {
		founding = nil
	}
	joined, err := s.client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(format), "=", 0)).
		Then(founding...).Else(clientv3.OpGet(format), register).Commit()
	if err != nil {
		return s.explain(s.life, err, kv.ErrUnavailable)
	}
	if !joined.Succeeded {
		if version := string(firstFound(joined).Value); version != formatVersion {
			return fmt.Errorf("%s %w: it has %q, not %q", s.keys, pebble.ErrFormat, version, formatVersion)
		}
	} else if opts.MustExist {
		return fmt.Errorf("%s holds no database: %w", s.keys, fs.ErrNotExist)
	}
	if s.copy, err = newReplica(s, opts); err != nil {
		return err
	}
	if err := s.copy.load(joined.Header.Revision); err != nil {
		return err
	}
	s.background.Go(s.copy.follow)
	if err := s.Sync(s.life); err != nil {
		return err
	}
	var previous int64
	s.background.Go(func() { s.every(compactInterval, func() { previous = s.compact(previous) }) })
	return nil
}

func (s *Store) every(interval time.Duration, work func()) {
	for ticks := time.Tick(interval); ; work() {
		select {
		case <-s.life.Done():
			return
		case <-ticks:
		}
	}
}

// renewLease leaves it to etcd to say that the lease has ended: a new leader extends every lease,
// so silence alone proves nothing.
func (s *Store) renewLease() {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(s.life), time.Second)
	defer cancel()
	if _, err := s.client.KeepAliveOnce(ctx, s.lease); errors.Is(err, rpctypes.ErrLeaseNotFound) {
		s.expel(errLeaseEnded)
	}
}

var errLeaseEnded = errors.New("its lease has ended")

func (s *Store) expel(reason error) { s.end(fmt.Errorf("%w: %w", kv.ErrExpelled, reason)) }

// compact drops etcd's own history up to a revision, and returns the one for next time. Unless told
// to, etcd keeps every revision until its quota is full.
func (s *Store) compact(revision int64) (next int64) {
	next = s.copy.applied.Load()
	nodes, err := s.get(s.life, s.keys.key(nodeSpace), clientv3.WithPrefix())
	if err != nil {
		return revision
	}
	for _, node := range nodes.Kvs {
		if len(node.Value) == 0 { // It is still loading that revision.
			revision = min(revision, node.CreateRevision)
		}
	}
	if revision > 0 {
		ctx, cancel := context.WithTimeout(s.life, attemptTimeout)
		defer cancel()
		if _, err := s.client.Compact(ctx, revision); err != nil && !errors.Is(err, rpctypes.ErrCompacted) && s.life.Err() == nil {
			s.log.Errorf("compact etcd: %v", err)
		}
	}
	return next
}

// Node implements kv.Shared.
func (s *Store) Node() uint64 { return uint64(s.lease) }

// Expelled implements kv.Shared.
func (s *Store) Expelled() <-chan struct{} { return s.life.Done() }

// Stats describes the local copy.
func (s *Store) Stats() pebble.Stats { return s.copy.rows.Stats() }

// Err returns why the node has stopped, or nil.
func (s *Store) Err() error { return context.Cause(s.life) }

// Close leaves the cluster, which releases the node's locks at once, and removes the local copy.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		s.end(kv.ErrClosed)
		s.background.Wait()
		if s.lease != 0 {
			ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
			_, _ = s.client.Revoke(ctx, s.lease) // Failing that, it expires.
			cancel()
		}
		if s.copy != nil {
			err = s.copy.rows.Close()
		}
		err = errors.Join(err, s.client.Close())
	})
	return err
}
