package e2e

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// A first purchase is held at voucher-svc, so that the others queue behind it and share a batch.
func TestInOneBatchEachCallerGetsTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--lock-wait=30s", "--lock-lease=1m"}}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	stored := must(s.Backend.Place(t.Context(), id, "retries", "click"))(t)
	must(s.Backend.Place(t.Context(), id, "at the limit", "click"))(t)
	require.NoError(t, s.Redis.Set(t.Context(), userLockKey("waits"), "another replica", 0).Err())

	trap := s.Proxy.Trap("DecrementStock")
	ahead, _ := placeUntilTrapped(t, s.Backend, trap, id, "ahead", "click")
	place := func(userID, requestID string) func() (*orderv1.Order, error) {
		return placeInBackground(t, s.Backend, id, userID, requestID)
	}
	retry, overLimit, waiter := place("retries", "click"), place("at the limit", "another"), place("waits", "click")
	winner, click, sameClick := place("wins", "click"), place("clicks twice", "click"), place("clicks twice", "click")
	testenv.Await(t, "all have queued", func() bool {
		return harness.Metric(t, s.Info().OrderMetricsAddrs, "seckill_batch_queue_depth", `stage="decrement"`) == 6
	})
	trap.Open()
	ahead.Deliver()

	harness.RequireSame(t, stored, must(retry())(t))
	harness.RequireReason(t, reason.AlreadyOrdered, failure(overLimit()))
	assert.Equal(t, "wins", must(winner())(t).GetUserId())
	harness.RequireSame(t, must(click())(t), must(sameClick())(t))
	assert.Len(t, s.Orders(t, id), 5, "while a lock is taken")
	require.NoError(t, s.Redis.Del(t.Context(), userLockKey("waits")).Err())
	assert.Equal(t, "waits", must(waiter())(t).GetUserId())
	assert.Zero(t, harness.Metric(t, s.Info().VoucherMetricsAddrs, "seckill_ledger_repeats_total"),
		"the second click had to wait for the lock")
	testenv.Await(t, "every lock is released", func() bool { return len(s.Redis.Keys(t.Context(), userLockKey("*")).Val()) == 0 })
}

func TestABuyerWithALongHistoryKeepsEveryPromise(t *testing.T) {
	t.Parallel()
	const limit = 40
	s := harness.Shared(t)
	id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: limit, PerUserLimit: limit}), harness.Unique("user")
	var last *orderv1.Order
	for i := range limit {
		last = must(s.Backend.Place(t.Context(), id, user, fmt.Sprint(i)))(t)
	}
	s.AwaitSettled(t, id)

	harness.RequireSame(t, last, must(s.Backend.Place(t.Context(), id, user, last.GetRequestId()))(t))
	_, err := s.Backend.Place(t.Context(), id, user, "one more")
	harness.RequireReason(t, reason.AlreadyOrdered, err)
	assert.Equal(t, fmt.Sprint(last.GetId()), client.Metadata(err, "order_id"))
	assert.EqualValues(t, limit, s.AwaitCleanAudit(t, id).GetLiveOrders())
}

// The services' own timeouts are longer than this deadline. Await allows for a machine too busy to meet it.
const impatient = 800 * time.Millisecond

func TestASilentDependencyKeepsNoStoredOrderFromItsCaller(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	s := harness.Start(t, stack.Config{RedisAddr: redis.Addr()}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1000})
	placeImpatiently := func(userID string) (*orderv1.Order, error) {
		ctx, cancel := context.WithTimeout(t.Context(), impatient)
		defer cancel()
		return s.Backend.Place(ctx, id, userID, "click")
	}
	stored := must(s.Backend.Place(t.Context(), id, "alice", "click"))(t)
	awaitRetry := func(t *testing.T) {
		testenv.Await(t, "a retry gets its order", func() bool {
			order, _ := placeImpatiently("alice")
			return order.GetId() == stored.GetId()
		})
	}

	t.Run("voucher-svc", func(t *testing.T) {
		defer s.Proxy.Trap("SnapshotSales").Open()
		time.Sleep(maxStaleness)
		awaitRetry(t)
	})
	t.Run("Redis", func(t *testing.T) {
		require.NoError(t, redis.Signal(syscall.SIGSTOP))
		defer func() { require.NoError(t, redis.Signal(syscall.SIGCONT)) }()
		awaitRetry(t)
	})
	t.Run("Redis in mid-purchase", func(t *testing.T) {
		testenv.Await(t, "a reply that does not wait for the unlock", func() bool {
			trap := s.Proxy.Trap("DecrementStock")
			outcome := harness.Go(func() (*orderv1.Order, error) { return s.Backend.Place(t.Context(), id, harness.Unique("user"), "") })
			call := trap.Next(t)
			require.NoError(t, redis.Signal(syscall.SIGSTOP))
			defer func() { require.NoError(t, redis.Signal(syscall.SIGCONT)) }()
			trap.Open()
			delivered := time.Now()
			call.Deliver()
			must(outcome())(t)
			return time.Since(delivered) < impatient
		})
	})
}
