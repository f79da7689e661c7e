package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// The subtests take turns at one proxy.
func TestPurchaseProtocol(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderReplicas: 2}, harness.WithProxy())

	t.Run("a lost reply takes one unit", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: 3})
		trap := s.Proxy.Trap("DecrementStock")
		outcome := placeInBackground(t, s.Backend, id, harness.Unique("user"), "click")
		call := trap.Next(t)
		taken := entryOf(call.Forward(t))
		trap.Open()
		call.Drop()

		assert.Equal(t, taken.GetOrderId(), must(outcome())(t).GetId())
		assert.EqualValues(t, 4, s.AwaitCleanAudit(t, id).GetRemainingStock())
	})

	t.Run("a missing request id is generated once per call", func(t *testing.T) {
		id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: 3}), harness.Unique("user")
		trap := s.Proxy.Trap("DecrementStock")
		first, outcome := placeUntilTrapped(t, s.Backend, trap, id, user, "")
		first.Forward(t)
		first.Drop()
		second := trap.Next(t)
		trap.Open()
		second.Deliver()

		order := must(outcome())(t)
		assert.Equal(t, purchaseOf(first).GetRequestId(), purchaseOf(second).GetRequestId())
		assert.Equal(t, purchaseOf(first).GetRequestId(), order.GetRequestId())
		assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())
		assert.NotEqual(t, order.GetId(), must(s.Backend.Place(t.Context(), id, user, ""))(t).GetId(), "another call is another request")
	})

	t.Run("no refusal follows an unknown outcome", func(t *testing.T) {
		id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
		trap := s.Proxy.Trap("DecrementStock")
		delayed, outcome := placeUntilTrapped(t, s.Backend, trap, id, harness.Unique("user"), "click")
		must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Paused: true}, "paused"))(t)
		trap.Open()
		delayed.Drop()
		harness.RequireReason(t, reason.Unavailable, failure(outcome()))

		// SALE_PAUSED would have been a lie, for the first attempt is still on its way.
		must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id}, "paused"))(t)
		delayed.Forward(t)
		assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())
	})

	testRacesPastTheLock(t, s, func(t *testing.T, userID string) {
		assert.EqualValues(t, 1, must(s.Redis.Del(t.Context(), userLockKey(userID)).Result())(t), "the purchase must hold its user's lock")
	})
}

func TestLedgerAloneKeepsTheLimit(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderReplicas: 2, OrderArgs: []string{"--lock=local"}}, harness.WithProxy())
	testRacesPastTheLock(t, s, func(*testing.T, string) {})
}

// testRacesPastTheLock has two replicas read one user's orders before either takes a unit.
func testRacesPastTheLock(t *testing.T, s *harness.Stack, breakLock func(t *testing.T, userID string)) {
	for name, race := range map[string]struct {
		limit       int32
		slowRequest string
		slowOutcome reason.Reason
		orders      int
	}{
		"racers get one unit":                  {1, "second", reason.AlreadyOrdered, 1},
		"racers with one request share a unit": {2, "first", harness.OK, 1},
		"racers under the limit get one each":  {2, "second", harness.OK, 2},
	} {
		t.Run(name, func(t *testing.T) {
			id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: race.limit}), harness.Unique("user")
			trap := s.Proxy.Trap("DecrementStock")
			slow := placeInBackground(t, s.Backend.At(0), id, user, race.slowRequest)
			slowCall := trap.Next(t)
			breakLock(t, user)
			trap.Open()
			winner := must(s.Backend.At(1).Place(t.Context(), id, user, "first"))(t)
			slowCall.Deliver()

			order, err := slow()
			harness.RequireReason(t, race.slowOutcome, err)
			if err != nil {
				assert.Equal(t, fmt.Sprint(winner.GetId()), client.Metadata(err, "order_id"))
			} else {
				assert.Equal(t, race.slowRequest, order.GetRequestId())
			}
			assert.EqualValues(t, race.orders, s.AwaitCleanAudit(t, id).GetLiveOrders())
		})
	}
}

// With one SELECT for the request and another for the count, a twin's order
// could land between them, and the request would buy again.
func TestStepTwoIsOneSelect(t *testing.T) {
	t.Parallel()
	var (
		statements atomic.Int64
		second     = make(chan string, 1)
		proceed    = make(chan struct{})
	)
	orderDSN := harness.TappedDatabase(t, testenv.Orders, func(statement string) {
		if strings.Contains(statement, "alice") && statements.Add(1) == 2 {
			second <- statement
			<-proceed
		}
	})
	s := harness.Start(t, stack.Config{
		OrderReplicas: 2, OrderArgs: []string{"--lock=local"}, OrderDSN: orderDSN,
	})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: 2})
	must(s.Backend.At(0).Place(t.Context(), id, "bob", "click"))(t) // so that no connection is still to be made

	slow := placeInBackground(t, s.Backend.At(0), id, "alice", "click")
	testenv.Await(t, "a second statement names the user", func() bool { return len(second) > 0 })
	twin, err := s.Backend.At(1).Place(t.Context(), id, "alice", "click")
	close(proceed)

	harness.RequireSame(t, must(twin, err)(t), must(slow())(t))
	assert.Len(t, s.Orders(t, id), 2)
	assert.Regexp(t, "^INSERT", <-second)
}

func TestTakenLockAbortsAPurchaseButNotARetry(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PerUserLimit: 2})
	order := s.Buy(t, id)
	user := order.GetUserId()
	require.NoError(t, s.Redis.Set(t.Context(), userLockKey(user), "another replica", 0).Err())

	testenv.Await(t, "a purchase gives up on the lock", func() bool {
		_, err := s.Backend.Place(t.Context(), id, user, "second")
		require.Error(t, err)
		return client.Reason(err) == reason.PurchaseInProgress && status.Code(err) == codes.Aborted
	})
	harness.RequireSame(t, order, must(s.Backend.Place(t.Context(), id, user, order.GetRequestId()))(t))
	assert.EqualValues(t, 4, s.Voucher(t, id).GetRemainingStock())
}

func purchaseOf(call *harness.Call) *voucherv1.Purchase {
	return call.Request.(*voucherv1.DecrementStockRequest).GetPurchases()[0]
}

func entryOf(reply proto.Message) *voucherv1.LedgerEntry {
	return reply.(*voucherv1.DecrementStockResponse).GetResults()[0].GetEntry()
}
