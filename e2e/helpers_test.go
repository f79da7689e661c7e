package e2e

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// must takes a call's results and requires success: must(call())(t).
func must[Result any](result Result, err error) func(testing.TB) Result {
	return func(t testing.TB) Result {
		t.Helper()
		require.NoError(t, err)
		return result
	}
}

// failure keeps only a call's error.
func failure[Result any](_ Result, err error) error { return err }

// awaitEverywhere has new users try each order replica until one gets this outcome there.
func awaitEverywhere(t testing.TB, s *harness.Stack, voucherID int64, want reason.Reason) {
	t.Helper()
	for replica := range s.Info().OrderAddrs {
		testenv.Await(t, fmt.Sprintf("replica %d answers %q", replica, want), func() bool {
			_, err := s.Backend.At(replica).Place(t.Context(), voucherID, harness.Unique("user"), "click")
			return client.Reason(err) == want
		})
	}
}

// awaitRemaining waits until so many units are on sale.
func awaitRemaining(t testing.TB, s *harness.Stack, voucherID, units int64) {
	t.Helper()
	testenv.Await(t, fmt.Sprint(units, " units remain"), func() bool { return s.Voucher(t, voucherID).GetRemainingStock() == units })
}

// lastOrderID counts the ids of purchases made by hand. order-svc's own are far greater.
var lastOrderID atomic.Int64

func firstPurchase(userID string) *voucherv1.Purchase {
	return &voucherv1.Purchase{UserId: userID, PurchaseNumber: 1, OrderId: lastOrderID.Add(1), RequestId: "click"}
}

// takeUnit does what a replica does that dies after step 3 of the request "click".
func takeUnit(t testing.TB, s *harness.Stack, voucherID int64, userID string) *voucherv1.PurchaseResult {
	t.Helper()
	return decrement(t, s, voucherID, firstPurchase(userID))[0]
}

func decrement(t testing.TB, s *harness.Stack, voucherID int64, purchases ...*voucherv1.Purchase) []*voucherv1.PurchaseResult {
	t.Helper()
	return must(s.Internal.DecrementStock(t.Context(), &voucherv1.DecrementStockRequest{
		VoucherId: voucherID, Purchases: purchases,
	}))(t).GetResults()
}

// placeInBackground starts a purchase, so that the test can meddle with it.
func placeInBackground(t testing.TB, c harness.Client, voucherID int64, userID, requestID string) func() (*orderv1.Order, error) {
	return harness.Go(func() (*orderv1.Order, error) { return c.Place(t.Context(), voucherID, userID, requestID) })
}

// placeUntilTrapped starts a purchase that is never repeated once it has reached
// the trap, and takes its call. A try that a busy machine ends before that is made again.
func placeUntilTrapped(
	t testing.TB, c harness.Client, trap *harness.Trap, voucherID int64, userID, requestID string,
) (*harness.Call, func() (*orderv1.Order, error)) {
	t.Helper()
	var trapped atomic.Bool
	outcome := harness.Go(func() (*orderv1.Order, error) {
		for {
			order, err := c.Place(t.Context(), voucherID, userID, requestID)
			if trapped.Load() || client.Reason(err) != reason.Unavailable {
				return order, err
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
	call := trap.Next(t)
	trapped.Store(true)
	return call, outcome
}

// inBackground repeats work until the function that it returns is called, or the test ends.
func inBackground(t testing.TB, workers int, work func()) (stop func()) {
	var stopping atomic.Bool
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for !stopping.Load() {
				work()
			}
		})
	}
	stop = func() {
		stopping.Store(true)
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// bringDeadlinesForward makes the matching orders due now, as if they had been sold so.
func bringDeadlinesForward(t testing.TB, s *harness.Stack, where string, args ...any) {
	t.Helper()
	harness.Exec(t, s.VoucherDB, "UPDATE ledger SET deadline_us = create_us WHERE "+where, args...)
	harness.Exec(t, s.OrderDB, "UPDATE orders SET deadline_us = create_us WHERE "+where, args...)
}

func userLockKey(userID string) string { return "seckill:lock:user:" + userID }
