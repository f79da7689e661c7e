package order

import (
	"cmp"
	"fmt"
	"time"
)

// Event is one change of one order.
type Event struct {
	Type  EventType
	Actor Actor
	// Order is as it stood afterwards.
	Order Order
	// Refused is set for PaymentWasRefused.
	Refused *RecordedPayment
	// Refund is set if the event has made a sum due.
	Refund *Refund
}

// ID is the same whenever the event is read.
func (e Event) ID() string { return fmt.Sprintf("%d-%d", e.Order.OrderID, e.Order.Version) }

// Time is when it happened.
func (e Event) Time() time.Time { return cmp.Or(e.Order.EventTime, e.Order.CreateTime) }

// EventType is what happened. The values are stored, and are those of the API.
type EventType int32

// The types of event.
const (
	WasPlaced EventType = iota + 1
	WasPaid
	WasCancelled
	HasExpired
	WasRedeemed
	RefundWasRequested
	RefundWasDenied
	WasRefunded
	PaymentWasRefused
	WasReplaced
	WasExtended
	RedemptionWasUndone
	WasPartlyRefunded
	WasPartlyRedeemed
)

// Actor is who made a change: one of the two below, or a key's name.
type Actor string

// The actors that are no key.
const (
	TheBuyer  Actor = "buyer"
	TheSystem Actor = "system"
)

// Transition is what one step did to an order.
type Transition struct {
	Before, After Order
	Caller        Actor
}

// Event tells of the transition. An expiry is the system's, whoever's call came across it.
func (t *Transition) Event() Event {
	event := Event{Type: t.eventType(), Actor: t.Caller, Order: t.After}
	switch refund := t.After.RefundAt(t.After.Version); {
	case event.Type == HasExpired:
		event.Actor = TheSystem
	case event.Type == PaymentWasRefused:
		event.Refused, event.Refund = t.After.Reference, t.After.Reference.NewRefund
	case refund != nil && refund.State != NothingOwed:
		event.Refund = refund
	}
	return event
}

// eventType calls a refund or a redemption whole only if it is, since a reader who knows no parts acts on the whole order.
func (t *Transition) eventType() EventType {
	before, o := &t.Before, &t.After
	refunded, redeemed := len(o.Refunds) > len(before.Refunds), len(o.Redemptions) > len(before.Redemptions)
	switch {
	case refunded && len(o.Refunds) == 1 && o.Status == Refunded && o.RefundedAmount == o.PaidAmount():
		return WasRefunded
	case refunded:
		return WasPartlyRefunded
	case redeemed && before.UnusedUnits == o.Quantity && o.UnusedUnits == 0:
		return WasRedeemed
	case redeemed:
		return WasPartlyRedeemed
	case o.Reference != before.Reference && o.Reference.State == Refused:
		return PaymentWasRefused
	case o.ReplacementID != before.ReplacementID:
		return WasReplaced
	case o.Status == Unpaid:
		return WasExtended
	case o.CancelReason == Expired:
		return HasExpired
	case o.Status == Cancelled:
		return WasCancelled
	case before.Status == Unpaid:
		return WasPaid
	case o.UnusedUnits > before.UnusedUnits:
		return RedemptionWasUndone
	case o.Status == Refunding:
		return RefundWasRequested
	}
	return RefundWasDenied
}
