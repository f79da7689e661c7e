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
		if o.Recalled && !e.mayBeRecalled(wholeSale, o.Died) && !e.mayBeRecalled(owner, o.Died) {
			e.report(RecallHolds, nil, "order %d was taken back at %s, which nobody had asked for", o.ID, clock(o.Died))
		}
		for _, call := range slices.Concat(e.recallsOf[wholeSale], e.recallsOf[owner]) {
			switch {
			case call.Outcome != OK:
			case slices.ContainsFunc([]time.Time{o.Created, o.Paid, o.Used}, call.End.Before):
				e.report(RecallHolds, []*Call{call}, "order %d was sold, paid or redeemed after this reply", o.ID)
			case call.Done && (o.Status == Unpaid || o.Status == Paid || o.Status == Refunding):
				e.report(RecallHolds, []*Call{call}, "the sweep was done, and had left order %d", o.ID)
			}
		}
	}
}
