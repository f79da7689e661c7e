package e2e

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestAnOrderOfSeveralUnitsIsOneWhole(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PayValue: 250, MaxQuantity: 3, PerUserLimit: 4}), harness.Unique("user")
	requireInvalid(t, "quantity", failure(s.Backend.PlaceMany(ctx, id, user, "many", 4)))
	requireInvalid(t, "quantity", failure(s.Backend.PlaceMany(ctx, id, user, "none", -1)))
	o := must(s.Backend.PlaceMany(ctx, id, user, "three", 3))(t)
	assert.Equal(t, []int64{3, 250, 750, 2}, []int64{
		int64(o.GetQuantity()), o.GetUnitPrice(), o.GetPayValue(), s.Voucher(t, id).GetRemainingStock(),
	})
	harness.RequireSame(t, o, must(s.Backend.PlaceMany(ctx, id, user, "three", 3))(t))
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Backend.PlaceMany(ctx, id, user, "three", 2)))

	_, err := s.Backend.PlaceMany(ctx, id, user, "two more", 2)
	harness.RequireReason(t, reason.AlreadyOrdered, err)
	assert.Equal(t, []string{fmt.Sprint(o.GetId()), "1"}, []string{client.Metadata(err, "order_id"), client.Metadata(err, "allowed")})
	for range 2 { // from voucher-svc, and then from a snapshot
		_, err = s.Backend.PlaceMany(ctx, id, harness.Unique("user"), "three", 3)
		harness.RequireReason(t, reason.InsufficientStock, err)
		assert.Equal(t, "2", client.Metadata(err, "remaining"))
		s.AwaitSettled(t, id)
	}

	_, err = s.Backend.PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: o.GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: user, Amount: new(int64(250)),
	})
	harness.RequireReason(t, reason.AmountMismatch, err)
	must(s.Backend.Pay(ctx, o.GetId(), harness.Unique("payment")))(t)
	audit := s.AwaitCleanAudit(t, id)
	assert.Equal(t, []int64{1, 3, 3}, []int64{audit.GetLiveOrders(), audit.GetLiveUnits(), audit.GetTakenUnits()})
	s.AwaitTrueStats(t, id)
	must(s.Backend.RefundOrder(ctx, &orderv1.RefundOrderRequest{OrderId: o.GetId(), RequestId: "back"}))(t)
	assert.EqualValues(t, 3, s.AwaitCleanAudit(t, id).GetRestoredUnits())
	requireHistory(t, s, o.GetId(), "PLACED PAID REFUNDED")
	s.AwaitTrueStats(t, id)
}

func TestACrowdOfMixedQuantitiesKeepsStockAndLimits(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, prefix := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 101, MaxQuantity: 3, PerUserLimit: 4}), harness.Unique("user")
	ended := harness.Crowd(300, 100, func(i int) error {
		return failure(s.Backend.Retrying().PlaceMany(t.Context(), id, fmt.Sprint(prefix, "-", i/4), fmt.Sprint(i), int32(1+i%3)))
	})
	assert.Equal(t, 300, ended[harness.OK]+ended[reason.AlreadyOrdered]+ended[reason.SoldOut]+ended[reason.InsufficientStock], "%v", ended)
	held, sold := map[string]int32{}, int32(0)
	for _, o := range s.Orders(t, id) {
		held[o.GetUserId()], sold = held[o.GetUserId()]+o.GetQuantity(), sold+o.GetQuantity()
		assert.LessOrEqual(t, held[o.GetUserId()], int32(4))
	}
	assert.EqualValues(t, sold, s.AwaitCleanAudit(t, id).GetLiveUnits())
	assert.InDelta(t, 100, sold, 1)
}

func TestATotalThatWouldOverflowIsRefused(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PayValue: math.MaxInt64 / 2, MaxQuantity: 2})
	requireInvalid(t, "voucher.max_quantity",
		failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, MaxQuantity: 3}, "max_quantity")))
	assert.EqualValues(t, math.MaxInt64-1, must(s.Backend.PlaceMany(t.Context(), id, harness.Unique("user"), "two", 2))(t).GetPayValue())
}

func TestALimitThatIsLoweredHoldsAgainstAReplicaThatReadTheOldOne(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 50, MaxQuantity: 20})
	trap := s.Proxy.Trap("DecrementStock")
	purchase := harness.Go(func() (*orderv1.Order, error) { return s.Backend.PlaceMany(t.Context(), id, "ann", "click", 20) })
	call := trap.Next(t)
	trap.Open()
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PerUserLimit: 2}, "per_user_limit"))(t)
	call.Forward(t)
	call.Deliver()
	requireInvalid(t, "quantity", failure(purchase()))

	second := &voucherv1.Purchase{UserId: "bob", PurchaseNumber: 2, OrderId: lastOrderID.Add(1), RequestId: "again", HeldUnits: 2}
	assert.Equal(t, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_OVER_LIMIT, decrement(t, s, id, second)[0].GetOutcome())
}

func TestUnitsInTransitAreDeliveredAfterMaxQuantityFalls(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, purchase := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, MaxQuantity: 3}), firstPurchase(harness.Unique("user"))
	purchase.Quantity = 3
	decrement(t, s, id, purchase)
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, MaxQuantity: 1}, "max_quantity"))(t)
	assert.Equal(t, purchase.GetOrderId(), must(s.Backend.PlaceMany(t.Context(), id, purchase.GetUserId(), "click", 3))(t).GetId())
}

func TestALatePaymentBuysTheSameQuantityAgain(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	b := lateBuyer{t, s, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, PayValue: 250, MaxQuantity: 2}), nil, harness.Unique("payment")}
	b.order = must(s.Backend.PlaceMany(t.Context(), b.voucher, harness.Unique("user"), "click", 2))(t)
	bringDeadlinesForward(t, s, "voucher_id = ?", b.voucher)
	assert.EqualValues(t, 2, must(b.pay(s.Backend, true))(t).GetQuantity())
	b.requireOutcome(true)
}
