package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// restoreTimeout outlasts MySQL's lock wait.
// A restore that gave up sooner than purchases do might never get a busy row.
const restoreTimeout = 3 * time.Second

// Restore returns the units that an order owes without waiting for the job, which covers a failure.
func (r *Reconciler) Restore(ctx context.Context, o order.Order) (err error) {
	if o.OwesUnit {
		_, err = r.restores.Do(ctx, o.VoucherID, []order.Due{{Sequence: o.Sequence, OrderID: o.OrderID, ReturnedUnits: o.ReturnedUnits}})
	}
	return err
}

// RestoreJob returns the units that orders owe. Each voucher has its own task, since its row may be locked.
func (r *Reconciler) RestoreJob() job.Job {
	return job.Job{
		Timeout: 2 * restoreTimeout, Plan: func(ctx context.Context, busy []int64) (tasks []job.Task, err error) {
			owing, err := r.orders.Owing(ctx, busy, pageSize)
			for voucherID, theirs := range byVoucher(owing) {
				tasks = append(tasks, job.Task{
					Vouchers: []int64{voucherID}, Do: func(ctx context.Context) (bool, error) {
						cleared, err := r.restores.Do(ctx, voucherID, theirs)
						return len(owing) == pageSize && cleared > 0, err
					},
				})
			}
			return tasks, err
		},
	}
}

// restoreTogether is the one way in which units return. It is safe to cut short: voucher-svc restores a unit once,
// however often it is asked.
func (r *Reconciler) restoreTogether(ctx context.Context, voucherID int64, calls [][]order.Due) ([]int, error) {
	cleared := 0
	for owing := range slices.Chunk(slices.Concat(calls...), pageSize) {
		if err := r.vouchers.Restore(ctx, voucherID, owing); err != nil {
			return nil, err
		}
		changed, err := r.orders.ChangeMany(ctx, order.IDsOf(owing), order.TheSystem, order.ClearDebts(owing))
		if err != nil {
			return nil, err
		}
		cleared += len(changed)
	}
	return slices.Repeat([]int{cleared}, len(calls)), nil
}
