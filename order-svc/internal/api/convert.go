package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// These keep a page under the 4 MiB that gRPC clients accept by default.
const (
	maxPageWithRules = 100
	maxPageBytes     = 3 << 20
)

// fitting returns how many of the items a page has room for.
func fitting[Item proto.Message](items []Item) int {
	size := 0
	for i, item := range items {
		size += proto.Size(item)
		if size > maxPageBytes {
			return i
		}
	}
	return len(items)
}

// show takes a pointer, since a copy in each frame would make every caller's stack grow.
func (s *Server) show(ctx context.Context, o *order.Order) (*orderv1.Order, error) {
	terms, err := s.Terms.OfOne(ctx, o.Entry)
	return orderToProto(ctx, o, terms), err
}

func (s *Server) termsOfPage(ctx context.Context, entries []order.Entry, pageSize int) (terms.Found, error) {
	found, err := s.Terms.Of(ctx, entries...)
	for key, whole := range found {
		if whole != nil && pageSize > maxPageWithRules {
			short := *whole
			short.Rules, found[key] = "", &short
		}
	}
	return found, err
}

// orderToProto keeps the redeem code from viewers, since whoever knows it can spend the voucher, and the
// payment from tills. Metadata is the shop's own.
func orderToProto(ctx context.Context, o *order.Order, terms *order.Terms) *orderv1.Order {
	role, shown := auth.FromContext(ctx).Role, wholeOrder(o, terms)
	if !role.In(staff | auth.Buyer | auth.Till) {
		shown.RedeemCode = ""
	}
	if !role.In(everyUser | auth.Buyer) {
		shown.PaymentRef, shown.RefundReason = "", ""
	}
	if !role.In(everyUser) {
		shown.Metadata = nil
	}
	if terms != nil {
		shown.RedeemBeginTime = wire.Timestamp(terms.Window.Begin)
		shown.RedeemEndTime = wire.Timestamp(terms.Window.End)
	}
	return shown
}

func termsToProto(t *order.Terms) *orderv1.OrderTerms {
	if t == nil {
		return nil
	}
	return &orderv1.OrderTerms{Title: t.Title, ShopId: t.ShopID, ActualValue: t.ActualValue, Rules: t.Rules, VariantName: t.VariantName}
}

func wholeOrder(o *order.Order, terms *order.Terms) *orderv1.Order {
	deadline := o.Deadline
	if o.PaymentNotNeeded {
		deadline = time.Time{}
	}
	var offered *orderv1.Offer
	if o.Origin.IsOffer() {
		offered = &orderv1.Offer{Ticket: o.Origin.ID, Drawn: o.Origin.Kind == origin.Draw}
	}
	return &orderv1.Order{
		Id:              o.OrderID,
		UserId:          o.UserID,
		VoucherId:       o.VoucherID,
		VariantId:       o.VariantID,
		Status:          orderv1.OrderStatus(o.Status),
		PayType:         orderv1.PayType(o.PayType),
		PayValue:        o.PayValue(),
		Currency:        o.Currency,
		RequestId:       o.RequestID,
		PayDeadline:     wire.Timestamp(deadline),
		PaymentRef:      o.PaymentRef,
		RedeemCode:      o.RedeemCode,
		CancelReason:    orderv1.CancelReason(o.CancelReason),
		CreateTime:      wire.Timestamp(o.CreateTime),
		PayTime:         wire.Timestamp(o.PayTime),
		UseTime:         wire.Timestamp(o.UseTime),
		CancelTime:      wire.Timestamp(o.CancelTime),
		RefundTime:      wire.Timestamp(o.RefundTime),
		UpdateTime:      wire.Timestamp(o.UpdateTime),
		RefundRequestId: o.RefundRequestID,
		RefundReason:    o.RefundReason,
		RefundOrigin:    orderv1.RefundOrigin(o.RefundOrigin),
		Version:         o.Version,

		Terms:              termsToProto(terms),
		PaymentNotNeeded:   o.PaymentNotNeeded,
		ReplacesOrderId:    o.Replaces(),
		ReplacementOrderId: o.ReplacementID,
		RedeemRequestId:    o.RedeemRequestID,
		Quantity:           o.Quantity,
		Offer:              offered,
		UnitPrice:          o.UnitPrice,
		Metadata:           o.Metadata.Pairs(),

		PaidAmount:        o.PaidAmount(),
		Discount:          o.Discount,
		Surcharge:         o.Surcharge,
		RefundedAmount:    o.RefundedAmount,
		UnusedQuantity:    o.UnusedUnits,
		RefundedQuantity:  o.RefundedUnits,
		RequestedQuantity: o.RequestedUnits,
	}
}

func reportToProto(r *audit.Report) *orderv1.Audit {
	var variants []*orderv1.VariantAudit
	for _, a := range r.Stock.Accounts {
		if a.VariantID != 0 {
			variants = append(variants, &orderv1.VariantAudit{
				VariantId: a.VariantID, Name: a.Name, TotalStock: a.Total, RemainingStock: a.Remaining, LiveUnits: a.Live,
				ConsumedUnits: a.Consumed,
			})
		}
	}
	ledger := r.Stock.Sum()
	return &orderv1.Audit{
		Variants:          variants,
		VoucherId:         r.Stock.VoucherID,
		Consistent:        r.DiscrepancyCount == 0,
		TotalStock:        r.Stock.Total,
		RemainingStock:    r.Stock.Remaining,
		LedgerEntries:     r.Stock.Entries,
		TakenUnits:        ledger.Taken,
		LiveUnits:         r.LiveUnits,
		ConsumedUnits:     r.ConsumedUnits,
		RestoredUnits:     ledger.Restored,
		LiveOrders:        r.LiveOrders,
		DeadOrders:        r.DeadOrders,
		ConsumedOrders:    r.ConsumedOrders,
		PendingOrders:     r.PendingOrders,
		PendingRestores:   r.PendingRestores,
		PaidAmount:        r.PaidAmount,
		RefundedAmount:    r.RefundedAmount,
		DueRefunds:        r.DueRefunds,
		UnmatchedPayments: r.UnmatchedPayments,
		DiscrepancyCount:  r.DiscrepancyCount,
		Discrepancies: xslices.Map(r.Discrepancies, func(d audit.Discrepancy) *orderv1.Discrepancy {
			return &orderv1.Discrepancy{
				Kind: orderv1.DiscrepancyKind(d.Kind), Detail: d.Detail, OrderId: d.OrderID, UserId: d.UserID,
			}
		}),
		Adjustments: xslices.Map(r.Stock.Adjustments, func(a audit.Adjustment) *voucherv1.StockAdjustment {
			return &voucherv1.StockAdjustment{
				RequestId: a.RequestID, VariantId: a.VariantID, Delta: a.Delta, CreateTime: wire.Timestamp(a.CreateTime),
			}
		}),
	}
}
