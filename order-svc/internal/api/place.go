package api

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// PlaceOrder buys one unit.
func (s *Server) PlaceOrder(ctx context.Context, request *orderv1.PlaceOrderRequest) (*orderv1.PlaceOrderResponse, error) {
	caller := auth.FromContext(ctx)
	userID, userErr := actingFor(caller, request.GetUserId())
	if err := cmp.Or(
		check.ID("voucher_id", request.GetVoucherId()),
		userErr,
		check.Key("user_id", userID),
		check.OptionalKey("request_id", request.GetRequestId()),
	); err != nil {
		return nil, err
	}
	o, err := s.Seller.Place(ctx, order.Request{
		Buyer:      order.Buyer{VoucherID: request.GetVoucherId(), UserID: userID},
		RequestID:  request.GetRequestId(),
		PublicOnly: !caller.Role.In(shop),
	})
	if err != nil {
		s.Refusals.Note(request.GetVoucherId(), err)
		return nil, err
	}
	return &orderv1.PlaceOrderResponse{Order: orderToProto(ctx, *o)}, nil
}
