package checker

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Queue is a voucher's waiting list and draw.
type Queue struct {
	// Seed is empty unless there is a draw.
	Seed, PublicValue string
	Tickets           []Ticket // by number
	Moves             []Move   // oldest first
}

// Ticket is one stay in a queue.
type Ticket struct {
	Number int64
	User   string
	Fate   Fate
	Order  int64
	Joined time.Time
}

// Fate is a ticket's last state, as the API numbers it.
type Fate int32

// The fates.
const (
	StillWaits Fate = iota + 1
	GotOffer
	HasLeft
	AtLimit
	WasRevoked
)

// Move is a change of a ticket or, if it names an order, units leaving stock.
type Move struct {
	Ticket    int64
	Waits     bool
	Quantity  Quantity
	Order     int64
	UnitsLeft int64
	Closed    bool // the sale was paused, over, not begun or not drawn
}

func (q Queue) offered(order int64) *Ticket {
	if i := slices.IndexFunc(q.Tickets, func(t Ticket) bool { return t.Order == order }); i >= 0 {
		return &q.Tickets[i]
	}
	return nil
}

// shows reports whether the entry in a reply is stored.
func (q Queue) shows(call *Call) bool {
	if call.Ticket < 1 || call.Ticket > int64(len(q.Tickets)) {
		return false
	}
	t := q.Tickets[call.Ticket-1]
	return t.User == call.User && (call.Offer == 0 || call.Offer == t.Order)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// turns recomputes the draw. A ticket's turn comes before another's if its text sorts first.
func (v *Voucher) turns() map[int64]string {
	turns, subject := map[int64]string{}, fmt.Sprintf("seckill-draw-v1\n%d", v.ID)
	if v.Variant != 0 {
		subject = fmt.Sprintf("seckill-draw-v2\n%d\n%d", v.ID, v.Variant)
	}
	for _, t := range v.Queue.Tickets {
		turns[t.Number] = fmt.Sprintf("late %020d", t.Number)
		if v.entered(t) {
			turns[t.Number] = "drawn " + digest(fmt.Sprintf("%s\n%s\n%s\n%d", subject, v.Queue.Seed, v.Queue.PublicValue, t.Number))
		}
	}
	return turns
}

func (v *Voucher) entered(t Ticket) bool { return v.Queue.Seed != "" && t.Joined.Before(v.Begin) }

func (e *evidence) checkQueue(v *Voucher) {
	entrants := map[string]bool{}
	for i, t := range v.Queue.Tickets {
		owner, everHeld := buyer{v.ID, t.User}, int64(0)
		for _, o := range e.ordersOf[owner] {
			everHeld += o.Quantity.units()
		}
		switch {
		case t.Number != int64(i+1):
			e.report(NobodyJumps, nil, "voucher %d lacks ticket %d", v.ID, i+1)
			return
		case v.entered(t) && entrants[t.User]:
			e.report(NobodyJumps, nil, "user %q has two tickets in the draw of voucher %d", t.User, v.ID)
		case t.Fate == HasLeft && !e.leavers[owner], t.Fate == WasRevoked && len(e.recallsOf[owner]) == 0,
			t.Fate == AtLimit && everHeld < int64(v.Limit), t.Fate == GotOffer && e.orders[t.Order] == nil:
			e.report(NobodyJumps, nil, "ticket %d of voucher %d lost its place without cause: %+v", t.Number, v.ID, t)
		}
		entrants[t.User] = v.Variant == 0 || t.Fate != HasLeft // one who has tried another size comes back with a new ticket
	}
	e.replayQueue(v)
}

// checkOneQueueEach shows that nobody has a chance in two sizes.
func (e *evidence) checkOneQueueEach(v *Voucher) {
	waits := map[string]bool{}
	for _, stock := range v.Variants {
		for _, t := range stock.Queue.Tickets {
			if t.Fate == StillWaits && waits[t.User] {
				e.report(NobodyJumps, nil, "user %q waits for two variants of voucher %d", t.User, v.ID)
			}
			waits[t.User] = waits[t.User] || t.Fate == StillWaits
		}
	}
}

// replayQueue follows who was waiting whenever units left stock.
func (e *evidence) replayQueue(v *Voucher) {
	turns, waiting, wanted := v.turns(), map[int64]int64{}, int64(0)
	set := func(ticket, units int64) {
		wanted, waiting[ticket] = wanted-waiting[ticket]+units, units
		if units == 0 {
			delete(waiting, ticket)
		}
	}
	for _, m := range v.Queue.Moves {
		if m.Order == 0 && m.Waits {
			set(m.Ticket, m.Quantity.units())
			continue
		}
		if m.Order == 0 {
			set(m.Ticket, 0)
			continue
		}
		switch served := v.Queue.offered(m.Order); {
		case m.Closed:
			e.report(NobodyJumps, nil, "order %d took units of voucher %d while its sale was closed", m.Order, v.ID)
		case served == nil && m.UnitsLeft < wanted:
			e.report(NobodyJumps, nil,
				"order %d left %d units of voucher %d, where waiters wanted %d", m.Order, m.UnitsLeft, v.ID, wanted)
		case served == nil:
		case m.Quantity.units() > waiting[served.Number]:
			e.report(NobodyJumps, nil,
				"ticket %d of voucher %d was offered more than it was waiting for", served.Number, v.ID)
		default:
			set(served.Number, 0)
			for other := range waiting {
				if turns[other] < turns[served.Number] && v.Queue.Tickets[other-1].Fate != AtLimit {
					e.report(NobodyJumps, nil,
						"ticket %d of voucher %d was served before ticket %d", served.Number, v.ID, other)
				}
			}
		}
	}
}

func (e *evidence) checkQueueReply(call *Call) {
	v := e.vouchers[call.Voucher]
	if call.Op != GetDraw || call.Outcome != OK || v == nil {
		return
	}
	if call.Commitment != digest(v.Queue.Seed) ||
		call.Seed != "" && (call.Seed != v.Queue.Seed || call.End.Before(v.Begin)) {
		e.report(NobodyJumps, []*Call{call},
			"this reply's commitment or seed is not the draw's, or showed the seed early")
	}
}
