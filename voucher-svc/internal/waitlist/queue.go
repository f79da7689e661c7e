package waitlist

import (
	"cmp"
	"slices"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/variant"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

// Queue is a voucher under its row lock, and what has been read about some users. Its methods change both.
type Queue struct {
	voucher.Voucher
	// Tickets has each user's latest.
	Tickets  map[string]Ticket
	Holdings map[string]Holding
	Barred   map[voucher.Buyer]bool

	changed map[ticketKey]Ticket
}

type ticketKey struct {
	variantID variant.ID
	number    int64
}

// Holding is what the ledger says of one user.
type Holding struct {
	limit.Holding
	LastNumber int32
}

// Change is one user's wish to join or to leave.
type Change struct {
	UserID     string
	Leave      bool
	Quantity   int32
	PublicOnly bool
	// For leaving, these two say which ticket to give up, unless they are 0.
	VariantID variant.ID
	Ticket    int64
	// SpentOrderID is, for joining, that of an offer which is over.
	SpentOrderID     int64
	MaxCancellations int32
}

// Answer is a user's latest ticket, or why their change was refused.
type Answer struct {
	Ticket  Ticket
	Refusal error
}

// NoEntry is the error for a user who has never joined.
func NoEntry(voucherID int64) error {
	return reason.NotFound.Errorf("this user has not joined the queue of voucher %d", voucherID)
}

// Changed returns the tickets to store. Those that are superseded come first, to make way for their users' new ones.
func (q *Queue) Changed() []Ticket {
	var superseded, latest []Ticket
	for _, t := range q.changed {
		if t.Superseded {
			superseded = append(superseded, t)
		} else {
			latest = append(latest, t)
		}
	}
	inOrder := func(a, b Ticket) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.VariantID, b.VariantID))
	}
	slices.SortFunc(latest, inOrder)
	return append(superseded, latest...)
}

// Find returns a user's latest ticket.
func (q *Queue) Find(userID string) Answer {
	if t, joined := q.Tickets[userID]; joined {
		return Answer{Ticket: t}
	}
	return Answer{Refusal: NoEntry(q.ID)}
}

// Apply makes a change, unless it has been made before.
func (q *Queue) Apply(c Change) Answer {
	var err error
	switch t, joined := q.Tickets[c.UserID]; {
	case q.Hidden && c.PublicOnly && (!c.Leave || !joined):
		err = voucher.NotFound(q.ID)
	case q.Of(c.VariantID) == nil && (!c.Leave || c.VariantID != 0 || c.Ticket != 0):
		err = variant.Missing(c.VariantID)
	case !c.Leave:
		err = q.join(c, t)
	case !joined:
		err = NoEntry(q.ID)
	case cmp.Or(c.Ticket, t.Number) == t.Number && cmp.Or(c.VariantID, t.VariantID) == t.VariantID:
		q.End(t, Left)
	}
	return Answer{q.Tickets[c.UserID], err}
}

// End takes a ticket out of the queue, if it is waiting.
func (q *Queue) End(t Ticket, state State) {
	if t.State == Waiting {
		t.State = state
		q.count(t, -1)
	}
}

// count adds a ticket to those that wait, or takes it off them.
func (q *Queue) count(t Ticket, sign int64) {
	c := q.Of(t.VariantID)
	c.Waiting, c.WantedUnits = c.Waiting+sign, c.WantedUnits+sign*int64(t.Quantity)
	q.AddUp()
	q.keep(t)
}

func (q *Queue) keep(t Ticket) {
	if q.changed == nil {
		q.changed = map[ticketKey]Ticket{}
	}
	q.changed[ticketKey{t.VariantID, t.Number}], q.Tickets[t.UserID] = t, t
}

func (q *Queue) join(c Change, earlier Ticket) error {
	switch {
	case earlier.State == Waiting && earlier.VariantID != c.VariantID:
		return reason.AlreadyWaiting.Errorf(
			"this user is waiting for the variant %q; to change that, leave and join again", q.Variant(earlier.VariantID).Name)
	case earlier.State == Waiting && earlier.Quantity != c.Quantity:
		return reason.AlreadyWaiting.Errorf(
			"this user is waiting for a quantity of %d; to change that, leave and join again", earlier.Quantity)
	case earlier.State == Waiting, earlier.State == Offered && earlier.OrderID != c.SpentOrderID:
		return nil
	}
	if err := cmp.Or(q.closed(), q.couldNotBuy(c), leftTooOften(c, earlier), q.full(c, earlier)); err != nil {
		return err
	}
	counts := q.Of(c.VariantID)
	if counts.Waiting == 0 && !q.AwaitsDraw() { // all before this one have gone
		counts.ServedPosition = counts.LastTicket
	}
	t := earlier
	if !q.getsTicketBack(c, earlier) {
		earlier.Superseded = true
		if earlier.Number != 0 {
			q.keep(earlier)
		}
		if q.entriesOpen() {
			counts.Entrants++
		}
		counts.LastTicket++
		t = Ticket{VariantID: c.VariantID, Number: counts.LastTicket, UserID: c.UserID, JoinTime: q.Now, Rejoins: earlier.Rejoins}
	}
	if earlier.State == Left {
		t.Rejoins++
	}
	t.State, t.Quantity = Waiting, c.Quantity
	q.count(t, 1)
	return nil
}

// getsTicketBack holds until entries close, since a second ticket would be a second chance.
func (q *Queue) getsTicketBack(c Change, earlier Ticket) bool {
	return q.entriesOpen() && earlier.Number != 0 && earlier.VariantID == c.VariantID
}

// entriesOpen stays false after the first late ticket, even if the clock is set back.
func (q *Queue) entriesOpen() bool {
	return q.AwaitsDraw() && q.Now.Before(q.BeginTime) && q.Entrants == q.LastTicket
}

func (q *Queue) closed() error {
	switch state := q.State(); {
	case q.Admission == voucher.FirstCome:
		return reason.NoWaitlist.Errorf("this voucher has neither a waiting list nor a draw; call PlaceOrder")
	case state == voucher.Cancelled:
		return reason.SaleCancelled.Errorf("the sale has been cancelled")
	case state == voucher.Ended:
		return reason.SaleEnded.Errorf("the sale has ended")
	case state == voucher.Paused:
		return reason.SalePaused.Errorf("the sale is paused; try again later")
	case state == voucher.NotStarted && q.Admission == voucher.Waitlist: // it would be a way around the rush
		return reason.SaleNotStarted.Errorf("the waiting list opens with the sale")
	}
	return nil
}

func (q *Queue) couldNotBuy(c Change) error {
	switch {
	case q.Barred[voucher.Buyer{VoucherID: q.ID, UserID: c.UserID}]:
		return reason.UserBarred.Errorf("this user is barred from this voucher")
	case c.Quantity > q.MaxQuantity:
		return reason.Invalid("quantity", "must be at most %d, this voucher's max_quantity", q.MaxQuantity)
	}
	held := q.Holdings[c.UserID] // one unit will do, since an offer is cut to the room that there is by then
	return cmp.Or(held.Check(1, q.PerUserLimit), held.CheckCancellations(c.MaxCancellations))
}

// leftTooOften keeps one user from filling a queue with dead tickets, which all behind them would count and pass.
func leftTooOften(c Change, earlier Ticket) error {
	if left := earlier.Rejoins + 1; earlier.State == Left && left >= c.MaxCancellations {
		return reason.TooManyCancellations.Errorf(
			"this user has left this voucher's queue %d times, and cannot join it again", left)
	}
	return nil
}

func (q *Queue) full(c Change, earlier Ticket) error {
	if q.Waiting >= int64(cmp.Or(q.WaitlistLimit, voucher.MaxWaiting)) ||
		q.entriesOpen() && !q.getsTicketBack(c, earlier) && q.Entrants == voucher.MaxWaiting {
		return reason.WaitlistFull.Errorf("the queue is full")
	}
	return nil
}
