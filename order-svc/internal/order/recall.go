package order

import (
	"errors"
	"time"
)

// RevokedRequestID is the refund request of the orders that RevokeOrders refunds.
const RevokedRequestID = "seckill:revoked"

// ErrTakenBack means that a recall came before the step, which must be taken again: each has its own event.
var ErrTakenBack = errors.New("the order has just been taken back")

// Recall takes orders back for good: all of a sale's, or some users'. Redeemed ones stay as they are.
type Recall struct {
	// Why is SaleCancelled or Revoked.
	Why       CancelReason
	RequestID string
	Actor     Actor
}

// TakeBack is the sweep's step.
func (r Recall) TakeBack(o *Order, now time.Time) error {
	r.takeBack(o, now)
	return nil
}

func (r Recall) takeBack(o *Order, now time.Time) (changed bool) {
	switch o.Status {
	case Unpaid:
		o.cancel(r.Why, now)
	case Paid, Refunding:
		r.refund(o, now)
	default:
		return false
	}
	return true
}

func (r Recall) refund(o *Order, now time.Time) {
	origin, why := RefundBySaleCancelled, "the sale was cancelled"
	if r.Why == Revoked {
		origin, why = RefundByRevoked, "the order was revoked"
	}
	o.RefundRequests, o.RefundReason = append(o.RefundRequests, r.RequestID), why
	o.refund(origin, now)
}
