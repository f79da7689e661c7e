package lock

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seckill/seckill/pkg/batch"
)

// Redis is a [Locker] shared by all processes that use the same Redis, 7.0 or
// later. A lock's name is its key, and also the channel that announces its release.
//
// Make one per process: its concurrent callers share round trips and one
// subscription connection, and only one of them at a time asks for a given name.
type Redis struct {
	queues *queues
	nodes  []*node
	voters [][]*node // a lock needs most voters, and a voter needs all its nodes
	poll   time.Duration
}

// Option configures a [Redis].
type Option func(*settings)

type settings struct {
	timeout  time.Duration
	poll     time.Duration
	observer batch.Observer
}

// WithTimeout sets how long Redis may take to answer before it counts as
// unavailable. The default is one second. It also bounds how long a cancelled
// caller waits for the answer to a command that is under way.
func WithTimeout(timeout time.Duration) Option {
	return func(s *settings) { s.timeout = timeout }
}

// WithPollInterval sets the longest pause between a waiter's attempts, which
// matters when a lease expires or an announcement is missed. The default is 100 ms.
func WithPollInterval(interval time.Duration) Option {
	return func(s *settings) { s.poll = max(interval, time.Millisecond) }
}

// WithObserver reports each round trip, and the commands queued for the next.
func WithObserver(observer batch.Observer) Option {
	return func(s *settings) { s.observer = observer }
}

// NewRedis keeps locks in one Redis: a single server, a Sentinel group or a Cluster.
// Set the client's ContextTimeoutEnabled, or a dead connection holds up later
// callers until its own read timeout.
func NewRedis(client redis.UniversalClient, options ...Option) *Redis {
	return NewMajority([]redis.UniversalClient{client}, options...)
}

// NewMajority holds a lock while more than half of several independent servers
// grant it (Redlock). It panics if there is no client.
func NewMajority(clients []redis.UniversalClient, options ...Option) *Redis {
	r := newRedis(clients, options)
	for _, n := range r.nodes {
		r.voters = append(r.voters, []*node{n})
	}
	return r
}

// NewUnanimous holds a lock while all of several independent servers grant it
// (Redisson's multi-lock). Every process must list them in the same order.
// It panics if there is no client.
func NewUnanimous(clients []redis.UniversalClient, options ...Option) *Redis {
	r := newRedis(clients, options)
	r.voters = [][]*node{r.nodes}
	return r
}

func newRedis(clients []redis.UniversalClient, options []Option) *Redis {
	if len(clients) == 0 {
		panic("lock: no Redis client")
	}
	s := settings{timeout: time.Second, poll: 100 * time.Millisecond}
	for _, option := range options {
		option(&s)
	}
	r := &Redis{queues: newQueues(), poll: s.poll}
	for _, client := range clients {
		r.nodes = append(r.nodes, newNode(client, s))
	}
	return r
}

// Lock implements [Locker].
func (r *Redis) Lock(ctx context.Context, name string, options Options) (*Lock, error) {
	return take(ctx, r.queues, name, options, r.acquire)
}

// Close ends the subscriptions; anyone still waiting falls back to polling.
// It releases no lock and leaves the clients open. The error is always nil.
func (r *Redis) Close() error {
	for _, n := range r.nodes {
		n.releases.close()
	}
	return nil
}

func (r *Redis) acquire(ctx context.Context, front *queue, length time.Duration, deadline time.Time) (lease, error) {
	var released chan struct{}
	for {
		lease, err := tryRedsync(ctx, r.voters, front.name, length)
		if !errors.Is(err, ErrTaken) {
			return lease, err
		}
		front.confirmTaken()
		left := time.Until(deadline)
		if left <= 0 {
			return nil, err
		}
		if released == nil {
			released = make(chan struct{}, 1)
			defer r.watch(front.name, released)()
		}
		// The jitter parts contenders that split the votes between them.
		pause := r.poll - rand.N(r.poll/2)
		select {
		case <-released:
		case <-time.After(min(pause, left)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (r *Redis) watch(name string, released chan<- struct{}) (stop func()) {
	for _, n := range r.nodes {
		n.releases.watch(name, released)
	}
	return func() {
		for _, n := range r.nodes {
			n.releases.unwatch(name)
		}
	}
}
