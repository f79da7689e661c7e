package order

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/seckill/seckill/internal/check"
	"github.com/seckill/seckill/pkg/reason"
)

// RefundOrigin is what led to a refund. The values are stored, and are those of the API.
type RefundOrigin int32

// The origins of a refund. One of schema 1 or 2 has 0.
const (
	RefundByRequest RefundOrigin = iota + 1
	RefundByShop
	RefundBySaleCancelled
	RefundByRevoked
	RefundByPaymentRefused
	RefundByLapse
)

// RefundState says whether a refund's money has gone back. The values are stored, and are those of the API.
type RefundState int32

// The states of a refund. One in which nothing is owed only counts units, and callers never see it.
const (
	NothingOwed RefundState = iota
	RefundDue
	RefundSent
	RefundUntracked
)

// RefundID is that of the event which made a refund.
type RefundID struct {
	OrderID int64
	Version int32
}

func (id RefundID) String() string { return fmt.Sprintf("%d-%d", id.OrderID, id.Version) }

// ParseRefundID is the reverse of String.
func ParseRefundID(text string) (id RefundID, err error) {
	if _, err := fmt.Sscanf(text, "%d-%d", &id.OrderID, &id.Version); err != nil || id.String() != text {
		return id, reason.Invalid("refund_id", "must be a refund's id, such as 123-4, and not %.40q", text)
	}
	return id, nil
}

// Refund is units or money that an order gives back, or a payment that was refused.
type Refund struct {
	RefundID
	VoucherID  int64
	PaymentRef string
	Amount     int64
	Currency   string
	// UsedUnits is the part of Quantity that had been redeemed.
	Quantity, UsedUnits  int32
	Origin               RefundOrigin
	State                RefundState
	ProviderRef          string
	CreateTime, SentTime time.Time
	Asked                RefundTerms
}

// RefundTerms is a refund as its caller asked for it.
type RefundTerms struct {
	RequestID, Reason        string
	Quantity                 *int32
	Amount                   *int64
	KeepOffSale, AlreadySent bool
}

func (t RefundTerms) hasFiguresOf(other RefundTerms) bool {
	return same(t.Quantity, other.Quantity) && same(t.Amount, other.Amount) &&
		t.KeepOffSale == other.KeepOffSale && t.AlreadySent == other.AlreadySent
}

func same[Figure comparable](a, b *Figure) bool { return a == b || a != nil && b != nil && *a == *b }

// ReturnedUnits are those that go back on sale.
func (r Refund) ReturnedUnits() int32 {
	if r.Asked.KeepOffSale {
		return 0
	}
	return r.Quantity - r.UsedUnits
}

// RefundFor returns the refund that a caller's request has led to, or nil. A recall's ids are not looked at, since a
// buyer can choose the same.
func (o *Order) RefundFor(requestID string) *Refund {
	return o.findRefund(func(r Refund) bool { return r.Asked.RequestID == requestID && r.Origin <= RefundByShop })
}

// RefundAt returns the refund that came with one version of the order, or nil.
func (o *Order) RefundAt(version int32) *Refund {
	return o.findRefund(func(r Refund) bool { return r.Version == version })
}

func (o *Order) findRefund(matches func(Refund) bool) *Refund {
	if i := slices.IndexFunc(o.Refunds, matches); i >= 0 {
		return &o.Refunds[i]
	}
	return nil
}

// RefundOrder is the shop's own refund. With the id of a request for a refund, it approves that.
func RefundOrder(asked RefundTerms, expectedVersion *int32) Step {
	return func(o *Order, now time.Time) error {
		earlier, requested := o.RefundFor(asked.RequestID), o.request(asked.RequestID) != nil
		switch {
		case earlier != nil && !asked.hasFiguresOf(earlier.Asked),
			requested && !asked.hasFiguresOf(RefundTerms{AlreadySent: asked.AlreadySent}):
			return o.reused(asked.RequestID)
		case earlier != nil:
			return nil
		case requested:
			return ResolveRefund(asked.RequestID, true, asked.AlreadySent)(o, now)
		}
		units, err := o.unitsToRefund(asked)
		if err := cmp.Or(check.Expected("the order's version", expectedVersion, o.Version), err); err != nil {
			return err
		}
		o.refund(RefundByShop, units, asked, now)
		return nil
	}
}

func (o *Order) reused(requestID string) error {
	return reason.RequestIDReused.Errorf("request_id %q was used on order %d with other figures; use a new one", requestID, o.OrderID)
}

// unitsToRefund checks the shop's figures.
func (o *Order) unitsToRefund(asked RefundTerms) (units int32, err error) {
	units, money := o.LiveUnits(), o.PaidAmount()-o.RefundedAmount
	switch {
	case asked.Quantity == nil && asked.Amount != nil:
		return 0, reason.Invalid("quantity", "is required with an amount: at most %d, or 0 for money alone", units)
	case o.Status == Unpaid, o.Status == Cancelled, o.Status == Refunded && asked.Quantity == nil:
		return 0, o.wrongStatus("be refunded", Paid)
	case asked.Quantity == nil:
		return units, nil
	case asked.Amount == nil && *asked.Quantity == 0:
		return 0, reason.Invalid("amount", "is required with a quantity of 0, and must be at most %d", money)
	}
	asksUnits := *asked.Quantity
	if err := check.Within("quantity", asksUnits, 0, units); err != nil || asked.Amount == nil {
		return asksUnits, cmp.Or(err, checkParts(len(o.Refunds), asksUnits, units))
	}
	switch {
	case asksUnits > 0:
		err = checkParts(len(o.Refunds), asksUnits, units)
	case *asked.Amount == 0:
		err = reason.Invalid("amount", "and quantity cannot both be 0; at most %d can go back", money)
	case len(o.Refunds) >= maxParts && *asked.Amount < money:
		err = reason.Invalid("amount", "must be all %d that is left, since an order has at most %d parts", money, maxParts)
	}
	return asksUnits, cmp.Or(check.Within("amount", *asked.Amount, 0, money), err)
}

// refund is the one way in which a paid order gives anything back. It takes unused units first.
func (o *Order) refund(origin RefundOrigin, units int32, asked RefundTerms, now time.Time) {
	amount := o.owedFor(units)
	if asked.Amount != nil {
		amount = *asked.Amount
	}
	r := o.newRefund(origin, amount, asked, now)
	r.Quantity, r.UsedUnits = units, max(units-o.UnusedUnits, 0)
	o.Refunds = append(o.Refunds, r)
	o.RefundedAmount += amount
	o.giveUp(r.ReturnedUnits())
	if units == 0 { // which leaves a request open
		o.become(o.Status, now)
	} else {
		o.becomeByUnits(now)
	}
}

// newRefund is for the order's next event.
func (o *Order) newRefund(origin RefundOrigin, amount int64, asked RefundTerms, now time.Time) Refund {
	r := Refund{
		RefundID: RefundID{o.OrderID, o.Version + 1}, VoucherID: o.VoucherID, PaymentRef: o.PaymentRef,
		Amount: amount, Currency: o.Currency, Origin: origin, CreateTime: now, Asked: asked,
	}
	switch {
	case amount > 0 && asked.AlreadySent:
		r.State, r.SentTime = RefundSent, now
	case amount > 0:
		r.State = RefundDue
	}
	return r
}
