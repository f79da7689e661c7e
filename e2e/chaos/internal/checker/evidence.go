package checker

import (
	"fmt"
	"time"
)

type buyer struct {
	voucher int64
	user    string
}

type request struct {
	buyer
	id string
}

func (c *Call) buyer() buyer     { return buyer{c.Voucher, c.User} }
func (c *Call) request() request { return request{c.buyer(), c.Request} }

// knownOrder is an order, and the bounds that the rest of the evidence puts on its commits.
type knownOrder struct {
	*Order
	voucher   int64
	firstSeen *Call     // it was stored by the end of this call
	deadBy    time.Time // its death was committed by then; zero if nothing shows that
}

func (o *knownOrder) storedBefore(t time.Time) bool {
	return o.firstSeen != nil && o.firstSeen.End.Before(t)
}

func (o *knownOrder) noteDeadBy(t time.Time) {
	if o.deadBy.IsZero() || t.Before(o.deadBy) {
		o.deadBy = t
	}
}

// evidence is the history and the state, indexed.
type evidence struct {
	maxCancellations int
	vouchers         map[int64]*Voucher
	orders           map[int64]*knownOrder
	ordersOf         map[buyer][]*knownOrder
	attempts         map[request][]*Call
	purchasesOf      map[string][]*Call // by user
	recallsOf        map[buyer][]*Call  // those that were not refused; a whole sale's have no user
	leavers          map[buyer]bool
	violations       []Violation
}

func gather(history []Call, state State) *evidence {
	e := &evidence{
		maxCancellations: state.MaxCancellations,
		vouchers:         map[int64]*Voucher{},
		orders:           map[int64]*knownOrder{},
		ordersOf:         map[buyer][]*knownOrder{},
		attempts:         map[request][]*Call{},
		recallsOf:        map[buyer][]*Call{},
		leavers:          map[buyer]bool{},
		purchasesOf:      map[string][]*Call{},
	}
	for _, v := range state.Vouchers {
		e.addVoucher(v)
	}
	for i := range history {
		e.addCall(&history[i])
	}
	return e
}

func (e *evidence) addVoucher(v *Voucher) {
	e.vouchers[v.ID] = v
	for i, o := range v.Orders {
		known, owner := &knownOrder{Order: &v.Orders[i], voucher: v.ID}, buyer{v.ID, o.User}
		e.orders[o.ID], e.ordersOf[owner] = known, append(e.ordersOf[owner], known)
	}
	for _, entry := range v.Ledger {
		if o := e.orders[entry.Order]; o != nil && !entry.Restored.IsZero() {
			o.noteDeadBy(entry.Restored)
		}
	}
}

func (e *evidence) addCall(call *Call) {
	if call.Op == Place {
		e.attempts[call.request()] = append(e.attempts[call.request()], call)
		e.purchasesOf[call.User] = append(e.purchasesOf[call.User], call)
	}
	if (call.Op == CancelSale || call.Op == Revoke) && !call.Outcome.Refused() {
		e.recallsOf[call.buyer()] = append(e.recallsOf[call.buyer()], call)
	}
	if call.Op == Leave && !call.Outcome.Refused() {
		e.leavers[call.buyer()] = true
	}
	if call.Reacquire != 0 {
		again := request{call.buyer(), fmt.Sprint("seckill:replaces:", call.Reacquire)}
		e.attempts[again] = append(e.attempts[again], call)
		e.purchasesOf[call.User] = append(e.purchasesOf[call.User], call)
	}
	o := e.orders[call.Order]
	if o == nil || call.Outcome != OK && call.Outcome != AlreadyOrdered {
		return
	}
	if o.firstSeen == nil || call.End.Before(o.firstSeen.End) {
		o.firstSeen = call
	}
	if call.Dead {
		o.noteDeadBy(call.End)
	}
}
