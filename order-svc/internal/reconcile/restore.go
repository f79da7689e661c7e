package reconcile

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
)

const (
	// restoreWait is how long a caller, or the other vouchers of a pass, wait for one voucher.
	restoreWait = time.Second
	// restoreTimeout outlasts MySQL's lock wait. A restore that gave up sooner than purchases do might never get a busy row.
	restoreTimeout     = 3 * time.Second
	concurrentRestores = 8
)

var expired = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_orders_expired_total", Help: "Unpaid orders that the sweep cancelled."})

func (r *Reconciler) expire(ctx context.Context) (more bool, err error) {
	return takeTurns(ctx, r.orders.Overdue, func(ctx context.Context, overdue []store.DueOrder) ([]int64, error) {
		changed, err := r.orders.Sweep(ctx, store.OrderIDs(overdue), order.TheSystem, order.ApplyExtensions)
		for _, o := range changed {
			if o.Dead() {
				expired.Inc()
			}
		}
		return nil, err
	})
}

// RestoreNow tries to return a dead order's unit without waiting for the next pass, which covers a failure.
func (r *Reconciler) RestoreNow(ctx context.Context, o order.Order) (err error) {
	if o.OwesUnit {
		_, err = r.restores.Do(ctx, o.VoucherID, o.OrderID)
	}
	return err
}

func (r *Reconciler) restoreOwed(ctx context.Context) (more bool, err error) {
	return takeTurns(ctx, r.orders.Owing, r.restoreEach)
}

// restoreEach asks for each voucher apart, so that a blocked one holds up no other.
func (r *Reconciler) restoreEach(ctx context.Context, debts []store.DueOrder) (blocked []int64, err error) {
	owing := map[int64][]int64{}
	for _, debt := range debts {
		owing[debt.VoucherID] = append(owing[debt.VoucherID], debt.OrderID)
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentRestores)
	for voucherID, orderIDs := range owing {
		group.Go(func() error {
			err := r.restoreOrMoveOn(ctx, voucherID, orderIDs)
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				blocked = append(blocked, voucherID)
			}
			return err
		})
	}
	err = group.Wait()
	return blocked, err
}

// restoreOrMoveOn leaves a slow restore running, so that it keeps its place in the row's queue. The next pass joins it.
func (r *Reconciler) restoreOrMoveOn(ctx context.Context, voucherID int64, orderIDs []int64) error {
	finished := r.restoring.DoChan(strconv.FormatInt(voucherID, 10), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
		defer cancel()
		return nil, r.restore(ctx, voucherID, orderIDs)
	})
	select {
	case result := <-finished:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(restoreWait):
		return fmt.Errorf("voucher %d has not taken its units back within %v", voucherID, restoreWait)
	}
}

// restore is safe to cut short: voucher-svc restores a unit once, however often it is asked.
func (r *Reconciler) restore(ctx context.Context, voucherID int64, orderIDs []int64) error {
	if err := r.vouchers.Restore(ctx, voucherID, orderIDs); err != nil {
		return err
	}
	_, err := r.orders.Sweep(ctx, orderIDs, order.TheSystem, order.ClearDebt)
	return err
}

// ExportUnitsOwed publishes the backlog, counted at each scrape so that it is right while the job is failing.
func (r *Reconciler) ExportUnitsOwed() {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seckill_units_owed", Help: "Dead orders whose units are not yet back on sale, up to 10,000. Every replica reports the same; NaN if MySQL is down.",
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
