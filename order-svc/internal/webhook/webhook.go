// Package webhook sends the feed to the shop's endpoints, at least once, by the Standard Webhooks specification.
//
// Each endpoint has a cursor. An event that it refuses while it takes a later one is set aside, and retried
// for three days. While it takes none its cursor holds, so an outage stores nothing and loses nothing.
package webhook

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/lock"
)

// Encoder makes the body of an event's request.
type Encoder func(context.Context, order.Event) ([]byte, error)

// Deliveries serves all the endpoints.
type Deliveries struct {
	pools     mysqldb.Pools
	feed      *feed.Feed
	endpoints []*Endpoint
	encode    Encoder
}

// New returns Deliveries that send nothing until Run.
func New(pools mysqldb.Pools, events *feed.Feed, endpoints []*Endpoint, encode Encoder) *Deliveries {
	return &Deliveries{pools, events, endpoints, encode}
}

// Register gives each new endpoint a cursor at the end of the feed. It must come before this replica's first call.
func (d *Deliveries) Register(ctx context.Context) error {
	for _, e := range d.endpoints {
		_, last, err := feed.Bounds(ctx, d.pools.Background)
		if err != nil {
			return err
		}
		if err := insertProgress(ctx, d.pools.Background, e.ID, last); err != nil {
			return err
		}
		slog.Info("sending events to a webhook", "webhook", e.ID, "origin", e.Origin)
	}
	return nil
}

// Run works until ctx ends. No job holds a connection to MySQL while it waits for an endpoint.
func (d *Deliveries) Run(ctx context.Context, locker lock.Locker) {
	var jobs sync.WaitGroup
	for _, e := range d.endpoints {
		timeout := 2*(roundTime+e.client.Timeout) + 15*time.Second // a round, a probe and MySQL
		for name, pass := range map[string]func(context.Context, *Endpoint) (bool, error){"webhook-": d.deliver, "webhook-retry-": d.retry} {
			jobs.Go(func() {
				job.RunSlow(ctx, locker, name+string(e.ID), timeout, func(ctx context.Context) (bool, error) { return pass(ctx, e) })
			})
		}
	}
	jobs.Wait()
}
