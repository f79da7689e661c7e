package e2e

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestUnpaidOrderExpires(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PaymentWindow: durationpb.New(300 * time.Millisecond)})
	order := s.Buy(t, id)

	awaitRemaining(t, s, id, 1)

	order = must(s.Backend.Get(t.Context(), order.GetId()))(t)
	assert.Equal(t, cancelled, order.GetStatus())
	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_EXPIRED, order.GetCancelReason())
	assert.False(t, order.GetCancelTime().AsTime().Before(order.GetPayDeadline().AsTime()), "it expired early: %v", order)
	harness.RequireReason(t, reason.OrderExpired, failure(s.Backend.Pay(t.Context(), order.GetId(), harness.Unique("payment"))))
}

func TestSweepSparesPaidOrders(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	order := must(s.Backend.Pay(t.Context(), s.Buy(t, id).GetId(), harness.Unique("payment")))(t)
	s.Buy(t, id)

	bringDeadlinesForward(t, s, "voucher_id = ?", id)
	awaitRemaining(t, s, id, 1)

	assert.Equal(t, paid, must(s.Backend.Get(t.Context(), order.GetId()))(t).GetStatus())
}

func TestLatePaymentIsRefusedBeforeTheSweep(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	leases := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer leases.Close()
	require.NoError(t, leases.Set(t.Context(), "seckill:lock:job:orders", "a stalled replica", 0).Err())
	s := harness.Start(t, stack.Config{RedisAddr: server.Addr()})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PaymentWindow: durationpb.New(500 * time.Millisecond)})
	order := s.Buy(t, id)

	// The payment arrives in time, but gets the order's row too late.
	row := harness.Hold(t, s.OrderDB, "SELECT id FROM orders FOR UPDATE")
	payment := harness.Go(func() (*orderv1.Order, error) { return s.Backend.Pay(t.Context(), order.GetId(), "payment") })
	time.Sleep(time.Until(order.GetPayDeadline().AsTime()))
	require.NoError(t, row.Rollback())

	harness.RequireReason(t, reason.OrderExpired, failure(payment()))
	assert.Equal(t, cancelled, must(s.Backend.Get(t.Context(), order.GetId()))(t).GetStatus())
	require.NoError(t, leases.PExpire(t.Context(), "seckill:lock:job:orders", time.Millisecond).Err())
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetRemainingStock())
}

func TestOrdersThatExpireTogetherAreCleared(t *testing.T) {
	expireTogether(t, harness.Shared(t), 2500)
}

// expireTogether returns how long so many due orders take to be back on sale, and how many others sell meanwhile.
func expireTogether(t testing.TB, s *harness.Stack, orders int) (took time.Duration, sales int64) {
	t.Helper()
	const stock = 1_000_000
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: stock})
	purchases := make([]*voucherv1.Purchase, orders)
	for i := range purchases {
		purchases[i] = firstPurchase(harness.Unique("user"))
	}
	for batch := range slices.Chunk(purchases, 1000) {
		decrement(t, s, id, batch...)
	}
	s.AwaitSettled(t, id)
	bringDeadlinesForward(t, s, "voucher_id = ?", id)

	began := time.Now()
	var sold atomic.Int64
	stop := inBackground(t, 8, func() {
		assert.NoError(t, failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click")))
		sold.Add(1)
	})
	testenv.Await(t, "every expired unit is back", func() bool {
		return harness.Count(t, s.VoucherDB, "SELECT remaining_stock + last_seq - total_stock FROM vouchers WHERE id = ?", id) == orders
	})
	took = time.Since(began)
	stop()

	audit := s.AwaitCleanAudit(t, id)
	assert.EqualValues(t, orders, audit.GetDeadOrders())
	assert.Equal(t, sold.Load(), audit.GetLiveOrders())
	return took, sold.Load()
}
