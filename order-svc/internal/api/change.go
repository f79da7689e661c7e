package api

import (
	"cmp"
	"context"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	maxRefundReasonLength = 500
	// restoreWait is how long a reply waits for its order's units to be back on sale.
	restoreWait = time.Second
)

// CancelOrder cancels an unpaid order.
func (s *Server) CancelOrder(
	ctx context.Context, request *orderv1.CancelOrderRequest,
) (*orderv1.CancelOrderResponse, error) {
	why := order.ByBuyer
	if auth.FromContext(ctx).Role.In(staff) {
		why = order.ByShop
	}
	_, shown, err := s.change(ctx, request.GetOrderId(), order.Cancel(why))
	return &orderv1.CancelOrderResponse{Order: shown}, err
}

// RequestRefund asks for a refund.
func (s *Server) RequestRefund(
	ctx context.Context, request *orderv1.RequestRefundRequest,
) (*orderv1.RequestRefundResponse, error) {
	if err := cmp.Or(
		check.Key("request_id", request.GetRequestId()),
		check.Text("reason", request.GetReason(), maxRefundReasonLength),
	); err != nil {
		return nil, err
	}
	_, shown, err := s.change(ctx, request.GetOrderId(),
		order.RequestRefund(request.GetRequestId(), request.GetReason(), request.GetQuantity()))
	return &orderv1.RequestRefundResponse{Order: shown}, err
}

// ResolveRefund decides a refund request.
func (s *Server) ResolveRefund(
	ctx context.Context, request *orderv1.ResolveRefundRequest,
) (*orderv1.ResolveRefundResponse, error) {
	if err := cmp.Or(
		check.Key("request_id", request.GetRequestId()),
		wire.RequireEnum("decision", request.GetDecision()),
	); err != nil {
		return nil, err
	}
	approve := request.GetDecision() == orderv1.RefundDecision_REFUND_DECISION_APPROVE
	o, shown, err := s.change(ctx, request.GetOrderId(), order.ResolveRefund(request.GetRequestId(), approve, request.GetAlreadySent()))
	return &orderv1.ResolveRefundResponse{Order: shown, Refund: refundToProto(o.RefundFor(request.GetRequestId()))}, err
}

// RefundOrder records the shop's own refund.
func (s *Server) RefundOrder(
	ctx context.Context, request *orderv1.RefundOrderRequest,
) (*orderv1.RefundOrderResponse, error) {
	if err := cmp.Or(
		check.Key("request_id", request.GetRequestId()),
		check.Text("reason", request.GetReason(), maxRefundReasonLength),
	); err != nil {
		return nil, err
	}
	asked := order.RefundTerms{
		RequestID: request.GetRequestId(), Reason: request.GetReason(), Quantity: request.Quantity, Amount: request.Amount,
		KeepOffSale: request.GetKeepOffSale(), AlreadySent: request.GetAlreadySent(),
	}
	o, shown, err := s.change(ctx, request.GetOrderId(), order.RefundOrder(asked, request.ExpectedVersion))
	return &orderv1.RefundOrderResponse{Order: shown, Refund: refundToProto(o.RefundFor(asked.RequestID))}, err
}

// change takes a step on an order that the caller may touch, and puts the units that it gives up back on sale.
func (s *Server) change(ctx context.Context, id int64, step order.Step) (order.Order, *orderv1.Order, error) {
	if err := cmp.Or(check.ID("order_id", id), s.limitBuyer(ctx)); err != nil {
		return order.Order{}, nil, err
	}
	o, err := s.Orders.Change(ctx, id, actor(ctx), func(o *order.Order, now time.Time) error {
		if err := checkOwner(ctx, o); err != nil {
			return err
		}
		return step(o, now)
	})
	if err != nil {
		return o, nil, err
	}
	restoring, cancel := context.WithTimeout(ctx, restoreWait)
	defer cancel()
	_ = s.Reconciler.Restore(restoring, o) // the job covers a failure
	shown, err := s.show(ctx, &o)
	return o, shown, err
}
