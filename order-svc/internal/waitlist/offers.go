package waitlist

import (
	"context"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/job"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const offerTimeout = 2 * time.Second

// OfferJob offers units to those whose turn has come.
func (w *Waitlists) OfferJob() job.Job { return job.Job{Plan: w.planOffers, Timeout: offerTimeout} }

func (w *Waitlists) planOffers(ctx context.Context, busy []int64) ([]job.Task, error) {
	due, err := w.Vouchers.DueQueues(ctx)
	due = slices.DeleteFunc(due, func(queue *voucherv1.DueQueue) bool {
		return slices.Contains(busy, queue.GetVoucherId())
	})
	if err != nil || len(due) == 0 {
		return nil, err
	}
	if err := w.Heartbeat.Beat(ctx); err != nil { // an offer's time runs from when it is made
		return nil, err
	}
	return xslices.Map(due, func(queue *voucherv1.DueQueue) job.Task {
		offer := func(ctx context.Context) (bool, error) { return w.offer(ctx, queue) }
		return job.Task{Vouchers: []int64{queue.GetVoucherId()}, Do: offer}
	}), nil
}

// offer is safe to cut short: an offer is a ledger entry, whose order the reconciler writes if this does not.
func (w *Waitlists) offer(ctx context.Context, queue *voucherv1.DueQueue) (advanced bool, err error) {
	ids := make([]int64, queue.GetOffers())
	for i := range ids {
		if ids[i], err = w.IDs.Next(ctx); err != nil {
			return false, err
		}
	}
	entries, advanced, err := w.Vouchers.MakeOffers(ctx, queue.GetVoucherId(), ids)
	if err != nil || len(entries) == 0 {
		return advanced, err
	}
	orders, err := w.Terms.OrdersFor(ctx, entries)
	if err == nil {
		_, err = w.Orders.SaveAll(ctx, orders)
	}
	return true, err
}
