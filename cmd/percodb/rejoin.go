package main

import (
	"context"
	"time"

	"github.com/percodb/percodb"
)

const rejoinPause = time.Second

// runUntilStopped closes the instance when ctx ends. A node that is expelled from its cluster has lost its
// locks and snapshots, so it drops every connection and joins afresh, on the same address.
func runUntilStopped(ctx context.Context, instance *percodb.Instance, opts percodb.Options) error {
	if addr := instance.Addr(); addr != nil {
		opts.Listen = addr.String()
	}
	for {
		select {
		case <-ctx.Done():
			return instance.Close()
		case <-instance.Expelled():
		}
		opts.Log.Warn("this node has lost its place in the cluster; closing its connections and joining again")
		err := instance.Close()
		for instance = nil; instance == nil; instance, err = percodb.OpenContext(ctx, opts) {
			if err != nil {
				opts.Log.Warn(err)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rejoinPause):
			}
		}
		opts.Log.Info("joined the cluster again")
	}
}
