package lock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
)

// redsyncLease is a redsync.Mutex, which picks the owner's token, counts the
// votes and works out how long the lease can be trusted.
type redsyncLease struct {
	mutex   *redsync.Mutex
	ballots []ballot
}

// failFast keeps a silent minority from slowing every call.
var failFast = redsync.WithFailFast(true)

// tryRedsync makes one attempt at the lock.
func tryRedsync(ctx context.Context, voters [][]*node, name string, length time.Duration) (lease, error) {
	l := &redsyncLease{ballots: make([]ballot, len(voters))}
	pools := make([]redsyncredis.Pool, len(voters))
	for i, nodes := range voters {
		l.ballots[i].nodes = nodes
		pools[i] = &l.ballots[i]
	}
	l.mutex = redsync.New(pools...).NewMutex(name, redsync.WithExpiry(length), failFast)
	if err := l.mutex.TryLockContext(context.WithoutCancel(ctx)); err != nil {
		return nil, l.explain(err, ErrTaken)
	}
	return l, nil
}

func (l *redsyncLease) end() time.Time { return l.mutex.Until() }

func (l *redsyncLease) extend(ctx context.Context) error {
	if ok, err := l.mutex.ExtendContext(ctx); !ok {
		return l.explain(err, ErrLost)
	}
	return nil
}

func (l *redsyncLease) release(ctx context.Context) error {
	for i := range l.ballots {
		l.ballots[i].won.Store(true)
	}
	if ok, err := l.mutex.UnlockContext(ctx); !ok {
		return l.explain(err, ErrLost)
	}
	return nil
}

// explain returns refusal if a majority of the voters answered, and ErrUnavailable if not.
func (l *redsyncLease) explain(err, refusal error) error {
	if errors.Is(err, redsync.ErrFailed) {
		return fmt.Errorf("%w: its answer took longer than the lease", ErrUnavailable)
	}
	if answered := len(l.ballots) - countFailures(err); answered <= len(l.ballots)/2 {
		failure, _ := errors.AsType[*redsync.RedisError](err)
		// Not wrapped: Redis's timeout must not pass for the caller's own deadline.
		return fmt.Errorf("%w: %s", ErrUnavailable, failure.Err.Error())
	}
	return refusal
}

// countFailures counts the voters that gave no answer in one of redsync's joined errors.
func countFailures(err error) int {
	failures := 0
	switch err := err.(type) { //nolint:errorlint // errors.As would stop at the first
	case *redsync.RedisError:
		failures++
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			failures += countFailures(part)
		}
	}
	return failures
}
