package waitlist

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	offerTimeout     = 2 * time.Second
	concurrentOffers = 8
)

// Offer is the job's pass. It serves each voucher apart, so that a blocked one holds up no other for long.
func (d *Desk) Offer(ctx context.Context) (more bool, err error) {
	due, err := d.Vouchers.DueQueues(ctx)
	if err != nil || len(due) == 0 {
		return false, err
	}
	if err := d.Heartbeat.Beat(ctx); err != nil { // an offer's time runs from when it is made
		return false, err
	}
	var anyAdvanced atomic.Bool
	var group errgroup.Group
	group.SetLimit(concurrentOffers)
	for _, queue := range due {
		group.Go(func() error {
			advanced, err := d.offer(ctx, queue)
			if advanced {
				anyAdvanced.Store(true)
			}
			return err
		})
	}
	err = group.Wait()
	return anyAdvanced.Load(), err
}

// offer is safe to cut short: an offer is a ledger entry, whose order the reconciler writes if this does not.
func (d *Desk) offer(ctx context.Context, queue *voucherv1.DueQueue) (advanced bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()
	ids := make([]int64, queue.GetOffers())
	for i := range ids {
		if ids[i], err = d.IDs.Next(ctx); err != nil {
			return false, err
		}
	}
	entries, advanced, err := d.Vouchers.MakeOffers(ctx, queue.GetVoucherId(), ids)
	if err != nil || len(entries) == 0 {
		return advanced, err
	}
	if err := d.Terms.Keep(ctx, entries); err != nil {
		return true, err
	}
	_, err = d.Orders.SaveAll(ctx, entries)
	return true, err
}
