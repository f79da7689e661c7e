// Package watch tells any number of waiting buyers of their own orders, for the price of one reader of the feed.
package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/order-svc/internal/feed"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/terms"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	maxWatchers = 100_000
	// maxOrders keeps an update under the 4 MiB that gRPC clients accept by default.
	maxOrders = 100
	heartbeat = 5 * time.Second
)

var (
	watches = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_order_watches", Help: "Open watches of a user's orders, those that gateways relay included.",
	})
	errFull = &reason.Error{
		Reason: reason.Overloaded, Message: "this replica has too many watchers; try again shortly",
		RetryAfter: time.Second,
	}
)

// Order is an order as it stood after a change, and what it was sold as.
type Order struct {
	order.Order
	Terms *order.Terms
}

// Update is what a watcher is told.
type Update struct {
	Orders []Order
	// CaughtUp means that the watcher has now had every change that is older than maxLag.
	CaughtUp bool
	// Now is MySQL's time.
	Now time.Time
}

// Feed is the events of all orders.
type Feed interface {
	Head(ctx context.Context) (feed.Head, error)
	ReadPromptly(ctx context.Context, after feed.Cursor, limit int) (feed.Page, error)
}

// Orders is the order database.
type Orders interface {
	GetSeveral(ctx context.Context, ids []int64) ([]order.Order, error)
}

// Hub has a replica's watchers. While it has none, it reads nothing.
type Hub struct {
	feed   Feed
	orders Orders
	terms  *terms.Cache

	mu       sync.Mutex
	watchers map[string][]*watcher // by user
	count    int
	follower *follower // nil while nobody watches
}

type watcher struct {
	order.Buyer
	woken chan struct{}
	// untold is under the hub's lock. It holds each order once, so a slow watcher skips ahead and delays nobody.
	untold map[int64]Order
}

// NewHub returns a Hub.
func NewHub(feed Feed, orders Orders, terms *terms.Cache) *Hub {
	return &Hub{feed: feed, orders: orders, terms: terms, watchers: map[string][]*watcher{}}
}

// Watch sends updates of a user's orders, of one voucher or with 0 of all, until send fails or ctx ends.
// Every change that is committed after the first update is in a later one.
func (h *Hub) Watch(ctx context.Context, whose order.Buyer, send func(Update) error) error {
	w := &watcher{Buyer: whose, woken: make(chan struct{}, 1)}
	f, err := h.join(w)
	if err != nil {
		return err
	}
	defer h.leave(w)
	var quiet <-chan time.Time
	for due := f.started; ; due = w.woken {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.ended:
			return f.err
		case <-due:
		case <-quiet:
		}
		if err := send(h.nextUpdate(w, f)); err != nil {
			return err
		}
		quiet = time.After(heartbeat)
	}
}

func (h *Hub) nextUpdate(w *watcher, f *follower) Update {
	h.mu.Lock()
	defer h.mu.Unlock()
	update := Update{Now: f.mysqlTime.Add(time.Since(f.polled))}
	for id, o := range w.untold {
		if len(update.Orders) == maxOrders {
			w.wake()
			break
		}
		update.Orders = append(update.Orders, o)
		delete(w.untold, id)
	}
	update.CaughtUp = f.caughtUp() && len(w.untold) == 0
	return update
}

func (h *Hub) join(w *watcher) (*follower, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.count == maxWatchers {
		return nil, errFull
	}
	h.watchers[w.UserID] = append(h.watchers[w.UserID], w)
	h.count++
	watches.Inc()
	if h.follower == nil {
		h.follower = &follower{Hub: h, started: make(chan struct{}), ended: make(chan struct{})}
		go h.follower.run()
	}
	return h.follower, nil
}

func (h *Hub) leave(w *watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchers[w.UserID] = slices.DeleteFunc(h.watchers[w.UserID], func(other *watcher) bool { return other == w })
	if len(h.watchers[w.UserID]) == 0 {
		delete(h.watchers, w.UserID)
	}
	h.count--
	watches.Dec()
}

// watchersOf needs the lock.
func (h *Hub) watchersOf(owner order.Buyer) (found []*watcher) {
	for _, w := range h.watchers[owner.UserID] {
		if w.VoucherID == 0 || w.VoucherID == owner.VoucherID {
			found = append(found, w)
		}
	}
	return found
}

func (w *watcher) tell(o Order) {
	if w.untold == nil {
		w.untold = map[int64]Order{}
	}
	w.untold[o.OrderID] = o
	w.wake()
}

func (w *watcher) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}
