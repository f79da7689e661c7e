package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestSixUnitsGoToSixOfTenUsers(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 6})

	got := harness.Crowd(10, 10, func(i int) error {
		_, err := s.Backend.At(i).Place(t.Context(), id, harness.Unique("user"), "click")
		return err
	})

	assert.Equal(t, outcomes{harness.OK: 6, reason.SoldOut: 4}, got)
	assert.EqualValues(t, 6, s.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestCrowdBuysExactlyTheStock(t *testing.T) {
	const stock, users, clicks = 100, 5000, 3
	s := harness.Shared(t)
	id, crowd := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: stock}), harness.Unique("crowd")

	got := harness.Crowd(users*clicks, 300, func(i int) error {
		_, err := s.Backend.At(i).Retrying().Place(t.Context(), id, fmt.Sprint(crowd, "/", i/clicks), fmt.Sprint("click-", i%clicks))
		return err
	})

	assert.Equal(t, stock, got[harness.OK], got)
	assert.Equal(t, users*clicks-stock, got[reason.SoldOut]+got[reason.AlreadyOrdered], got)
	assert.Equal(t, stock, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders WHERE voucher_id = ?", id))
	assert.Equal(t, stock, harness.Count(t, s.OrderDB, "SELECT COUNT(DISTINCT user_id) FROM orders WHERE voucher_id = ?", id))
	assert.Zero(t, s.AwaitCleanAudit(t, id).GetRemainingStock())
}

func TestOneUserGetsNoMoreThanTheLimit(t *testing.T) {
	const calls = 500
	s := harness.Shared(t)
	for _, limit := range []int{1, 3} {
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 10, PerUserLimit: int32(limit)}), harness.Unique("user")

			got := harness.Crowd(calls, calls, func(i int) error {
				_, err := s.Backend.At(i).Retrying().Place(t.Context(), id, user, fmt.Sprint("click-", i))
				return err
			})

			assert.Equal(t, outcomes{harness.OK: limit, reason.AlreadyOrdered: calls - limit}, got)
			assert.EqualValues(t, 10-limit, s.AwaitCleanAudit(t, id).GetRemainingStock())
		})
	}
}

func TestRetryReturnsItsOrderFromEveryReplica(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), harness.Unique("user")
	twin := placeInBackground(t, s.Backend.At(1), id, user, "click")
	order := must(s.Backend.At(0).Place(t.Context(), id, user, "click"))(t)
	harness.RequireSame(t, order, must(twin())(t))

	retryEverywhere := func() {
		for replica := range 3 {
			harness.RequireSame(t, order, must(s.Backend.At(replica).Place(t.Context(), id, user, "click"))(t))
		}
	}
	s.AwaitSettled(t, id)
	awaitEverywhere(t, s, id, reason.SoldOut)
	retryEverywhere()
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, EndTime: harness.In(0)}, "end_time"))(t)
	awaitEverywhere(t, s, id, reason.SaleEnded)
	retryEverywhere()
}

func TestWindowHoldsAcrossTimeZones(t *testing.T) {
	t.Parallel()
	// This reaches the other tests' connections too, and none of them may care.
	harness.Exec(t, harness.Shared(t).OrderDB, "SET GLOBAL time_zone = '+13:00'")
	s := harness.Start(t, stack.Config{OrderEnv: []string{"TZ=Pacific/Honolulu"}, VoucherEnv: []string{"TZ=Asia/Kolkata"}})
	const margin = 20 * time.Minute // less than any two zones differ by
	for want, draft := range map[reason.Reason]*voucherv1.Voucher{
		reason.SaleNotStarted: {TotalStock: 1, BeginTime: harness.In(margin)},
		reason.SaleEnded:      {TotalStock: 1, BeginTime: harness.In(-2 * margin), EndTime: harness.In(-margin)},
	} {
		id := s.NewVoucher(t, draft)
		_, err := s.Backend.Place(t.Context(), id, "alice", "click")
		harness.RequireReason(t, want, err)
		assert.Nil(t, takeUnit(t, s, id, "alice").GetEntry(), "voucher-svc must refuse by itself")
		assert.WithinDuration(t, draft.GetBeginTime().AsTime(), s.Voucher(t, id).GetBeginTime().AsTime(), time.Microsecond)
		assert.EqualValues(t, 1, s.Voucher(t, id).GetRemainingStock())
	}

	order := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, BeginTime: harness.In(-margin), EndTime: harness.In(margin)}))
	order = must(s.Backend.Pay(t.Context(), order.GetId(), "payment"))(t)
	assert.WithinDuration(t, time.Now(), order.GetCreateTime().AsTime(), testenv.Patience)
	assert.WithinDuration(t, time.Now(), order.GetPayTime().AsTime(), testenv.Patience)
}

func TestRedisFlushedInMidSale(t *testing.T) {
	const stock, users, clicks = 300, 400, 2
	s := harness.Start(t, stack.Config{OrderReplicas: 3})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: stock})

	var confirmed sync.Map
	got := harness.Crowd(users*clicks, 40, func(i int) error {
		if i%50 == 0 {
			assert.NoError(t, s.Redis.FlushAll(t.Context()).Err())
		}
		// A replica that joins after a flush leases the ids that the others are using.
		replica := i % min(1+i/100, 3)
		order, err := s.Backend.At(replica).Retrying().Place(t.Context(), id, fmt.Sprint("user-", i/clicks), fmt.Sprint("click-", i))
		if err == nil {
			_, repeated := confirmed.LoadOrStore(order.GetId(), true)
			assert.False(t, repeated, "order id %d", order.GetId())
		}
		return err
	})

	assert.Equal(t, stock, got[harness.OK], got)
	assert.Equal(t, users*clicks-stock, got[reason.SoldOut]+got[reason.AlreadyOrdered], got)
	assert.Equal(t, stock, harness.Count(t, s.OrderDB, "SELECT COUNT(DISTINCT user_id) FROM orders"))
	assert.EqualValues(t, stock, s.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestBlockedVoucherHoldsUpOnlyItsOwnBuyers(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	blocked, free := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 3})
	row := harness.Hold(t, s.VoucherDB, "SELECT id FROM vouchers WHERE id = ? FOR UPDATE", blocked)
	waiting := placeInBackground(t, s.Backend, blocked, harness.Unique("user"), "click")

	for replica := range 3 {
		must(s.Backend.At(replica).Place(t.Context(), free, harness.Unique("user"), "click"))(t)
	}
	assert.Empty(t, s.Orders(t, blocked))

	require.NoError(t, row.Rollback())
	must(waiting())(t)
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, blocked).GetLiveOrders())
}
