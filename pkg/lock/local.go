package lock

import (
	"context"
	"time"
)

// Local is a [Locker] within one process. Other processes do not see its locks,
// so it excludes nobody once a service has a second replica.
type Local struct {
	queues *queues
}

// NewLocal returns a Local with no lock taken.
func NewLocal() *Local {
	return &Local{queues: newQueues()}
}

// Lock implements [Locker].
func (l *Local) Lock(ctx context.Context, name string, options Options) (*Lock, error) {
	return take(ctx, l.queues, name, options, grantLocally)
}

// grantLocally asks nobody: to be at the front of the queue is to have the lock.
func grantLocally(_ context.Context, _ *queue, length time.Duration, _ time.Time) (lease, error) {
	return &localLease{length: length, start: time.Now()}, nil
}

type localLease struct {
	start  time.Time
	length time.Duration
}

func (l *localLease) end() time.Time { return l.start.Add(l.length) }

func (l *localLease) extend(context.Context) error {
	l.start = time.Now()
	return nil
}

func (*localLease) release(context.Context) error { return nil }
