package redisdb

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/local/redisserver"
)

func captureLog(t *testing.T) *strings.Builder {
	log, previous := new(strings.Builder), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(previous) })
	return log
}

func TestOneLineNamesWhyRedisRefusesACommand(t *testing.T) {
	const acl, key = "the ACL of the user", "secret-token"
	for name, c := range map[string]struct {
		server  string
		command []any
		cause   string
	}{
		"no scripts":       {"--user default on nopass ~* +@all -@scripting", []any{"eval", "return 1", 1, key}, acl},
		"no INCR":          {"--user default on nopass ~* +@all -incr", []any{"incr", key}, acl},
		"no DEL in script": {"--user default on nopass ~* +@all -del", []any{"eval", `return redis.call("DEL", KEYS[1])`, 1, key}, acl},
		"other keys":       {"--user default on nopass ~other:* +@all", []any{"hget", key, "id"}, acl},
		"renamed":          {"--rename-command hget hidden", []any{"hget", key, "id"}, "renamed"},
		// GETEX stands in for the SET of Redis 6.2, which calls NX with GET a syntax error.
		"too old": {"--rename-command set hidden --rename-command getex set", []any{"set", key, "owner", "nx", "get"}, "Redis 7 or later"},
	} {
		t.Run(name, func(t *testing.T) {
			url := startRedis(t, strings.Fields(c.server)...).URL()
			alone, pipeline := open(t, url), NewPipeline(open(t, url), "test")
			for _, send := range []func() error{
				func() error { return alone.Do(t.Context(), c.command...).Err() },
				func() error { return pipeline.Run(t.Context(), redis.NewCmd(t.Context(), c.command...)) },
			} {
				log := captureLog(t)
				require.Error(t, send())
				require.Error(t, send())
				assert.Equal(t, 1, strings.Count(log.String(), "\n"), log)
				assert.Regexp(t, "command="+c.command[0].(string)+" .*"+c.cause, log)
				assert.NotContains(t, log.String(), key)
			}
		})
	}
}

func TestAClusterNamedAsOneServerIsToldItsURL(t *testing.T) {
	cluster, err := redisserver.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	client, log := open(t, cluster.Nodes[0].URL()), captureLog(t)

	require.ErrorContains(t, client.Get(t.Context(), "foo").Err(), "MOVED") // its slot is the last node's

	assert.Contains(t, log.String(), "redis+cluster://")
}

func TestOrdinaryErrorsAreNotLogged(t *testing.T) {
	client, log := open(t, startRedis(t, "--rename-command", "hello", "hidden").URL()), captureLog(t)

	require.ErrorIs(t, client.Get(t.Context(), "missing").Err(), redis.Nil)
	require.ErrorContains(t, client.EvalSha(t.Context(), strings.Repeat("0", 40), nil).Err(), "NOSCRIPT")

	assert.Empty(t, log.String())
}
