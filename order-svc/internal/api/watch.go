package api

import (
	"cmp"
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/watch"
	"github.com/seckill/seckill/pkg/auth"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

// WatchOrders sends one user's orders as they change.
func (s *Server) WatchOrders(
	request *orderv1.WatchOrdersRequest, stream grpc.ServerStreamingServer[orderv1.WatchOrdersResponse],
) error {
	header := metadata.ValueFromIncomingContext(stream.Context(), "authorization")[0] // which has been accepted
	return s.watchOrders(stream.Context(), header, request, stream.Send)
}

// watchOrders serves the caller in ctx for as long as their authorization header is good.
func (s *Server) watchOrders(
	ctx context.Context, header string, request *orderv1.WatchOrdersRequest,
	send func(*orderv1.WatchOrdersResponse) error,
) error {
	caller := auth.FromContext(ctx)
	userID, userErr := actingFor(caller, request.GetUserId())
	if err := cmp.Or(
		userErr,
		check.Key("user_id", userID),
		check.OptionalID("voucher_id", request.GetVoucherId()),
	); err != nil {
		return err
	}
	if caller.Role == auth.Buyer { // the server's own count sees a relay as one stream
		if !s.buyerWatches.Take(userID, protocol.MaxBuyerStreams) {
			return protocol.ErrTooManyStreams
		}
		defer s.buyerWatches.Release(userID)
	}
	ctx, cancel := s.Authenticator.WhileValid(ctx, header)
	defer cancel()
	return s.Watches.Watch(ctx, order.Buyer{VoucherID: request.GetVoucherId(), UserID: userID},
		func(update watch.Update) error {
			return send(&orderv1.WatchOrdersResponse{
				Orders: xslices.Map(update.Orders, func(o watch.Order) *orderv1.Order {
					return orderToProto(ctx, &o.Order, o.Terms)
				}),
				CaughtUp:   update.CaughtUp,
				ServerTime: wire.Timestamp(update.Now),
			})
		})
}
