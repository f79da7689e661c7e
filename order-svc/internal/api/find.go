package api

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/auth"
	"github.com/seckill/seckill/pkg/reason"
)

var (
	errNoSuchCode    = reason.NotFound.Errorf("no order has this redeem_code")
	errNoSuchPayment = reason.NotFound.Errorf("this payment_ref has paid no order")
)

// names are the ways in which a request names an order. Those that are given must agree.
type names struct {
	id               int64
	code, paymentRef string
}

// find returns an order that the caller may see. A till gets one only by its code, since ids can be guessed.
func find(ctx context.Context, orders store.Lookups, n names) (o order.Order, err error) {
	if err := cmp.Or(check.OptionalID("order_id", n.id), check.OptionalKey("payment_ref", n.paymentRef)); err != nil {
		return o, err
	}
	isTill, missing := auth.FromContext(ctx).Role == auth.Till, order.NotFound(n.id)
	switch {
	case n == names{}:
		return o, reason.Invalid("order_id", "or redeem_code is required")
	case n.code != "":
		if n.code, err = order.ParseRedeemCode(n.code); err != nil {
			return o, err
		}
		o, err = orders.WithCode(ctx, n.code)
		missing = errNoSuchCode
	case isTill:
		return o, reason.PermissionDenied.Errorf("a till's key reaches an order only by its redeem_code")
	case n.paymentRef != "":
		o, err = orders.PaidBy(ctx, n.paymentRef)
		missing = errNoSuchPayment
	default:
		o, err = orders.WithID(ctx, n.id)
	}
	switch {
	case err != nil:
		return o, err
	case o.OrderID == 0 || !isTill && checkOwner(ctx, &o) != nil:
		return o, missing
	case n.id != 0 && n.id != o.OrderID && n.code != "":
		return o, reason.Invalid("redeem_code", "is not that of order %d", n.id)
	case n.id != 0 && n.id != o.OrderID, n.paymentRef != "" && n.paymentRef != o.PaymentRef:
		return o, reason.Invalid("payment_ref", "paid another order than the one that is named")
	}
	return o, nil
}
