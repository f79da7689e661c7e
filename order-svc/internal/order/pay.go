package order

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/internal/origin"
	"github.com/seckill/seckill/pkg/reason"
)

// What Pay says when the outcome is another order's to decide.
var (
	ErrLate        = errors.New("the order has expired, and may be replaced")
	ErrReplaced    = errors.New("the order's replacement takes its payments")
	ErrReplacement = errors.New("the order that this one replaces may not know of it yet")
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
	Type                PayType
	Ref                 string
	Discount, Surcharge int64
	// These four are checked if given.
	Amount           *int64
	Currency, UserID string
	ExpectedVersion  *int32

	Reacquire bool
	// AlreadySent is for its refund, if it is refused.
	AlreadySent bool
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
	return Request{
		Buyer: e.Buyer, RequestID: from.RequestID(e.VariantID), Origin: from, VariantID: e.VariantID, Quantity: e.Quantity,
		Metadata: e.Metadata,
	}
}

// Pay records a payment: it pays the order, is unmatched, or is refused. Only an error of this file leaves it open.
func Pay(p Payment) Step {
	return func(o *Order, now time.Time) error { return o.pay(p, o.Replaces() == 0, "", now) }
}

// PayReplacement is Pay for a replacement that its old order knows of.
func PayReplacement(p Payment) Step {
	return func(o *Order, now time.Time) error { return o.pay(p, true, "", now) }
}

// Refuse is Pay for an expired order that cannot be bought again. It competes with [Replace] for the order's row.
func Refuse(p Payment, cause reason.Reason) Step {
	p.Reacquire = false
	return func(o *Order, now time.Time) error { return o.pay(p, true, cause, now) }
}

func (o *Order) pay(p Payment, announced bool, cause reason.Reason, now time.Time) error {
	if decided, err := o.earlierAnswer(p); decided {
		return err
	}
	if err := cmp.Or(
		check.Within("surcharge", p.Surcharge, 0, math.MaxInt64-o.PayValue()),
		check.Within("discount", p.Discount, 0, o.PayValue()+p.Surcharge),
		check.Expected("the order's version", p.ExpectedVersion, o.Version),
	); err != nil {
		return err
	}
	recorded, due := o.record(p, now), o.PayValue()-p.Discount+p.Surcharge
	late := p.Reacquire && o.replaceable()
	switch mismatch := o.mismatch(recorded, due); {
	case o.ReplacementID != 0:
		return ErrReplaced
	case o.Status != Unpaid && !late:
		if recorded.Amount == nil && recorded.Currency == o.Currency && !o.PaymentNotNeeded {
			recorded.Amount = &due
		}
		recorded.Reason, recorded.Cause = o.finalRefusal().Reason, cause
		o.refuse(recorded, p.AlreadySent, now)
		return o.refusalOf(o.Reference)
	case mismatch != nil:
		o.Reference = &recorded
		mismatch.Message += "; the payment is listed as unmatched"
		return mismatch
	case late:
		return ErrLate
	case !announced:
		return ErrReplacement
	case o.lapsedBy(now):
		return ErrLapsed
	}
	o.PayType, o.PaymentRef, o.PayTime = p.Type, p.Ref, now
	o.Discount, o.Surcharge = p.Discount, p.Surcharge
	o.become(Paid, now)
	recorded.State, recorded.Amount, recorded.Version, recorded.Time = Matched, &due, o.Version, now
	o.Reference = &recorded
	return nil
}

func (o *Order) replaceable() bool { return o.CancelReason == Expired && o.Replaces() == 0 }

// Replace hands an expired order's payments to its replacement, unless this one has its outcome.
// The old order refuses none afterwards.
func Replace(replacement Entry, p Payment) Step {
	return func(o *Order, now time.Time) error {
		if o.Buyer != replacement.Buyer { // in data of schema 1, a buyer may have chosen such a request id
			return NotFound(replacement.OrderID)
		}
		if o.ReplacementID != 0 {
			return nil
		}
		decided, err := o.earlierAnswer(p)
		if !decided && o.replaceable() {
			o.ReplacementID = replacement.OrderID
			o.noteEvent(now)
		}
		return err
	}
}

// earlierAnswer answers a payment that is not this order's to decide any more.
func (o *Order) earlierAnswer(p Payment) (decided bool, err error) {
	known := o.known(p.Ref)
	final := known != nil && known.IsDecided()
	switch {
	case final && known.OrderID == o.ReplacementID:
		return true, ErrReplaced
	case final && known.OrderID != o.OrderID:
		return true, known.Taken()
	case p.UserID != "" && p.UserID != o.UserID:
		return true, reason.WrongUser.Errorf("order %d does not belong to user %q", o.OrderID, p.UserID)
	case o.PaymentRef == p.Ref:
		return true, o.checkRepeat(p)
	case final:
		return true, o.refusalOf(known)
	}
	return false, nil
}

func (o *Order) checkRepeat(p Payment) error {
	mismatch := o.mismatch(RecordedPayment{Amount: p.Amount, Currency: cmp.Or(p.Currency, o.Currency)}, o.PaidAmount())
	if cmp.Or(p.Discount, o.Discount) != o.Discount || cmp.Or(p.Surcharge, o.Surcharge) != o.Surcharge {
		mismatch = reason.AmountMismatch.Errorf("order %d has a discount of %d and a surcharge of %d", o.OrderID, o.Discount, o.Surcharge)
	}
	if mismatch == nil {
		return nil
	}
	mismatch.Message += "; this payment has paid it"
	return mismatch
}

func (o *Order) mismatch(p RecordedPayment, due int64) *reason.Error {
	switch {
	case p.Currency != o.Currency:
		return reason.AmountMismatch.Errorf("currency is %s, but order %d is priced in %s", p.Currency, o.OrderID,
			cmp.Or(o.Currency, "no named currency"))
	case p.Amount != nil && *p.Amount != due:
		return reason.AmountMismatch.Errorf("amount is %d, but order %d costs %d", *p.Amount, o.OrderID, due)
	}
	return nil
}
