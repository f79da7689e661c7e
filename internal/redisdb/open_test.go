package redisdb

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
)

func startRedis(t *testing.T, args ...string) *redisserver.Server {
	server, err := redisserver.Start(t.Context(), redisserver.Config{Dir: t.TempDir(), Args: args})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func open(t *testing.T, url string) redis.UniversalClient {
	client, err := Open(Config{URL: url})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestOpenNamesABadSetting(t *testing.T) {
	addr := startRedis(t).Addr()
	for cause, config := range map[string]Config{
		"a Cluster has only database 0": {URL: "redis+cluster://" + addr + "/3"},
		"must be given together":        {URL: "rediss://" + addr, TLSCert: "client.pem"},
		"missing.pem":                   {URL: "rediss://" + addr, TLSCert: "missing.pem", TLSKey: "key.pem"},
	} {
		_, err := Open(config)
		assert.ErrorContains(t, err, cause)
	}
	open(t, "redis+cluster://"+addr+"/0")
}
