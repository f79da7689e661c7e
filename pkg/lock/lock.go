// Package lock provides named locks with a lease: across processes on Redis
// (through redsync), or within one process.
//
// A lock is reentrant, can be waited for, can renew itself, and cancels its
// holder's context when it is lost. It cannot stop a holder that was paused past
// its lease from carrying on, so whatever must never happen twice also needs a
// guard where the data is, such as a unique key.
//
// A name is the Redis key, and the channel that announces its release. It has 1 to 1,024 bytes. A lease is at least 10
// ms. The watchdog renews every tenth of the lease while Redis does not answer. From Unlock, ErrLost can be a false
// alarm: if a reply is lost, the resent release finds the key gone.
//
// Waiting. A process's callers queue by name, first come first served, and only the first asks Redis. It is woken by
// the release's PUBLISH, on the process's one subscription connection, and polls in case the lease expires or a
// message is missed. Between processes there is no order.
//
// Reentrancy. The holder is whoever has held.Context(). A Lock call with that context enters again at once, and the
// last Unlock releases. Goroutines that share the context share the lock. The context ends at the last Unlock.
//
// Cancellation. Commands run detached from the caller's context. A caller cancelled in flight waits for Redis's
// answer, at most the timeout, and gives the lock back. If Redis cannot be reached for that, the lease frees it.
//
// Cost. An uncontended lock is two round trips, SET NX and a release script, with no subscription and no goroutine
// while it is held. Concurrent callers share a pipeline, one for each master of a Cluster.
package lock

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// The ways in which locking fails. Match them with [errors.Is].
var (
	// ErrTaken means that someone else still had the lock when the wait ended.
	ErrTaken = errors.New("lock: taken")
	// ErrUnavailable means that Redis gave no answer, so the lock's state is unknown.
	ErrUnavailable = errors.New("lock: Redis is unavailable")
	// ErrLost means that the lease ran out, or that Redis no longer names the holder.
	ErrLost = errors.New("lock: no longer held")
)

// Limits and defaults of a call to [Locker.Lock].
const (
	MaxNameBytes = 1024
	MinLease     = 10 * time.Millisecond
	DefaultLease = 10 * time.Second
)

// Options say how a lock is taken and kept.
type Options struct {
	// Wait is how long to wait for a taken lock. Zero tries once.
	Wait time.Duration
	// Lease is how long the lock lasts unless it is renewed. Zero means [DefaultLease].
	Lease time.Duration
	// Watchdog renews the lease each time a third of it has passed, until Unlock.
	Watchdog bool
}

// Locker hands out locks. [Redis] and [Local] implement it.
type Locker interface {
	// Lock takes the named lock, which the caller must then unlock. It fails with
	// [ErrTaken], [ErrUnavailable] or the cause of ctx's end.
	//
	// If ctx comes from the [Lock.Context] of the same lock, Lock enters it again at
	// once, on the terms of the first call, or fails with [ErrLost].
	Lock(ctx context.Context, name string, options Options) (*Lock, error)
}

// Lock is one entry into a held lock.
type Lock struct {
	holder   *holder
	ctx      context.Context
	unlocked atomic.Bool
}

// Context returns the context for the work that the lock guards. It ends with
// the context given to [Locker.Lock], at the last Unlock, or, with the cause
// [ErrLost], when the lock is lost. Whoever is handed it counts as the holder.
func (l *Lock) Context() context.Context { return l.ctx }

// Unlock leaves the lock, and releases it if this was the last entry. It works
// after the caller's context has ended, and takes a bounded time.
//
// It returns [ErrLost] if the lock was no longer held. After [ErrUnavailable],
// the lock may stay taken until its lease ends.
func (l *Lock) Unlock() error {
	if l.unlocked.Swap(true) {
		return fmt.Errorf("%w: unlocked twice", ErrLost)
	}
	return l.holder.leave()
}

// acquireFunc gets a lease for the caller at the front of a name's queue.
type acquireFunc func(ctx context.Context, front *queue, length time.Duration, deadline time.Time) (lease, error)

// take is the part of [Locker.Lock] that does not depend on where leases are kept.
func take(ctx context.Context, queues *queues, name string, options Options, acquire acquireFunc) (*Lock, error) {
	if options.Lease == 0 {
		options.Lease = DefaultLease
	}
	if err := validate(name, options); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if holder := holderIn(ctx, queues, name); holder != nil {
		if lock, err := holder.reenter(ctx); !errors.Is(err, errReleased) {
			return lock, err
		}
	}

	deadline := time.Now().Add(options.Wait)
	front, err := queues.enter(ctx, name, deadline)
	if err != nil {
		return nil, err
	}
	lease, err := acquire(ctx, front, options.Lease, deadline)
	if errors.Is(err, ErrUnavailable) {
		front.fail(err)
		return nil, err
	}
	if err != nil {
		front.leave()
		return nil, err
	}
	front.confirmTaken()

	lock := hold(ctx, front, lease, options)
	if ctx.Err() != nil {
		_ = lock.Unlock() // the caller left while Redis was answering
		return nil, context.Cause(ctx)
	}
	return lock, nil
}

func validate(name string, options Options) error {
	switch {
	case name == "" || len(name) > MaxNameBytes:
		return fmt.Errorf("lock: the name must have 1 to %d bytes, not %d", MaxNameBytes, len(name))
	case options.Wait < 0:
		return fmt.Errorf("lock: the wait must not be negative, but is %v", options.Wait)
	case options.Lease < MinLease:
		return fmt.Errorf("lock: the lease must be at least %v, not %v", MinLease, options.Lease)
	}
	return nil
}
