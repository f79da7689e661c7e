package order

import (
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

// MinOutage is the longest loss of time that buyers do not get back. It outlasts the handover of a dead replica's jobs.
const MinOutage = 5 * time.Second

// Heartbeat is the last moment at which orders were known to be payable.
type Heartbeat struct {
	// Time is zero until a new database's first beat.
	Time time.Time
	// OutagePending is set from the end of an outage until the orders that are due soon have been extended.
	OutagePending bool
}

// Extension is a period in which an unpaid order does not expire, unless it was overdue at the beginning.
type Extension struct {
	Begin, End time.Time
	// Outage means that the buyer could not pay meanwhile. They get that time back, and do not just have until the End.
	Outage bool
}

// Overdue reports whether the order is unpaid past its own deadline. An extension may still keep it alive.
func (o *Order) Overdue(now time.Time) bool { return o.Status == Unpaid && !now.Before(o.Deadline) }

// extendedDeadline is the deadline after the order's extensions.
func (o *Order) extendedDeadline(now time.Time) time.Time {
	deadline := o.Deadline
	// Each event of an unpaid order takes in the outages before it.
	countedUntil := later(o.CreateTime, o.EventTime)
	for _, e := range o.Extensions {
		switch lostFrom := later(e.Begin, countedUntil); {
		case e.Outage && deadline.After(lostFrom) && e.End.After(lostFrom):
			deadline, countedUntil = o.postponed(deadline, e.End.Sub(lostFrom)), e.End
		case !e.Outage && deadline.After(e.Begin) && o.Overdue(now): // no sooner, since the operator may yet change it
			deadline = later(deadline, e.End)
		}
	}
	return deadline
}

// postponed stops at the voucher's lapse.
// A deadline that is past it already shows that the validity may have been widened.
func (o *Order) postponed(deadline time.Time, by time.Duration) time.Time {
	if o.lapsedBy(deadline.Add(by)) && !deadline.After(o.LapseTime) {
		return o.LapseTime
	}
	return deadline.Add(by)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// ApplyExtensions is the jobs' step. An unpaid order that [Order.Take] has not expired gets its extended deadline.
func ApplyExtensions(o *Order, now time.Time) error {
	if o.Status == Unpaid {
		o.extend(o.Deadline, now)
	}
	return nil
}

// Extend gives an unpaid order a later deadline.
func Extend(deadline time.Time) Step {
	return func(o *Order, now time.Time) error {
		switch {
		case deadline.Before(o.PayDeadline):
			return reason.Invalid("pay_deadline", "must be after the one that order %d was sold with, %s",
				o.OrderID, o.PayDeadline.Format(time.RFC3339))
		case !deadline.After(o.Deadline):
			return nil
		case o.CancelReason == Expired:
			return reason.OrderExpired.Errorf("order %d expired at %s, and cannot be extended",
				o.OrderID, o.expiryTime())
		case o.Status != Unpaid:
			return o.wrongStatus("be extended", Unpaid)
		}
		o.extend(deadline, now)
		return nil
	}
}

func (o *Order) extend(atLeast, now time.Time) {
	if deadline := later(atLeast, o.extendedDeadline(now)); deadline.After(o.Deadline) {
		o.Deadline = deadline
		o.noteEvent(now)
	}
}

// expiryTime is for messages. An order whose voucher has lapsed expires before its deadline.
func (o *Order) expiryTime() string {
	if o.CancelTime.Before(o.Deadline) {
		return o.CancelTime.Format(time.RFC3339)
	}
	return o.Deadline.Format(time.RFC3339)
}
