package lock_test

import (
	"context"
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

const (
	name = "door"
	// patience is longer than anything takes on a loaded machine.
	patience = 30 * time.Second
)

var (
	once    = lock.Options{Lease: time.Hour}
	waiting = lock.Options{Lease: time.Hour, Wait: patience}

	patient   = lock.WithTimeout(patience)
	noPolling = lock.WithPollInterval(time.Hour)
)

func TestMain(m *testing.M) {
	logging.Disable()
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(playRole(role, os.Getenv(addrVariable)))
	}
	_ = flag.Set("test.parallel", "8") // these tests wait for leases far more than they compute
	goleak.VerifyTestMain(m)
}

func connect(t testing.TB, server *redisserver.Server) *redis.Client {
	return closing(t, redis.NewClient(&redis.Options{Addr: server.Addr(), ContextTimeoutEnabled: true}))
}

func connectAll(t testing.TB, servers []*redisserver.Server) []redis.UniversalClient {
	var clients []redis.UniversalClient
	for _, server := range servers {
		clients = append(clients, connect(t, server))
	}
	return clients
}

func closing[T interface{ Close() error }](t testing.TB, value T) T {
	t.Cleanup(func() { require.NoError(t, value.Close()) })
	return value
}

// newLocker stands for one process: it shares nothing with other lockers but the server.
func newLocker(t testing.TB, server *redisserver.Server, options ...lock.Option) *lock.Redis {
	return closing(t, lock.NewRedis(connect(t, server), append([]lock.Option{patient}, options...)...))
}

func threeServers(t testing.TB) []*redisserver.Server {
	return []*redisserver.Server{testenv.Redis(t), testenv.Redis(t), testenv.Redis(t)}
}

func mustLock(t testing.TB, locker lock.Locker, options lock.Options) *lock.Lock {
	t.Helper()
	held, err := locker.Lock(t.Context(), name, options)
	require.NoError(t, err)
	return held
}

// tryLock takes and releases the lock, and returns the first error.
func tryLock(ctx context.Context, locker lock.Locker, options lock.Options) error {
	held, err := locker.Lock(ctx, name, options)
	if err != nil {
		return err
	}
	return held.Unlock()
}

func inBackground(run func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- run() }()
	return result
}

func receive[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(patience):
		require.FailNow(t, "nothing was received")
		panic("unreachable")
	}
}

func subscribers(t testing.TB, client redis.UniversalClient) int64 {
	return client.PubSubNumSub(t.Context(), name).Val()[name]
}

func exists(t testing.TB, client redis.UniversalClient) bool {
	n, err := client.Exists(t.Context(), name).Result()
	require.NoError(t, err)
	return n == 1
}

// calls returns how often the server has run a command.
func calls(t testing.TB, client *redis.Client, command string) int {
	stats := client.InfoMap(t.Context(), "commandstats").Item("Commandstats", "cmdstat_"+command)
	count, _, _ := strings.Cut(strings.TrimPrefix(stats, "calls="), ",")
	n, _ := strconv.Atoi(count) // a command that never ran is not listed
	return n
}
