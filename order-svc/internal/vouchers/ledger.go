package vouchers

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/order"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// Unsettled returns a page of the ledgers that await a Settle, by voucher id.
func (c *Client) Unsettled(ctx context.Context, afterVoucherID int64) ([]order.Position, error) {
	response, err := c.rpc.ListUnsettledLedgers(ctx, &voucherv1.ListUnsettledLedgersRequest{
		AfterVoucherId: afterVoucherID,
	})
	return xslices.Map(response.GetPositions(), positionFromProto), outage(err)
}

// Position returns how far a voucher's ledger has come, or order.ErrNoVoucher.
func (c *Client) Position(ctx context.Context, voucherID int64) (order.Position, error) {
	response, err := c.rpc.SnapshotSales(ctx, &voucherv1.SnapshotSalesRequest{VoucherIds: []int64{voucherID}})
	switch {
	case err != nil:
		return order.Position{}, outage(err)
	case len(response.GetSnapshots()) == 0:
		return order.Position{}, order.ErrNoVoucher
	}
	return positionFromProto(response.GetSnapshots()[0].GetPosition()), nil
}

// Settle acknowledges that every entry up to the end of each span has its order.
func (c *Client) Settle(ctx context.Context, spans []order.Span) error {
	_, err := c.rpc.SettleLedgers(ctx, &voucherv1.SettleLedgersRequest{
		Positions: xslices.Map(spans, func(s order.Span) *voucherv1.LedgerPosition {
			return &voucherv1.LedgerPosition{VoucherId: s.VoucherID, SettledSequence: s.Through}
		}),
	})
	return outage(err)
}

// Entries reads one page of a ledger.
func (c *Client) Entries(ctx context.Context, span order.Span) (order.LedgerPage, error) {
	return c.entries(ctx, span, false)
}

// EntriesToAudit implements audit.Ledger.
func (c *Client) EntriesToAudit(ctx context.Context, span order.Span) (order.LedgerPage, error) {
	return c.entries(ctx, span, true)
}

func (c *Client) entries(ctx context.Context, span order.Span, forAudit bool) (order.LedgerPage, error) {
	response, err := c.rpc.ListLedgerEntries(ctx, &voucherv1.ListLedgerEntriesRequest{
		VoucherId: span.VoucherID, AfterSequence: span.After, ThroughSequence: span.Through, ForAudit: forAudit,
	})
	page := order.LedgerPage{Returned: map[int64]int32{}, Now: wire.Time(response.GetServerTime())}
	for _, entry := range response.GetEntries() {
		page.Entries = append(page.Entries, entryFromProto(span.VoucherID, entry))
		page.Returned[entry.GetSequence()] = entry.GetReturnedUnits()
	}
	return page, outage(err)
}

// Restore puts the units that orders have given up back on sale.
func (c *Client) Restore(ctx context.Context, voucherID int64, owing []order.Due) error {
	_, err := c.rpc.RestoreStock(ctx, &voucherv1.RestoreStockRequest{
		VoucherId: voucherID,
		Returns: xslices.Map(owing, func(o order.Due) *voucherv1.Return {
			return &voucherv1.Return{Sequence: o.Sequence, OrderId: o.OrderID, Units: o.ReturnedUnits}
		}),
	})
	return outage(err)
}

// StopSelling bars users from a voucher, cancels its sale, or says that its lapse has a sweep.
// It returns the last ledger entry that can be theirs.
func (c *Client) StopSelling(
	ctx context.Context, voucherID int64, userIDs []string, why order.CancelReason,
) (lastSequence int64, err error) {
	response, err := c.rpc.StopSelling(ctx, &voucherv1.StopSellingRequest{
		VoucherId: voucherID, Everyone: len(userIDs) == 0, UserIds: userIDs, Lapsed: why == order.Expired,
	})
	return response.GetLastSequence(), outage(err)
}

// Summarize implements audit.Ledger.
func (c *Client) Summarize(ctx context.Context, voucherID int64) (audit.Stock, error) {
	response, err := c.rpc.SummarizeLedger(ctx, &voucherv1.SummarizeLedgerRequest{VoucherId: voucherID})
	if status.Code(err) == codes.NotFound {
		return audit.Stock{}, order.ErrNoVoucher
	}
	v, variants := response.GetVoucher(), map[variant.ID]*voucherv1.Variant{}
	for _, one := range variantsOf(v) {
		variants[one.GetId()] = one
	}
	return audit.Stock{
		Position:     positionFromProto(response.GetPosition()),
		Total:        response.GetStoredSums().GetTotalStock(),
		Remaining:    response.GetStoredSums().GetRemainingStock(),
		Entries:      response.GetEntryCount(),
		PerUserLimit: v.GetPerUserLimit(),
		Accounts: xslices.Map(response.GetAccounts(), func(a *voucherv1.StockAccount) *audit.Account {
			one := variants[a.GetVariantId()]
			return &audit.Account{
				VariantID: a.GetVariantId(), Name: one.GetName(), Price: priceOf(v, one),
				Initial: a.GetInitialStock(), Total: a.GetTotalStock(), Remaining: a.GetRemainingStock(),
				Taken: a.GetTakenUnits(), Restored: a.GetRestoredUnits(),
			}
		}),
		Adjustments: xslices.Map(response.GetAdjustments(), func(a *voucherv1.StockAdjustment) audit.Adjustment {
			return audit.Adjustment{
				RequestID: a.GetRequestId(), VariantID: a.GetVariantId(), Delta: a.GetDelta(), CreateTime: wire.Time(a.GetCreateTime()),
			}
		}),
		SettlementMissing: response.GetSettlementMissing(),
	}, outage(err)
}

func positionFromProto(p *voucherv1.LedgerPosition) order.Position {
	return order.Position{VoucherID: p.GetVoucherId(), Settled: p.GetSettledSequence(), Last: p.GetLastSequence()}
}
