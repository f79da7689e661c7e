package checker

import (
	"cmp"
	"slices"
	"time"
)

// change is a step in the room that is left for live orders.
type change struct {
	at    time.Time
	room  int64
	cause *Order // nil for an adjustment
}

func changesOf(o *Order) []change {
	changes := []change{{o.Created, -o.Quantity.units(), o}}
	for _, r := range o.returns() {
		changes = append(changes, change{r.At, r.Units, o})
	}
	return changes
}

// firstExcess replays changes, and returns the first that needs more room than there is.
func firstExcess(room int64, changes []change) (change, bool) {
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(b.room, a.room)) })
	for _, c := range changes {
		room += c.room
		if room < 0 {
			return c, true
		}
	}
	return change{}, false
}

func (e *evidence) callsBehind(v *Voucher, o *Order) []*Call {
	if o == nil {
		return nil
	}
	return e.attempts[request{buyer{v.ID, o.User}, o.Request}]
}

// checkNoOversell looks at every moment of the sale, since a later cancellation could hide an oversell.
func (e *evidence) checkNoOversell(v *Voucher) {
	var changes []change
	for _, a := range v.Adjustments {
		changes = append(changes, change{at: a.At, room: a.Delta})
	}
	for i := range v.Orders {
		changes = append(changes, changesOf(&v.Orders[i])...)
	}
	if c, found := firstExcess(v.Initial, changes); found {
		e.report(NoOversell, e.callsBehind(v, c.cause),
			"voucher %d had more units in live orders than it owned at %s", v.ID, clock(c.at))
	}
}

func (e *evidence) checkLimits(v *Voucher) {
	byUser := map[string][]change{}
	for i, o := range v.Orders {
		byUser[o.User] = append(byUser[o.User], changesOf(&v.Orders[i])...)
	}
	for user, changes := range byUser {
		if c, found := firstExcess(int64(v.Limit), changes); found {
			e.report(LimitHolds, e.callsBehind(v, c.cause),
				"user %q held over %d of voucher %d at %s", user, v.Limit, v.ID, clock(c.at))
		}
	}
}

func (e *evidence) checkNoLostStock(v *Voucher) {
	found, total := v.tally(), v.Initial
	for _, a := range v.Adjustments {
		total += a.Delta
	}
	if v.Remaining+found.LiveUnits+found.ConsumedUnits != total || v.Total != total {
		e.report(NoLostStock, nil,
			"voucher %d was given %d units and claims %d, but %d are on sale, %d in live orders and %d consumed",
			v.ID, total, v.Total, v.Remaining, found.LiveUnits, found.ConsumedUnits)
	}
	for _, entry := range v.Ledger {
		calls := e.attempts[request{buyer{v.ID, entry.User}, entry.Request}]
		o := e.orders[entry.Order]
		early := func(r Return) bool { return unitsBy(r.At, entry.returns()) > unitsBy(r.At, o.returns()) }
		switch {
		case o == nil:
			e.report(NoLostStock, calls,
				"a unit of voucher %d left stock for order %d, which does not exist", v.ID, entry.Order)
		case o.Variant != entry.Variant:
			e.report(NoLostStock, calls, "variant %d left stock for order %d, which is of variant %d", entry.Variant, o.ID, o.Variant)
		case o.Quantity != entry.Quantity:
			e.report(NoLostStock, calls,
				"%d units left stock for order %d, which has %d", entry.Quantity, o.ID, o.Quantity)
		case unitsBy(never, entry.returns()) < unitsBy(never, o.returns()):
			e.report(NoLostStock, calls, "order %d gave up %v, but only %v went back on sale", o.ID, o.returns(), entry.returns())
		case slices.ContainsFunc(entry.returns(), early):
			e.report(NoOversell, calls, "units of order %d went back on sale, %v, before it gave them up, %v",
				o.ID, entry.returns(), o.returns())
		}
	}
}

func (e *evidence) checkAudit(v *Voucher) {
	if found := v.tally(); v.Audit != found {
		e.report(AuditsConcur, nil, "voucher %d: the audit says %+v, where %+v was due", v.ID, v.Audit, found)
	}
}

// tally returns the audit of a sound voucher with these rows.
func (v *Voucher) tally() Audit {
	a := Audit{Consistent: true, Total: v.Total, Remaining: v.Remaining, Entries: int64(len(v.Ledger))}
	for _, entry := range v.Ledger {
		a.Restored += unitsBy(never, entry.returns())
	}
	for _, o := range v.Orders {
		a.Paid, a.Refunded = a.Paid+o.Paid, a.Refunded+o.Refunded
		switch {
		case !o.live():
			a.Dead++
			continue
		case o.Status == Refunded:
			a.Consumed++
		default:
			a.Live++
		}
		a.LiveUnits += o.Quantity.units() - o.RefundedUnits
		a.ConsumedUnits += o.RefundedUnits - unitsBy(never, o.Parts)
	}
	return a
}
