// Package userlock takes the lock that keeps one user's purchases in line.
package userlock

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	waits = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "seckill_lock_wait_seconds", Help: "Time spent asking for a user's lock.", Buckets: telemetry.LatencyBuckets})
	losses = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_lock_losses_total", Help: "Users' locks that were gone before their purchase ended."})

	errInProgress = reason.PurchaseInProgress.Errorf("another purchase of this user is still in progress; repeat the same request")
)

// Locks implements order.Locks.
type Locks struct {
	Locker  lock.Locker
	Options lock.Options
}

// Lock waits briefly, so that a double click gets the real answer. A lock that
// is lost does not stop its purchase, since the ledger keeps that safe.
func (l Locks) Lock(ctx context.Context, userID string) (unlock func(), err error) {
	began := time.Now()
	held, err := l.Locker.Lock(ctx, "seckill:lock:user:"+userID, l.Options)
	waits.Observe(time.Since(began).Seconds())
	if errors.Is(err, lock.ErrTaken) {
		return nil, errInProgress
	}
	if errors.Is(err, lock.ErrUnavailable) {
		return nil, reason.Outage("Redis", err)
	}
	if err != nil {
		return nil, err
	}
	return func() {
		if errors.Is(held.Unlock(), lock.ErrLost) {
			losses.Inc()
		}
	}, nil
}
