package api

import (
	"cmp"
	"context"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// ListOrders returns one page, newest first.
func (s *Server) ListOrders(
	ctx context.Context, request *orderv1.ListOrdersRequest,
) (*orderv1.ListOrdersResponse, error) {
	filter, filterErr := filterFromProto(auth.FromContext(ctx), request)
	size, sizeErr := page.Size(request.GetPageSize())
	if err := cmp.Or(filterErr, sizeErr, s.limitBuyer(ctx)); err != nil {
		return nil, err
	}
	orders, err := s.Orders.List(ctx, filter, size+1)
	if err == nil && len(orders) == 0 && filter.VariantID != 0 {
		err = s.checkVariant(ctx, filter.VoucherID, filter.VariantID)
	}
	if err != nil {
		return nil, err
	}
	terms, err := s.termsOfPage(ctx, xslices.Map(orders, func(o order.Order) order.Entry { return o.Entry }), size)
	shown := xslices.Map(orders, func(o order.Order) *orderv1.Order { return orderToProto(ctx, &o, terms[o.TermsKey()]) })
	size = min(size, fitting(shown))
	response := &orderv1.ListOrdersResponse{Orders: shown[:size]}
	if len(orders) > size {
		response.NextPageToken = page.Token(store.CursorOf(orders[size-1]))
	}
	return response, err
}

// checkVariant tells a mistyped variant from one without orders. Orders can be listed while voucher-svc is down.
func (s *Server) checkVariant(ctx context.Context, voucherID int64, id variant.ID) error {
	sale, err := s.Vouchers.Snapshot(ctx, voucherID, time.Now().Add(-order.MaxSnapshotAge))
	if _, exists := sale.Available[id]; err != nil || exists || !auth.FromContext(ctx).Role.In(everyUser) {
		return nil
	}
	return variant.Missing(id)
}

func filterFromProto(caller auth.Caller, request *orderv1.ListOrdersRequest) (store.Filter, error) {
	userID, userErr := actingFor(caller, request.GetUserId())
	before, tokenErr := page.Parse[store.Cursor](request.GetPageToken())
	f := store.Filter{
		Buyer:     order.Buyer{VoucherID: request.GetVoucherId(), UserID: userID},
		ShopID:    request.GetShopId(),
		VariantID: request.GetVariantId(),
		Status:    order.Status(request.GetStatus()),
		Begin:     wire.Time(request.GetBeginTime()),
		End:       wire.Time(request.GetEndTime()),
		Before:    before,
	}
	if err := cmp.Or(
		userErr,
		checkAllUsers(caller, request),
		tokenErr,
		check.OptionalID("voucher_id", f.VoucherID),
		check.OptionalID("shop_id", f.ShopID),
		variant.CheckID(f.VariantID),
		wire.CheckEnum("status", request.GetStatus()),
		wire.CheckTime("begin_time", request.GetBeginTime()),
		wire.CheckTime("end_time", request.GetEndTime()),
	); err != nil {
		return f, err
	}
	if f.VariantID != 0 && f.VoucherID == 0 {
		return f, reason.Invalid("variant_id", "needs voucher_id, since each voucher numbers its own")
	}
	if !f.End.IsZero() && f.End.Before(f.Begin) {
		return f, reason.Invalid("end_time", "must not be before begin_time")
	}
	return f, nil
}

// checkAllUsers keeps a shop whose code has lost its user's id from showing that user everyone's orders and codes.
func checkAllUsers(caller auth.Caller, request *orderv1.ListOrdersRequest) error {
	switch all, one := request.GetAllUsers(), request.GetUserId() != ""; {
	case all && one:
		return reason.Invalid("all_users", "cannot be set together with user_id")
	case !all && !one && caller.Role == auth.Backend:
		return reason.Invalid("user_id", "is required with a backend key; to list every user's orders, set all_users")
	}
	return nil
}

// AuditVoucher compares a voucher's stock, ledger, orders and money.
func (s *Server) AuditVoucher(
	ctx context.Context, request *orderv1.AuditVoucherRequest,
) (*orderv1.AuditVoucherResponse, error) {
	if err := check.ID("voucher_id", request.GetVoucherId()); err != nil {
		return nil, err
	}
	report, err := s.Audit(ctx, request.GetVoucherId())
	if err != nil {
		return nil, err
	}
	return &orderv1.AuditVoucherResponse{Audit: reportToProto(report)}, nil
}
