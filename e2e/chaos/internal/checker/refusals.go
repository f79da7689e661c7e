package checker

import (
	"slices"
	"sort"
	"time"
)

// staleness is how long before a call its refusal's reason may have held.
const staleness = 250 * time.Millisecond

// checkEntriesWereAskedFor shows that refused calls took no stock: another call must account for each unit.
func (e *evidence) checkEntriesWereAskedFor(v *Voucher) {
	for _, entry := range v.Ledger {
		if v.stockOf(entry.Variant).Queue.offered(entry.Order) != nil {
			continue
		}
		attempts := e.attempts[request{buyer{v.ID, entry.User}, entry.Request}]
		if !slices.ContainsFunc(attempts, func(c *Call) bool { return c.couldTakeAt(entry.Taken) }) {
			e.report(TrueRefusal, attempts, "order %d took a unit at %s, and only a refused call can have done that",
				entry.Order, clock(entry.Taken))
		}
	}
}

func (c *Call) couldTakeAt(t time.Time) bool {
	// A refused payment may have bought a replacement, which it then does not pay.
	return !c.Start.After(t) && (c.Outcome.Open() || c.Reacquire != 0 || c.Outcome == OK && !c.End.Before(t))
}

func (e *evidence) checkRefusal(call *Call) {
	if call.Op != Place || !call.Outcome.Refused() {
		return
	}
	if !e.reasonHeld(call, call.Start.Add(-staleness), call.End) {
		e.report(TrueRefusal, []*Call{call}, "the reason held neither during the call nor in the %v before", staleness)
	}
	if call.Outcome != SoldOut && call.Outcome != Paused && call.Outcome != Ended && call.Outcome != TooFewLeft {
		return
	}
	var confirmations []*Call
	var held int64
	for _, o := range e.ordersOf[call.buyer()] {
		if o.storedBefore(call.Start) && (o.live() || o.Died.After(call.End)) {
			confirmations, held = append(confirmations, o.firstSeen), held+o.Quantity.units()-unitsBy(call.End, o.Parts)
		}
	}
	if held > 0 && held+call.Quantity.units() > int64(e.vouchers[call.Voucher].Limit) {
		e.report(TrueRefusal, append(confirmations, call), "a user at the limit was not told of their orders")
	}
}

// reasonHeld reports whether the call's reason can have been true at a moment between from and to.
func (e *evidence) reasonHeld(call *Call, from, to time.Time) bool {
	v := e.vouchers[call.Voucher]
	if v == nil {
		return call.Outcome == NotFound || call.Outcome == Overloaded
	}
	switch call.Outcome {
	case SoldOut:
		return slices.ContainsFunc(v.stockOf(call.Variant).versionsBetween(from, to), func(row Version) bool { return row.Remaining == 0 })
	case TooFewLeft: // a later purchase of the same transaction may have taken the rest
		return slices.ContainsFunc(v.stockOf(call.Variant).versionsBetween(from, to), func(row Version) bool {
			return row.Remaining < call.Quantity.units()
		})
	case SaleCancelled:
		return e.mayBeRecalled(buyer{voucher: v.ID}, to)
	case Barred:
		return e.mayBeRecalled(call.buyer(), to)
	case Paused:
		return slices.ContainsFunc(v.versionsBetween(from, to), func(row Version) bool { return row.Paused })
	case NotStarted:
		// Stricter: nobody who comes on time is turned away, unless by a draw.
		return call.Start.Before(v.Begin) ||
			slices.ContainsFunc(v.versionsBetween(from, to), func(row Version) bool { return row.Undrawn })
	case Ended:
		return !to.Before(v.End)
	case NotFound:
		return !v.Versions[0].Seen.Before(from)
	case AlreadyOrdered:
		live, units := e.liveBetween(call.buyer(), from, to)
		return units+call.Quantity.units() > int64(v.Limit) && slices.Contains(live, call.Order)
	case TooManyCancellations:
		return e.deadBy(call.buyer(), to) >= e.maxCancellations
	case InProgress:
		// A stalled replica or a delayed packet can take the lock for a call that ended long ago.
		return slices.ContainsFunc(e.purchasesOf[call.User], func(other *Call) bool {
			return other != call && other.Start.Before(to)
		})
	case Overloaded: // a replica's own affair, which leaves no trace
		return true
	}
	return false
}

// versionsBetween returns the versions that a reader can have found between from and to.
func (v *Voucher) versionsBetween(from, to time.Time) []Version {
	committed := sort.Search(len(v.Versions), func(i int) bool { return !v.Versions[i].Seen.Before(from) })
	written := sort.Search(len(v.Versions), func(i int) bool { return v.Versions[i].Written.After(to) })
	return v.Versions[max(committed-1, 0):written]
}

func (e *evidence) liveBetween(b buyer, from, to time.Time) (ids []int64, units int64) {
	for _, o := range e.ordersOf[b] {
		if !o.Created.After(to) && (o.deadBy.IsZero() || !o.deadBy.Before(from)) {
			ids, units = append(ids, o.ID), units+o.Quantity.units()
		}
	}
	return ids, units
}

func (e *evidence) deadBy(b buyer, t time.Time) (count int) {
	for _, o := range e.ordersOf[b] {
		if !o.live() && !o.Died.After(t) {
			count++
		}
	}
	return count
}
