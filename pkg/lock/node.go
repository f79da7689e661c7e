package lock

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/pkg/batch"
)

const (
	maxPipeline = 1024    // commands in one round trip
	maxQueued   = 1 << 16 // commands waiting for one
)

// node is one independent Redis. Its concurrent commands share a pipeline.
type node struct {
	client    redis.UniversalClient
	timeout   time.Duration
	pipelines *batch.Keyed[shard, command, *redis.Cmd]
	releases  *subscription
}

// shard is the address of a Cluster's master, and empty elsewhere.
type shard string

func newNode(client redis.UniversalClient, s settings) *node {
	n := &node{client: client, timeout: s.timeout, releases: newSubscription(client)}
	limits := batch.Options{MaxBatch: maxPipeline, MaxQueue: maxQueued, Timeout: s.timeout, Observer: s.observer}
	n.pipelines = batch.NewKeyed(limits, n.roundTrip)
	return n
}

// do runs the command whether or not ctx ends: to walk away from it could strand a lock.
func (n *node) do(ctx context.Context, c command) (bool, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.timeout)
	defer cancel()
	shard, err := n.shardOf(ctx, c.key)
	if err != nil {
		return false, err
	}
	reply, err := n.pipelines.Do(ctx, shard, c)
	if err != nil {
		return false, err
	}
	return c.outcome(reply)
}

// shardOf gives each master of a Cluster its own pipeline, so that a dead one holds up only its own keys.
func (n *node) shardOf(ctx context.Context, key string) (shard, error) {
	cluster, ok := n.client.(*redis.ClusterClient)
	if !ok {
		return "", nil
	}
	master, err := cluster.MasterForKey(ctx, key)
	if err != nil {
		return "", err
	}
	return shard(master.Options().Addr), nil
}

func (n *node) roundTrip(ctx context.Context, _ shard, commands []command) ([]*redis.Cmd, error) {
	pipeline := n.client.Pipeline()
	replies := make([]*redis.Cmd, len(commands))
	for i, c := range commands {
		replies[i] = c.send(ctx, pipeline, (*redis.Script).EvalSha)
	}
	_, _ = pipeline.Exec(ctx) // each reply has its own error

	// A new or restarted server does not know the scripts. EVAL teaches it.
	for i, c := range commands {
		if c.verb != acquire && redis.HasErrorPrefix(replies[i].Err(), "NOSCRIPT") {
			replies[i] = c.send(ctx, pipeline, (*redis.Script).Eval)
		}
	}
	_, _ = pipeline.Exec(ctx) // sends nothing if nothing was queued
	return replies, nil
}
