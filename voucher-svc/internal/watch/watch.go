// Package watch streams vouchers to any number of watchers for the price of one query.
package watch

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/voucher-svc/internal/voucher"
)

const (
	pollInterval = 250 * time.Millisecond
	pollTimeout  = 3 * time.Second
	heartbeat    = 5 * time.Second // lets a countdown correct its drift
	idsPerQuery  = 1000
)

// Finder returns those of the vouchers that exist, by id.
type Finder func(ctx context.Context, ids []int64) (map[int64]voucher.Voucher, error)

// Encoder turns a voucher into the message that its watchers get.
type Encoder func(voucher.Voucher) ([]byte, error)

// Reading is a voucher as one poll found it. All of its watchers share it.
type Reading struct {
	voucher.Voucher
	once    sync.Once
	message []byte
	err     error

	// WithoutRules returns the same reading less its one long text. Its watchers share that too.
	WithoutRules func() *Reading
}

func newReading(v voucher.Voucher) *Reading {
	return &Reading{Voucher: v, WithoutRules: sync.OnceValue(func() *Reading {
		v.Rules = ""
		return &Reading{Voucher: v}
	})}
}

// Message encodes the reading for the first watcher who asks, and gives the rest the same bytes.
func (r *Reading) Message(encode Encoder) ([]byte, error) {
	r.once.Do(func() { r.message, r.err = encode(r.Voucher) })
	return r.message, r.err
}

// Hub polls the vouchers that are being watched.
type Hub struct {
	find     Finder
	newcomer chan struct{} // asks for a poll now

	mu    sync.Mutex
	feeds map[int64]*feed
}

// feed keeps only the latest reading, so that a slow watcher skips ahead and delays nobody.
type feed struct {
	watchers  int
	latest    *Reading
	err       error
	outage    error // set while latest cannot be refreshed
	announced time.Time
	changed   chan struct{} // closed and replaced at each announcement
}

// NewHub returns a Hub, which does nothing until Run.
func NewHub(find Finder) *Hub {
	return &Hub{find: find, newcomer: make(chan struct{}, 1), feeds: map[int64]*feed{}}
}

// Watch calls send with the voucher now and after each change, until either fails or ctx ends.
func (h *Hub) Watch(ctx context.Context, id int64, send func(*Reading) error) error {
	f, err := h.join(id)
	if err != nil {
		return err
	}
	defer h.leave(id)
	for {
		h.mu.Lock()
		latest, err, changed := f.latest, f.err, f.changed
		h.mu.Unlock()
		if latest.ID != 0 && err == nil {
			err = send(latest)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}

// join fails during an outage, since a newcomer would take the old reading for the present.
func (h *Hub) join(id int64) (*feed, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.feeds[id] == nil {
		h.feeds[id] = &feed{latest: &Reading{}, changed: make(chan struct{})}
		select {
		case h.newcomer <- struct{}{}:
		default:
		}
	}
	f := h.feeds[id]
	if f.outage != nil {
		return nil, f.outage
	}
	f.watchers++
	return f, nil
}

func (h *Hub) leave(id int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.feeds[id].watchers--
	if h.feeds[id].watchers == 0 {
		delete(h.feeds, id)
	}
}

// Run polls until ctx ends. With no watcher it makes no query.
func (h *Hub) Run(ctx context.Context) {
	ticks := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			h.poll(ctx, func(*feed) bool { return true })
		case <-h.newcomer:
			h.poll(ctx, func(f *feed) bool { return f.announced.IsZero() })
		}
	}
}

func (h *Hub) poll(ctx context.Context, wanted func(*feed) bool) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	h.mu.Lock()
	feeds := maps.Clone(h.feeds)
	maps.DeleteFunc(feeds, func(_ int64, f *feed) bool { return !wanted(f) })
	h.mu.Unlock()
	for ids := range slices.Chunk(slices.Collect(maps.Keys(feeds)), idsPerQuery) {
		found, err := h.find(ctx, ids)
		h.mu.Lock()
		for _, id := range ids {
			switch v, exists := found[id]; {
			case exists:
				feeds[id].update(v, nil)
			case err == nil:
				feeds[id].update(v, voucher.NotFound(id))
			case feeds[id].latest.ID == 0:
				feeds[id].update(v, err)
			default: // those with a reading sit it out
				feeds[id].outage = err
			}
		}
		h.mu.Unlock()
	}
}

func (f *feed) update(v voucher.Voucher, err error) {
	previous := f.latest.Voucher
	sameState := previous.State() == v.State()
	previous.Now = v.Now
	f.latest, f.err, f.outage = newReading(v), err, nil
	if err == nil && sameState && reflect.DeepEqual(previous, v) && time.Since(f.announced) < heartbeat {
		return
	}
	f.announced = time.Now()
	close(f.changed)
	f.changed = make(chan struct{})
}
