package waitlist

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seckill/seckill/internal/limit"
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

	changed map[int64]Ticket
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
	// Ticket is, for joining, one whose offer is over. For leaving it is the only one to give up, unless it is 0.
	Ticket           int64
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

// Changed returns the tickets to store, oldest first.
func (q *Queue) Changed() []Ticket {
	return slices.SortedFunc(maps.Values(q.changed), func(a, b Ticket) int { return cmp.Compare(a.Number, b.Number) })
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
	case !c.Leave:
		err = q.join(c, t)
	case !joined:
		err = NoEntry(q.ID)
	case c.Ticket == 0 || c.Ticket == t.Number:
		q.End(t, Left)
	}
	return Answer{q.Tickets[c.UserID], err}
}

// End takes a ticket out of the queue, if it is waiting.
func (q *Queue) End(t Ticket, state State) {
	if t.State == Waiting {
		q.Waiting, q.WantedUnits, t.State = q.Waiting-1, q.WantedUnits-int64(t.Quantity), state
		q.keep(t)
	}
}

func (q *Queue) keep(t Ticket) {
	if q.changed == nil {
		q.changed = map[int64]Ticket{}
	}
	q.changed[t.Number], q.Tickets[t.UserID] = t, t
}

func (q *Queue) join(c Change, earlier Ticket) error {
	switch {
	case earlier.State == Waiting && earlier.Quantity != c.Quantity:
		return reason.AlreadyWaiting.Errorf(
			"this user is waiting for a quantity of %d; to change that, leave and join again", earlier.Quantity)
	case earlier.State == Waiting, earlier.State == Offered && earlier.Number != c.Ticket:
		return nil
	}
	if err := cmp.Or(q.closed(), q.couldNotBuy(c), leftTooOften(c, earlier), q.full(earlier)); err != nil {
		return err
	}
	if q.Waiting == 0 && !q.AwaitsDraw() { // all before this one have gone
		q.ServedPosition = q.LastTicket
	}
	t := earlier
	// Until entries close, a user gets their own ticket back: a second would be a second chance.
	if open := q.entriesOpen(); !open || earlier.Number == 0 {
		earlier.Superseded = true
		if earlier.Number != 0 {
			q.keep(earlier)
		}
		q.LastTicket++
		if open {
			q.Entrants++
		}
		t = Ticket{Number: q.LastTicket, UserID: c.UserID, JoinTime: q.Now, Rejoins: earlier.Rejoins}
	}
	if earlier.State == Left {
		t.Rejoins++
	}
	t.State, t.Quantity = Waiting, c.Quantity
	q.Waiting, q.WantedUnits = q.Waiting+1, q.WantedUnits+int64(t.Quantity)
	q.keep(t)
	return nil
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

func (q *Queue) full(earlier Ticket) error {
	if q.Waiting >= int64(cmp.Or(q.WaitlistLimit, voucher.MaxWaiting)) ||
		q.entriesOpen() && earlier.Number == 0 && q.Entrants == voucher.MaxWaiting {
		return reason.WaitlistFull.Errorf("the queue is full")
	}
	return nil
}
