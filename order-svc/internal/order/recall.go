package order

import "time"

// RevokedRequestID is what RevokeOrders shows as its refunds' request.
const RevokedRequestID = "seckill:revoked"

// Recall takes units back for good: all of a sale's, or some users'. Used ones stay as they are.
type Recall struct {
	// Why is SaleCancelled, Revoked or, for a voucher that has lapsed, Expired.
	Why         CancelReason
	RequestID   string
	Actor       Actor
	AlreadySent bool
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
	switch r.Why {
	case Revoked:
		origin, why = RefundByRevoked, "the order was revoked"
	case Expired:
		origin, why = RefundByLapse, "the voucher lapsed"
	}
	o.refund(origin, o.UnusedUnits, RefundTerms{RequestID: r.RequestID, Reason: why, AlreadySent: r.AlreadySent}, now)
}
