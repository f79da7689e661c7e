package sse

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/gateway-svc/internal/upstream"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const reopenDelay = time.Second

// Update is a voucher at one instant, encoded once for all its watchers.
type Update struct {
	frame  Frame
	time   time.Time
	hidden bool
}

// NewUpdate encodes a message.
func NewUpdate(message *voucherv1.WatchVoucherResponse) (*Update, error) {
	frame, err := Message(message, "")
	return &Update{frame, message.GetServerTime().AsTime(), message.GetVoucher().GetHidden()}, err
}

// Hub has a channel for each voucher that is being watched.
//
// It holds no key, so a channel's upstream stream borrows the credential of one watcher after another.
// What the lender may see proves nothing about the others: each must first read the voucher for itself,
// and is sent a hidden voucher only if such a read has shown it one.
type Hub struct {
	vouchers voucherv1.VoucherServiceClient

	mu       sync.Mutex
	channels map[int64]*channel
}

type channel struct {
	watchers int           // under the hub's lock
	borrowed chan struct{} // full while the upstream stream is open
	latest   atomic.Pointer[news]
}

// news is the last that was heard from upstream. A slow watcher skips to it, so nothing queues.
type news struct {
	update     *Update
	notFound   bool // for the lender, so every watcher must ask again
	outage     bool
	superseded chan struct{}
}

// NewHub returns an empty Hub.
func NewHub(vouchers voucherv1.VoucherServiceClient) *Hub {
	return &Hub{vouchers: vouchers, channels: map[int64]*channel{}}
}

// Watch sends a voucher until ctx ends. That carries the watcher's credential, which readOwn must use too.
func (h *Hub) Watch(ctx context.Context, id int64, send func(Frame) error, readOwn func() (*Update, error)) error {
	sent, err := begin(send, readOwn)
	if err != nil {
		return err
	}
	seesHidden := sent.hidden
	c := h.join(id)
	defer h.leave(id, c)
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)

	for {
		heard := c.latest.Load()
		update := heard.update
		if heard.notFound || update != nil && update.hidden && !seesHidden {
			if update, err = readOwn(); err != nil {
				return err
			}
			seesHidden = seesHidden || update.hidden
		}
		if heard.outage {
			err = send(keepAlive)
		} else if update != nil && update.time.After(sent.time) {
			sent, err = update, send(update.frame)
		}
		if err != nil {
			return err
		}
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-heard.superseded:
				waiting = false
			case c.borrowed <- struct{}{}:
				go h.lend(ctx, id, c, refuse)
			}
		}
	}
}

// begin works on a goroutine of its own. A gRPC call or writing headers would double a stack that the watcher keeps for hours.
func begin(send func(Frame) error, readOwn func() (*Update, error)) (first *Update, err error) {
	var brief sync.WaitGroup
	brief.Go(func() {
		if first, err = readOwn(); err == nil {
			err = send(first.frame)
		}
	})
	brief.Wait()
	return first, err
}

// lend keeps the upstream stream open with one watcher's credential, for as long as that works.
func (h *Hub) lend(ctx context.Context, id int64, c *channel, refuse context.CancelCauseFunc) {
	defer func() { <-c.borrowed }()
	failure := upstream.Explain(h.relay(ctx, id, c))
	if ctx.Err() != nil {
		return
	}
	switch failure.Reason {
	case reason.NotFound:
		c.announce(&news{notFound: true})
		refuse(failure)
	case reason.Unauthenticated, reason.PermissionDenied, reason.RateLimited:
		refuse(failure)
	default:
		c.announce(&news{outage: true})
		time.Sleep(reopenDelay)
	}
}

func (h *Hub) relay(ctx context.Context, id int64, c *channel) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := h.vouchers.WatchVoucher(ctx, &voucherv1.WatchVoucherRequest{VoucherId: id})
	if err != nil {
		return err
	}
	for {
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		update, err := NewUpdate(message)
		if err != nil {
			return err
		}
		c.announce(&news{update: update})
	}
}

func (c *channel) announce(fresh *news) {
	fresh.superseded = make(chan struct{})
	if stale := c.latest.Swap(fresh); stale != nil {
		close(stale.superseded)
	}
}

func (h *Hub) join(id int64) *channel {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.channels[id]
	if c == nil {
		c = &channel{borrowed: make(chan struct{}, 1)}
		c.announce(&news{})
		h.channels[id] = c
	}
	c.watchers++
	return c
}

func (h *Hub) leave(id int64, c *channel) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.watchers--; c.watchers == 0 {
		delete(h.channels, id)
	}
}
