package order

import (
	"cmp"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

// PaymentState is what has become of a payment. The values are stored.
type PaymentState int32

// The states of a payment. Only an unmatched one ever changes.
const (
	Matched PaymentState = iota + 1
	Refused
	Unmatched
)

// RecordedPayment is the one record of a reference. The event of its refusal stores it as JSON.
type RecordedPayment struct {
	Ref  string  `json:"ref"`
	Type PayType `json:"type"`
	// Amount is nil if no sum is known.
	Amount *int64        `json:"amount,omitzero"`
	Reason reason.Reason `json:"reason"`
	// Cause is why buying again was refused, or that the voucher had lapsed.
	Cause    reason.Reason `json:"cause,omitzero"`
	Currency string        `json:"currency,omitzero"`

	State     PaymentState `json:"-"`
	VoucherID int64        `json:"-"`
	OrderID   int64        `json:"-"`
	// Version is that of the event which decided it.
	Version int32     `json:"-"`
	Time    time.Time `json:"-"`
	// Turn is the store's, which tells by it which of several shards' records counts.
	Turn int32 `json:"-"`
	// NewRefund is set by the step that refuses it.
	NewRefund *Refund `json:"-"`
}

// IsDecided reports whether the payment has its outcome.
func (p *RecordedPayment) IsDecided() bool { return p.State == Matched || p.State == Refused }

// IsOwedBack reports whether the payment has a refund.
func (p *RecordedPayment) IsOwedBack() bool { return p.State == Refused && *p.Amount > 0 }

// RefundID names its refund, if it has one.
func (p *RecordedPayment) RefundID() RefundID { return RefundID{p.OrderID, p.Version} }

// Taken is what a call hears that wants another outcome for the payment. It is nil while that is open.
func (p *RecordedPayment) Taken() error {
	switch p.State {
	case Matched:
		return reason.PaymentRefUsed.Errorf("payment_ref %q has paid order %d", p.Ref, p.OrderID)
	case Refused:
		return p.withRefund(reason.PaymentRefunded.Errorf("payment_ref %q was refused for order %d, and pays no order", p.Ref, p.OrderID))
	}
	return nil
}

func (p *RecordedPayment) withRefund(refusal *reason.Error) error {
	refusal.Metadata = map[string]string{}
	if p.Cause != "" {
		refusal.Metadata["cause"] = string(p.Cause)
	}
	switch {
	case p.State == Unmatched:
		refusal.Message += "; the payment's amount is not known, so it is listed as unmatched"
	case p.IsOwedBack():
		refusal.Message += "; the payment goes back as refund " + p.RefundID().String()
		refusal.Metadata["refund_id"] = p.RefundID().String()
	}
	return refusal
}

func (o *Order) known(ref string) *RecordedPayment {
	if o.Reference == nil || o.Reference.Ref != ref {
		return nil
	}
	return o.Reference
}

// record returns the payment as unmatched. What was recorded of it stands, unless the call says otherwise.
func (o *Order) record(p Payment, now time.Time) RecordedPayment {
	known := cmp.Or(o.known(p.Ref), &RecordedPayment{})
	return RecordedPayment{
		Ref: p.Ref, Type: cmp.Or(p.Type, known.Type), Amount: cmp.Or(p.Amount, known.Amount),
		Currency: cmp.Or(p.Currency, known.Currency, o.Currency), State: Unmatched,
		VoucherID: o.VoucherID, OrderID: o.OrderID, Time: cmp.Or(known.Time, now),
	}
}

// refuse makes a payment a refund. Without a sum, it is left for a person.
func (o *Order) refuse(p RecordedPayment, alreadySent bool, now time.Time) {
	o.Reference = &p
	if p.Amount == nil {
		return
	}
	if *p.Amount > 0 {
		refund := o.newRefund(RefundByPaymentRefused, *p.Amount, RefundTerms{AlreadySent: alreadySent}, now)
		refund.PaymentRef, refund.Currency, p.NewRefund = p.Ref, p.Currency, &refund
	}
	o.noteEvent(now)
	p.State, p.Version = Refused, o.Version
}

// ErrMoved is what RefuseUnmatched says if the payment has since been sent for another order.
var ErrMoved = reason.Unavailable.Errorf("the payment has just been sent for another order; repeat the same request")

// RefuseUnmatched is a person's decision on a payment.
func RefuseUnmatched(p Payment) Step {
	return func(o *Order, now time.Time) error {
		known, recorded := o.known(p.Ref), o.record(p, now)
		switch {
		case known == nil || known.State == Unmatched && known.OrderID != o.OrderID:
			return ErrMoved
		case known.State == Refused && same(known.Amount, recorded.Amount) && known.Currency == recorded.Currency:
			return nil
		case known.State != Unmatched:
			return known.Taken()
		case recorded.Amount == nil:
			return reason.Invalid("amount", "is required, since none is recorded for this payment")
		case o.Status == Unpaid: // each of its events takes in the outages before it
			o.Deadline = o.extendedDeadline(now)
		}
		recorded.Reason = reason.AmountMismatch
		o.refuse(recorded, p.AlreadySent, now)
		return nil
	}
}

// refusalOf is the same for every repeat.
func (o *Order) refusalOf(p *RecordedPayment) error {
	if p.Reason == reason.AmountMismatch {
		return p.Taken()
	}
	refusal := o.finalRefusal()
	if p.Cause == reason.NoLongerValid {
		refusal.Message += ", since the voucher has lapsed"
	} else if p.Cause != "" {
		refusal.Message += ", and buying again got " + string(p.Cause)
	}
	return p.withRefund(refusal)
}

// finalRefusal never changes once the order has left UNPAID.
func (o *Order) finalRefusal() *reason.Error {
	switch {
	case o.PaymentNotNeeded:
		return reason.AlreadyPaid.Errorf("order %d needs no payment", o.OrderID)
	case o.PaymentRef != "":
		return reason.AlreadyPaid.Errorf("order %d was paid by another payment", o.OrderID)
	case o.CancelReason == Expired:
		return reason.OrderExpired.Errorf("order %d expired at %s", o.OrderID, o.expiryTime())
	case o.CancelReason == SaleCancelled:
		return reason.SaleCancelled.Errorf("order %d was cancelled with its whole sale", o.OrderID)
	}
	return reason.OrderCancelled.Errorf("order %d was cancelled", o.OrderID)
}
