package order

import (
	"context"
	"errors"

	"github.com/seckill/seckill/internal/limit"
)

// attempt is one request's way through one batch.
type attempt struct {
	Request
	perUserLimit int32
	hasLock      bool // its caller has waited for the user's lock, and holds it

	number int32
	held   limit.Holding
	entry  Entry
	outcome
}

// outcome is how an attempt ended: with an order or with an error.
type outcome struct {
	order  *Order
	err    error
	madeID int64 // with errStored
}

// The outcomes after which a request goes on outside its batch, or in a later one.
var (
	errLockNotFree   = errors.New("the user's lock was not free")
	errLongHistory   = errors.New("the user has too many orders for a shared read")
	errOthersRequest = errors.New("the purchase number went to another request")
	errStored        = errors.New("the request has made its order before")
)

// purchase is the protocol, for all who were waiting in one line.
// The ledger entry is the decision, and the order follows from it.
func (s *Seller) purchase(ctx context.Context, line line, attempts []attempt) ([]outcome, error) {
	// 1. Take each user's lock, which keeps their repeats away from the voucher's hot row.
	unlock := s.lockAll(ctx, attempts)
	defer unlock()

	// 2. Read each user's orders. They may answer the call; if not, they number this purchase.
	step(ctx, attempts, (*attempt).request, s.reader(line), func(a *attempt, history History) {
		a.number, a.held = history.Consecutive+1, history.Held
		a.madeID, a.err = history.MadeID, history.refusal(a.Quantity, a.perUserLimit, int32(s.MaxCancellations))
	})

	// 3. Take the units. If a lock has failed, racers ask for the same number and get the same entry.
	step(ctx, attempts, (*attempt).purchase, s.decrement, func(a *attempt, decision Decision) {
		a.entry, a.err = decision.Entry, decision.Refusal
	})

	// 4. Write each entry's order. If it is another request's, this one starts over.
	step(ctx, attempts, (*attempt).ledgerEntry, s.save, func(a *attempt, stored Order) {
		a.order, a.err = &stored, a.entry.CheckStored(stored)
		if a.err == nil && stored.RequestID != a.RequestID {
			a.err = errOthersRequest
		}
	})

	outcomes := make([]outcome, len(attempts))
	for i := range attempts {
		outcomes[i] = attempts[i].outcome
	}
	return outcomes, nil
}

// step makes one round trip for the attempts that have no outcome yet. If it fails, it ends only those.
func step[Question, Answer any](ctx context.Context, attempts []attempt,
	ask func(*attempt) Question, roundTrip func(context.Context, []Question) ([]Answer, error),
	hear func(*attempt, Answer),
) {
	open, questions := make([]*attempt, 0, len(attempts)), make([]Question, 0, len(attempts))
	for i := range attempts {
		if a := &attempts[i]; a.outcome == (outcome{}) {
			open, questions = append(open, a), append(questions, ask(a))
		}
	}
	if len(open) == 0 {
		return
	}
	answers, err := roundTrip(ctx, questions)
	for i, a := range open {
		a.err = err
		if err == nil {
			hear(a, answers[i])
		}
	}
}

func (a *attempt) request() Request { return a.Request }
func (a *attempt) purchase() Purchase {
	return Purchase{Request: a.Request, Number: a.number, Held: a.held}
}
func (a *attempt) ledgerEntry() Entry { return a.entry }

// lockAll waits for no lock, since that would hold up the whole batch.
func (s *Seller) lockAll(ctx context.Context, attempts []attempt) (unlock func()) {
	var asking []*attempt
	var userIDs []string
	for i := range attempts {
		if a := &attempts[i]; !a.hasLock {
			asking, userIDs = append(asking, a), append(userIDs, a.UserID)
		}
	}
	granted, unlock := s.Locks.TryLock(ctx, userIDs)
	for i, a := range asking {
		if !granted[i] {
			a.err = errLockNotFree
		}
	}
	return unlock
}

func (s *Seller) reader(line line) func(context.Context, []Request) ([]History, error) {
	if line.longHistoryOf != "" {
		return s.Orders.WholeHistories
	}
	return s.Orders.Histories
}

func (s *Seller) decrement(ctx context.Context, purchases []Purchase) (_ []Decision, err error) {
	for i := range purchases {
		if purchases[i].OrderID, err = s.IDs.Next(ctx); err != nil {
			return nil, err
		}
	}
	return s.Stock.Decrement(ctx, purchases)
}

func (s *Seller) save(ctx context.Context, entries []Entry) ([]Order, error) {
	orders, err := s.Terms.OrdersFor(ctx, entries)
	if err != nil {
		return nil, err
	}
	return s.Orders.Save(ctx, orders)
}
