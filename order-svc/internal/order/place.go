package order

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/xtime"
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
	switch {
	case err != nil:
	case o.VariantID != r.VariantID:
		return nil, reason.RequestIDReused.Errorf("request_id %q made order %d, whose variant_id is %d; use a new one",
			r.RequestID, o.OrderID, o.VariantID)
	case o.Quantity != r.Quantity:
		return nil, reason.RequestIDReused.Errorf("request_id %q made order %d, whose quantity is %d; use a new one",
			r.RequestID, o.OrderID, o.Quantity)
	case r.Metadata != "" && r.Metadata != o.Metadata:
		return nil, reason.RequestIDReused.Errorf("request_id %q made order %d, which has other metadata; use a new one",
			r.RequestID, o.OrderID)
	}
	return o, err
}

func (s *Seller) sellOrFind(ctx context.Context, r Request) (*Order, error) {
	began, mayBeRetry := time.Now(), r.RequestID != ""
	if !mayBeRetry {
		r.RequestID = rand.Text() // once, so that every attempt is the same request
	}
	sale, uses := s.Stock.Cached(r.VoucherID)
	usable := uses > 0 && (began.Sub(sale.AskedAt) <= MaxSnapshotAge || sale.letsPass(r, uses))
	if usable {
		if o, err := s.answerCheaply(ctx, r, sale); o != nil || err != nil {
			return o, err
		}
	}
	sell := func(ctx context.Context) (*Order, error) {
		if usable {
			return s.sell(ctx, r, sale, began)
		}
		return s.lookAndSell(ctx, r, began)
	}
	if !mayBeRetry {
		return sell(ctx)
	}

	// A retry needs only its stored order. So a call that is kept waiting looks for that while it still has time.
	deadline, _ := ctx.Deadline()
	ctx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	var stored atomic.Pointer[Order]
	look := time.AfterFunc(time.Until(deadline)/2, func() {
		if found, _ := s.Find(ctx, r); found != nil {
			stored.Store(found)
			stopWaiting()
		}
	})
	defer look.Stop()

	o, err := sell(ctx)
	if found := stored.Load(); err != nil && found != nil {
		return found, nil
	}
	return o, err
}

// answerCheaply needs no lock and no call to voucher-svc. Most callers lose, and get their answer here.
// It returns neither an order nor an error if the request has to go on.
func (s *Seller) answerCheaply(ctx context.Context, r Request, sale Snapshot) (*Order, error) {
	refusal := sale.refusal(r)
	if refusal == nil {
		return nil, nil
	}
	switch history, err := s.history(ctx, r); {
	case err != nil:
		return nil, err
	case history.MadeID != 0:
		return s.Orders.Stored(ctx, r.VoucherID, history.MadeID)
	case history.Orders == 0:
		return nil, refusal
	}
	return nil, nil
}

// lookAndSell is for a request that has to wait for a snapshot.
func (s *Seller) lookAndSell(ctx context.Context, r Request, began time.Time) (*Order, error) {
	sale, err := s.Stock.Snapshot(ctx, r.VoucherID, began.Add(-MaxSnapshotAge))
	if err != nil {
		return s.storedOrder(ctx, r, err)
	}
	if sale.Closed == ErrNoVoucher && sale.AskedAt.After(began) { // so it had no order when this call began
		return nil, ErrNoVoucher
	}
	if o, err := s.answerCheaply(ctx, r, sale); o != nil || err != nil {
		return o, err
	}
	return s.sell(ctx, r, sale, began)
}

func (s *Seller) sell(ctx context.Context, r Request, sale Snapshot, began time.Time) (_ *Order, err error) {
	if sale.Closed == ErrNoVoucher { // it has orders, so it was created since, and its limit is yet to be read
		if sale, err = s.Stock.Snapshot(ctx, r.VoucherID, time.Now()); err != nil {
			return s.storedOrder(ctx, r, err)
		}
	}
	if err := s.Limits.Admit(ctx, r.UserID); err != nil {
		return nil, err
	}

	o, unanswered, err := s.buy(ctx, attempt{Request: r, perUserLimit: sale.PerUserLimit}, began)
	if err != nil && unanswered != nil {
		// That attempt may yet take a unit, and then a refusal would be untrue.
		return nil, reason.Outage("voucher-svc", unanswered)
	}
	return o, err
}

// buy joins batches until one decides the request. It also returns the last DecrementStock that got no answer, if any.
func (s *Seller) buy(ctx context.Context, a attempt, began time.Time) (_ *Order, unanswered, _ error) {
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
		case errors.Is(err, errStored):
			o, err := s.Orders.Stored(ctx, a.VoucherID, outcome.madeID)
			return o, unanswered, err
		case reason.Of(err) == reason.AlreadyOrdered: // by a limit that may have been raised since it was read
			sale, readErr := s.Stock.Snapshot(ctx, a.VoucherID, began.Add(-MaxSnapshotAge))
			if readErr != nil || sale.PerUserLimit <= a.perUserLimit {
				return nil, unanswered, cmp.Or(readErr, err)
			}
			a.perUserLimit = sale.PerUserLimit
		case errors.Is(err, errOthersRequest):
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
			if silences == maxUnanswered || !xtime.Sleep(ctx, unansweredPause) {
				return nil, unanswered, err
			}
		default:
			return nil, unanswered, err
		}
	}
}

// storedOrder answers a retry from MySQL alone, when a purchase cannot begin. Any other call gets obstacle.
func (s *Seller) storedOrder(ctx context.Context, r Request, obstacle error) (*Order, error) {
	switch o, err := s.Find(ctx, r); {
	case o != nil:
		return o, nil
	case err != nil && reason.Of(obstacle) == reason.PurchaseInProgress:
		return nil, err // the order may be stored, so the call cannot be refused
	}
	return nil, obstacle
}

// Find returns the order that a request has made, or nil.
func (s *Seller) Find(ctx context.Context, r Request) (*Order, error) {
	history, err := s.history(ctx, r)
	if history.MadeID == 0 {
		return nil, err
	}
	return s.Orders.Stored(ctx, r.VoucherID, history.MadeID)
}

func (s *Seller) history(ctx context.Context, r Request) (History, error) {
	histories, err := s.Orders.Histories(ctx, []Request{r})
	if err == nil && histories[0].CutShort && histories[0].MadeID == 0 {
		histories, err = s.Orders.WholeHistories(ctx, []Request{r})
	}
	if err != nil {
		return History{}, err
	}
	return histories[0], nil
}
