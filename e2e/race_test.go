package e2e

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const rounds = 1000

// playRounds runs the rounds side by side. A round returns the error of the
// side that is named first, which tells who won, and playRounds logs the score.
func playRounds(t *testing.T, width int, round func(i int) error) outcomes {
	t.Helper()
	score := harness.Crowd(rounds, width, round)
	t.Log("score:", score)
	return score
}

// together makes two calls at once. Which is started first alternates with the round.
func together(round int, a, b func() (*orderv1.Order, error)) (errA, errB error) {
	if round%2 == 1 {
		errB, errA = together(0, b, a)
		return errA, errB
	}
	first := harness.Go(a)
	second := harness.Go(b)
	return failure(first()), failure(second())
}

func TestPayAgainstExpiry(t *testing.T) {
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: rounds, PaymentWindow: durationpb.New(500 * time.Millisecond)})
	var (
		acknowledged sync.Map
		headStart    atomic.Int64 // follows the machine's speed, so that payments land around the deadline
	)
	score := playRounds(t, 100, func(int) error {
		order, err := s.Backend.Retrying().Place(t.Context(), id, harness.Unique("user"), "click")
		if err != nil {
			return err
		}
		time.Sleep(time.Until(order.GetPayDeadline().AsTime()) - time.Duration(headStart.Load()))
		if _, err := s.Backend.Pay(t.Context(), order.GetId(), harness.Unique("payment")); err != nil {
			headStart.Add(int64(time.Millisecond))
			return err
		}
		headStart.Add(-int64(time.Millisecond))
		acknowledged.Store(order.GetId(), true)
		return nil
	})

	require.Equal(t, rounds, score[harness.OK]+score[reason.OrderExpired])
	assert.EqualValues(t, score[reason.OrderExpired], s.AwaitCleanAudit(t, id).GetRemainingStock())
	for _, order := range s.Orders(t, id) {
		if _, won := acknowledged.Load(order.GetId()); won {
			assert.Equal(t, paid, order.GetStatus())
			assert.True(t, order.GetPayTime().AsTime().Before(order.GetPayDeadline().AsTime()), "paid late: %v", order)
		} else {
			assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_EXPIRED, order.GetCancelReason())
		}
	}
}

func TestRedeemAgainstRefund(t *testing.T) {
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: rounds})
	var winners sync.Map
	score := playRounds(t, 50, func(i int) error {
		order, err := s.Backend.Retrying().Place(t.Context(), id, harness.Unique("user"), "click")
		if err == nil {
			_, err = s.Backend.Pay(t.Context(), order.GetId(), harness.Unique("payment"))
		}
		if err != nil {
			return err
		}
		redeemErr, refundErr := together(i,
			func() (*orderv1.Order, error) { return s.Backend.At(i).Redeem(t.Context(), order.GetId(), "till") },
			func() (*orderv1.Order, error) {
				return s.Backend.At(i+1).AskRefund(t.Context(), order.GetId(), "refund")
			})
		assert.ElementsMatch(t, []reason.Reason{harness.OK, reason.WrongOrderStatus}, []reason.Reason{
			client.Reason(redeemErr), client.Reason(refundErr),
		})
		if redeemErr == nil {
			winners.Store(order.GetId(), redeemed)
		} else {
			winners.Store(order.GetId(), refunding)
		}
		return redeemErr
	})

	require.Equal(t, rounds, score[harness.OK]+score[reason.WrongOrderStatus])
	for _, order := range s.Orders(t, id) {
		want, _ := winners.Load(order.GetId())
		assert.Equal(t, want, order.GetStatus())
	}
	assert.EqualValues(t, rounds, s.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestCancelAgainstRebuy(t *testing.T) {
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2 * rounds})
	score := playRounds(t, 50, func(i int) error {
		user := harness.Unique("user")
		order, err := s.Backend.Retrying().Place(t.Context(), id, user, "first")
		if err != nil {
			return err
		}
		rebuyErr, cancelErr := together(i,
			func() (*orderv1.Order, error) {
				return s.Backend.At(i).Retrying().Place(t.Context(), id, user, "second")
			},
			func() (*orderv1.Order, error) { return s.Backend.At(i+1).Cancel(t.Context(), order.GetId()) })
		assert.NoError(t, cancelErr)
		return rebuyErr
	})

	require.Equal(t, rounds, score[harness.OK]+score[reason.AlreadyOrdered])
	audit := s.AwaitCleanAudit(t, id)
	assert.EqualValues(t, score[harness.OK], audit.GetLiveOrders())
	assert.EqualValues(t, rounds, audit.GetRestoredUnits())
	assert.Zero(t, harness.Count(t, s.OrderDB, `SELECT COUNT(*) FROM orders AS old JOIN orders AS rebought USING (voucher_id, user_id)
		WHERE voucher_id = ? AND old.purchase_number = 1 AND rebought.purchase_number = 2 
			AND FROM_UNIXTIME(rebought.create_us * 0.000001) < old.update_time`, id),
		"users held two live orders for a moment")
}
