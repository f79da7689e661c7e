package vouchers

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var refusals = map[voucherv1.PurchaseOutcome]error{
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ORDER_ID_IN_USE: order.ErrOrderIDInUse,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_FOUND:       order.ErrNoVoucher,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_STARTED:     order.ErrNotStarted,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_SOLD_OUT:        order.ErrSoldOut,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_PAUSED:          order.ErrPaused,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ENDED:           order.ErrEnded,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_CANCELLED:       order.ErrCancelled,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_BARRED:          order.ErrBarred,
}

// Decrement implements order.Stock.
func (c *Client) Decrement(ctx context.Context, voucherID int64, purchases []order.Purchase) ([]order.Decision, error) {
	ctx, cancel := context.WithTimeout(ctx, decrementTimeout)
	defer cancel()
	response, err := c.rpc.DecrementStock(ctx, &voucherv1.DecrementStockRequest{
		VoucherId: voucherID,
		Purchases: xslices.Map(purchases, func(p order.Purchase) *voucherv1.Purchase {
			return &voucherv1.Purchase{
				UserId: p.UserID, PurchaseNumber: p.Number, OrderId: p.OrderID, RequestId: p.RequestID,
				PublicOnly: p.PublicOnly,
				Quantity:   p.Quantity, HeldUnits: p.Held.Units,
			}
		}),
	})
	switch {
	case lasting(err):
		return nil, outage(err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", order.ErrOutcomeUnknown, err)
	case len(response.GetResults()) != len(purchases):
		return nil, fmt.Errorf("DecrementStock gave %d results for %d purchases",
			len(response.GetResults()), len(purchases))
	}
	decisions := make([]order.Decision, len(purchases))
	for i, result := range response.GetResults() {
		if result.GetEntry() != nil {
			decisions[i].Entry = entryFromProto(voucherID, result.GetEntry())
		} else {
			decisions[i].Refusal = refusalFromProto(result.GetOutcome(), result.GetBound(), purchases[i].Held)
		}
	}
	if errors.Is(decisions[len(decisions)-1].Refusal, order.ErrSoldOut) {
		c.forgetIfOpen(voucherID)
	}
	return decisions, nil
}

func refusalFromProto(outcome voucherv1.PurchaseOutcome, bound int32, held order.Holding) error {
	switch outcome {
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_OVER_QUANTITY:
		return order.OverQuantity(bound)
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_OVER_LIMIT:
		return held.OverLimit(bound)
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_INSUFFICIENT_STOCK:
		return order.InsufficientStock(bound)
	}
	if refusal, known := refusals[outcome]; known {
		return refusal
	}
	return fmt.Errorf("voucher-svc answered %v, which this version does not know", outcome)
}

func entryFromProto(voucherID int64, e *voucherv1.LedgerEntry) order.Entry {
	return order.Entry{
		Buyer:          order.Buyer{VoucherID: voucherID, UserID: e.GetUserId()},
		Sequence:       e.GetSequence(),
		PurchaseNumber: e.GetPurchaseNumber(),
		OrderID:        e.GetOrderId(),
		RequestID:      e.GetRequestId(),
		Quantity:       e.GetQuantity(),
		PayValue:       e.GetPayValue(),
		Currency:       e.GetCurrency(),
		CreateTime:     wire.Time(e.GetCreateTime()),
		PayDeadline:    wire.Time(e.GetPayDeadline()),

		TermsVersion:     e.GetTermsVersion(),
		PaymentNotNeeded: e.GetPaymentNotNeeded(),
	}
}
