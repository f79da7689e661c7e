// Package webhook sends the feed to the shop's endpoints, at least once, by the Standard Webhooks specification.
//
// Each endpoint has a cursor. An event that it refuses while it takes a later one is set aside, and retried
// for three days. While it takes none its cursor holds, so an outage stores nothing and loses nothing.
package webhook

import (
	"context"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// Encoder makes the body of an event's request.
type Encoder func(context.Context, order.Event) ([]byte, error)

// Feed is the events of all orders.
type Feed interface {
	Read(ctx context.Context, after feed.Cursor, filter feed.Filter, limit int) (feed.Page, error)
	Seek(ctx context.Context, begin time.Time) (feed.Cursor, error)
	AgeOfNext(ctx context.Context, after int64) (time.Duration, error)
}

// Store has each endpoint's progress, and the events that it has refused.
type Store interface {
	// Add gives an endpoint a cursor at the end of the feed, unless it has one.
	Add(ctx context.Context, id ID) error
	Progress(ctx context.Context, id ID) (Progress, error)
	// Status is Progress for a reader. Its counts stop at 5,000.
	Status(ctx context.Context, id ID) (p Progress, setAside, givenUp int64, err error)
	// Change commits what change does to the progress, together with what it returns.
	Change(ctx context.Context, id ID, change func(*Progress) Retries) error
	// DueRetries also deletes the events that have been given up for long enough.
	DueRetries(ctx context.Context, id ID, now time.Time, limit int) ([]Message, error)
	// MakeDue starts the schedule again for every event that is set aside or given up.
	MakeDue(ctx context.Context, id ID, now time.Time) error
}

// Deliveries serves all the endpoints.
type Deliveries struct {
	store     Store
	feed      Feed
	endpoints []*Endpoint
	encode    Encoder
}

// New returns Deliveries that send nothing until their jobs run.
func New(store Store, events Feed, endpoints []*Endpoint, encode Encoder) *Deliveries {
	return &Deliveries{store, events, endpoints, encode}
}

// Register gives each new endpoint a cursor. It must come before this replica's first call.
func (d *Deliveries) Register(ctx context.Context) error {
	for _, e := range d.endpoints {
		if err := d.store.Add(ctx, e.ID); err != nil {
			return err
		}
		slog.Info("sending events to a webhook", "webhook", e.ID, "origin", e.Origin)
	}
	return nil
}

// Jobs returns a group for each endpoint. None holds a connection to MySQL while it waits for its endpoint.
func (d *Deliveries) Jobs() []job.Group { return xslices.Map(d.endpoints, d.jobsOf) }

func (d *Deliveries) jobsOf(e *Endpoint) job.Group {
	deliver, retry := job.Name("webhook-"+e.ID), job.Name("webhook-retry-"+e.ID)
	timeout := 2*(roundTime+e.client.Timeout) + 15*time.Second // a round, a probe and MySQL
	return job.Group{
		Lease: string(deliver),
		Jobs: map[job.Name]job.Job{
			deliver: job.Whole(func(ctx context.Context) (bool, error) { return d.deliver(ctx, e) }).Within(timeout),
			retry:   job.Whole(func(ctx context.Context) (bool, error) { return d.retry(ctx, e) }).Within(timeout),
		},
		Look: func(ctx context.Context) (map[job.Name]bool, error) {
			p, err := d.store.Progress(ctx, e.ID)
			return map[job.Name]bool{deliver: p.hasNews(), retry: p.RetriesDue && !p.isDown()}, err
		},
	}
}
