package checker

import (
	"slices"
	"time"
)

func (e *evidence) mayBeRecalled(b buyer, by time.Time) bool {
	return slices.ContainsFunc(e.recallsOf[b], func(c *Call) bool { return c.Start.Before(by) })
}

// checkRecalls shows that nothing was sold, paid or redeemed after a recall's reply, and nothing taken back
// without a recall.
func (e *evidence) checkRecalls(v *Voucher) {
	wholeSale := buyer{voucher: v.ID}
	for _, o := range v.Orders {
		owner := buyer{v.ID, o.User}
		if !o.Recalled.IsZero() && !e.mayBeRecalled(wholeSale, o.Recalled) && !e.mayBeRecalled(owner, o.Recalled) {
			e.report(RecallHolds, nil, "order %d was taken back at %s, which nobody had asked for", o.ID, clock(o.Recalled))
		}
		for _, call := range slices.Concat(e.recallsOf[wholeSale], e.recallsOf[owner]) {
			switch {
			case call.Outcome != OK:
			case slices.ContainsFunc([]time.Time{o.Created, o.PayTime, o.Used}, call.End.Before):
				e.report(RecallHolds, []*Call{call}, "order %d was sold, paid or redeemed after this reply", o.ID)
			case call.Done && (o.Status == Unpaid || o.Status == Paid || o.Status == Refunding):
				e.report(RecallHolds, []*Call{call}, "the sweep was done, and had left order %d", o.ID)
			}
		}
	}
}

// checkLapse shows that a lapse has refunded every unused unit, and none early.
func (e *evidence) checkLapse(v *Voucher) {
	for _, r := range v.Refunds {
		if r.ForLapse && (v.Lapse.IsZero() || r.Created.Before(v.Lapse)) {
			e.report(RecallHolds, nil, "refund %s is for a lapse that had not come", r.ID)
		}
	}
	for _, o := range v.Orders {
		if !v.Lapse.IsZero() && (o.Status == Paid || o.Status == Refunding || o.Used.After(v.Lapse)) {
			e.report(RecallHolds, nil, "order %d has outlasted its voucher's lapse", o.ID)
		}
	}
}
