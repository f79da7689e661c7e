package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/order-svc/internal/job"
	"github.com/seckill/seckill/order-svc/internal/order"
)

// recountTimeout allows for reading every order of a large sale.
const recountTimeout = time.Hour

// BackfillJob stores the terms and the statistics of the sales that a migration has listed as lacking them.
func (r *Reconciler) BackfillJob() job.Job { return job.Whole(r.backfill).Within(recountTimeout) }

func (r *Reconciler) backfill(ctx context.Context) (more bool, err error) {
	voucherID, err := r.feed.NextUncounted(ctx)
	if err != nil || voucherID == 0 {
		return false, err
	}
	ledger, err := r.vouchers.Position(ctx, voucherID)
	if err == nil {
		firstTerms := order.Entry{Buyer: order.Buyer{VoucherID: voucherID}}
		_, err = r.terms.OrdersFor(ctx, []order.Entry{firstTerms})
	}
	if err != nil && !errors.Is(err, order.ErrNoVoucher) { // a lost voucher is the audit's to report
		return false, err
	}
	return true, r.feed.Recount(ctx, voucherID, ledger.Settled)
}
