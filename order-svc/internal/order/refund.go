package order

import (
	"slices"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

const maxRefundRequests = 20

// RefundOrigin is what led to a refund. The values are stored, and are those of the API.
type RefundOrigin int32

// The origins of a refund.
const (
	RefundByRequest RefundOrigin = iota + 1
	RefundByShop
	RefundBySaleCancelled
	RefundByRevoked
)

// RequestRefund asks the shop to refund a paid order.
func RequestRefund(requestID, why string) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case slices.Contains(o.RefundRequests, requestID):
			return nil
		case o.Status != Paid:
			return o.wrongStatus("ask for a refund", Paid)
		case len(o.RefundRequests) >= maxRefundRequests:
			return reason.TooManyRefunds.Errorf("order %d has been denied a refund %d times, which is the limit",
				o.OrderID, maxRefundRequests)
		}
		o.RefundRequests, o.RefundReason = append(o.RefundRequests, requestID), why
		o.become(Refunding, now)
		return nil
	}
}

// ResolveRefund decides the refund request with this id, and no other.
func ResolveRefund(requestID string, approve bool) Step {
	return func(o *Order, now time.Time) error {
		latest := o.LatestRefundRequest() == requestID
		approved := latest && o.Status == Refunded
		switch {
		case len(o.RefundRequests) == 0:
			return o.wrongStatus("have its refund decided", Refunding)
		case !slices.Contains(o.RefundRequests, requestID):
			return reason.NotFound.Errorf("order %d has no refund request %q", o.OrderID, requestID)
		case latest && o.Status == Refunding && approve:
			o.refund(RefundByRequest, now)
		case latest && o.Status == Refunding:
			o.become(Paid, now)
		case approve && !approved && o.Status == Refunded:
			return reason.RefundAlreadyDecided.Errorf("order %d was refunded by request %q, and not by this one",
				o.OrderID, o.LatestRefundRequest())
		case approve != approved:
			return reason.RefundAlreadyDecided.Errorf("refund request %q of order %d was decided the other way",
				requestID, o.OrderID)
		}
		return nil
	}
}

// Refund is the shop's own refund. It becomes the latest request, so that no other can be approved.
func Refund(requestID, why string, expectedVersion *int32) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case slices.Contains(o.RefundRequests, requestID):
			return ResolveRefund(requestID, true)(o, now)
		case o.Status != Paid && o.Status != Refunding && o.Status != Redeemed:
			return o.wrongStatus("be refunded", Paid)
		}
		if err := check.Expected("the order's version", expectedVersion, o.Version); err != nil {
			return err
		}
		o.RefundRequests, o.RefundReason = append(o.RefundRequests, requestID), why
		o.refund(RefundByShop, now)
		return nil
	}
}

func (o *Order) refund(origin RefundOrigin, now time.Time) {
	o.RefundOrigin, o.RefundTime = origin, now
	o.become(Refunded, now)
}

// LatestRefundRequest returns the id of the last refund request, or "".
func (o *Order) LatestRefundRequest() string {
	if len(o.RefundRequests) == 0 {
		return ""
	}
	return o.RefundRequests[len(o.RefundRequests)-1]
}
