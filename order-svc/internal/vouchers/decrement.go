package vouchers

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/batch"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var refusals = map[voucherv1.PurchaseOutcome]error{
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ORDER_ID_IN_USE: order.ErrOrderIDInUse,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_FOUND:       order.ErrNoVoucher,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_STARTED:     order.ErrNotStarted,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_SOLD_OUT:        order.ErrSoldOut,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_PAUSED:          order.ErrPaused,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ENDED:           order.ErrEnded,
}

// Decrement implements order.Stock. Each voucher has its own queue, so a blocked one delays no other.
func (c *Client) Decrement(ctx context.Context, purchase order.Purchase) (order.Entry, error) {
	result, err := c.decrements.Do(ctx, purchase.VoucherID, purchase)
	switch {
	case errors.Is(err, batch.ErrFull): // never sent
		return order.Entry{}, err
	case err != nil:
		return order.Entry{}, fmt.Errorf("%w: %w", order.ErrOutcomeUnknown, err)
	case result.GetEntry() != nil:
		return entryFromProto(purchase.VoucherID, result.GetEntry()), nil
	case refusals[result.GetOutcome()] != nil:
		return order.Entry{}, refusals[result.GetOutcome()]
	}
	return order.Entry{}, fmt.Errorf("DecrementStock answered %v, which this version does not know", result.GetOutcome())
}

func (c *Client) decrementTogether(ctx context.Context, voucherID int64, purchases []order.Purchase) ([]*voucherv1.PurchaseResult, error) {
	response, err := c.rpc.DecrementStock(ctx, &voucherv1.DecrementStockRequest{
		VoucherId: voucherID,
		Purchases: wire.Each(purchases, func(p order.Purchase) *voucherv1.Purchase {
			return &voucherv1.Purchase{UserId: p.UserID, PurchaseNumber: p.Number, OrderId: p.OrderID, RequestId: p.RequestID, PublicOnly: p.PublicOnly}
		}),
	})
	return response.GetResults(), err
}

func entryFromProto(voucherID int64, e *voucherv1.LedgerEntry) order.Entry {
	return order.Entry{
		Buyer:          order.Buyer{VoucherID: voucherID, UserID: e.GetUserId()},
		Sequence:       e.GetSequence(),
		PurchaseNumber: e.GetPurchaseNumber(),
		OrderID:        e.GetOrderId(),
		RequestID:      e.GetRequestId(),
		PayValue:       e.GetPayValue(),
		Currency:       e.GetCurrency(),
		CreateTime:     wire.Time(e.GetCreateTime()),
		PayDeadline:    wire.Time(e.GetPayDeadline()),
	}
}
