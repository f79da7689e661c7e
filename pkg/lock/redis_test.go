package lock_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

// traffic is a batch.Observer that counts round trips, and can hold up the first.
type traffic struct {
	queued, roundTrips atomic.Int64
	gate               chan struct{}
}

func (tr *traffic) Queued(delta int) { tr.queued.Add(int64(delta)) }

func (tr *traffic) Started(ctx context.Context, _ []context.Context) (context.Context, func(error)) {
	if tr.roundTrips.Add(1) == 1 && tr.gate != nil {
		<-tr.gate
	}
	return ctx, func(error) {}
}

func TestLoneCallerPaysTwoRoundTripsAndNoSubscription(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	wire := &wiretap{}
	locker := closing(t, lock.NewRedis(wire.connect(t, server), patient))
	require.NoError(t, tryLock(t.Context(), locker, waiting)) // connects, and loads the script

	before := wire.writes.Load()
	require.NoError(t, tryLock(t.Context(), locker, lock.Options{Wait: patience, Lease: time.Hour, Watchdog: true}))
	assert.EqualValues(t, 2, wire.writes.Load()-before)
	assert.Zero(t, calls(t, connect(t, server), "subscribe"))
}

func TestConcurrentCallersShareARoundTripButNotTheirErrors(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	require.NoError(t, connect(t, server).LPush(t.Context(), "50", "not a lock").Err())
	seen := &traffic{gate: make(chan struct{})}
	locker := newLocker(t, server, lock.WithObserver(seen))

	locks, errs := make([]*lock.Lock, 100), make([]error, 100)
	var callers sync.WaitGroup
	for i := range locks {
		callers.Go(func() { locks[i], errs[i] = locker.Lock(t.Context(), strconv.Itoa(i), once) })
		if i == 0 {
			testenv.Await(t, "the lock's next state", func() bool { return seen.roundTrips.Load() == 1 })
		}
	}
	testenv.Await(t, "the lock's next state", func() bool { return seen.queued.Load() == 99 })
	close(seen.gate)
	callers.Wait()
	assert.LessOrEqual(t, seen.roundTrips.Load(), int64(3), "the first caller, all the others, and one withdrawal")

	for i, held := range locks {
		if i == 50 {
			require.ErrorContains(t, errs[i], "WRONGTYPE")
			continue
		}
		require.NoError(t, errs[i])
		require.NoError(t, held.Unlock())
	}
}

func TestReleaseWakesAWaiter(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client, holder, waiter := connect(t, server), newLocker(t, server), newLocker(t, server, noPolling)
	forever := lock.Options{Wait: time.Hour}
	for round := range 2 {
		before := calls(t, client, "set")
		held := mustLock(t, holder, once)
		result := inBackground(func() error { return tryLock(t.Context(), waiter, forever) })
		// The waiter tries once before it subscribes and once after. Then only the release can wake it.
		testenv.Await(t, "the lock's next state", func() bool { return subscribers(t, client) == 1 && calls(t, client, "set") >= before+3 })
		require.NoError(t, held.Unlock())
		require.NoError(t, receive(t, result), "round %d", round)
		testenv.Await(t, "the lock's next state", func() bool { return subscribers(t, client) == 0 })
	}
}

func TestWaitersForManyNamesShareOneConnection(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client, locker := connect(t, server), newLocker(t, server, noPolling)
	ctx, cancel := context.WithCancel(t.Context())
	var waiters sync.WaitGroup
	for i := range 20 {
		require.NoError(t, client.Set(ctx, strconv.Itoa(i), "someone else", 0).Err())
		waiters.Go(func() {
			_, err := locker.Lock(ctx, strconv.Itoa(i), waiting)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
	testenv.Await(t, "the lock's next state", func() bool { return strings.Contains(client.ClientList(ctx).Val(), " sub=20 ") })
	cancel()
	waiters.Wait()
}

func TestWaitersInOneProcessDoNotStampede(t *testing.T) {
	t.Parallel()
	const crowd = 500
	server := testenv.Redis(t)
	client, locker := connect(t, server), newLocker(t, server, noPolling)
	held := mustLock(t, newLocker(t, server), once)
	var waiters sync.WaitGroup
	for range crowd {
		waiters.Go(func() { assert.NoError(t, tryLock(t.Context(), locker, waiting)) })
	}
	testenv.Await(t, "the lock's next state", func() bool { return subscribers(t, client) == 1 })
	require.NoError(t, held.Unlock())
	waiters.Wait()
	assert.LessOrEqual(t, calls(t, client, "set"), crowd+5, "one SET each, and a few failures by the first")
}

func TestUserWithoutChannelsFallsBackToPolling(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client := connect(t, server)
	require.NoError(t, client.ACLSetUser(t.Context(), "default", "resetchannels").Err())
	held, waiter := mustLock(t, newLocker(t, server), once), newLocker(t, server)
	result := inBackground(func() error { return tryLock(t.Context(), waiter, lock.Options{Wait: time.Hour}) })
	testenv.Await(t, "the lock's next state", func() bool { return calls(t, client, "set") >= 2 })
	require.NoError(t, held.Unlock())
	require.NoError(t, receive(t, result))
}

func TestOnlyTheOwnerReleasesOrExtends(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client, locker := connect(t, server), newLocker(t, server)
	for _, options := range []lock.Options{once, {Lease: time.Second, Watchdog: true}} {
		held := mustLock(t, locker, options)
		require.NoError(t, client.Set(t.Context(), name, "someone else", 0).Err())
		if options.Watchdog {
			receive(t, held.Context().Done())
			require.ErrorIs(t, context.Cause(held.Context()), lock.ErrLost)
		}
		require.ErrorIs(t, held.Unlock(), lock.ErrLost)
		assert.EqualValues(t, -1, client.TTL(t.Context(), name).Val(), "the key must still be there, with no expiry")
		require.NoError(t, client.Del(t.Context(), name).Err())
	}
}

func TestCallerCancelledInFlightStrandsNothing(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	seen := &traffic{gate: make(chan struct{})}
	locker := newLocker(t, server, lock.WithObserver(seen))
	ctx, cancel := context.WithCancel(t.Context())
	result := inBackground(func() error {
		_, err := locker.Lock(ctx, name, once)
		return err
	})
	testenv.Await(t, "the lock's next state", func() bool { return seen.roundTrips.Load() == 1 })
	cancel()
	close(seen.gate)
	require.ErrorIs(t, receive(t, result), context.Canceled)
	assert.False(t, exists(t, connect(t, server)))
}

func TestScriptsSurviveAFlush(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client, locker := connect(t, server), newLocker(t, server)
	for range 2 {
		require.NoError(t, tryLock(t.Context(), locker, once))
		require.NoError(t, client.ScriptFlush(t.Context()).Err())
	}
	assert.Equal(t, 2, calls(t, client, "eval"))
}

// BenchmarkUncontended takes and releases a different lock in each iteration.
func BenchmarkUncontended(b *testing.B) {
	server := testenv.Redis(b)
	client := connect(b, server)
	options := lock.Options{Wait: time.Second, Lease: 5 * time.Second, Watchdog: true}
	for _, callers := range []int{1, 512} {
		b.Run(fmt.Sprintf("callers=%d", callers), func(b *testing.B) {
			locker := newLocker(b, server)
			var next atomic.Int64
			var running sync.WaitGroup
			before := cpuSeconds(b, client)
			b.ReportAllocs()
			for range callers {
				running.Go(func() {
					for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
						held, err := locker.Lock(b.Context(), "user:"+strconv.FormatInt(i, 10), options)
						if err == nil {
							err = held.Unlock()
						}
						if err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			running.Wait()
			b.ReportMetric((cpuSeconds(b, client)-before)*1e9/float64(b.N), "redis-ns/op")
		})
	}
}

func cpuSeconds(b *testing.B, client *redis.Client) float64 {
	info, total := client.InfoMap(b.Context(), "cpu"), 0.0
	for _, item := range []string{"used_cpu_sys", "used_cpu_user"} {
		seconds, err := strconv.ParseFloat(info.Item("CPU", item), 64)
		require.NoError(b, err)
		total += seconds
	}
	return total
}
