package vouchers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

var refusals = map[voucherv1.PurchaseOutcome]error{
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_FOUND:   order.ErrNoVoucher,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_NOT_STARTED: order.ErrNotStarted,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_PAUSED:      order.ErrPaused,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ENDED:       order.ErrEnded,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_CANCELLED:   order.ErrCancelled,
	voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_BARRED:      order.ErrBarred,
}

// Decrement implements order.Stock. All vouchers share one call, which waits for no row.
// A voucher whose row was busy then has a call of its own, and so holds up only its own buyers.
func (c *Client) Decrement(ctx context.Context, purchases []order.Purchase) ([]order.Decision, error) {
	voucherID := purchases[0].VoucherID
	results, err := c.freeDecrements(ctx, purchases)
	if err == nil {
		err = c.askAgainIfBusy(ctx, purchases, results)
	}
	if err != nil {
		c.doubt(purchases[0])
		if lasting(err) {
			return nil, outage(err)
		}
		return nil, fmt.Errorf("%w: %w", order.ErrOutcomeUnknown, err)
	}
	decisions := make([]order.Decision, len(purchases))
	for i, result := range results {
		if result.GetEntry() != nil {
			decisions[i].Entry = entryFromProto(voucherID, result.GetEntry())
		} else {
			decisions[i].Refusal = refusalFromProto(result.GetOutcome(), result.GetBound(), purchases[i])
		}
		if concernsEveryone(result) {
			c.doubt(purchases[i])
		}
	}
	return decisions, nil
}

// askAgainIfBusy replaces the results that are BUSY. A line's batch can be split over two calls, so some may not be.
func (c *Client) askAgainIfBusy(ctx context.Context, purchases []order.Purchase, results []*voucherv1.PurchaseResult) error {
	var busy []int
	for i, result := range results {
		if result.GetOutcome() == voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_BUSY {
			busy = append(busy, i)
		}
	}
	if len(busy) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, decrementTimeout)
	defer cancel()
	decided, err := c.decrementStock(ctx, purchases[0].VoucherID, xslices.Map(busy, func(i int) order.Purchase { return purchases[i] }))
	for k, result := range decided {
		results[busy[k]] = result
	}
	return err
}

// decrementStock halves a batch with metadata, which might not fit the 1 MiB of one request.
func (c *Client) decrementStock(
	ctx context.Context, waitFor int64, purchases []order.Purchase,
) (results []*voucherv1.PurchaseResult, err error) {
	size := protocol.MaxBatch
	if slices.ContainsFunc(purchases, func(p order.Purchase) bool { return p.Metadata != "" }) {
		size /= 2
	}
	for some := range slices.Chunk(purchases, size) {
		decided, err := c.callDecrementStock(ctx, waitFor, some)
		if err != nil {
			return nil, err
		}
		results = append(results, decided...)
	}
	return results, nil
}

func (c *Client) callDecrementStock(
	ctx context.Context, waitFor int64, purchases []order.Purchase,
) ([]*voucherv1.PurchaseResult, error) {
	response, err := c.rpc.DecrementStock(ctx, &voucherv1.DecrementStockRequest{
		VoucherId: waitFor,
		Purchases: xslices.Map(purchases, func(p order.Purchase) *voucherv1.Purchase {
			return &voucherv1.Purchase{
				VoucherId: p.VoucherID, UserId: p.UserID, PurchaseNumber: p.Number, OrderId: p.OrderID, RequestId: p.RequestID,
				PublicOnly: p.PublicOnly, Quantity: p.Quantity, HeldUnits: p.Held.Units, ReplacesOrderId: p.Origin.ID,
				VariantId: p.VariantID, Metadata: []byte(p.Metadata),
			}
		}),
	})
	if results := response.GetResults(); err == nil && len(results) != len(purchases) {
		return nil, fmt.Errorf("DecrementStock gave %d results for %d purchases", len(results), len(purchases))
	}
	return response.GetResults(), err
}

// concernsEveryone reports whether a snapshot could have given the same refusal.
func concernsEveryone(result *voucherv1.PurchaseResult) bool {
	return result.GetEntry() == nil && result.GetOutcome() != voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_BARRED
}

func refusalFromProto(outcome voucherv1.PurchaseOutcome, bound int32, p order.Purchase) error {
	switch outcome {
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_SOLD_OUT:
		return order.SoldOut(p.VariantID)
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_VARIANT_REQUIRED, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_UNKNOWN_VARIANT:
		return variant.Missing(p.VariantID)
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_OVER_QUANTITY:
		return order.OverQuantity(bound)
	case voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_OVER_LIMIT:
		return p.Held.Refusal(bound)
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
		VariantID:      e.GetVariantId(),
		Quantity:       e.GetQuantity(),
		Origin:         origin.Origin{Kind: origin.Kind(e.GetOrigin()), ID: e.GetOriginId()},
		CreateTime:     time.UnixMicro(e.GetCreateMicros()).UTC(),
		PayDeadline:    time.UnixMicro(e.GetPayDeadlineMicros()).UTC(),
		TermsVersion:   e.GetTermsVersion(),
		Metadata:       metadata.Packed(e.GetMetadata()),
	}
}
