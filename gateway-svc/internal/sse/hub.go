package sse

import (
	"cmp"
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
	whole, withoutRules Frame
	time                time.Time
	termsVersion        int32
	hidden              bool
}

// NewUpdate encodes a message, and takes its rules out.
func NewUpdate(message *voucherv1.WatchVoucherResponse) (*Update, error) {
	v := message.GetVoucher()
	whole, wholeErr := Message(message, "")
	v.Rules = ""
	withoutRules, err := Message(message, "")
	return &Update{
		whole, withoutRules, message.GetServerTime().AsTime(), v.GetTermsVersion(), v.GetHidden(),
	}, cmp.Or(wholeErr, err)
}

// Watcher is one stream of a voucher.
type Watcher struct {
	VoucherID      int64
	OmitKnownRules bool
	Send           func(Frame) error
	// ReadOwn reads the voucher with the watcher's credential.
	ReadOwn func() (*Update, error)
	// Mailbox, if set, has frames to send in between.
	Mailbox *Mailbox
}

func (w Watcher) frameOf(update, previous *Update) Frame {
	if w.OmitKnownRules && update.termsVersion == previous.termsVersion {
		return update.withoutRules
	}
	return update.whole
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

// Watch sends a voucher until ctx ends. That carries the watcher's credential.
func (h *Hub) Watch(ctx context.Context, w Watcher) error {
	var sent *Update
	err := OnOwnStack(func() (err error) {
		if sent, err = w.ReadOwn(); err != nil {
			return err
		}
		return w.Send(sent.whole)
	})
	if err != nil {
		return err
	}
	seesHidden := sent.hidden
	c := h.join(w.VoucherID)
	defer h.leave(w.VoucherID, c)
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)

	for {
		heard := c.latest.Load()
		update := heard.update
		if heard.notFound || update != nil && update.hidden && !seesHidden {
			if update, err = w.ReadOwn(); err != nil {
				return err
			}
			seesHidden = seesHidden || update.hidden
		}
		if heard.outage {
			err = w.Send(keepAlive)
		} else if update != nil && update.time.After(sent.time) {
			sent, err = update, w.Send(w.frameOf(update, sent))
		}
		for waiting := true; waiting && err == nil; {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-heard.superseded:
				waiting = false
			case c.borrowed <- struct{}{}:
				go h.lend(ctx, w.VoucherID, c, refuse)
			case frame := <-w.Mailbox.frames():
				err = w.Mailbox.deliver(frame, w.Send)
			}
		}
		if err != nil {
			return err
		}
	}
}

// OnOwnStack works on a goroutine of its own.
// A gRPC call or writing headers would double a stack that a watcher keeps for hours.
func OnOwnStack(work func() error) (err error) {
	var brief sync.WaitGroup
	brief.Go(func() { err = work() })
	brief.Wait()
	return err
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
	c.watchers--
	if c.watchers == 0 {
		delete(h.channels, id)
	}
}
