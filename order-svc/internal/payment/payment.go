// Package payment gives each payment one outcome: it pays its order, pays that order's replacement, or
// is to be refunded.
//
// The old order's row decides between the last two. It records a refusal only until it has a replacement,
// and passes on only the payments that it has not refused. So a crash between any two steps leaves nothing to undo.
package payment

import (
	"context"
	"errors"
	"slices"

	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/reconcile"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/pkg/reason"
)

// Orders is the order database.
type Orders interface {
	order.Changer
	// PaidBy returns the order that a payment has paid, or the zero Order.
	PaidBy(ctx context.Context, paymentRef string) (order.Order, error)
}

// Cashier takes payments.
type Cashier struct {
	Orders     Orders
	Terms      *terms.Cache
	Seller     *order.Seller
	Reconciler *reconcile.Reconciler
}

// lastingRefusals are the refusals of a purchase that a prompt repeat would meet again.
var lastingRefusals = []reason.Reason{
	reason.SoldOut, reason.SaleNotStarted, reason.SalePaused, reason.SaleEnded, reason.AlreadyOrdered,
	reason.TooManyCancellations, reason.NotFound,
	reason.SaleCancelled, reason.UserBarred, reason.InsufficientStock, reason.InvalidArgument,
}

// call is one payment on its way.
type call struct {
	Cashier
	order.Payment
	caller order.Actor
}

// Pay returns the order that the payment has paid: the one named, or its replacement.
func (c Cashier) Pay(ctx context.Context, id int64, caller order.Actor, p order.Payment) (order.Order, error) {
	return call{c, p, caller}.pay(ctx, id, order.Pay(p))
}

func (c call) pay(ctx context.Context, id int64, step order.Step) (order.Order, error) {
	o, err := c.Orders.Change(ctx, id, c.caller, step)
	if err == nil || o.OrderID == 0 && reason.Of(err) != reason.NotFound {
		return o, err
	}
	// Before any other refusal: those tell the shop to refund a payment, and this one is in use.
	paid, lookupErr := c.Orders.PaidBy(ctx, c.Ref)
	switch {
	case lookupErr != nil:
		return o, lookupErr
	case paid.OrderID != 0 && paid.OrderID != id && paid.Replaces() != id:
		return o, reason.PaymentRefUsed.Errorf("payment_ref %q has paid order %d", c.Ref, paid.OrderID)
	case errors.Is(err, order.ErrLate):
		return c.buyAgain(ctx, o)
	case errors.Is(err, order.ErrReplaced):
		return c.pay(ctx, o.ReplacementID, order.PayReplacement(c.Payment))
	case errors.Is(err, order.ErrReplacement):
		return c.replace(ctx, o)
	case errors.Is(err, order.ErrLapsed):
		return c.refuseIfLapsed(ctx, o, step)
	case order.IsFinal(err):
		return c.refuse(ctx, id, "")
	}
	return o, err
}

// refuseIfLapsed expires the order first, so that the refusal stands even if the voucher's validity is widened later.
func (c call) refuseIfLapsed(ctx context.Context, o order.Order, step order.Step) (order.Order, error) {
	if _, err := c.Terms.LatestWindow(ctx, o.TermsKey()); err != nil { // it renews the copy that steps read
		return o, err
	}
	o, err := c.Orders.Change(ctx, o.OrderID, c.caller, order.ExpireIfLapsed)
	switch {
	case err != nil:
		return o, err
	case o.CancelReason == order.Expired:
		return c.refuse(ctx, o.OrderID, reason.NoLongerValid)
	}
	return c.pay(ctx, o.OrderID, step)
}

// buyAgain first returns the old unit, which may be the only one to be had.
func (c call) buyAgain(ctx context.Context, expired order.Order) (order.Order, error) {
	if err := c.Reconciler.Restore(ctx, expired); err != nil {
		return expired, reason.Outage("voucher-svc", err)
	}
	replacement, err := c.Seller.Place(ctx, expired.Replacement())
	switch {
	case err == nil:
		return c.replace(ctx, *replacement)
	case slices.Contains(lastingRefusals, reason.Of(err)):
		return c.refuse(ctx, expired.OrderID, reason.Of(err))
	}
	return expired, err
}

// replace pays the replacement, unless a refusal has reached the old order first.
func (c call) replace(ctx context.Context, replacement order.Order) (order.Order, error) {
	old, err := c.Orders.Change(ctx, replacement.Replaces(), c.caller, order.Replace(replacement.Entry, c.Payment))
	if err != nil {
		c.cancelUnwanted(ctx, old, err)
		return old, err
	}
	return c.pay(ctx, replacement.OrderID, order.PayReplacement(c.Payment))
}

// refuse tells the shop to refund, unless a replacement has reached the order first.
func (c call) refuse(ctx context.Context, id int64, cause reason.Reason) (order.Order, error) {
	o, err := c.Orders.Change(ctx, id, c.caller, order.Refuse(c.Payment, cause))
	if errors.Is(err, order.ErrReplaced) {
		return c.pay(ctx, o.ReplacementID, order.PayReplacement(c.Payment))
	}
	c.cancelUnwanted(ctx, o, err)
	return o, err
}

// cancelUnwanted frees the unit of a replacement that lost to a refusal. If this fails, that order expires by itself.
func (c call) cancelUnwanted(ctx context.Context, old order.Order, refusal error) {
	if reason.Of(refusal) != reason.OrderExpired || old.ReplacementID != 0 {
		return
	}
	unwanted, _ := c.Seller.Find(ctx, old.Replacement())
	if unwanted == nil || unwanted.Status != order.Unpaid {
		return
	}
	if cancelled, err := c.Orders.Change(ctx, unwanted.OrderID, order.TheSystem,
		order.Cancel(order.ByShop)); err == nil {
		_ = c.Reconciler.Restore(ctx, cancelled)
	}
}
