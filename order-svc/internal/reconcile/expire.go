package reconcile

import (
	"context"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

var expired = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_orders_expired_total", Help: "Unpaid orders that the sweep cancelled."})

// ExpireJob cancels unpaid orders that are past their deadline. It waits for no lock, so vouchers share a transaction.
func (r *Reconciler) ExpireJob() job.Job {
	return job.Job{Plan: func(ctx context.Context, busy []int64) ([]job.Task, error) {
		overdue, err := r.orders.Overdue(ctx, busy, pageSize)
		if len(overdue) == 0 {
			return nil, err
		}
		return []job.Task{{
			Vouchers: slices.Collect(maps.Keys(byVoucher(overdue))),
			Do:       func(ctx context.Context) (bool, error) { return r.expire(ctx, overdue) },
		}}, err
	}}
}

func (r *Reconciler) expire(ctx context.Context, overdue []order.Due) (more bool, err error) {
	changed, err := r.orders.ChangeMany(ctx, order.IDsOf(overdue), order.TheSystem, order.ApplyExtensions)
	for _, o := range changed {
		if o.Status == order.Cancelled {
			expired.Inc()
		}
	}
	return len(overdue) == pageSize && len(changed) > 0, err
}

func byVoucher(due []order.Due) map[int64][]order.Due {
	split := map[int64][]order.Due{}
	for _, d := range due {
		split[d.VoucherID] = append(split[d.VoucherID], d)
	}
	return split
}
