package main

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/order-svc/internal/heartbeat"
	"github.com/seckill/seckill/order-svc/internal/job"
)

// jobs is all the background work. Each database is asked once for all its jobs whether they have any.
func (p parts) jobs(eventRetention time.Duration) []job.Group {
	groups := []job.Group{{
		Lease: "orders",
		Jobs: map[job.Name]job.Job{
			"expire":   p.Reconciler.ExpireJob().Then("restore"),
			"restore":  p.Reconciler.RestoreJob(),
			"publish":  job.Whole(p.Feed.PublishChanges),
			"recall":   p.Recalls.Job().Then("restore"),
			"backfill": p.Reconciler.BackfillJob(),
			"erase":    p.Eraser.Job(),
			"keys":     job.Whole(p.keys.Copy),
		},
		Look: func(ctx context.Context) (map[job.Name]bool, error) {
			work, err := p.Orders.FindWork(ctx)
			return map[job.Name]bool{
				"expire":   work.Overdue,
				"restore":  work.Owing,
				"publish":  work.Unpublished,
				"recall":   work.Recalls,
				"backfill": work.Uncounted,
				"erase":    work.Erasures,
				"keys":     p.keys.IsBehind(),
			}, err
		},
	}, {
		Lease: "vouchers",
		Jobs: map[job.Name]job.Job{
			"settle": p.Reconciler.SettleJob(),
			"offer":  p.Waitlists.OfferJob(),
			"lapse":  p.Recalls.LapseJob(),
		},
		Look: func(ctx context.Context) (map[job.Name]bool, error) {
			work, err := p.Vouchers.FindWork(ctx)
			return map[job.Name]bool{"settle": work.Unsettled, "offer": work.Offers, "lapse": work.Lapses}, err
		},
	}, {
		Lease:    "heartbeat",
		Jobs:     map[job.Name]job.Job{"heartbeat": p.heartbeat.Job()},
		Interval: heartbeat.Interval,
	}}
	if eventRetention > 0 {
		drop := func(ctx context.Context) (bool, error) { return p.Feed.DropOlder(ctx, eventRetention) }
		groups = append(groups, job.Group{Lease: "retention", Jobs: map[job.Name]job.Job{"retention": job.Whole(drop)}})
	}
	return append(groups, p.Webhooks.Jobs()...)
}

// exportMetrics publishes how far the jobs, and the shop, are behind.
func (p parts) exportMetrics() {
	telemetry.ExportGauge("seckill_units_owed", "Orders that have given up units which are not yet back on sale, up to 10,000.",
		func(ctx context.Context) (float64, error) {
			count, err := p.Orders.CountOwing(ctx)
			return float64(count), err
		})
	telemetry.ExportGauge("seckill_feed_lag_seconds", "The age of the oldest change that is not yet published.",
		func(ctx context.Context) (float64, error) {
			head, err := p.Feed.Head(ctx)
			return head.Lag.Seconds(), err
		})
	telemetry.ExportGauge("seckill_refund_due_seconds", "How long the oldest refund that is not confirmed has been due.",
		func(ctx context.Context) (float64, error) {
			age, err := p.Orders.OldestDueRefund(ctx)
			return age.Seconds(), err
		})
	telemetry.ExportGauge("seckill_payments_unmatched", "Payments that wait for a person, up to 10,000.",
		func(ctx context.Context) (float64, error) {
			count, err := p.Orders.CountUnmatched(ctx)
			return float64(count), err
		})
	prometheus.MustRegister(p.Webhooks)
}
