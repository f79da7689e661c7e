package vouchers

import (
	"context"
	"errors"
	"fmt"

	"github.com/seckill/seckill/internal/wire"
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
}

// Decrement implements order.Stock.
func (c *Client) Decrement(ctx context.Context, voucherID int64, purchases []order.Purchase) ([]order.Decision, error) {
	ctx, cancel := context.WithTimeout(ctx, decrementTimeout)
	defer cancel()
	response, err := c.rpc.DecrementStock(ctx, &voucherv1.DecrementStockRequest{
		VoucherId: voucherID,
		Purchases: wire.Each(purchases, func(p order.Purchase) *voucherv1.Purchase {
			return &voucherv1.Purchase{UserId: p.UserID, PurchaseNumber: p.Number, OrderId: p.OrderID, RequestId: p.RequestID, PublicOnly: p.PublicOnly}
		}),
	})
	switch {
	case lasting(err):
		return nil, outage(err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", order.ErrOutcomeUnknown, err)
	case len(response.GetResults()) != len(purchases):
		return nil, fmt.Errorf("DecrementStock gave %d results for %d purchases", len(response.GetResults()), len(purchases))
	}
	decisions := wire.Each(response.GetResults(), func(result *voucherv1.PurchaseResult) order.Decision { return decisionFromProto(voucherID, result) })
	if errors.Is(decisions[len(decisions)-1].Refusal, order.ErrSoldOut) {
		c.forgetIfOpen(voucherID)
	}
	return decisions, nil
}

func decisionFromProto(voucherID int64, result *voucherv1.PurchaseResult) order.Decision {
	if result.GetEntry() != nil {
		return order.Decision{Entry: entryFromProto(voucherID, result.GetEntry())}
	}
	if refusal, known := refusals[result.GetOutcome()]; known {
		return order.Decision{Refusal: refusal}
	}
	return order.Decision{Refusal: fmt.Errorf("DecrementStock answered %v, which this version does not know", result.GetOutcome())}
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

		TermsVersion:     e.GetTermsVersion(),
		PaymentNotNeeded: e.GetPaymentNotNeeded(),
	}
}
