package api

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const maxRefundReasonLength = 500

// PayOrder records a payment.
func (s *Server) PayOrder(ctx context.Context, request *orderv1.PayOrderRequest) (*orderv1.PayOrderResponse, error) {
	if err := cmp.Or(
		check.ID("order_id", request.GetOrderId()),
		wire.RequireEnum("pay_type", request.GetPayType()),
		check.Key("payment_ref", request.GetPaymentRef()),
		check.Range("amount", request.GetAmount(), 0, math.MaxInt64),
	); err != nil {
		return nil, err
	}
	payment := order.Payment{Type: order.PayType(request.GetPayType()), Ref: request.GetPaymentRef(), Amount: request.Amount}
	o, err := s.Orders.Pay(ctx, request.GetOrderId(), actor(ctx), payment)
	if err != nil {
		return nil, err
	}
	return &orderv1.PayOrderResponse{Order: orderToProto(ctx, o)}, nil
}

// RedeemOrder uses up a paid order.
func (s *Server) RedeemOrder(ctx context.Context, request *orderv1.RedeemOrderRequest) (*orderv1.RedeemOrderResponse, error) {
	if err := check.Key("request_id", request.GetRequestId()); err != nil {
		return nil, err
	}
	id, err := s.orderToRedeem(ctx, request)
	if err != nil {
		return nil, err
	}
	o, err := s.change(ctx, id, order.Redeem(request.GetRequestId()))
	return &orderv1.RedeemOrderResponse{Order: o}, err
}

func (s *Server) orderToRedeem(ctx context.Context, request *orderv1.RedeemOrderRequest) (int64, error) {
	named := request.GetOrderId()
	if request.GetRedeemCode() == "" {
		if named == 0 {
			return 0, reason.Invalid("order_id", "or redeem_code is required")
		}
		return named, nil
	}
	code, err := order.ParseRedeemCode(request.GetRedeemCode())
	if err != nil {
		return 0, err
	}
	id, err := s.Orders.IDOfCode(ctx, code)
	if err == nil && named != 0 && named != id {
		return 0, reason.Invalid("redeem_code", "is not that of order %d", named)
	}
	return id, err
}

// CancelOrder cancels an unpaid order.
func (s *Server) CancelOrder(ctx context.Context, request *orderv1.CancelOrderRequest) (*orderv1.CancelOrderResponse, error) {
	why := order.ByBuyer
	if auth.FromContext(ctx).Role.In(shop) {
		why = order.ByShop
	}
	o, err := s.change(ctx, request.GetOrderId(), order.Cancel(why))
	return &orderv1.CancelOrderResponse{Order: o}, err
}

// RequestRefund asks for a refund.
func (s *Server) RequestRefund(ctx context.Context, request *orderv1.RequestRefundRequest) (*orderv1.RequestRefundResponse, error) {
	if err := cmp.Or(check.Key("request_id", request.GetRequestId()), check.Text("reason", request.GetReason(), maxRefundReasonLength)); err != nil {
		return nil, err
	}
	o, err := s.change(ctx, request.GetOrderId(), order.RequestRefund(request.GetRequestId(), request.GetReason()))
	return &orderv1.RequestRefundResponse{Order: o}, err
}

// ResolveRefund decides a refund request.
func (s *Server) ResolveRefund(ctx context.Context, request *orderv1.ResolveRefundRequest) (*orderv1.ResolveRefundResponse, error) {
	if err := cmp.Or(check.Key("request_id", request.GetRequestId()), wire.RequireEnum("decision", request.GetDecision())); err != nil {
		return nil, err
	}
	approve := request.GetDecision() == orderv1.RefundDecision_REFUND_DECISION_APPROVE
	o, err := s.change(ctx, request.GetOrderId(), order.ResolveRefund(request.GetRequestId(), approve))
	return &orderv1.ResolveRefundResponse{Order: o}, err
}

// change takes a step on an order that the caller may touch, and returns the unit of one that dies.
func (s *Server) change(ctx context.Context, id int64, step order.Step) (*orderv1.Order, error) {
	if err := cmp.Or(check.ID("order_id", id), s.limitBuyer(ctx)); err != nil {
		return nil, err
	}
	o, err := s.Orders.Change(ctx, id, actor(ctx), func(o *order.Order, now time.Time) error {
		if err := checkOwner(ctx, o); err != nil {
			return err
		}
		return step(o, now)
	})
	if err != nil {
		return nil, err
	}
	s.Reconciler.RestoreNow(ctx, o)
	return orderToProto(ctx, o), nil
}
