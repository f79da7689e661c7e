package lock_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

// wiretap counts a client's writes, and can lose the next reply after Redis has sent it.
type wiretap struct {
	writes    atomic.Int64
	loseReply atomic.Bool
	noResend  bool
}

func (w *wiretap) connect(t *testing.T, server *redisserver.Server) *redis.Client {
	options := &redis.Options{Addr: server.Addr(), Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return tappedConn{conn, w}, err
	}}
	if w.noResend {
		options.MaxRetries = -1
	}
	return closing(t, redis.NewClient(options))
}

type tappedConn struct {
	net.Conn
	tap *wiretap
}

func (c tappedConn) Write(p []byte) (int, error) {
	c.tap.writes.Add(1)
	return c.Conn.Write(p)
}

func (c tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && c.tap.loseReply.Swap(false) {
		return 0, errors.Join(io.EOF, c.Close())
	}
	return n, err
}

func TestLostReply(t *testing.T) {
	t.Parallel()
	loseAcquireReply := func(t *testing.T, wire *wiretap) (*redis.Client, error) {
		server := testenv.Redis(t)
		locker := closing(t, lock.NewRedis(wire.connect(t, server), patient))
		require.NoError(t, tryLock(t.Context(), locker, once))
		wire.loseReply.Store(true)
		return connect(t, server), tryLock(t.Context(), locker, once)
	}
	t.Run("a resent command finds its own lock", func(t *testing.T) {
		client, err := loseAcquireReply(t, &wiretap{})
		require.NoError(t, err)
		assert.Equal(t, 3, calls(t, client, "set"))
	})
	t.Run("without a resend the lock is withdrawn", func(t *testing.T) {
		client, err := loseAcquireReply(t, &wiretap{noResend: true})
		require.ErrorIs(t, err, lock.ErrUnavailable)
		testenv.Await(t, "the lock's next state", func() bool { return !exists(t, client) })
	})
}

var outages = map[string]func(*testing.T, *redisserver.Server){
	"refusing": func(_ *testing.T, server *redisserver.Server) { server.Kill() },
	"silent":   stall,
}

func stall(t *testing.T, server *redisserver.Server) {
	require.NoError(t, server.Signal(syscall.SIGSTOP))
	t.Cleanup(server.Kill)
}

func TestOutageIsNotTaken(t *testing.T) {
	t.Parallel()
	for kind, begin := range outages {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := testenv.Redis(t)
			locker := closing(t, lock.NewRedis(connect(t, server)))
			begin(t, server)
			// One after another, these would take far longer than the test's patience.
			results := make(chan error, 200)
			for i := range cap(results) {
				go func() { results <- tryLock(t.Context(), locker, lock.Options{Wait: time.Duration(i%2) * time.Hour}) }()
			}
			testenv.Await(t, "the lock's next state", func() bool { return len(results) == cap(results) })
			for range cap(results) {
				err := <-results
				require.ErrorIs(t, err, lock.ErrUnavailable)
				require.NotErrorIs(t, err, context.DeadlineExceeded)
			}
		})
	}
}

func TestHolderHearsOfAnOutageAndLockingResumesAfterIt(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	locker := closing(t, lock.NewRedis(connect(t, server)))
	renewed := mustLock(t, locker, lock.Options{Lease: time.Second, Watchdog: true})
	long, err := locker.Lock(t.Context(), "long", once)
	require.NoError(t, err)

	server.Kill()
	require.ErrorIs(t, long.Unlock(), lock.ErrUnavailable)
	receive(t, renewed.Context().Done())
	require.ErrorIs(t, context.Cause(renewed.Context()), lock.ErrLost)

	require.NoError(t, server.Restart(t.Context()))
	testenv.Await(t, "the lock's next state", func() bool { return tryLock(t.Context(), locker, once) == nil })
	require.ErrorIs(t, renewed.Unlock(), lock.ErrLost)
}

func TestMajorityOutlivesOneNodeOfThree(t *testing.T) {
	t.Parallel()
	for kind, begin := range outages {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			servers := threeServers(t)
			clients := connectAll(t, servers)
			ours, theirs := closing(t, lock.NewMajority(clients)), closing(t, lock.NewMajority(connectAll(t, servers)))
			held := mustLock(t, ours, once)
			for _, client := range clients {
				testenv.Await(t, "the lock's next state", func() bool { return exists(t, client) })
			}

			begin(t, servers[0])
			require.ErrorIs(t, tryLock(t.Context(), theirs, once), lock.ErrTaken)
			require.NoError(t, held.Unlock())
			require.NoError(t, tryLock(t.Context(), theirs, once))

			begin(t, servers[1])
			require.ErrorIs(t, tryLock(t.Context(), ours, once), lock.ErrUnavailable)
			// The failed attempt gives its one vote back.
			testenv.Await(t, "the lock's next state", func() bool { return !exists(t, clients[2]) })
		})
	}
}

func TestUnanimousNeedsEveryNode(t *testing.T) {
	t.Parallel()
	servers := threeServers(t)
	clients := connectAll(t, servers)
	locker := closing(t, lock.NewUnanimous(clients))

	require.NoError(t, clients[2].Set(t.Context(), name, "someone else", 0).Err())
	require.ErrorIs(t, tryLock(t.Context(), locker, once), lock.ErrTaken)
	assert.False(t, exists(t, clients[0]) || exists(t, clients[1]))
	assert.Zero(t, calls(t, connect(t, servers[0]), "publish"), "a withdrawal would wake its own waiter")

	servers[2].Kill()
	require.ErrorIs(t, tryLock(t.Context(), locker, once), lock.ErrUnavailable)
	assert.False(t, exists(t, clients[0]) || exists(t, clients[1]))
}

func TestSilentShardHoldsUpOnlyItsOwnKeys(t *testing.T) {
	t.Parallel()
	cluster, err := redisserver.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	client := closing(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), ReadTimeout: time.Hour}))
	seen := &traffic{}
	locker := closing(t, lock.NewRedis(client, lock.WithTimeout(time.Hour), lock.WithObserver(seen)))
	keyOn := map[string]string{}
	for i := 0; len(keyOn) < len(cluster.Nodes); i++ {
		master, err := client.MasterForKey(t.Context(), strconv.Itoa(i))
		require.NoError(t, err)
		keyOn[master.Options().Addr] = strconv.Itoa(i)
	}
	use := func(node *redisserver.Server) error {
		held, err := locker.Lock(t.Context(), keyOn[node.Addr()], once)
		if err != nil {
			return err
		}
		return held.Unlock()
	}
	silent, healthy := cluster.Nodes[0], cluster.Nodes[1]
	require.NoError(t, use(healthy))

	require.NoError(t, silent.Signal(syscall.SIGSTOP))
	before := seen.roundTrips.Load()
	stuck := inBackground(func() error { return use(silent) })
	testenv.Await(t, "the lock's next state", func() bool { return seen.roundTrips.Load() > before })
	require.NoError(t, receive(t, inBackground(func() error { return use(healthy) })))
	require.NoError(t, silent.Signal(syscall.SIGCONT))
	require.NoError(t, receive(t, stuck))
}

func TestLockFollowsASentinelFailover(t *testing.T) {
	t.Parallel()
	group, err := redisserver.StartSentinel(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(group.Stop)
	locker := closing(t, lock.NewRedis(closing(t, redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: redisserver.MasterName, SentinelAddrs: group.Addrs(), ContextTimeoutEnabled: true,
	}))))
	held, replica := mustLock(t, locker, once), connect(t, group.Replica)
	testenv.Await(t, "the lock's next state", func() bool { return exists(t, replica) })

	group.Master.Kill()
	testenv.Await(t, "the lock's next state", func() bool {
		probe, err := locker.Lock(t.Context(), "probe", lock.Options{Lease: time.Second})
		return err == nil && probe.Unlock() == nil
	})
	require.NoError(t, held.Unlock())
	assert.False(t, exists(t, replica))
}
