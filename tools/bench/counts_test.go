package bench

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/load"
	"github.com/seckill/seckill/internal/scrape"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
)

const (
	crowdSize = 1000
	patience  = time.Minute
)

// TestCounts guards the speed by counting work, which a loaded machine does not change.
func TestCounts(t *testing.T) {
	t.Parallel()
	bed := newTestbed(t)
	s := startCounted(t, bed)
	ids, err := s.openSales(t.Context(), 1, crowdSize)
	require.NoError(t, err)
	everyone := crowd{pace: load.Config{Callers: crowdSize, Calls: crowdSize}, vouchers: ids}

	t.Run("concurrent purchases share their round trips", func(t *testing.T) { s.testPurchases(t, everyone) })
	t.Run("settled refusals leave voucher-svc alone", func(t *testing.T) { s.testRefusals(t, everyone) })
	require.NoError(t, s.audit(t.Context()))
	t.Run("many vouchers share their calls and their commits", s.testManyVouchers)
	t.Run("finished sales cost the background nothing", s.testIdle)
	t.Run("payments are checked", s.testPayments)
	t.Run("the crowd buys what is cancelled", s.testTrickle)
	t.Run("a wrong run is void", s.testVoid)
}

// Batches form from whatever has queued, so the test makes queues: Redis answers
// only now and then, and the voucher's row is held until every buyer waits for it.
func (s counted) testPurchases(t *testing.T, buyers crowd) {
	buyers.expected = []reason.Reason{load.OK}
	release, err := s.databases.lockVoucher(t.Context(), buyers.vouchers[0])
	require.NoError(t, err)
	mysqlBefore, repliesBefore := s.mysqlCounts(t), s.redisReplies(t)
	restoreRedis := s.slowRedis(t)

	var buying errgroup.Group
	buying.Go(func() error {
		_, err := s.send(t.Context(), buyers)
		return err
	})
	testenv.Await(t, "every buyer waits for the voucher's row", func() bool {
		return s.metric(t, scrape.Of("seckill_batch_size_sum", `stage="decrement"`),
			scrape.Of("seckill_batch_queue_depth", `stage="decrement"`)) >= crowdSize
	})
	require.NoError(t, release())
	require.NoError(t, buying.Wait())
	pauses := restoreRedis()

	mysql, roundTrips := s.mysqlCounts(t).since(mysqlBefore), s.redisReplies(t)-repliesBefore-pauses
	t.Logf("%d commits, %d statements, %d Redis round trips", mysql.commits, mysql.statements, roundTrips)
	// Unbatched, any one stage would add 1,000 or more to its count.
	assert.LessOrEqual(t, mysql.commits, 100, "commits")
	assert.LessOrEqual(t, mysql.statements, 600, "statements")
	assert.LessOrEqual(t, roundTrips, 400, "Redis round trips")
	assert.GreaterOrEqual(t, s.metric(t, scrape.Of("seckill_batch_size_sum", `stage="lock"`)), 2*crowdSize,
		"each buyer locks and unlocks in Redis")
}

func (s counted) testManyVouchers(t *testing.T) {
	const vouchers = 200
	ids, err := s.openSales(t.Context(), vouchers, crowdSize)
	require.NoError(t, err)
	decrements := scrape.Of("seckill_call_duration_seconds_count", `method="DecrementStock"`)
	before := s.metric(t, decrements)

	_, err = s.send(t.Context(), crowd{
		pace: load.Config{Callers: crowdSize, Calls: crowdSize}, vouchers: ids, expected: []reason.Reason{load.OK},
	})

	require.NoError(t, err)
	assert.Less(t, s.metric(t, decrements)-before, vouchers*3/4, "calls of DecrementStock")
	require.NoError(t, s.system.awaitSettled(t.Context()))
}

func (s counted) testRefusals(t *testing.T, losers crowd) {
	const snapshotAge = 250 * time.Millisecond
	var (
		decrements = scrape.Of("seckill_call_duration_seconds_count", `method="DecrementStock"`)
		snapshots  = scrape.Of("seckill_call_duration_seconds_count", `method="SnapshotSales"`)
		locks      = scrape.Of("seckill_lock_wait_seconds_count")
	)
	losers.expected = []reason.Reason{reason.SoldOut}
	require.NoError(t, s.system.awaitSettled(t.Context()))
	require.NoError(t, pause(t.Context(), snapshotAge), "any snapshot from before the settling must age out")

	began := time.Now()
	decrementsBefore, snapshotsBefore, locksBefore := s.metric(t, decrements), s.metric(t, snapshots), s.metric(t, locks)
	_, err := s.send(t.Context(), losers)
	require.NoError(t, err)

	assert.Equal(t, decrementsBefore, s.metric(t, decrements), "calls of DecrementStock")
	assert.Equal(t, locksBefore, s.metric(t, locks), "users' locks")
	assert.LessOrEqual(t, s.metric(t, snapshots)-snapshotsBefore,
		int(time.Since(began)/snapshotAge)+1, "snapshots depend on time, not on callers")
}

func (s counted) testIdle(t *testing.T) {
	const manySales = 2000
	few, _ := s.idleCost(t)
	require.NoError(t, history{sales: manySales, ordersEach: 2}.fill(t.Context(), s.bed, s.system.(*ours)))
	many, passes := s.idleCost(t)

	t.Logf("with one sale %+v; with %d, %+v in %d passes", few, manySales, many, passes)
	// The jobs keep their own time, so a window holds a few more or fewer of their
	// statements. Looking at each sale would add thousands in a single pass.
	assert.LessOrEqual(t, many.rowsRead, few.rowsRead+5*passes, "rows read")
	assert.LessOrEqual(t, many.statements, few.statements+5*passes, "statements")
}

// idleCost counts MySQL's work over a few passes of the reconciler.
func (s counted) idleCost(t *testing.T) (cost mysqlCounts, passes int) {
	testenv.Await(t, "the last sale's events are published", func() bool {
		lag, err := scrape.Of("seckill_feed_lag_seconds").Sum(t.Context(), s.metricsAddrs...)
		require.NoError(t, err)
		return lag == 0
	})
	listings := scrape.Of("seckill_call_duration_seconds_count", `method="FindWork"`)
	// Any scrape reads the gauges from MySQL, so the passes are counted from outside the window.
	testenv.Await(t, "a window holds a few passes", func() bool {
		first, before := s.metric(t, listings), s.mysqlCounts(t)
		require.NoError(t, pause(t.Context(), time.Second))
		cost, passes = s.mysqlCounts(t).since(before), s.metric(t, listings)-first
		return passes >= 4
	})
	return cost, passes
}

// counted is our services, with ways to read what they have done.
type counted struct {
	*trial
	metricsAddrs []string
}

func startCounted(t *testing.T, bed *testbed) counted {
	started, err := bed.begin(t.Context(), seckill)
	require.NoError(t, err)
	t.Cleanup(started.system.stop)
	services := started.system.(*ours)
	info := services.stack.Info()

	// On a loaded machine a held queue can time out. Its buyers then ask again, as real ones do.
	require.NoError(t, services.buyers.Close())
	services.buyers, err = client.Dial(client.Config{Addrs: info.OrderAddrs, Credential: info.Keys.Backend, Retry: true})
	require.NoError(t, err)
	return counted{started, slices.Concat(info.OrderMetricsAddrs, info.VoucherMetricsAddrs)}
}

// metric adds up the named series over both services.
func (s counted) metric(t *testing.T, series ...scrape.Series) (total int) {
	for _, one := range series {
		sum, err := one.Sum(t.Context(), s.metricsAddrs...)
		require.NoError(t, err)
		total += int(sum)
	}
	return total
}

func (s counted) mysqlCounts(t *testing.T) mysqlCounts {
	counts, err := s.bed.mysqlCounts(t.Context())
	require.NoError(t, err)
	return counts
}

// redisReplies counts Redis's writes to its clients: one for each round trip.
func (s counted) redisReplies(t *testing.T) int {
	count, err := strconv.Atoi(s.bed.redisClient.InfoMap(t.Context(), "stats").Item("Stats", "total_writes_processed"))
	require.NoError(t, err)
	return count
}

// slowRedis pauses Redis again and again. Each pause has to wait for the last one's end, like any other command.
func (s counted) slowRedis(t *testing.T) (restore func() (pauses int)) {
	require.NoError(t, s.bed.redisClient.ConfigSet(t.Context(), "hz", "100").Err()) // or it is slow to notice that end
	slow, stop := context.WithCancel(t.Context())
	var pausing errgroup.Group
	var pauses int
	pausing.Go(func() (err error) {
		for ; err == nil && slow.Err() == nil; pauses++ {
			err = s.bed.redisClient.ClientPause(t.Context(), 40*time.Millisecond).Err()
		}
		return err
	})
	return func() int {
		stop()
		require.NoError(t, pausing.Wait())
		return pauses
	}
}
