package checker

import "slices"

// Status is an order's status, as the API numbers it.
type Status int32

// The statuses.
const (
	unplaced Status = iota
	Unpaid
	Paid
	Redeemed
	Cancelled
	Refunding
	Refunded
)

// mayFollow lets each status stay, as it does for a refused payment.
var mayFollow = map[Status][]Status{
	unplaced: {Unpaid, Paid}, Unpaid: {Unpaid, Paid, Cancelled}, Cancelled: {Cancelled},
	Paid: {Paid, Redeemed, Refunding, Refunded, Cancelled}, Redeemed: {Paid, Redeemed, Refunded},
	Refunding: {Paid, Redeemed, Refunding, Refunded}, Refunded: {Refunded},
}

// Standing is what an event says of its order, and what the order's row says.
type Standing struct {
	Voucher, Order   int64
	User, PaymentRef string
	Status           Status
	Version          int32
	RefusedRef       string // of the payment that this event refuses
	Money
	RefundID     string // of the sum that this event makes due
	RefundAmount int64
}

// Total is the orders in one status.
type Total struct{ Orders, Units, Money, Refunded int64 }

// Told is what the shop has learnt of its orders.
type Told struct {
	// Feed is as one reader got it, following the cursor from replica to replica.
	Feed []Standing
	// Uncommitted is those of them that MySQL did not show just after they were read.
	Uncommitted []Standing
	Webhooks    map[Standing]bool
	Stats       map[int64]map[Status]Total
}

func (e *evidence) checkFeed(told *Told) {
	replayed := map[int64]Standing{}
	for _, event := range told.Feed {
		before := replayed[event.Order]
		if event.Version != before.Version+1 || !slices.Contains(mayFollow[before.Status], event.Status) {
			e.report(ChangesAreTold, nil, "the feed has %+v after %+v", event, before)
		}
		replayed[event.Order] = event
		if e.orders[event.Order] == nil {
			e.report(ChangesAreTold, nil, "the feed has %+v, and no such order is stored", event)
		}
		if !told.Webhooks[event] {
			e.report(WebhooksArrive, nil, "the endpoint never accepted %+v", event)
		}
	}
	for id, o := range e.orders {
		last := replayed[id]
		stored := Standing{
			o.voucher, id, o.User, o.PaymentRef, o.Status, o.Version, last.RefusedRef, o.Money, last.RefundID, last.RefundAmount,
		}
		if last != stored {
			e.report(ChangesAreTold, nil, "the feed ends at %+v, but %+v is stored", replayed[id], stored)
		}
	}
	for _, event := range told.Uncommitted {
		e.report(ChangesAreTold, nil, "%+v was told before it was committed", event)
	}
	if len(told.Webhooks) > len(told.Feed) {
		e.report(WebhooksArrive, nil,
			"the endpoint got %d events, and the feed has %d", len(told.Webhooks), len(told.Feed))
	}
}

func (e *evidence) checkStats(v *Voucher, stats map[Status]Total) {
	stored := map[Status]Total{}
	for _, o := range v.Orders {
		t, money := stored[o.Status], o.Price
		if o.PaymentRef != "" {
			money = o.Paid
		}
		stored[o.Status] = Total{t.Orders + 1, t.Units + o.Quantity.units(), t.Money + money, t.Refunded + o.Refunded}
	}
	for status := Unpaid; status <= Refunded; status++ {
		if stats[status] != stored[status] {
			e.report(StatsConcur, nil, "voucher %d has %+v in status %d, and its statistics say %+v", v.ID,
				stored[status], status, stats[status])
		}
	}
}
