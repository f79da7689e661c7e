package order

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/pkg/reason"
)

// maxRefusedPayments is how many one order records. One that has so many can no longer be replaced.
const maxRefusedPayments = 50

// What Pay says when the outcome is another order's to decide.
var (
	ErrLate        = errors.New("the order has expired, and may be replaced")
	ErrReplaced    = errors.New("the order's replacement takes its payments")
	ErrReplacement = errors.New("the order that this one replaces may have refused the payment")
)

// ErrLapsed is what Pay says of an order that is past its LapseTime.
// The voucher's validity may have been widened since.
var ErrLapsed = errors.New("the order's voucher seems to have lapsed")

// ExpireIfLapsed ends an unpaid order that could never be used.
func ExpireIfLapsed(o *Order, now time.Time) error {
	if o.Status == Unpaid && o.lapsedBy(now) {
		o.cancel(Expired, now)
	}
	return nil
}

func (o *Order) lapsedBy(t time.Time) bool { return !o.LapseTime.IsZero() && !t.Before(o.LapseTime) }

// Payment is one that the shop has confirmed.
type Payment struct {
	Type PayType
	Ref  string
	// These three are checked if given.
	Amount           *int64
	Currency, UserID string
	Reacquire        bool
}

// RefusedPayment is one that the shop was told to refund. Its event stores it as JSON.
type RefusedPayment struct {
	Ref    string        `json:"ref"`
	Type   PayType       `json:"type"`
	Amount *int64        `json:"amount,omitzero"`
	Reason reason.Reason `json:"reason"`
	// Cause is why buying again was refused, or that the voucher had lapsed.
	Cause reason.Reason `json:"cause,omitzero"`
}

// IsFinal reports whether a refusal tells the shop to refund its payment.
func IsFinal(refusal error) bool {
	return slices.Contains(
		[]reason.Reason{reason.OrderExpired, reason.OrderCancelled, reason.SaleCancelled, reason.AlreadyPaid},
		reason.Of(refusal))
}

// Replaces returns the id of the expired order that this one was bought in place of, or 0.
func (e Entry) Replaces() int64 {
	if e.Origin.Kind != origin.Replacement {
		return 0
	}
	return e.Origin.ID
}

// Replacement returns the purchase of the order's replacement.
func (e Entry) Replacement() Request {
	from := origin.Origin{Kind: origin.Replacement, ID: e.OrderID}
	return Request{Buyer: e.Buyer, RequestID: from.RequestID(), Origin: from, Quantity: e.Quantity}
}

// Pay records a payment. It records no refusal: [Refuse] does.
func Pay(p Payment) Step {
	return func(o *Order, now time.Time) error {
		if o.Status == Unpaid && o.Replaces() != 0 {
			return cmp.Or(o.checkPayment(p), ErrReplacement)
		}
		return PayReplacement(p)(o, now)
	}
}

// PayReplacement is Pay for a payment that the replaced order has not refused, and never will.
func PayReplacement(p Payment) Step {
	return func(o *Order, now time.Time) error {
		if err := o.checkPayment(p); err != nil || o.PaymentRef == p.Ref {
			return err
		}
		if o.lapsedBy(now) {
			return ErrLapsed
		}
		o.PayType, o.PaymentRef, o.RedeemCode, o.PayTime = p.Type, p.Ref, NewRedeemCode(), now
		o.become(Paid, now)
		return nil
	}
}

// Refuse records a final refusal, once, and returns it. It competes with [Replace] for the order's row.
func Refuse(p Payment, cause reason.Reason) Step {
	p.Reacquire = false
	return func(o *Order, now time.Time) error {
		refusal := o.checkPayment(p)
		if !IsFinal(refusal) || o.recordedRefusal(p) != nil || len(o.RefusedPayments) >= maxRefusedPayments {
			return refusal
		}
		o.RefusedPayments = append(o.RefusedPayments, RefusedPayment{
			p.Ref, p.Type, p.Amount, reason.Of(refusal), cause,
		})
		o.noteEvent(now)
		return o.recordedRefusal(p)
	}
}

// Replace hands an expired order's payments to its replacement, unless it has refused this one.
// It refuses none afterwards.
func Replace(replacement Entry, p Payment) Step {
	p.Reacquire = true
	return func(o *Order, now time.Time) error {
		if o.Buyer != replacement.Buyer { // in data of schema 1, a buyer may have chosen such a request id
			return NotFound(replacement.OrderID)
		}
		switch err := o.checkPayment(p); {
		case errors.Is(err, ErrLate):
			o.ReplacementID = replacement.OrderID
			o.noteEvent(now)
		case !errors.Is(err, ErrReplaced):
			return err
		}
		return nil
	}
}

// checkPayment returns nil if the payment can pay the order, or has.
func (o *Order) checkPayment(p Payment) error {
	switch refusal := o.recordedRefusal(p); {
	case p.UserID != "" && p.UserID != o.UserID:
		return reason.WrongUser.Errorf("order %d does not belong to user %q", o.OrderID, p.UserID)
	case refusal != nil:
		return refusal
	case o.PaymentRef == p.Ref, o.Status == Unpaid:
		return o.checkAmount(p)
	case o.ReplacementID != 0:
		return ErrReplaced
	case p.Reacquire && o.CancelReason == Expired && o.Replaces() == 0 && len(o.RefusedPayments) < maxRefusedPayments:
		return cmp.Or(o.checkAmount(p), ErrLate)
	}
	return o.finalRefusal()
}

func (o *Order) checkAmount(p Payment) error {
	advice := ""
	if o.PaymentRef == p.Ref {
		advice = "; this payment has paid it"
	}
	switch {
	case p.Amount != nil && *p.Amount != o.PayValue():
		return reason.AmountMismatch.Errorf("amount is %d, but order %d costs %d%s", *p.Amount,
			o.OrderID, o.PayValue(), advice)
	case p.Currency != "" && p.Currency != o.Currency:
		return reason.AmountMismatch.Errorf("currency is %s, but order %d is priced in %s%s", p.Currency, o.OrderID,
			cmp.Or(o.Currency, "no named currency"), advice)
	}
	return nil
}

func (o *Order) recordedRefusal(p Payment) error {
	i := slices.IndexFunc(o.RefusedPayments, func(r RefusedPayment) bool { return r.Ref == p.Ref })
	if i < 0 {
		return nil
	}
	refusal := o.finalRefusal()
	cause := o.RefusedPayments[i].Cause
	switch cause {
	case "":
		return refusal
	case reason.NoLongerValid:
		refusal.Message += ", since the voucher has lapsed"
	default:
		refusal.Message += ", since buying again got " + string(cause)
	}
	refusal.Metadata = map[string]string{"cause": string(cause)}
	return refusal
}

// finalRefusal never changes once the order has left UNPAID.
func (o *Order) finalRefusal() *reason.Error {
	switch {
	case o.PaymentNotNeeded:
		return reason.AlreadyPaid.Errorf("order %d needs no payment; refund this one", o.OrderID)
	case o.PaymentRef != "":
		return reason.AlreadyPaid.Errorf("order %d was paid by another payment; refund this one", o.OrderID)
	case o.CancelReason == Expired:
		return reason.OrderExpired.Errorf("order %d expired at %s; refund this payment", o.OrderID, o.expiryTime())
	case o.CancelReason == SaleCancelled:
		return reason.SaleCancelled.Errorf("order %d was cancelled with its whole sale; refund this payment", o.OrderID)
	}
	return reason.OrderCancelled.Errorf("order %d was cancelled; refund this payment", o.OrderID)
}
