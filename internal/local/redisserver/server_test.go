package redisserver_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
)

func TestRestartKeepsThePortAndLosesTheData(t *testing.T) {
	t.Parallel()
	server, err := redisserver.Start(t.Context(), redisserver.Config{Dir: filepath.Join(t.TempDir(), "with space")})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	require.NoError(t, client.Set(t.Context(), "key", "value", 0).Err())

	require.NoError(t, server.Restart(t.Context()))

	assert.ErrorIs(t, client.Get(t.Context(), "key").Err(), redis.Nil)
}

func TestSentinelsPromoteTheReplica(t *testing.T) {
	t.Parallel()
	group, err := redisserver.StartSentinel(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(group.Stop)

	group.Master.Kill()

	testenv.Await(t, "the replica is the master", func() bool {
		master, err := group.MasterAddr(t.Context())
		return err == nil && master == group.Replica.Addr()
	})
}

func TestClusterServesEverySlot(t *testing.T) {
	t.Parallel()
	cluster, err := redisserver.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs()[:1]})
	defer client.Close()

	for i := range 100 {
		require.NoError(t, client.Set(t.Context(), fmt.Sprint("key-", i), i, 0).Err())
	}

	for _, addr := range cluster.Addrs() {
		node := redis.NewClient(&redis.Options{Addr: addr})
		assert.Positive(t, node.DBSize(t.Context()).Val(), "keys at %s", addr)
		require.NoError(t, node.Close())
	}
}
