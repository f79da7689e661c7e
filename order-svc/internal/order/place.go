package order

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxUnanswered   = 3
	unansweredPause = 50 * time.Millisecond
)

// Place returns the request's order, committed, or says why there is none.
// The order is a pointer since copies in each frame would make every caller's stack grow.
func (s *Seller) Place(ctx context.Context, r Request) (*Order, error) {
	o, err := s.sellOrFind(ctx, r)
	if err == nil && o.Quantity != r.Quantity {
		return nil, reason.RequestIDReused.Errorf("request_id %q made order %d, whose quantity is %d; use a new one",
			r.RequestID, o.OrderID, o.Quantity)
	}
	return o, err
}

func (s *Seller) sellOrFind(ctx context.Context, r Request) (*Order, error) {
	if r.RequestID == "" {
		r.RequestID = rand.Text() // once, so that every attempt is the same request
		return s.sell(ctx, r)
	}
	// A retry needs only its stored order. So a call that is kept waiting looks for that while it still has time.
	deadline, _ := ctx.Deadline()
	ctx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	var stored atomic.Pointer[Order]
	look := time.AfterFunc(time.Until(deadline)/2, func() {
		if history, _ := s.history(ctx, r); history.Made != nil {
			stored.Store(history.Made)
			stopWaiting()
		}
	})
	defer look.Stop()

	o, err := s.sell(ctx, r)
	if found := stored.Load(); err != nil && found != nil {
		return found, nil
	}
	return o, err
}

func (s *Seller) sell(ctx context.Context, r Request) (*Order, error) {
	began := time.Now()
	sale, err := s.Stock.Snapshot(ctx, r.VoucherID, began.Add(-MaxSnapshotAge))
	if err != nil {
		return s.storedOrder(ctx, r, err)
	}
	if sale.Closed == ErrNoVoucher && sale.AskedAt.After(began) { // so it had no order when this call began
		return nil, ErrNoVoucher
	}
	// Most callers lose, and can be told so without a lock or a call to voucher-svc.
	if refusal := sale.refusal(r); refusal != nil {
		switch history, err := s.history(ctx, r); {
		case err != nil:
			return nil, err
		case history.Made != nil:
			return history.Made, nil
		case history.Orders == 0:
			return nil, refusal
		}
	}
	if sale.Closed == ErrNoVoucher { // it has orders, so it was created since, and its limit is yet to be read
		if sale, err = s.Stock.Snapshot(ctx, r.VoucherID, time.Now()); err != nil {
			return s.storedOrder(ctx, r, err)
		}
	}
	if err := s.Limits.Admit(ctx, r.UserID); err != nil {
		return nil, err
	}

	o, unanswered, err := s.buy(ctx, attempt{Request: r, perUserLimit: sale.PerUserLimit})
	if err != nil && unanswered != nil {
		// That attempt may yet take a unit, and then a refusal would be untrue.
		return nil, reason.Outage("voucher-svc", unanswered)
	}
	return o, err
}

// buy joins batches until one decides the request. It also returns the last DecrementStock that got no answer, if any.
func (s *Seller) buy(ctx context.Context, a attempt) (_ *Order, unanswered, _ error) {
	line, unlock := line{voucherID: a.VoucherID}, func() {}
	defer func() { unlock() }()
	for silences := 0; ; {
		outcome, err := s.lines.Do(ctx, line, a)
		if err == nil {
			err = outcome.err
		}
		switch {
		case err == nil:
			return outcome.order, unanswered, nil
		case errors.Is(err, errOthersRequest), errors.Is(err, ErrOrderIDInUse):
		case errors.Is(err, errLongHistory):
			line.longHistoryOf = a.UserID
		case errors.Is(err, errLockNotFree):
			release, err := s.Locks.Lock(ctx, a.UserID)
			if err != nil {
				o, err := s.storedOrder(ctx, a.Request, err)
				return o, unanswered, err
			}
			a.hasLock, unlock = true, release
		case errors.Is(err, ErrOutcomeUnknown):
			unanswered = err
			silences++
			if silences == maxUnanswered || !pause(ctx, unansweredPause) {
				return nil, unanswered, err
			}
		default:
			return nil, unanswered, err
		}
	}
}

func pause(ctx context.Context, length time.Duration) (whole bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// storedOrder answers a retry from MySQL alone, when a purchase cannot begin. Any other call gets obstacle.
func (s *Seller) storedOrder(ctx context.Context, r Request, obstacle error) (*Order, error) {
	switch history, err := s.history(ctx, r); {
	case history.Made != nil:
		return history.Made, nil
	case err != nil && reason.Of(obstacle) == reason.PurchaseInProgress:
		return nil, err // the order may be stored, so the call cannot be refused
	}
	return nil, obstacle
}

// Find returns the order that a request has made, or nil.
func (s *Seller) Find(ctx context.Context, r Request) (*Order, error) {
	history, err := s.history(ctx, r)
	return history.Made, err
}

func (s *Seller) history(ctx context.Context, r Request) (History, error) {
	histories, err := s.Orders.Histories(ctx, []Request{r})
	if err == nil && histories[0].CutShort && histories[0].Made == nil {
		histories, err = s.Orders.WholeHistories(ctx, []Request{r})
	}
	if err != nil {
		return History{}, err
	}
	return histories[0], nil
}
