package lock

import (
	"context"
	"errors"
	"sync"
	"time"
)

// lease is the right to a name for a limited time.
type lease interface {
	end() time.Time
	extend(ctx context.Context) error
	release(ctx context.Context) error
}

var errReleased = errors.New("lock: released")

// holder keeps a lease from the first Lock to the last Unlock. It runs on
// timers, so a held lock costs no goroutine.
type holder struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	outer  *holder // the next lock that the same context holds
	front  *queue
	lease  lease
	length time.Duration

	mu       sync.Mutex
	entries  int
	lost     bool
	expiry   *time.Timer
	watchdog *time.Timer
	inner    []context.CancelCauseFunc // of the entries after the first
}

type holderKey struct{}

func hold(ctx context.Context, front *queue, lease lease, options Options) *Lock {
	h := &holder{front: front, lease: lease, length: options.Lease, entries: 1}
	h.outer, _ = ctx.Value(holderKey{}).(*holder)
	h.ctx, h.cancel = context.WithCancelCause(context.WithValue(ctx, holderKey{}, h))

	h.mu.Lock()
	defer h.mu.Unlock()
	h.expiry = time.AfterFunc(time.Until(lease.end()), h.lose)
	if options.Watchdog {
		h.watchdog = time.AfterFunc(h.length/3, h.renew)
	}
	return &Lock{holder: h, ctx: h.ctx}
}

// holderIn returns the holder of the name that ctx carries, or nil.
func holderIn(ctx context.Context, queues *queues, name string) *holder {
	h, _ := ctx.Value(holderKey{}).(*holder)
	for h != nil && (h.front.queues != queues || h.front.name != name) {
		h = h.outer
	}
	return h
}

func (h *holder) reenter(ctx context.Context) (*Lock, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.entries == 0:
		return nil, errReleased
	case h.lost:
		return nil, ErrLost
	}
	h.entries++
	if ctx.Done() != h.ctx.Done() { // it may be detached from h.ctx, yet must hear of a loss
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		h.inner = append(h.inner, cancel)
	}
	return &Lock{holder: h, ctx: ctx}, nil
}

func (h *holder) leave() error {
	h.mu.Lock()
	h.entries--
	last, lost := h.entries == 0, h.lost
	if last {
		h.stop(context.Canceled)
	}
	h.mu.Unlock()

	var err error
	if last {
		err = h.lease.release(h.ctx) // even if lost: Redis keeps the key a little longer than we trust it
	}
	if lost {
		return ErrLost
	}
	if last {
		h.front.leave()
	}
	return err
}

func (h *holder) renew() {
	err := h.lease.extend(h.ctx)
	if errors.Is(err, ErrLost) {
		h.lose()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.entries == 0 || h.lost:
	case err != nil: // Redis may be back before the lease ends
		h.watchdog.Reset(h.length / 10)
	default:
		h.expiry.Reset(time.Until(h.lease.end()))
		h.watchdog.Reset(h.length / 3)
	}
}

// lose tells the holder, and lets the next caller in without waiting for Unlock.
func (h *holder) lose() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.entries == 0 || h.lost {
		return
	}
	h.lost = true
	h.stop(ErrLost)
	h.front.leave()
}

func (h *holder) stop(cause error) {
	h.expiry.Stop()
	if h.watchdog != nil {
		h.watchdog.Stop()
	}
	h.cancel(cause)
	for _, cancel := range h.inner {
		cancel(cause)
	}
}
