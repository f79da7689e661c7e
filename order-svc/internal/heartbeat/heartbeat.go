// Package heartbeat records, once a second, that buyers can learn of their orders and pay them.
//
// A gap in that record is an outage, whatever its cause. Every step on an overdue order reads the record, so
// nothing has to run first after an outage for the order to be safe.
package heartbeat

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
)

const (
	// Interval is the time between beats.
	Interval = time.Second
	// soon is how near a deadline must be to be moved right after an outage. Any other is moved when it comes.
	soon = time.Hour
)

var outageSeconds = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_outage_seconds_total",
	Help: "Time in which orders could not be paid, and which their buyers got back."})

// Orders is the order database.
type Orders interface {
	order.Changer
	// ReadHeartbeat also returns the database's time.
	ReadHeartbeat(ctx context.Context) (last order.Heartbeat, now time.Time, err error)
	// MoveHeartbeat and EndOutage do nothing if another replica has moved the heartbeat first.
	MoveHeartbeat(ctx context.Context, from, to time.Time) error
	EndOutage(ctx context.Context, begin, end time.Time) (ended bool, err error)
	ClearOutagePending(ctx context.Context) error
	DueBefore(ctx context.Context, t time.Time, after order.Due, limit int) ([]order.Due, error)
}

// Monitor keeps the heartbeat.
type Monitor struct {
	Orders   Orders
	Vouchers *vouchers.Client
	// CheckSignIn fails while buyers cannot sign in.
	CheckSignIn func(context.Context) error
}

// Job beats. After an outage it extends the orders that are due soon, so that their buyers see the time that they have.
func (m Monitor) Job() job.Job {
	var extendedThrough order.Due
	return job.Whole(func(ctx context.Context) (more bool, err error) {
		beat, err := m.beat(ctx)
		if err != nil || !beat.OutagePending {
			extendedThrough = order.Due{}
			return false, err
		}
		page, err := m.Orders.DueBefore(ctx, beat.Time.Add(soon), extendedThrough, protocol.MaxBatch)
		if err != nil {
			return false, err
		}
		if len(page) == 0 {
			extendedThrough = order.Due{}
			return false, m.Orders.ClearOutagePending(ctx)
		}
		extendedThrough = page[len(page)-1]
		_, err = m.Orders.ChangeMany(ctx, order.IDsOf(page), order.TheSystem, order.ApplyExtensions)
		return true, err
	})
}

// Beat fails unless an order that was made now could be stored, seen and paid within its time.
func (m Monitor) Beat(ctx context.Context) error {
	_, err := m.beat(ctx)
	return err
}

func (m Monitor) beat(ctx context.Context) (order.Heartbeat, error) {
	if err := m.CheckSignIn(ctx); err != nil {
		return order.Heartbeat{}, err
	}
	asked := time.Now()
	last, now, err := m.Orders.ReadHeartbeat(ctx)
	if err != nil {
		return last, err
	}
	voucherNow, err := m.Vouchers.Now(ctx)
	if err != nil {
		return last, err
	}
	if err := checkClocks(now, voucherNow, time.Since(asked)); err != nil {
		if last.Time.IsZero() || last.Time.After(voucherNow) { // the outage must begin before the deadlines that are being set
			err = errors.Join(err, m.Orders.MoveHeartbeat(ctx, last.Time, voucherNow))
		}
		return last, err
	}
	if last.Time.IsZero() || now.Sub(last.Time) <= order.MinOutage {
		next := order.Heartbeat{Time: now, OutagePending: last.OutagePending}
		return next, m.Orders.MoveHeartbeat(ctx, last.Time, now)
	}
	return order.Heartbeat{Time: now, OutagePending: true}, m.endOutage(ctx, last.Time, now)
}

func (m Monitor) endOutage(ctx context.Context, begin, end time.Time) error {
	ended, err := m.Orders.EndOutage(ctx, begin, end)
	if ended && err == nil {
		outageSeconds.Add(end.Sub(begin).Seconds())
		slog.Warn("an outage has ended, and unpaid orders get its time back", "begin", begin, "end", end)
	}
	return err
}
