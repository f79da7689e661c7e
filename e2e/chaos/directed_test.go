package chaos

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/chaos/internal/checker"
	"github.com/seckill/seckill/e2e/chaos/internal/rig"
	"github.com/seckill/seckill/e2e/chaos/internal/workload"
	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/local/redisserver"
	"github.com/seckill/seckill/internal/scrape"
	"github.com/seckill/seckill/internal/testenv"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func TestALostCommitReplyNeverLooksLikeSoldOut(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	for _, link := range []*rig.Link{tr.VoucherToMySQL[0], tr.OrderToMySQL[0]} {
		sale := tr.newSale(1, time.Hour)
		mend := tr.damage(rig.LoseCommitReplies, link)
		tr.succeed(workload.Purchase(sale, "ann"))
		mend()
		assert.Equal(t, checker.SoldOut, tr.decide(workload.Purchase(sale, "bob")).Outcome)
	}
	assert.Positive(t, tr.Vouchers[0].Metric(scrape.Of("seckill_ledger_repeats_total")), "the ledger's reply was not lost")
	assert.Positive(t, tr.Orders[0].Metric(scrape.Of("seckill_calls_total", `method="PlaceOrder"`, `reason="UNAVAILABLE"`)),
		"the order's reply was not lost")
	tr.verify()
}

func TestAPurchaseSurvivesADeadlock(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, rig.Config{})
	sale := tr.newSale(1, time.Hour)
	deadlocks := func() (count int) {
		row := tr.VoucherDB.Admin.QueryRowContext(t.Context(),
			"SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'lock_deadlocks'")
		require.NoError(t, row.Scan(&count))
		return count
	}
	before := deadlocks()
	var buyer sync.WaitGroup
	require.NoError(t, tr.Deadlock(t.Context(), sale, func() {
		buyer.Go(func() { assert.Equal(t, checker.OK, tr.decide(workload.Purchase(sale, "ann")).Outcome) })
		tr.awaitStatement(tr.VoucherDB, "INSERT INTO ledger%")
	}))
	buyer.Wait()
	assert.Greater(t, deadlocks(), before)
	tr.verify()
}

// awaitStatement returns the id of a connection that is running a statement LIKE pattern.
func (t *trial) awaitStatement(db *rig.Database, pattern string) (connection int64) {
	testenv.Await(t, pattern, func() bool {
		return db.QueryRowContext(t.Context(),
			"SELECT id"+harness.FromOtherConnections+" AND info LIKE ?", pattern).Scan(&connection) == nil
	})
	return connection
}

func TestSIGTERMUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	const buyers = 8
	tr := newTrial(t, rig.Config{OrderReplicas: 2, VoucherReplicas: 2})
	sale := tr.newSale(1_000_000, time.Hour)
	for replica := range tr.Orders { // so that each has its connections
		first := workload.Purchase(sale, fmt.Sprint("first-", replica))
		first.Replica = replica
		tr.succeed(first)
	}
	balanced := orderv1.NewOrderServiceClient(workload.Dial(t, tr.Orders[0].Addr(), tr.Orders[1].Addr()))
	var (
		users, sold atomic.Int64
		crowd       sync.WaitGroup
	)
	open, closeSale := context.WithCancel(t.Context())
	for range buyers {
		crowd.Go(func() {
			for open.Err() == nil {
				_, err := balanced.PlaceOrder(t.Context(), &orderv1.PlaceOrderRequest{VoucherId: sale, UserId: fmt.Sprint(users.Add(1))})
				assert.NoError(t, err)
				sold.Add(1)
			}
		})
	}
	defer crowd.Wait()
	defer closeSale()
	sellMore := func() {
		target := sold.Load() + 4*buyers
		testenv.Await(tr, "more sales", func() bool { return sold.Load() >= target })
	}
	for _, replica := range []*rig.Replica{tr.Vouchers[0], tr.Orders[0]} {
		sellMore()
		replica.Stop()
	}
	sellMore()
}

func TestASaleOnRedisCluster(t *testing.T) {
	t.Parallel()
	const stock, users = 10, 15
	cluster, err := redisserver.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	tr := newTrial(t, rig.Config{OrderReplicas: 2, RedisURL: "redis+cluster://" + cluster.Addrs()[0]})
	sale := tr.newSale(stock, time.Hour)
	var clicks sync.WaitGroup
	for user := range users {
		for replica := range tr.Orders {
			click := workload.Purchase(sale, fmt.Sprint("user-", user))
			click.Replica = replica
			clicks.Go(func() { tr.decide(click) })
		}
	}
	clicks.Wait()
	assert.Len(t, tr.verify().Vouchers[0].Orders, stock)
}
