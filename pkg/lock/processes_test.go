package lock_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

// With these set, the test binary plays one of the roles instead of running tests.
const (
	roleVariable = "LOCK_TEST_ROLE"
	addrVariable = "LOCK_TEST_REDIS"
)

const counters, countsEach = 3, 100

var roles = map[string]func(context.Context, *redis.Client, lock.Locker) error{
	// count adds to a number by reading and then writing it, which loses counts without a lock.
	"count": func(ctx context.Context, client *redis.Client, locker lock.Locker) error {
		if err := client.BLPop(ctx, patience, "start").Err(); err != nil {
			return err
		}
		for range countsEach {
			held, err := locker.Lock(ctx, name, waiting)
			if err != nil {
				return err
			}
			n, err := client.Get(ctx, "count").Int()
			if err := errors.Join(err, client.Set(ctx, "count", n+1, 0).Err(), held.Unlock()); err != nil {
				return err
			}
		}
		return nil
	},
	// hold keeps the lock until it is lost, and succeeds if it is told so.
	"hold": func(ctx context.Context, client *redis.Client, locker lock.Locker) error {
		held, err := locker.Lock(ctx, name, lock.Options{Lease: time.Second, Watchdog: true})
		if err != nil {
			return err
		}
		if err := client.LPush(ctx, "holding", 1).Err(); err != nil {
			return err
		}
		<-held.Context().Done()
		if cause, err := context.Cause(held.Context()), held.Unlock(); !errors.Is(cause, lock.ErrLost) || !errors.Is(err, lock.ErrLost) {
			return fmt.Errorf("the context ended with %w, and Unlock with %w", cause, err)
		}
		return nil
	},
}

func playRole(role, addr string) int {
	client := redis.NewClient(&redis.Options{Addr: addr})
	if err := roles[role](context.Background(), client, lock.NewRedis(client, patient)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func startRole(t *testing.T, role string, server *redisserver.Server) *process.Process {
	self, err := os.Executable()
	require.NoError(t, err)
	child, err := process.Start(process.Config{
		Path: self,
		Env:  []string{roleVariable + "=" + role, addrVariable + "=" + server.Addr(), "GORACE=atexit_sleep_ms=0"},
		Log:  filepath.Join(t.TempDir(), "log"),
	})
	require.NoError(t, err)
	t.Cleanup(child.Kill)
	return child
}

func TestProcessesExcludeEachOther(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	client := connect(t, server)
	require.NoError(t, client.Set(t.Context(), "count", 0, 0).Err())
	var children []*process.Process
	for range counters {
		children = append(children, startRole(t, "count", server))
	}
	testenv.Await(t, "the lock's next state", func() bool {
		return client.InfoMap(t.Context(), "clients").Item("Clients", "blocked_clients") == strconv.Itoa(counters)
	})
	require.NoError(t, client.LPush(t.Context(), "start", make([]string, counters)).Err())
	for _, child := range children {
		require.NoError(t, child.Err())
	}
	count, err := client.Get(t.Context(), "count").Int()
	require.NoError(t, err)
	assert.Equal(t, counters*countsEach, count)
}

func startHolder(t *testing.T, server *redisserver.Server) *process.Process {
	holder := startRole(t, "hold", server)
	require.NoError(t, connect(t, server).BLPop(t.Context(), patience, "holding").Err())
	require.ErrorIs(t, tryLock(t.Context(), newLocker(t, server), once), lock.ErrTaken)
	return holder
}

func TestKilledHoldersLockExpires(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	startHolder(t, server).Kill()
	require.NoError(t, tryLock(t.Context(), newLocker(t, server), waiting))
}

func TestHolderStoppedPastItsLeaseIsToldAndReleasesNothing(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	stopped := startHolder(t, server)
	require.NoError(t, stopped.Signal(syscall.SIGSTOP))
	next := mustLock(t, newLocker(t, server), waiting)

	require.NoError(t, stopped.Signal(syscall.SIGCONT))
	receive(t, stopped.Done())
	require.NoError(t, stopped.Err())
	require.NoError(t, next.Unlock())
}
