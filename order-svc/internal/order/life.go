package order

import (
	"slices"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

const maxRefundRequests = 20

// Step moves an order on, at MySQL's time now. A step that was taken before
// succeeds and changes nothing; one that fails changes nothing either.
type Step func(o *Order, now time.Time) error

// Take expires the order if it is due, and then takes the step. So the outcome
// at a given time is the same whether or not the sweep has come by.
func (o *Order) Take(step Step, now time.Time) error {
	if o.Status == Unpaid && !now.Before(o.PayDeadline) {
		o.cancel(Expired, now)
	}
	return step(o, now)
}

// Expire is the step that does no more than Take does for every step.
func Expire(*Order, time.Time) error { return nil }

// ClearDebt notes that a dead order's unit is back on sale.
func ClearDebt(o *Order, _ time.Time) error {
	o.OwesUnit = false
	return nil
}

// Payment is one that the shop has confirmed.
type Payment struct {
	Type   PayType
	Ref    string
	Amount *int64 // checked if given
}

// Pay records a payment.
func Pay(payment Payment) Step {
	return func(o *Order, now time.Time) error {
		mismatch := payment.Amount != nil && *payment.Amount != o.PayValue
		switch {
		case o.PaymentRef == payment.Ref && mismatch:
			return reason.AmountMismatch.Errorf("amount is %d, but this payment has paid order %d, which costs %d", *payment.Amount, o.OrderID, o.PayValue)
		case o.PaymentRef == payment.Ref:
			return nil
		case o.PaymentRef != "":
			return reason.AlreadyPaid.Errorf("order %d was paid by another payment; refund this one", o.OrderID)
		case o.CancelReason == Expired:
			return reason.OrderExpired.Errorf("order %d expired at %s; refund this payment", o.OrderID, o.PayDeadline.Format(time.RFC3339))
		case o.Status == Cancelled:
			return reason.OrderCancelled.Errorf("order %d was cancelled; refund this payment", o.OrderID)
		case mismatch:
			return reason.AmountMismatch.Errorf("amount is %d, but order %d costs %d", *payment.Amount, o.OrderID, o.PayValue)
		}
		o.PayType, o.PaymentRef, o.RedeemCode, o.PayTime = payment.Type, payment.Ref, newRedeemCode(), now
		o.become(Paid, now)
		return nil
	}
}

// Redeem uses up a paid order.
func Redeem(requestID string) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case o.RedeemRequestID == requestID:
			return nil
		case o.Status != Paid:
			return o.wrongStatus("be redeemed", Paid)
		}
		o.RedeemRequestID, o.UseTime = requestID, now
		o.become(Redeemed, now)
		return nil
	}
}

// Cancel gives up an unpaid order.
func Cancel(why CancelReason) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case o.Status == Cancelled:
			return nil
		case o.Status != Unpaid:
			return o.wrongStatus("be cancelled", Unpaid)
		}
		o.cancel(why, now)
		return nil
	}
}

// RequestRefund asks the shop to refund a paid order.
func RequestRefund(requestID, why string) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case slices.Contains(o.RefundRequests, requestID):
			return nil
		case o.Status != Paid:
			return o.wrongStatus("ask for a refund", Paid)
		case len(o.RefundRequests) >= maxRefundRequests:
			return reason.TooManyRefunds.Errorf("order %d has been denied a refund %d times, which is the limit", o.OrderID, maxRefundRequests)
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
			o.RefundTime = now
			o.become(Refunded, now)
		case latest && o.Status == Refunding:
			o.become(Paid, now)
		case approve != approved:
			return reason.RefundAlreadyDecided.Errorf("refund request %q of order %d was decided the other way", requestID, o.OrderID)
		}
		return nil
	}
}

// LatestRefundRequest returns the id of the last refund request, or "".
func (o *Order) LatestRefundRequest() string {
	if len(o.RefundRequests) == 0 {
		return ""
	}
	return o.RefundRequests[len(o.RefundRequests)-1]
}

func (o *Order) cancel(why CancelReason, now time.Time) {
	o.CancelReason, o.CancelTime = why, now
	o.become(Cancelled, now)
}

func (o *Order) become(status Status, now time.Time) {
	o.Status, o.OwesUnit, o.UpdateTime = status, status.Dead(), now
	o.Version, o.EventTime = o.Version+1, now
}

func (o *Order) wrongStatus(action string, needed Status) error {
	refusal := reason.WrongOrderStatus.Errorf("order %d is %s, and must be %s to %s", o.OrderID, o.Status, needed, action)
	refusal.Metadata = map[string]string{"status": o.Status.String()}
	return refusal
}
