package order

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

const (
	decrementAttempts = 3
	decrementPause    = 50 * time.Millisecond
)

// Place returns the request's order, committed, or says why there is none.
func (s *Seller) Place(ctx context.Context, r Request) (Order, error) {
	if r.RequestID == "" {
		r.RequestID = rand.Text() // once, so that every attempt below is the same request
	}
	sale, err := s.Stock.Snapshot(ctx, r.VoucherID, time.Now().Add(-MaxSnapshotAge))
	if err != nil {
		return s.storedOrder(ctx, r, err)
	}
	// Most callers lose, and can be told so without a lock or a call to voucher-svc.
	if refusal := sale.refusal(r.PublicOnly); refusal != nil {
		history, err := s.Orders.History(ctx, r.Buyer)
		if err != nil {
			return Order{}, err
		}
		if o, found := history.madeBy(r.RequestID); found {
			return o, nil
		}
		if len(history) == 0 {
			return Order{}, refusal
		}
	}
	if sale.Closed == ErrNoVoucher { // it has orders, so it was created since, and its limit is yet to be read
		if sale, err = s.Stock.Snapshot(ctx, r.VoucherID, time.Now()); err != nil {
			return s.storedOrder(ctx, r, err)
		}
	}
	if err := s.Limits.Admit(ctx, r.UserID); err != nil {
		return Order{}, err
	}
	return s.purchase(ctx, r, sale.PerUserLimit)
}

// purchase is the protocol. The ledger entry is the decision, and the order follows from it.
func (s *Seller) purchase(ctx context.Context, r Request, perUserLimit int) (_ Order, err error) {
	// 1. Take the user's lock, which keeps their repeats away from the voucher's hot row.
	unlock, err := s.Locks.Lock(ctx, r.UserID)
	if err != nil {
		return s.storedOrder(ctx, r, err)
	}
	defer unlock()

	// An attempt that got no answer may yet take a unit, and then a refusal would be untrue.
	var unanswered error
	defer func() {
		if err != nil && unanswered != nil {
			err = reason.Outage("voucher-svc", unanswered)
		}
	}()

	for {
		// 2. Read the user's orders. They may answer the call; if not, they number this purchase.
		history, err := s.Orders.History(ctx, r.Buyer)
		if err != nil {
			return Order{}, err
		}
		if o, found := history.madeBy(r.RequestID); found {
			return o, nil
		}
		if err := history.refusal(perUserLimit, s.MaxCancellations); err != nil {
			return Order{}, err
		}

		// 3. Take a unit. If the lock has failed, racers ask for the same number and get the same entry.
		entry, err := s.decrement(ctx, Purchase{Request: r, Number: history.nextPurchaseNumber()}, &unanswered)
		if err != nil {
			return Order{}, err
		}

		// 4. Write the entry's order. If it is another request's, this one starts over.
		o, err := s.Orders.Save(ctx, entry)
		if err != nil || o.RequestID == r.RequestID {
			return o, err
		}
	}
}

// decrement asks until it has an answer or runs out of attempts. It notes in unanswered any attempt that had none.
func (s *Seller) decrement(ctx context.Context, purchase Purchase, unanswered *error) (entry Entry, err error) {
	for failures := 0; failures < decrementAttempts; {
		if purchase.OrderID, err = s.IDs.Next(ctx); err != nil {
			return Entry{}, err
		}
		switch entry, err = s.Stock.Decrement(ctx, purchase); {
		case errors.Is(err, ErrOrderIDInUse):
		case errors.Is(err, ErrOutcomeUnknown):
			*unanswered = err
			failures++
			select {
			case <-ctx.Done():
				return Entry{}, err
			case <-time.After(decrementPause):
			}
		default:
			return entry, err
		}
	}
	return Entry{}, err
}

// storedOrder answers a retry from MySQL alone, when a purchase cannot begin. Any other call gets obstacle.
func (s *Seller) storedOrder(ctx context.Context, r Request, obstacle error) (Order, error) {
	history, err := s.Orders.History(ctx, r.Buyer)
	if o, found := history.madeBy(r.RequestID); found {
		return o, nil
	}
	if err != nil && reason.Of(obstacle) == reason.PurchaseInProgress {
		return Order{}, err // the order may be stored, so the call cannot be refused
	}
	return Order{}, obstacle
}
