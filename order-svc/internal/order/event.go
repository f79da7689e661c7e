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
	Refused *RefusedPayment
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
)

// Actor is who made a change: one of the two below, or a key's place such as "backend-keys[0]".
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
func (t Transition) Event() Event {
	event := Event{Type: typeOnBecoming[t.After.Status], Actor: t.Caller, Order: t.After}
	switch {
	case len(t.After.RefusedPayments) > len(t.Before.RefusedPayments):
		event.Type, event.Refused = PaymentWasRefused, &t.After.RefusedPayments[len(t.Before.RefusedPayments)]
	case t.After.ReplacementID != t.Before.ReplacementID:
		event.Type = WasReplaced
	case t.After.Status == Unpaid:
		event.Type = WasExtended
	case t.Before.Status == Redeemed && t.After.Status == Paid:
		event.Type = RedemptionWasUndone
	case t.After.CancelReason == Expired:
		event.Type, event.Actor = HasExpired, TheSystem
	case t.Before.Status == Refunding && t.After.Status == Paid:
		event.Type = RefundWasDenied
	}
	return event
}

var typeOnBecoming = map[Status]EventType{
	Paid: WasPaid, Cancelled: WasCancelled, Redeemed: WasRedeemed, Refunding: RefundWasRequested, Refunded: WasRefunded,
}
