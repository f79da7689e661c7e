package lock_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

// backends each return a function that makes one process's locker.
var backends = map[string]func(t *testing.T) func() lock.Locker{
	"local": func(*testing.T) func() lock.Locker {
		locker := lock.NewLocal()
		return func() lock.Locker { return locker }
	},
	"single": func(t *testing.T) func() lock.Locker {
		server := testenv.Redis(t)
		return func() lock.Locker { return newLocker(t, server) }
	},
	"cluster": func(t *testing.T) func() lock.Locker {
		cluster, err := redisserver.StartCluster(t.Context(), t.TempDir())
		require.NoError(t, err)
		t.Cleanup(cluster.Stop)
		return func() lock.Locker {
			client := closing(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs()}))
			return closing(t, lock.NewRedis(client, patient))
		}
	},
	"majority": func(t *testing.T) func() lock.Locker {
		servers := threeServers(t)
		return func() lock.Locker { return closing(t, lock.NewMajority(connectAll(t, servers), patient)) }
	},
	"unanimous": func(t *testing.T) func() lock.Locker {
		servers := threeServers(t)
		return func() lock.Locker { return closing(t, lock.NewUnanimous(connectAll(t, servers), patient)) }
	},
}

// A promise is checked with two lockers. Each check has its own name, and leaves it unlocked.
type promise func(t *testing.T, name string, ours, theirs lock.Locker)

var promises = map[string]promise{
	"one holder at a time":            oneHolderAtATime,
	"a wait has a limit":              waitHasLimit,
	"a cancelled waiter leaves":       cancelledWaiterLeaves,
	"a cancelled holder unlocks":      cancelledHolderUnlocks,
	"the last unlock releases":        lastUnlockReleases,
	"a lease runs out":                leaseRunsOut,
	"the watchdog outlasts the lease": watchdogOutlastsLease,
}

func TestEveryBackendKeepsThePromises(t *testing.T) {
	t.Parallel()
	for backend, start := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			newProcess := start(t)
			ours, theirs := newProcess(), newProcess()
			for title, check := range promises {
				t.Run(title, func(t *testing.T) {
					t.Parallel()
					check(t, title, ours, theirs)
				})
			}
		})
	}
}

func oneHolderAtATime(t *testing.T, name string, ours, theirs lock.Locker) {
	var inside atomic.Int32
	var callers sync.WaitGroup
	for _, locker := range []lock.Locker{ours, ours, ours, theirs, theirs, theirs} {
		callers.Go(func() {
			for range 10 {
				held, err := locker.Lock(t.Context(), name, waiting)
				if !assert.NoError(t, err) {
					return
				}
				assert.EqualValues(t, 1, inside.Add(1))
				time.Sleep(time.Millisecond) // the guarded work
				inside.Add(-1)
				assert.NoError(t, held.Unlock())
			}
		})
	}
	callers.Wait()
}

func waitHasLimit(t *testing.T, name string, ours, theirs lock.Locker) {
	held, err := ours.Lock(t.Context(), name, once)
	require.NoError(t, err)
	for _, locker := range []lock.Locker{ours, theirs} {
		for _, wait := range []time.Duration{0, 50 * time.Millisecond} {
			start := time.Now()
			_, err = locker.Lock(t.Context(), name, lock.Options{Wait: wait})
			require.ErrorIs(t, err, lock.ErrTaken)
			assert.GreaterOrEqual(t, time.Since(start), wait)
		}
	}
	require.NoError(t, held.Unlock())
}

func cancelledWaiterLeaves(t *testing.T, name string, ours, theirs lock.Locker) {
	held, err := ours.Lock(t.Context(), name, once)
	require.NoError(t, err)
	for _, locker := range []lock.Locker{ours, theirs} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err = locker.Lock(ctx, name, waiting)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	require.NoError(t, held.Unlock())
	requireFree(t, name, ours, theirs)
}

func cancelledHolderUnlocks(t *testing.T, name string, ours, theirs lock.Locker) {
	ctx, cancel := context.WithCancel(t.Context())
	held, err := ours.Lock(ctx, name, once)
	cancel()
	require.NoError(t, err)
	require.ErrorIs(t, held.Context().Err(), context.Canceled)
	require.NoError(t, held.Unlock())
	requireFree(t, name, ours, theirs)
}

func lastUnlockReleases(t *testing.T, name string, ours, theirs lock.Locker) {
	first, err := ours.Lock(t.Context(), name, once)
	require.NoError(t, err)
	other, err := ours.Lock(first.Context(), name+" too", once)
	require.NoError(t, err)
	second, err := ours.Lock(other.Context(), name, once)
	require.NoError(t, err)

	require.NoError(t, first.Unlock())
	require.ErrorIs(t, first.Unlock(), lock.ErrLost, "one entry cannot be left twice")
	require.NoError(t, second.Context().Err())
	_, err = theirs.Lock(t.Context(), name, once)
	require.ErrorIs(t, err, lock.ErrTaken)

	require.NoError(t, other.Unlock())
	require.NoError(t, second.Unlock())
	require.Error(t, first.Context().Err())

	next, err := theirs.Lock(t.Context(), name, waiting)
	require.NoError(t, err)
	_, err = ours.Lock(context.WithoutCancel(first.Context()), name, once)
	require.ErrorIs(t, err, lock.ErrTaken, "a former holder's context is no key")
	require.NoError(t, next.Unlock())
}

func leaseRunsOut(t *testing.T, name string, ours, theirs lock.Locker) {
	slow, err := ours.Lock(t.Context(), name, lock.Options{Lease: time.Second})
	require.NoError(t, err)
	detached := context.WithoutCancel(slow.Context())
	inner, err := ours.Lock(detached, name, once)
	require.NoError(t, err)

	next, err := ours.Lock(t.Context(), name, waiting)
	require.NoError(t, err)
	require.ErrorIs(t, context.Cause(slow.Context()), lock.ErrLost)
	require.ErrorIs(t, context.Cause(inner.Context()), lock.ErrLost)
	_, err = ours.Lock(detached, name, once)
	require.ErrorIs(t, err, lock.ErrLost)

	require.ErrorIs(t, inner.Unlock(), lock.ErrLost)
	require.ErrorIs(t, slow.Unlock(), lock.ErrLost)
	_, err = theirs.Lock(t.Context(), name, once)
	require.ErrorIs(t, err, lock.ErrTaken, "the slow holder released its successor's lock")
	require.NoError(t, next.Unlock())
}

func watchdogOutlastsLease(t *testing.T, name string, ours, theirs lock.Locker) {
	const lease = 1500 * time.Millisecond
	held, err := ours.Lock(t.Context(), name, lock.Options{Lease: lease, Watchdog: true})
	require.NoError(t, err)
	_, err = theirs.Lock(t.Context(), name, lock.Options{Wait: lease * 3 / 2})
	require.ErrorIs(t, err, lock.ErrTaken)
	require.NoError(t, held.Context().Err())
	require.NoError(t, held.Unlock())
}

func requireFree(t *testing.T, name string, lockers ...lock.Locker) {
	t.Helper()
	for _, locker := range lockers {
		held, err := locker.Lock(t.Context(), name, waiting)
		require.NoError(t, err)
		require.NoError(t, held.Unlock())
	}
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		options lock.Options
		want    string
	}{
		{"", once, "the name must have 1 to 1024 bytes, not 0"},
		{strings.Repeat("x", 1025), once, "not 1025"},
		{name, lock.Options{Wait: -time.Second}, "the wait must not be negative"},
		{name, lock.Options{Lease: 5}, "the lease must be at least 10ms, not 5ns"},
	} {
		_, err := lock.NewLocal().Lock(t.Context(), c.name, c.options)
		require.ErrorContains(t, err, c.want)
	}
	assert.PanicsWithValue(t, "lock: no Redis client", func() { lock.NewMajority(nil) })
}
