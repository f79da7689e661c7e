// Package payment gives each payment one outcome: it pays its order or that order's replacement, becomes a refund, or
// waits for a person.
//
// A reference has one row, which is written under the lock of the order that decides it. An expired order refuses
// payments only until it has a replacement. So a crash between any two steps leaves nothing to undo.
package payment

import (
	"cmp"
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
	// ChangePayment is Change for a step that needs the order's Reference.
	ChangePayment(ctx context.Context, id int64, ref string, caller order.Actor, step order.Step) (order.Order, error)
	// Payment returns a reference's record, or the zero one.
	Payment(ctx context.Context, ref string) (order.RecordedPayment, error)
	// Refund returns a refund that exists.
	Refund(ctx context.Context, id order.RefundID) (order.Refund, error)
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
	o, err := c.Orders.ChangePayment(ctx, id, c.Ref, c.caller, step)
	c.ExpectedVersion = nil // it was for the first step
	switch {
	case reason.Of(err) == reason.NotFound: // a shop might send the money back, though it has paid another order
		known, lookupErr := c.Orders.Payment(ctx, c.Ref)
		return o, cmp.Or(lookupErr, known.Taken(), err)
	case errors.Is(err, order.ErrLate):
		return c.buyAgain(ctx, o)
	case errors.Is(err, order.ErrReplaced):
		return c.pay(ctx, o.ReplacementID, order.PayReplacement(c.Payment))
	case errors.Is(err, order.ErrReplacement):
		return c.replace(ctx, o)
	case errors.Is(err, order.ErrLapsed):
		return c.refuseIfLapsed(ctx, o, step)
	}
	c.cancelUnwanted(ctx, o, err)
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
		return c.pay(ctx, o.OrderID, order.Refuse(c.Payment, reason.NoLongerValid))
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
		return c.pay(ctx, expired.OrderID, order.Refuse(c.Payment, reason.Of(err)))
	}
	return expired, err
}

// replace pays the replacement, unless a refusal has reached the old order first.
func (c call) replace(ctx context.Context, replacement order.Order) (order.Order, error) {
	old, err := c.Orders.ChangePayment(ctx, replacement.Replaces(), c.Ref, c.caller, order.Replace(replacement.Entry, c.Payment))
	if err != nil {
		c.cancelUnwanted(ctx, old, err)
		return old, err
	}
	return c.pay(ctx, replacement.OrderID, order.PayReplacement(c.Payment))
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

// Refuse makes an unmatched payment a refund. That is nil for a sum of 0.
func (c Cashier) Refuse(ctx context.Context, caller order.Actor, p order.Payment) (*order.Refund, error) {
	known, err := c.Orders.Payment(ctx, p.Ref)
	if err != nil || known.OrderID == 0 {
		return nil, cmp.Or[error](err, reason.NotFound.Errorf("no payment has the payment_ref %q", p.Ref))
	}
	o, err := c.Orders.ChangePayment(ctx, known.OrderID, p.Ref, caller, order.RefuseUnmatched(p))
	if err != nil || !o.Reference.IsOwedBack() {
		return nil, err
	}
	refund, err := c.Orders.Refund(ctx, o.Reference.RefundID())
	return &refund, err
}
