// Package userlock takes the lock that keeps one user's purchases in line.
// A lock that is lost does not stop its purchase, since the ledger keeps that safe.
//
// One redsync.Mutex covers a batch. Its connection sets one key for each user, the same key that a single lock takes.
// On a Cluster each key has its own script, all in one pipeline.
package userlock

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seckill/seckill/internal/telemetry"
	"github.com/seckill/seckill/pkg/lock"
	"github.com/seckill/seckill/pkg/reason"
)

const keyPrefix = "seckill:lock:user:"

var (
	waits = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "seckill_lock_wait_seconds", Help: "Time spent asking for a user's lock.",
		Buckets: telemetry.LatencyBuckets})
	losses = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_lock_losses_total", Help: "Users' locks that were gone before their purchase ended."})

	errInProgress = reason.PurchaseInProgress.Errorf(
		"another purchase of this user is still in progress; repeat the same request")
)

// Locks implements order.Locks.
type Locks struct {
	locker  lock.Locker
	options lock.Options
	// tryAll takes those of the distinct keys that are free.
	tryAll func(ctx context.Context, keys []string) (granted []bool, release func())
	// inUse is read-locked for as long as a lock is held.
	inUse sync.RWMutex
}

// Local returns Locks within this process.
func Local(locker *lock.Local, options lock.Options) *Locks {
	return &Locks{locker: locker, options: options, tryAll: func(ctx context.Context, keys []string) ([]bool, func()) {
		granted, held := make([]bool, len(keys)), []*lock.Lock{}
		for i, key := range keys {
			if l, err := locker.Lock(ctx, key, lock.Options{Lease: options.Lease}); err == nil {
				granted[i], held = true, append(held, l)
			}
		}
		return granted, func() {
			for _, l := range held {
				release(l)
			}
		}
	}}
}

// TryLock implements order.Locks.
func (l *Locks) TryLock(ctx context.Context, userIDs []string) (granted []bool, unlock func()) {
	if len(userIDs) == 0 {
		return nil, func() {}
	}
	began, seen := time.Now(), make(map[string]bool, len(userIDs))
	keys, askers := make([]string, 0, len(userIDs)), make([]int, 0, len(userIDs))
	for i, userID := range userIDs {
		if !seen[userID] {
			seen[userID], keys, askers = true, append(keys, keyPrefix+userID), append(askers, i)
		}
	}
	taken, release := l.tryAll(ctx, keys)
	granted, waited := make([]bool, len(userIDs)), time.Since(began).Seconds()
	for k, asker := range askers {
		granted[asker] = taken[k]
		if taken[k] {
			waits.Observe(waited)
		}
	}
	return granted, l.inBackground(release)
}

// Lock implements order.Locks. It waits briefly, so that a double click gets the real answer.
func (l *Locks) Lock(ctx context.Context, userID string) (unlock func(), err error) {
	defer func(began time.Time) { waits.Observe(time.Since(began).Seconds()) }(time.Now())
	// The locker would keep a caller who has left until Redis has answered.
	locks, failures := make(chan *lock.Lock), make(chan error, 1)
	go func() {
		held, err := l.locker.Lock(ctx, keyPrefix+userID, l.options)
		if err != nil {
			failures <- err
			return
		}
		select {
		case locks <- held:
		case <-ctx.Done():
			release(held)
		}
	}()
	select {
	case held := <-locks:
		return l.inBackground(func() { release(held) }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case err = <-failures:
	}
	switch {
	case errors.Is(err, lock.ErrTaken):
		return nil, errInProgress
	case errors.Is(err, lock.ErrUnavailable):
		return nil, reason.Outage("Redis", err)
	}
	return nil, err
}

// Close waits until every lock has been released, so that no user sits out a lease.
func (l *Locks) Close() { l.inUse.Lock() }

// inBackground keeps a silent Redis from holding up the reply to a purchase that has committed.
func (l *Locks) inBackground(release func()) (unlock func()) {
	l.inUse.RLock()
	return func() {
		go func() {
			defer l.inUse.RUnlock()
			release()
		}()
	}
}

func release(held *lock.Lock) {
	if errors.Is(held.Unlock(), lock.ErrLost) {
		losses.Inc()
	}
}
