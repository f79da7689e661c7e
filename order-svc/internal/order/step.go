package order

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
)

// Step moves an order on, at MySQL's time now, by at most one event. A step that was taken before changes nothing.
type Step func(o *Order, now time.Time) error

// ErrTakenBack means that an expiry or a recall came before the step, which must be taken again: each has its own event.
var ErrTakenBack = errors.New("the order has just been taken back")

// Take expires the order if it is due, or takes it back if it is recalled, and otherwise takes the step.
// So the outcome at a given time is the same whether or not a sweep has come by.
func (o *Order) Take(step Step, now time.Time) error {
	if o.Overdue(now) && !now.Before(o.extendedDeadline(now)) {
		o.cancel(Expired, now)
		return ErrTakenBack
	}
	if o.Recall != nil && o.Recall.takeBack(o, now) {
		return ErrTakenBack
	}
	return step(o, now)
}

// ClearDebts notes that the ledger has these orders' figures. An order that has given up more since then still owes.
func ClearDebts(restored []Due) Step {
	told := make(map[int64]int32, len(restored))
	for _, d := range restored {
		told[d.OrderID] = max(told[d.OrderID], d.ReturnedUnits)
	}
	return func(o *Order, _ time.Time) error {
		if told[o.OrderID] == o.ReturnedUnits {
			o.OwesUnit = false
		}
		return nil
	}
}

// Cancel gives up an unpaid order, or gives back an unused one that needed no payment.
func Cancel(why CancelReason) Step {
	return func(o *Order, now time.Time) error {
		asSold := New(o.Entry, o.Price).Status
		switch {
		case o.Status == Cancelled:
			return nil
		case o.Status != asSold:
			return o.wrongStatus("be cancelled", asSold)
		case o.Status == Paid && o.UnusedUnits < o.Quantity:
			return o.refusedByStatus("order %d is partly used or refunded, and cannot be given back; ask for a refund", o.OrderID)
		}
		o.cancel(why, now)
		return nil
	}
}

func (o *Order) cancel(why CancelReason, now time.Time) {
	o.CancelReason, o.CancelTime = why, now
	o.giveUp(o.Quantity)
	o.become(Cancelled, now)
}

func (o *Order) giveUp(units int32) {
	o.ReturnedUnits += units
	o.OwesUnit = o.OwesUnit || units > 0
}

// become ends a step that has added records, or changed the status.
func (o *Order) become(status Status, now time.Time) {
	if status != o.Status {
		o.Status, o.UpdateTime = status, now
	}
	o.noteEvent(now)
	o.AddUp()
}

// becomeByUnits is become for a step that has used, freed or refunded units.
func (o *Order) becomeByUnits(now time.Time) {
	o.AddUp()
	o.become(o.StatusByUnits(), now)
}

func (o *Order) noteEvent(now time.Time) { o.Version, o.EventTime = o.Version+1, now }

func (o *Order) wrongStatus(action string, needed Status) error {
	return o.refusedByStatus("order %d is %s, and must be %s to %s", o.OrderID, o.Status, needed, action)
}

func (o *Order) refusedByStatus(format string, args ...any) error {
	refusal := reason.WrongOrderStatus.Errorf(format, args...)
	refusal.Metadata = map[string]string{"status": o.Status.String()}
	return refusal
}

// Changer takes steps on stored orders.
type Changer interface {
	// Change takes a step under the order's lock, so that racing steps have one winner.
	Change(ctx context.Context, id int64, caller Actor, step Step) (Order, error)
	// ChangeMany takes one step on up to 1,000 orders for a job, and returns those that changed. It skips locked ones.
	ChangeMany(ctx context.Context, ids []int64, caller Actor, step Step) ([]Order, error)
}

// Due is an order that a job has to attend to.
type Due struct {
	VoucherID, Sequence, OrderID int64
	ReturnedUnits                int32
	Deadline                     time.Time
}

// IDsOf returns the ids of due orders.
func IDsOf(due []Due) []int64 { return xslices.Map(due, func(d Due) int64 { return d.OrderID }) }
