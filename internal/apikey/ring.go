package apikey

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/together"
	"github.com/seckill/seckill/pkg/reason"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	// refreshGap is all that a flood of wrong keys can cost: one reading in this time.
	refreshGap  = 100 * time.Millisecond
	readTimeout = time.Second
	maxWaiters  = 1000 // anyone can make up a key that waits
)

var (
	errUnknown = reason.Unauthenticated.Errorf("this key is not known; check that it was copied whole")
	errRevoked = reason.Unauthenticated.Errorf("this key has been revoked")
	errExpired = reason.Unauthenticated.Errorf("this key has expired")
	errCrowded = &reason.Error{Reason: reason.Overloaded, Message: "too many unknown keys are being looked up", RetryAfter: time.Second}
)

// Holder is what a replica keeps of a key.
type Holder struct {
	// Actor names the key in events and logs.
	Actor  string
	ShopID int64
	// Expiry is in Unix microseconds, or 0.
	Expiry  int64
	Role    voucherv1.KeyRole
	revoked bool
}

// Ring has every key in memory, so that a call costs no lookup and outlives the keys' source.
type Ring struct {
	changes Changes
	refresh together.Read[struct{}, struct{}]
	waiters *semaphore.Weighted

	mu      sync.RWMutex
	holders map[Digest]Holder
	version int64
}

// NewRing returns an empty Ring.
func NewRing(changes Changes) *Ring {
	r := &Ring{changes: changes, waiters: semaphore.NewWeighted(maxWaiters), holders: map[Digest]Holder{}}
	pace := rate.NewLimiter(rate.Every(refreshGap), 1)
	r.refresh = together.Identical("key_refresh", func(ctx context.Context, none struct{}) (struct{}, error) {
		if err := pace.Wait(ctx); err != nil {
			return none, err
		}
		return none, r.catchUp(ctx, changes, true)
	})
	return r
}

// Load takes the keys from a copy of its source, or from the source itself.
func (r *Ring) Load(ctx context.Context, changes Changes) error { return r.catchUp(ctx, changes, true) }

// Follow reads the changes regularly, until ctx ends. While it cannot, the keys stay as they are.
func (r *Ring) Follow(ctx context.Context, interval time.Duration) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_ = r.catchUp(ctx, r.changes, false) // calls and jobs report that outage
		}
	}
}

func (r *Ring) catchUp(ctx context.Context, changes Changes, fresh bool) error {
	for {
		bounded, cancel := context.WithTimeout(ctx, readTimeout)
		keys, err := changes(bounded, r.Version(), fresh)
		cancel()
		if err != nil {
			return err
		}
		r.add(keys)
		if len(keys) < PageSize {
			return nil
		}
	}
}

func (r *Ring) add(keys []Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, k := range keys {
		if k.Version <= r.version { // a slower reading must not bring a revoked key back
			continue
		}
		h := Holder{Actor: fmt.Sprintf("keys[%d] %s", k.ID, k.Name), ShopID: k.ShopID, Role: k.Role, revoked: !k.RevokeTime.IsZero()}
		if !k.ExpireTime.IsZero() {
			h.Expiry = k.ExpireTime.UnixMicro()
		}
		r.holders[k.Digest], r.version = h, k.Version
	}
}

// Version returns the last that it has seen.
func (r *Ring) Version() int64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.version
}

// Find returns the holder of a key that works. An unknown key may be new, so it waits for a refresh.
func (r *Ring) Find(ctx context.Context, secret string) (Holder, error) {
	digest := DigestOf(secret)
	h, known := r.lookUp(digest)
	if !known {
		if !r.waiters.TryAcquire(1) {
			return Holder{}, errCrowded
		}
		defer r.waiters.Release(1)
		if _, err := r.refresh(ctx, struct{}{}); err != nil {
			return Holder{}, reason.Outage("the list of keys", err)
		}
		h, known = r.lookUp(digest)
	}
	switch {
	case !known:
		return Holder{}, errUnknown
	case h.revoked:
		return Holder{}, errRevoked
	case h.Expiry != 0 && time.Now().UnixMicro() >= h.Expiry:
		return Holder{}, errExpired
	}
	return h, nil
}

func (r *Ring) lookUp(digest Digest) (h Holder, known bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	h, known = r.holders[digest]
	return h, known
}
