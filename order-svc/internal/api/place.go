package api

import (
	"cmp"
	"context"
	"strings"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/metadata"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// PlaceOrder buys units.
func (s *Server) PlaceOrder(
	ctx context.Context, request *orderv1.PlaceOrderRequest,
) (*orderv1.PlaceOrderResponse, error) {
	r, err := requestOf(ctx, request)
	r.RequestID, r.Quantity = request.GetRequestId(), cmp.Or(request.GetQuantity(), 1)
	packed, metadataErr := metadata.Pack(request.GetMetadata())
	r.Metadata = packed
	if r.PublicOnly && len(request.GetMetadata()) > 0 {
		metadataErr = reason.PermissionDenied.Errorf("metadata is the shop's own, and needs a backend or admin key")
	}
	if err := cmp.Or(
		err,
		metadataErr,
		check.OptionalKey("request_id", r.RequestID),
		check.Range("quantity", r.Quantity, 1, protocol.MaxUnitsPerUser),
	); err != nil {
		return nil, err
	}
	for _, reserved := range origin.ReservedPrefixes {
		if strings.HasPrefix(request.GetRequestId(), reserved) {
			return nil, reason.Invalid("request_id", "must not begin with %q, which is the server's own", reserved)
		}
	}
	o, err := s.Seller.Place(ctx, r)
	if err != nil {
		s.Refusals.Note(request.GetVoucherId(), err)
		return nil, err
	}
	shown, err := s.show(ctx, o)
	return &orderv1.PlaceOrderResponse{Order: shown}, err
}

// aboutBuyer is a request that names a voucher and, unless a buyer sends it, a user.
type aboutBuyer interface {
	GetVoucherId() int64
	GetVariantId() variant.ID
	GetUserId() string
}

func requestOf(ctx context.Context, request aboutBuyer) (order.Request, error) {
	caller := auth.FromContext(ctx)
	userID, userErr := actingFor(caller, request.GetUserId())
	r := order.Request{
		Buyer:      order.Buyer{VoucherID: request.GetVoucherId(), UserID: userID},
		VariantID:  request.GetVariantId(),
		PublicOnly: !caller.Role.In(everyUser),
	}
	return r, cmp.Or(check.ID("voucher_id", r.VoucherID), variant.CheckID(r.VariantID), userErr, check.Key("user_id", userID))
}
