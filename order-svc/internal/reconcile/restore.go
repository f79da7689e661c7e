package reconcile

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/order-svc/internal/order"
)

const (
	restoreTimeout     = time.Second
	concurrentRestores = 8
)

var expired = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_orders_expired_total", Help: "Unpaid orders that the sweep cancelled."})

func (r *Reconciler) expire(ctx context.Context) (more bool, err error) {
	count, err := r.orders.Expire(ctx, pageSize)
	expired.Add(float64(count))
	return count == pageSize, err
}

// RestoreNow tries to return a dead order's unit without waiting for the next pass, which covers a failure.
func (r *Reconciler) RestoreNow(ctx context.Context, o order.Order) {
	if o.OwesUnit {
		_, _ = r.restores.Do(ctx, o.VoucherID, o.OrderID)
	}
}

// restoreOwed returns a page of owed units. If some vouchers fail, it reads the
// page again without them, so that a blocked voucher's debts hide no other's.
func (r *Reconciler) restoreOwed(ctx context.Context) (more bool, err error) {
	var (
		mu      sync.Mutex
		blocked []int64
	)
	for {
		owing, readErr := r.orders.Owing(ctx, blocked, pageSize)
		if readErr != nil || len(owing) == 0 {
			return false, errors.Join(err, readErr)
		}
		var group errgroup.Group
		group.SetLimit(concurrentRestores)
		for voucherID, orderIDs := range owing {
			group.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, restoreTimeout)
				defer cancel()
				err := r.restore(ctx, voucherID, orderIDs)
				if err != nil {
					mu.Lock()
					defer mu.Unlock()
					blocked = append(blocked, voucherID)
				}
				return err
			})
		}
		if err = cmp.Or(err, group.Wait()); err == nil {
			return true, nil
		}
	}
}

// restore is safe to cut short: voucher-svc restores a unit once, however often it is asked.
func (r *Reconciler) restore(ctx context.Context, voucherID int64, orderIDs []int64) error {
	if err := r.vouchers.Restore(ctx, voucherID, orderIDs); err != nil {
		return err
	}
	return r.orders.MarkRestored(ctx, orderIDs)
}

// ExportUnitsOwed publishes the backlog, counted at each scrape so that it is right while the job is failing.
func (r *Reconciler) ExportUnitsOwed() {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seckill_units_owed", Help: "Dead orders whose units are not yet back on sale. Every replica reports the same; NaN if MySQL is down.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		count, err := r.orders.CountOwing(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(count)
	})
}
