package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestTheDocumentedRedisUserHasJustWhatTheServicesNeed(t *testing.T) {
	t.Parallel()
	page := string(must(os.ReadFile("../docs/reference/configuration.md"))(t))
	rules := func(pattern string) []string {
		found := regexp.MustCompile(pattern).FindStringSubmatch(page)
		require.NotNil(t, found, pattern)
		return strings.Fields(found[1])
	}
	user := rules("ACL SETUSER seckill ([^`]+)")

	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		server := testenv.Redis(t)
		admin := redis.NewClient(&redis.Options{Addr: server.Addr(), DB: 3})
		sellAs(t, slices.Concat(user, rules("`([^`]+)` for a database other than 0")),
			"redis://seckill:password@"+server.Addr()+"/3", admin, redisserver.Group{server})
	})

	t.Run("Cluster", func(t *testing.T) {
		t.Parallel()
		cluster := must(redisserver.StartCluster(t.Context(), t.TempDir()))(t)
		t.Cleanup(cluster.Stop)
		admin := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs()})
		sellAs(t, slices.Concat(user, rules("`([^`]+)` on a Cluster")),
			"redis+cluster://seckill:password@"+cluster.Addrs()[0], admin, cluster.Nodes)
	})
}

// sellAs uses all that needs Redis, as a user with these ACL rules. Redis must deny nothing and see each allowed command.
func sellAs(t *testing.T, rules []string, url string, admin redis.UniversalClient, servers redisserver.Group) {
	defer admin.Close()
	var nodes []*redis.Client
	for _, addr := range servers.Addrs() {
		node := redis.NewClient(&redis.Options{Addr: addr})
		defer node.Close()
		require.NoError(t, node.ACLSetUser(t.Context(), "seckill", rules...).Err())
		nodes = append(nodes, node)
	}
	env := []string{"SECKILL_REDIS_URL=" + url}
	s := harness.Start(t, stack.Config{
		RedisAddr: servers[0].Addr(), OrderEnv: env, VoucherEnv: env, OrderArgs: []string{"--rate-limit=1000"},
	})
	id, alice := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5}), s.Backend.As("token")
	require.NoError(t, admin.HSet(t.Context(), stack.LoginTokenPrefix+"token", "id", "alice").Err())

	must(alice.GetVoucher(t.Context(), &voucherv1.GetVoucherRequest{VoucherId: id}))(t)
	must(alice.Place(t.Context(), id, "", "click"))(t)
	require.NoError(t, admin.Set(t.Context(), userLockKey("bob"), "another replica", time.Hour).Err())
	harness.RequireReason(t, reason.PurchaseInProgress, failure(s.Backend.Place(t.Context(), id, "bob", "click")))

	for _, rule := range rules {
		if command, allows := strings.CutPrefix(rule, "+"); allows && command != "asking" { // sent only while a slot moves
			testenv.Await(t, "Redis is sent "+command, func() bool {
				return slices.ContainsFunc(nodes, func(node *redis.Client) bool {
					return strings.Contains(must(node.Info(t.Context(), "commandstats").Result())(t), "cmdstat_"+command+":")
				})
			})
		}
	}
	for _, node := range nodes {
		for _, denied := range must(node.ACLLog(t.Context(), 100).Result())(t) {
			assert.Failf(t, "Redis denied something", "%s %s", denied.Reason, denied.Object)
		}
	}
}
