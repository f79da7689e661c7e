package api

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/page"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// moneyRequest is what ListRefunds and ListUnmatchedPayments both take.
type moneyRequest interface {
	GetVoucherId() int64
	GetOrderId() int64
	GetShopId() int64
	GetPageSize() int32
}

func scopeOf(request moneyRequest) (scope store.Scope, size int, err error) {
	scope = store.Scope{VoucherID: request.GetVoucherId(), OrderID: request.GetOrderId(), ShopID: request.GetShopId()}
	size, err = page.Size(request.GetPageSize())
	return scope, size, cmp.Or(
		err,
		check.OptionalID("voucher_id", scope.VoucherID),
		check.OptionalID("order_id", scope.OrderID),
		check.OptionalID("shop_id", scope.ShopID),
	)
}

// ListRefunds returns one page, oldest first.
func (s *Server) ListRefunds(ctx context.Context, request *orderv1.ListRefundsRequest) (*orderv1.ListRefundsResponse, error) {
	scope, size, err := scopeOf(request)
	after, tokenErr := page.Parse[store.RefundCursor](request.GetPageToken())
	if err := cmp.Or(err, tokenErr, wire.CheckEnum("state", request.GetState())); err != nil {
		return nil, err
	}
	refunds, err := s.Orders.Refunds(ctx, scope, order.RefundState(request.GetState()), after, size+1)
	response := &orderv1.ListRefundsResponse{}
	if len(refunds) > size {
		refunds = refunds[:size]
		last := refunds[size-1]
		response.NextPageToken = page.Token(store.RefundCursor{CreateMicros: last.CreateTime.UnixMicro(), RefundID: last.RefundID})
	}
	for i := range refunds {
		response.Refunds = append(response.Refunds, refundToProto(&refunds[i]))
	}
	return response, err
}

// ConfirmRefund records that a refund has been sent.
func (s *Server) ConfirmRefund(ctx context.Context, request *orderv1.ConfirmRefundRequest) (*orderv1.ConfirmRefundResponse, error) {
	id, err := order.ParseRefundID(request.GetRefundId())
	providerRef := request.GetProviderRef()
	if err := cmp.Or(err, check.OptionalKey("provider_ref", providerRef)); err != nil {
		return nil, err
	}
	refund, err := s.Orders.ConfirmRefund(ctx, id, providerRef)
	if err == nil && providerRef != "" && providerRef != refund.ProviderRef {
		return nil, reason.RefundAlreadySent.Errorf("refund %s was confirmed with the provider_ref %q; it may have been sent twice",
			id, refund.ProviderRef)
	}
	return &orderv1.ConfirmRefundResponse{Refund: refundToProto(&refund)}, err
}

// paymentCursor has room for any reference, since a token is of a fixed size.
type paymentCursor struct {
	OrderID int64
	Length  uint8
	Ref     [check.MaxKeyBytes]byte
}

// ListUnmatchedPayments returns one page.
func (s *Server) ListUnmatchedPayments(
	ctx context.Context, request *orderv1.ListUnmatchedPaymentsRequest,
) (*orderv1.ListUnmatchedPaymentsResponse, error) {
	scope, size, err := scopeOf(request)
	after, tokenErr := page.Parse[paymentCursor](request.GetPageToken())
	if err := cmp.Or(err, tokenErr); err != nil {
		return nil, err
	}
	payments, err := s.Orders.UnmatchedPayments(ctx, scope, after.OrderID, string(after.Ref[:min(after.Length, check.MaxKeyBytes)]), size+1)
	response := &orderv1.ListUnmatchedPaymentsResponse{}
	if len(payments) > size {
		payments = payments[:size]
		last := paymentCursor{OrderID: payments[size-1].OrderID}
		last.Length = uint8(copy(last.Ref[:], payments[size-1].Ref))
		response.NextPageToken = page.Token(last)
	}
	for _, p := range payments {
		response.Payments = append(response.Payments, &orderv1.UnmatchedPayment{
			PaymentRef: p.Ref, OrderId: p.OrderID, VoucherId: p.VoucherID, PayType: orderv1.PayType(p.Type),
			Amount: p.Amount, Currency: p.Currency, CreateTime: wire.Timestamp(p.Time),
		})
	}
	return response, err
}

// refundToProto gives nil unless a sum is owed.
func refundToProto(r *order.Refund) *orderv1.Refund {
	if r == nil || r.State == order.NothingOwed {
		return nil
	}
	return &orderv1.Refund{
		Id: r.String(), OrderId: r.OrderID, VoucherId: r.VoucherID, PaymentRef: r.PaymentRef, Amount: r.Amount, Currency: r.Currency,
		Quantity: r.Quantity, Origin: orderv1.RefundOrigin(r.Origin), State: orderv1.RefundState(r.State), ProviderRef: r.ProviderRef,
		CreateTime: wire.Timestamp(r.CreateTime), SentTime: wire.Timestamp(r.SentTime),
	}
}
