package redisdb

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPoolIsCounted(t *testing.T) {
	client := open(t, startRedis(t).URL())
	require.NoError(t, NewPipeline(client, "test").Run(t.Context(), redis.NewStatusCmd(t.Context(), "ping")))
	subscription := client.Subscribe(t.Context(), "channel")
	defer subscription.Close()
	_, err := subscription.Receive(t.Context())
	require.NoError(t, err)

	info, err := client.Info(t.Context(), "clients").Result()
	require.NoError(t, err)
	require.Contains(t, info, "connected_clients:3\r")
	assert.EqualValues(t, 3, sumPools(client).connections)
}
