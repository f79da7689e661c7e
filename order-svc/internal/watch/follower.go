package watch

import (
	"context"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/protocol"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	pollInterval = 500 * time.Millisecond
	pollTimeout  = 3 * time.Second
	// maxLag is how old an untold change may be before the watchers hear that they are behind.
	maxLag = 3 * time.Second
)

// follower reads the feed from its end on, for as long as anyone watches.
type follower struct {
	*Hub
	cursor  feed.Cursor
	started chan struct{} // closed once it has a cursor
	ended   chan struct{} // closed if it cannot go on without a gap
	err     error         // why

	// These are under the hub's lock.
	toldThrough       time.Time // every change before this moment is with its watchers
	polled, mysqlTime time.Time // one moment on two clocks
}

func (f *follower) caughtUp() bool { return time.Since(f.toldThrough) < maxLag }

func (f *follower) run() {
	if _, err := f.poll(); err != nil {
		f.fail(err)
		return
	}
	close(f.started)
	for more, wasCaughtUp := false, f.caughtUp(); ; {
		if !more {
			time.Sleep(pollInterval)
		}
		if f.retire() {
			return
		}
		var err error
		more, err = f.poll()
		if lost := reason.Of(err); lost == reason.CursorExpired || lost == reason.InvalidArgument { // as after a restore
			f.fail(err)
			return
		}
		if caughtUp := f.caughtUp(); caughtUp != wasCaughtUp {
			wasCaughtUp = caughtUp
			f.announce(caughtUp, err)
		}
	}
}

// poll hands one page of the feed to its watchers. If nothing has happened, it costs one statement.
func (f *follower) poll() (more bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	defer cancel()
	began := time.Now()
	head, err := f.feed.Head(ctx)
	if err != nil {
		return false, err
	}
	answered := time.Now()
	if f.cursor == (feed.Cursor{}) {
		f.cursor = head.Cursor
	}
	if f.cursor != head.Cursor {
		page, err := f.feed.ReadPromptly(ctx, f.cursor, protocol.MaxBatch)
		if err != nil {
			return false, err
		}
		if err := f.deliver(ctx, page.Events); err != nil {
			return false, err
		}
		f.cursor = page.Next
	}
	more = f.cursor.Number < head.Number

	f.mu.Lock()
	defer f.mu.Unlock()
	f.polled, f.mysqlTime = answered, head.Now
	if !more {
		f.toldThrough = began.Add(-head.Lag)
	}
	return more, nil
}

// deliver reads the orders themselves, since an event has no redeem code.
func (f *follower) deliver(ctx context.Context, events []feed.Event) error {
	ids := f.watched(events)
	if len(ids) == 0 {
		return nil
	}
	orders, err := f.orders.GetSeveral(ctx, ids)
	if err != nil {
		return err
	}
	terms, err := f.terms.Of(ctx, xslices.Map(orders, func(o order.Order) order.Entry { return o.Entry })...)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, o := range orders {
		for _, w := range f.watchersOf(o.Buyer) {
			w.tell(Order{o, terms[o.TermsKey()]})
		}
	}
	return nil
}

func (f *follower) watched(events []feed.Event) (orderIDs []int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range events {
		if len(f.watchersOf(e.Order.Buyer)) > 0 {
			orderIDs = append(orderIDs, e.Order.OrderID)
		}
	}
	return orderIDs
}

// announce spares the watchers the wait for their next heartbeat.
func (f *follower) announce(caughtUp bool, cause error) {
	if caughtUp {
		slog.Info("the watches of orders have caught up")
	} else {
		slog.Warn("the watches of orders are behind", "error", cause)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ofUser := range f.watchers {
		for _, w := range ofUser {
			w.wake()
		}
	}
}

// retire reports whether nobody is left. The next watcher then starts a new follower.
func (f *follower) retire() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		f.follower = nil
	}
	return f.count == 0
}

// fail ends the watches, so that each begins again with a list of its orders.
func (f *follower) fail(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.follower, f.err = nil, reason.Outage("the feed", cause)
	close(f.ended)
}
