// Package api serves seckill.order.v1.OrderService.
package api

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/quota"
	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/erasure"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/payment"
	"github.com/seckill/seckill/order-svc/internal/recall"
	"github.com/seckill/seckill/order-svc/internal/reconcile"
	"github.com/seckill/seckill/order-svc/internal/stats"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/order-svc/internal/vouchers"
	"github.com/seckill/seckill/order-svc/internal/waitlist"
	"github.com/seckill/seckill/order-svc/internal/watch"
	"github.com/seckill/seckill/order-svc/internal/webhook"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

const (
	staff     = auth.Admin | auth.Backend
	everyUser = staff | auth.Viewer // those who reach any user's orders
)

// Rules says who may call what. A buyer reaches only their own orders, and a till only its shop's codes.
var Rules = auth.Rules{
	orderv1.OrderService_PlaceOrder_FullMethodName:    staff | auth.Buyer,
	orderv1.OrderService_GetOrder_FullMethodName:      staff | auth.Buyer | auth.Viewer | auth.Till | auth.OwnShop,
	orderv1.OrderService_ListOrders_FullMethodName:    staff | auth.Buyer | auth.Viewer | auth.OwnShop,
	orderv1.OrderService_WatchOrders_FullMethodName:   everyUser | auth.Buyer,
	orderv1.OrderService_RelayOrders_FullMethodName:   everyUser | auth.Buyer,
	orderv1.OrderService_GetCaller_FullMethodName:     everyUser | auth.Buyer | auth.Till | auth.OwnShop,
	orderv1.OrderService_CancelOrder_FullMethodName:   staff | auth.Buyer | auth.OwnShop,
	orderv1.OrderService_RequestRefund_FullMethodName: staff | auth.Buyer | auth.OwnShop,
	orderv1.OrderService_PayOrder_FullMethodName:      staff,
	orderv1.OrderService_RedeemOrder_FullMethodName:   staff | auth.Till | auth.OwnShop,
	orderv1.OrderService_UndoRedeem_FullMethodName:    auth.Admin | auth.OwnShop,
	orderv1.OrderService_ExtendOrder_FullMethodName:   staff | auth.OwnShop,
	orderv1.OrderService_RefundOrder_FullMethodName:   staff | auth.OwnShop,
	orderv1.OrderService_ResolveRefund_FullMethodName: staff | auth.OwnShop,
	orderv1.OrderService_CancelSale_FullMethodName:    auth.Admin | auth.OwnShop,
	orderv1.OrderService_RevokeOrders_FullMethodName:  auth.Admin | auth.OwnShop,
	orderv1.OrderService_AuditVoucher_FullMethodName:  auth.Admin | auth.Viewer | auth.OwnShop,

	orderv1.OrderService_ListRefunds_FullMethodName:           everyUser | auth.OwnShop,
	orderv1.OrderService_ConfirmRefund_FullMethodName:         staff,
	orderv1.OrderService_ListUnmatchedPayments_FullMethodName: everyUser | auth.OwnShop,
	orderv1.OrderService_RefusePayment_FullMethodName:         staff,

	orderv1.OrderService_JoinWaitlist_FullMethodName:        staff | auth.Buyer,
	orderv1.OrderService_LeaveWaitlist_FullMethodName:       staff | auth.Buyer | auth.OwnShop,
	orderv1.OrderService_GetWaitlistEntry_FullMethodName:    everyUser | auth.Buyer | auth.OwnShop,
	orderv1.OrderService_ListWaitlistEntries_FullMethodName: everyUser | auth.OwnShop,
	orderv1.OrderService_GetDraw_FullMethodName:             everyUser | auth.Buyer | auth.Public | auth.OwnShop,
	orderv1.OrderService_HoldDraw_FullMethodName:            auth.Admin | auth.OwnShop,

	orderv1.OrderService_ListOrderEvents_FullMethodName:  staff | auth.Viewer | auth.OwnShop,
	orderv1.OrderService_WatchOrderEvents_FullMethodName: staff | auth.Viewer | auth.OwnShop,
	orderv1.OrderService_GetSaleStats_FullMethodName:     staff | auth.Viewer | auth.OwnShop,
	orderv1.OrderService_GetStatement_FullMethodName:     everyUser | auth.OwnShop,
	orderv1.OrderService_EraseUser_FullMethodName:        auth.Admin,
	orderv1.OrderService_ListWebhooks_FullMethodName:     staff | auth.Viewer,
	orderv1.OrderService_ReplayWebhook_FullMethodName:    auth.Admin,
}

// Server holds the handlers.
type Server struct {
	orderv1.UnimplementedOrderServiceServer
	Seller     *order.Seller
	Cashier    payment.Cashier
	Orders     *store.Store
	Terms      *terms.Cache
	Vouchers   *vouchers.Client
	Limits     order.Limits
	Reconciler *reconcile.Reconciler
	Waitlists  *waitlist.Waitlists
	Recalls    recall.Recalls
	Audit      together.Read[int64, *audit.Report]
	Eraser     erasure.Eraser
	Feed       *store.Feed
	Refusals   *stats.Refusals
	Webhooks   *webhook.Deliveries
	Watches    *watch.Hub
	// Authenticator admits relayed watches, and ends each watch with its credential.
	Authenticator *auth.Authenticator

	eventStreams              atomic.Int64
	buyerWatches, shopStreams quota.Quota
}

// GetCaller says whose credential this is.
func (*Server) GetCaller(ctx context.Context, _ *orderv1.GetCallerRequest) (*orderv1.GetCallerResponse, error) {
	caller := auth.FromContext(ctx)
	return &orderv1.GetCallerResponse{Role: caller.Role.String(), ShopId: caller.ShopID, UserId: caller.UserID}, nil
}

// actor names the caller in an event.
func actor(ctx context.Context) order.Actor {
	return cmp.Or(order.Actor(auth.FromContext(ctx).KeyName), order.TheBuyer)
}

// actingFor returns the user that a request is about. A buyer can name only themselves.
func actingFor(caller auth.Caller, userID string) (string, error) {
	switch {
	case caller.Role.In(everyUser):
		return userID, check.OptionalKey("user_id", userID)
	case caller.UserID == "" || userID != "" && userID != caller.UserID:
		return "", reason.PermissionDenied.Errorf("a buyer's token acts only for its own user; leave user_id out")
	}
	return caller.UserID, nil
}

// limitBuyer applies the rate limit to a call made with a buyer's own token.
func (s *Server) limitBuyer(ctx context.Context) error {
	if caller := auth.FromContext(ctx); caller.Role == auth.Buyer {
		return s.Limits.Admit(ctx, caller.UserID)
	}
	return nil
}

// checkOwner answers a buyer the same for another's order as for none.
func checkOwner(ctx context.Context, o *order.Order) error {
	if caller := auth.FromContext(ctx); !caller.Role.In(everyUser) && caller.UserID != o.UserID {
		return order.NotFound(o.OrderID)
	}
	return nil
}
