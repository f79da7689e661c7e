package userlock

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/process"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/redisdb"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/lock"
)

// shardsBehindOneAddress returns a plain client of a Cluster whose one node has every slot.
func shardsBehindOneAddress(t *testing.T) redis.UniversalClient {
	busPort, err := process.FreePort()
	require.NoError(t, err)
	server, err := redisserver.Start(t.Context(), redisserver.Config{
		Dir: t.TempDir(), Args: []string{"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(busPort)},
	})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := redisdb.Open(redisdb.Config{URL: server.URL()})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	require.NoError(t, client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	testenv.Await(t, "the Cluster is ready", func() bool {
		return strings.Contains(client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	})
	return client
}

func TestABatchIsLockedOnShardsBehindOneAddress(t *testing.T) {
	client := shardsBehindOneAddress(t)
	locker := lock.NewRedis(client)
	defer locker.Close()
	locks := Redsync(client, locker, lock.Options{Lease: time.Hour})

	granted, unlockFirst := locks.TryLock(t.Context(), []string{"ann", "bob"})
	assert.Equal(t, []bool{true, true}, granted)
	granted, unlockSecond := locks.TryLock(t.Context(), []string{"cat", "bob", "dan"})
	assert.Equal(t, []bool{true, false, true}, granted)
	unlockFirst()
	unlockSecond()
	locks.Close()

	assert.Empty(t, client.Keys(t.Context(), "*").Val())
	assert.Regexp(t, `errorstat_CROSSSLOT:count=1\s`, client.Info(t.Context(), "errorstats").Val(), "only the first batch finds out")
}
