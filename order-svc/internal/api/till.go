package api

import (
	"cmp"
	"context"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

var errNoTerms = reason.Unavailable.Errorf(
	"voucher-svc is unavailable, and this order's shop is not known without it; repeat the same request")

// GetOrder returns one order.
func (s *Server) GetOrder(ctx context.Context, request *orderv1.GetOrderRequest) (*orderv1.GetOrderResponse, error) {
	if err := s.limitBuyer(ctx); err != nil {
		return nil, err
	}
	o, err := find(ctx, s.Orders.ForReader(), names{
		request.GetOrderId(), request.GetRedeemCode(), request.GetPaymentRef(),
	})
	if err != nil {
		return nil, err
	}
	terms, err := s.termsAtShop(ctx, o, 0)
	if err != nil {
		return nil, err
	}
	var window order.Window
	if terms != nil && request.GetRedeemCode() != "" {
		window = terms.Window
		if !window.Includes(time.Now()) {
			window, err = s.Terms.LatestWindow(ctx, o.TermsKey())
		}
	}
	return &orderv1.GetOrderResponse{
		Order: orderToProto(ctx, &o, terms), RedeemBeginTime: wire.Timestamp(window.Begin),
		RedeemEndTime: wire.Timestamp(window.End),
	}, err
}

// RedeemOrder uses units of a paid order.
func (s *Server) RedeemOrder(
	ctx context.Context, request *orderv1.RedeemOrderRequest,
) (*orderv1.RedeemOrderResponse, error) {
	requestID, voucherID := request.GetRequestId(), request.GetVoucherId()
	if err := cmp.Or(
		check.Key("request_id", requestID),
		check.OptionalID("shop_id", request.GetShopId()),
		check.OptionalID("voucher_id", voucherID),
	); err != nil {
		return nil, err
	}
	o, err := find(ctx, s.Orders.ForChange(), names{id: request.GetOrderId(), code: request.GetRedeemCode()})
	if err != nil {
		return nil, err
	}
	terms, err := s.termsAtShop(ctx, o, request.GetShopId())
	if err != nil {
		return nil, err
	}
	if voucherID != 0 && voucherID != o.VoucherID {
		return nil, reason.WrongVoucher.Errorf("this order is for voucher %d, and not %d", o.VoucherID, voucherID)
	}
	var window order.Window // an order without terms was stored with schema 1, which had no windows
	if terms != nil {
		window = terms.Window
	}
	redeemed, repeated, err := s.redeem(ctx, o.OrderID, request, window)
	if why := reason.Of(err); why == reason.NotYetValid || why == reason.NoLongerValid { // the window may have been widened
		window, err = s.Terms.LatestWindow(ctx, o.TermsKey())
		if err == nil {
			redeemed, repeated, err = s.redeem(ctx, o.OrderID, request, window)
		}
	}
	return &orderv1.RedeemOrderResponse{
		Order: orderToProto(ctx, &redeemed, terms), Repeated: repeated, Quantity: redeemed.Redemption(requestID).Quantity,
	}, err
}

func (s *Server) redeem(
	ctx context.Context, id int64, request *orderv1.RedeemOrderRequest, window order.Window,
) (order.Order, bool, error) {
	var repeated bool
	o, err := s.Orders.Change(ctx, id, actor(ctx), func(o *order.Order, now time.Time) error {
		repeated = o.Redemption(request.GetRequestId()).Version != 0
		return order.Redeem(request.GetRequestId(), request.GetQuantity(), window)(o, now)
	})
	return o, err == nil && repeated, err // after an error the step may still be running
}

// UndoRedeem takes back a redemption.
func (s *Server) UndoRedeem(
	ctx context.Context, request *orderv1.UndoRedeemRequest,
) (*orderv1.UndoRedeemResponse, error) {
	if err := check.Key("request_id", request.GetRequestId()); err != nil {
		return nil, err
	}
	o, shown, err := s.change(ctx, request.GetOrderId(), order.UndoRedeem(request.GetRequestId(), request.GetAlreadySent()))
	refund := o.RefundAt(o.Redemption(request.GetRequestId()).UndoneVersion)
	if refund != nil && refund.Origin == 0 { // schema 2 kept no version of either
		refund = nil
	}
	return &orderv1.UndoRedeemResponse{Order: shown, Refund: refundToProto(refund)}, err
}

// termsAtShop refuses an order of another shop than the one named, or than the till's own.
func (s *Server) termsAtShop(ctx context.Context, o order.Order, named int64) (*order.Terms, error) {
	terms, err := s.Terms.OfOne(ctx, o.Entry)
	for _, shopID := range []int64{auth.FromContext(ctx).ShopID, named} {
		switch {
		case err != nil || shopID == 0:
		case terms == nil:
			return nil, errNoTerms
		case terms.ShopID != shopID:
			return nil, reason.WrongShop.Errorf("this voucher is shop %d's, and not shop %d's", terms.ShopID, shopID)
		}
	}
	return terms, err
}
