//go:build shards

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// sharded is a stack whose Vitess the test can look into.
type sharded struct {
	*harness.Stack
	t                *testing.T
	orders, vouchers *testenv.Vitess
	mysql            *mysqldb.Pool
	// beforeStatement sees what the services send.
	beforeStatement atomic.Pointer[func(*testenv.Vitess, string)]
}

func startSharded(t *testing.T, replicas int) *sharded {
	server := testenv.MySQL(t)
	db := must(mysqldb.Open(mysqldb.Config{DSN: server.DSN("mysql"), MaxConnections: 4}))(t)
	t.Cleanup(func() { db.Close() })
	s := &sharded{
		t: t, mysql: mysqldb.NewPool(db),
		orders: testenv.StartVitess(t, server, testenv.Orders), vouchers: testenv.StartVitess(t, server, testenv.Vouchers),
	}
	tap := func(v *testenv.Vitess) string {
		return harness.Tap(t, v.DSN(), func(statement string) bool {
			if before := s.beforeStatement.Load(); before != nil {
				(*before)(v, statement)
			}
			return true
		})
	}
	s.Stack = harness.Start(t, stack.Config{OrderReplicas: replicas, OrderDSN: tap(s.orders), VoucherDSN: tap(s.vouchers)})
	return s
}

func (s *sharded) count(query string, args ...any) int {
	return must(mysqldb.QueryOne(s.t.Context(), s.mysql, nil, mysqldb.Column[int], query, args...))(s.t)
}

// onEachShard creates vouchers until each shard has a new one.
func (s *sharded) onEachShard(stock int64) (ids [2]int64) {
	for ids[0] == 0 || ids[1] == 0 {
		id := s.NewVoucher(s.t, &voucherv1.Voucher{TotalStock: stock, PayValue: 1000})
		ids[s.count("SELECT COUNT(*) FROM "+s.vouchers.Shards[1]+".vouchers WHERE id = ?", id)] = id
	}
	return ids
}

type counters struct {
	VttabletCall, Waits struct {
		Histograms map[string]struct{ Count int }
	}
	VtGateWarnings struct{ NonAtomicCommit int }
}

func (s *sharded) counters(v *testenv.Vitess) (c counters) {
	reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, v.Counters, nil))(s.t))
	require.NoError(s.t, err)
	defer reply.Body.Close()
	require.NoError(s.t, json.NewDecoder(reply.Body).Decode(&c))
	return c
}

// calls returns how often each shard has been asked anything, for both services together.
func (s *sharded) calls() (calls [2]int) {
	for _, v := range []*testenv.Vitess{s.orders, s.vouchers} {
		for name, h := range s.counters(v).VttabletCall.Histograms {
			for i, shard := range []string{".-80.", ".80-."} {
				if strings.Contains(name, shard) {
					calls[i] += h.Count
				}
			}
		}
	}
	return calls
}

func TestAPurchaseReachesOneShard(t *testing.T) {
	t.Parallel()
	s := startSharded(t, 1)
	ids := s.onEachShard(30)
	for _, lease := range []string{"orders", "vouchers", "heartbeat"} { // the jobs ask every shard
		require.NoError(t, s.Redis.Set(t.Context(), "seckill:lock:job:"+lease, "another replica", time.Hour).Err())
	}
	last, since := s.calls(), time.Now()
	testenv.Await(t, "the jobs have stopped", func() bool {
		if now := s.calls(); now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > 2*time.Second
	})

	for shard, id := range ids {
		before := s.calls()
		for range 2 { // the second time they are repeats
			assert.Equal(t, outcomes{harness.OK: 30, reason.SoldOut: 10}, harness.Crowd(40, 4, func(i int) error {
				return failure(s.Backend.Retrying().Place(t.Context(), id, fmt.Sprint("user-", i), "click"))
			}))
		}
		after := s.calls()
		t.Logf("80 purchases made %d calls to their shard", after[shard]-before[shard])
		assert.Greater(t, after[shard], before[shard])
		assert.Equal(t, before[1-shard], after[1-shard], "the other shard was asked")
	}
}

func TestNoReadSharesAnEarlierOnesResult(t *testing.T) {
	t.Parallel()
	s := startSharded(t, 2)
	order := s.Buy(t, s.onEachShard(1)[0])
	assert.Equal(t, outcomes{harness.OK: 400}, harness.Crowd(400, 40, func(int) error {
		return failure(s.Backend.Retrying().Get(t.Context(), order.GetId()))
	}))
	for _, tablet := range []string{"test-0000000002", "test-0000000003"} { // the first has what Vitess asks by itself
		assert.Zero(t, s.counters(s.orders).Waits.Histograms[tablet+".Consolidations"].Count)
	}
}

// commitOnOneShard repeats work until one of its transactions on a table has committed on one shard and been lost on the other.
// Vitess commits them in no dependable order, and stops at the first that fails.
func (s *sharded) commitOnOneShard(v *testenv.Vitess, write string, work func()) {
	for attempt := 0; s.counters(v).VtGateWarnings.NonAtomicCommit == 0; attempt++ {
		require.Less(s.t, attempt, 30, "no commit was split")
		var written, cut atomic.Bool
		s.beforeStatement.Store(new(func(to *testenv.Vitess, statement string) {
			if strings.HasPrefix(statement, write) {
				written.Store(true)
			}
			if to != v || statement != "COMMIT" || !written.Load() || !cut.CompareAndSwap(false, true) {
				return
			}
			ids, _ := mysqldb.Query(s.t.Context(), s.mysql, mysqldb.Column[int64], `SELECT processlist_id FROM performance_schema.threads
				JOIN performance_schema.events_transactions_current USING (thread_id) WHERE state = 'ACTIVE' AND processlist_db = ?`,
				v.Shards[attempt%2])
			for _, id := range ids {
				_, _ = mysqldb.Exec(s.t.Context(), s.mysql, "KILL ?", id) // it may have ended
			}
		}))
		work()
	}
	s.beforeStatement.Store(nil)
}

func TestACommitOnOneShardOnlyLosesNothing(t *testing.T) {
	t.Parallel()
	s := startSharded(t, 1)
	ids := s.onEachShard(100)
	sold := 0
	s.commitOnOneShard(s.vouchers, "INSERT INTO ledger", func() {
		request := &voucherv1.DecrementStockRequest{}
		for _, id := range ids {
			p := firstPurchase(harness.Unique("user"))
			p.VoucherId, request.Purchases = id, append(request.Purchases, p)
		}
		_, err := s.Internal.DecrementStock(t.Context(), request)
		if err != nil {
			harness.RequireReason(t, reason.Unavailable, err)
		}
		for _, p := range request.GetPurchases() {
			must(s.Internal.Retrying().DecrementStock(t.Context(),
				&voucherv1.DecrementStockRequest{VoucherId: p.GetVoucherId(), Purchases: []*voucherv1.Purchase{p}}))(t)
		}
		sold++
	})
	for _, id := range ids {
		assert.EqualValues(t, sold, s.AwaitCleanAudit(t, id).GetLiveOrders())
	}

	var expired []int64
	s.commitOnOneShard(s.orders, "INSERT INTO waiting_runs", func() {
		pair := []any{s.Buy(t, ids[0]).GetId(), s.Buy(t, ids[1]).GetId()}
		harness.Exec(t, s.VoucherDB, "UPDATE ledger SET deadline_us = create_us WHERE order_id IN (?, ?)", pair...)
		harness.Exec(t, s.OrderDB, "UPDATE orders SET deadline_us = create_us WHERE id IN (?, ?)", pair...)
		for i, id := range ids {
			awaitRemaining(t, s.Stack, id, int64(100-sold))
			expired = append(expired, pair[i].(int64))
		}
	})
	for _, id := range expired {
		requireHistory(t, s.Stack, id, "PLACED EXPIRED")
	}
	for _, id := range ids {
		assert.EqualValues(t, sold, s.AwaitCleanAudit(t, id).GetLiveOrders())
	}
}

func TestOneReferenceSentToTwoShardsAtOnceHasOneOutcome(t *testing.T) {
	t.Parallel()
	const rounds = 40
	s := startSharded(t, 3)
	ids := s.onEachShard(rounds)
	for round := range rounds {
		ref, orders := harness.Unique("payment"), []int64{s.Buy(t, ids[0]).GetId(), s.Buy(t, ids[1]).GetId()}
		pay := func(i int, amount int64) error {
			return failure(s.Backend.Retrying().PayOrder(t.Context(), &orderv1.PayOrderRequest{
				OrderId: orders[i%2], PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: ref, Amount: &amount,
			}))
		}
		if round%2 == 1 {
			require.Equal(t, outcomes{reason.AmountMismatch: 4}, harness.Crowd(4, 4, func(i int) error { return pay(i, 999) }))
			require.Len(t, must(s.Admin.ListUnmatchedPayments(t.Context(), &orderv1.ListUnmatchedPaymentsRequest{}))(t).GetPayments(), 1)
		}
		require.Equal(t, outcomes{harness.OK: 3, reason.PaymentRefUsed: 3}, harness.Crowd(6, 6, func(i int) error { return pay(i, 1000) }))
	}
	first, second := s.AwaitCleanAudit(t, ids[0]), s.AwaitCleanAudit(t, ids[1])
	assert.EqualValues(t, rounds*1000, first.GetPaidAmount()+second.GetPaidAmount())
	assert.Zero(t, first.GetUnmatchedPayments()+second.GetUnmatchedPayments())
}

func TestOrderIDsDifferAcrossShardsThoughRedisIsFlushedWithinASecond(t *testing.T) {
	t.Parallel()
	const replicas = 4
	s := startSharded(t, replicas)
	ids := s.onEachShard(replicas)
	seen := map[int64]bool{}
	for replica := range replicas { // each leases its first block, from a counter that has just begun again
		require.NoError(t, s.Redis.FlushAll(t.Context()).Err())
		seen[must(s.Backend.At(replica).Retrying().Place(t.Context(), ids[replica%2], harness.Unique("user"), "click"))(t).GetId()] = true
	}
	assert.Len(t, seen, replicas)
}

func TestAStalledReplicaLosesItsLocksOnVitess(t *testing.T) {
	t.Parallel()
	s := startSharded(t, 1)
	id := s.onEachShard(2)[0]
	stalled := make(chan struct{})
	var once atomic.Bool
	s.beforeStatement.Store(new(func(_ *testenv.Vitess, statement string) {
		if strings.HasPrefix(statement, "INSERT INTO ledger") && once.CompareAndSwap(false, true) {
			close(stalled)
			<-t.Context().Done()
		}
	}))
	placeInBackground(t, s.Backend, id, "alice", "click")
	<-stalled
	s.Buy(t, id) // within its retries, which end before Vitess's own 30 s
}

func TestMigrateRefusesAVitessThatWouldPartAVouchersTables(t *testing.T) {
	t.Parallel()
	v := testenv.StartVitess(t, testenv.MySQL(t), testenv.Orders, "payments")
	for dsn, want := range map[string]string{
		v.DSN():             "the table payments must have the keyspace and the vindex of orders",
		v.DSN() + "_shards": "deploy/shards",
	} {
		migrate := harness.Launch(t, "order-svc migrate", "SECKILL_MYSQL_DSN="+dsn)
		require.Error(t, migrate.AwaitExit(t))
		assert.Contains(t, migrate.Log(t), want)
	}
}
