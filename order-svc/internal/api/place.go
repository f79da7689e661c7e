package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// maxQuantity is the most that any voucher allows.
const maxQuantity = 10_000

// PlaceOrder buys units.
func (s *Server) PlaceOrder(ctx context.Context, request *orderv1.PlaceOrderRequest) (*orderv1.PlaceOrderResponse, error) {
	caller := auth.FromContext(ctx)
	userID, userErr := actingFor(caller, request.GetUserId())
	if err := cmp.Or(
		check.ID("voucher_id", request.GetVoucherId()),
		userErr,
		check.Key("user_id", userID),
		check.OptionalKey("request_id", request.GetRequestId()),
		check.Range("quantity", request.GetQuantity(), 0, maxQuantity),
	); err != nil {
		return nil, err
	}
	if strings.HasPrefix(request.GetRequestId(), order.ReplacementPrefix) {
		return nil, reason.Invalid("request_id", "must not begin with %q, which is the server's own", order.ReplacementPrefix)
	}
	o, err := s.Seller.Place(ctx, order.Request{
		Buyer:      order.Buyer{VoucherID: request.GetVoucherId(), UserID: userID},
		RequestID:  request.GetRequestId(),
		Quantity:   cmp.Or(request.GetQuantity(), 1),
		PublicOnly: !caller.Role.In(shop),
	})
	if err != nil {
		s.Refusals.Note(request.GetVoucherId(), err)
		return nil, err
	}
	shown, err := s.show(ctx, *o)
	return &orderv1.PlaceOrderResponse{Order: shown}, err
}
