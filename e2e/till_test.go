package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func buyAndPay(t testing.TB, s *harness.Stack, voucherID int64) *orderv1.Order {
	t.Helper()
	return must(s.Backend.Pay(t.Context(), s.Buy(t, voucherID).GetId(), harness.Unique("payment")))(t)
}

func TestATillLooksUpAndRedeemsItsShopsCodesAndNothingElse(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	till, ctx := s.Backend.As(s.Info().Keys.Till), t.Context()
	ours := buyAndPay(t, s, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, ShopId: 1, ActualValue: 900}))
	theirs := buyAndPay(t, s, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, ShopId: 2}))

	seen := must(till.GetOrder(ctx, &orderv1.GetOrderRequest{RedeemCode: strings.ToLower(ours.GetRedeemCode())}))(t).GetOrder()
	assert.Equal(t, []any{paid, int64(900), ""}, []any{seen.GetStatus(), seen.GetTerms().GetActualValue(), seen.GetPaymentRef()})
	harness.RequireReason(t, reason.WrongShop, failure(till.GetOrder(ctx, &orderv1.GetOrderRequest{RedeemCode: theirs.GetRedeemCode()})))
	harness.RequireReason(t, reason.PermissionDenied, failure(till.Get(ctx, ours.GetId())))
	harness.RequireReason(t, reason.PermissionDenied, failure(till.Redeem(ctx, ours.GetId(), "scan")))
	harness.RequireReason(t, reason.PermissionDenied,
		failure(till.GetOrder(ctx, &orderv1.GetOrderRequest{PaymentRef: ours.GetPaymentRef()})))

	scan := func(c harness.Client, o *orderv1.Order, shopID, voucherID int64) (*orderv1.RedeemOrderResponse, error) {
		return c.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{
			RedeemCode: o.GetRedeemCode(), RequestId: "scan", ShopId: shopID, VoucherId: voucherID,
		})
	}
	harness.RequireReason(t, reason.WrongShop, failure(scan(till, theirs, 0, 0)))
	harness.RequireReason(t, reason.WrongShop, failure(scan(till, theirs, 2, 0)))
	harness.RequireReason(t, reason.WrongShop, failure(scan(s.Backend, theirs, 1, 0)))
	harness.RequireReason(t, reason.WrongVoucher, failure(scan(till, ours, 0, theirs.GetVoucherId())))
	assert.False(t, must(scan(till, ours, 1, ours.GetVoucherId()))(t).GetRepeated())
	assert.True(t, must(scan(till, ours, 0, 0))(t).GetRepeated())
	assert.Equal(t, "till-keys[0]", requireHistory(t, s, ours.GetId(), "PLACED PAID REDEEMED")[2].GetActor())
	requireHistory(t, s, theirs.GetId(), "PLACED PAID")
}

func TestAnOrderIsFoundByItsPaymentOrCodeOnlyByThoseWhoMaySeeIt(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	o, other := buyAndPay(t, s, id), buyAndPay(t, s, id)
	for _, request := range []*orderv1.GetOrderRequest{{PaymentRef: o.GetPaymentRef()}, {RedeemCode: o.GetRedeemCode()}} {
		harness.RequireSame(t, o, must(s.SignIn(t, o.GetUserId()).GetOrder(t.Context(), request))(t).GetOrder())
		_, err := s.SignIn(t, other.GetUserId()).GetOrder(t.Context(), request)
		harness.RequireReason(t, reason.NotFound, err)
		assert.NotContains(t, err.Error(), fmt.Sprint(o.GetId()))
		request.OrderId = other.GetId()
		harness.RequireReason(t, reason.InvalidArgument, failure(s.Backend.GetOrder(t.Context(), request)))
	}
	harness.RequireReason(t, reason.NotFound, failure(s.Backend.GetOrder(t.Context(), &orderv1.GetOrderRequest{PaymentRef: "never seen"})))
}

func TestAnOrderKeepsTheTermsThatItWasSoldAt(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, ShopId: 7, Title: "First", ActualValue: 100, Rules: "Weekdays"})
	takeUnit(t, s, id, harness.Unique("user")) // its order is written after both edits, by a replica that has not seen these terms
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, ActualValue: 50}, "actual_value"))(t)
	s.Buy(t, id)
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, Title: "Third", Rules: "Sundays"}, "title", "rules"))(t)
	s.Buy(t, id)
	s.AwaitCleanAudit(t, id)

	orders := must(s.Backend.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: id, AllUsers: true}))(t).GetOrders()
	for i, want := range []*orderv1.OrderTerms{
		{ShopId: 7, Title: "Third", ActualValue: 50, Rules: "Sundays"},
		{ShopId: 7, Title: "First", ActualValue: 50, Rules: "Weekdays"},
		{ShopId: 7, Title: "First", ActualValue: 100, Rules: "Weekdays"},
	} {
		harness.RequireSame(t, want, orders[i].GetTerms())
	}
}

func TestAFullPageOfOrdersWithTheLongestRulesFitsADefaultClient(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 300, Rules: strings.Repeat("🙂", 4096)})
	require.Equal(t, 300,
		harness.Crowd(300, 50, func(int) error {
			return failure(s.Backend.Place(t.Context(), id, harness.Unique("user"), "click"))
		})[harness.OK])
	assert.Len(t, s.Orders(t, id), 300)
	s.AwaitSettled(t, id)
	events, _ := s.AwaitEvents(t, 300, &orderv1.ListOrderEventsRequest{VoucherId: id, PageSize: 1000})
	assert.Equal(t, t.Name(), events[0].GetOrder().GetTerms().GetTitle())
}

func TestTheWindowOnlyWidensAndHoldsWithoutVoucherSvc(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderReplicas: 2})
	ctx, hour := t.Context(), func(n time.Duration) *timestamppb.Timestamp { return harness.In(n * time.Hour) }
	early := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, RedeemBeginTime: hour(1), RedeemEndTime: hour(2)})
	late := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, RedeemEndTime: hour(1)})
	first, second, expired, unpaid := buyAndPay(t, s, early), buyAndPay(t, s, early), buyAndPay(t, s, late), s.Buy(t, early)
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET redeem_end_time = NOW(6) WHERE id = ?", late)
	harness.Exec(t, s.OrderDB, "UPDATE terms SET redeem_end_time = NOW(6) WHERE voucher_id = ?", late)
	for _, replica := range []string{"order-svc-1", "order-svc-2"} { // which have the old terms in memory
		require.NoError(t, s.Kill(replica))
		require.NoError(t, s.Revive(ctx, replica))
	}
	for replica := range 2 {
		must(s.Backend.At(replica).Retrying().Get(ctx, first.GetId()))(t)
	}
	for replica := range 2 {
		err := failure(s.Backend.At(replica).Redeem(ctx, first.GetId(), "scan"))
		harness.RequireReason(t, reason.NotYetValid, err)
		assert.NotEmpty(t, client.Metadata(err, "redeem_begin_time"))
	}

	for field, narrower := range map[string]*voucherv1.Voucher{
		"redeem_begin_time": {Id: early, RedeemBeginTime: harness.In(90 * time.Minute)},
		"redeem_end_time":   {Id: early, RedeemEndTime: harness.In(90 * time.Minute)},
	} {
		assert.Equal(t, "voucher."+field, client.Metadata(failure(s.Admin.Update(ctx, narrower, field)), "field"))
	}
	must(s.Admin.Update(ctx, &voucherv1.Voucher{Id: early}, "redeem_begin_time", "redeem_end_time"))(t)
	harness.RequireReason(t, reason.InvalidArgument,
		failure(s.Admin.Update(ctx, &voucherv1.Voucher{Id: early, RedeemEndTime: hour(9)}, "redeem_end_time")))
	testenv.Await(t, "the replica has heard of the wider window", func() bool {
		return failure(s.Backend.At(0).Redeem(ctx, first.GetId(), "scan")) == nil
	})

	require.NoError(t, s.Kill("voucher-svc-1"))
	must(s.Backend.At(1).Redeem(ctx, second.GetId(), "scan"))(t)
	harness.RequireReason(t, reason.NoLongerValid, failure(s.Backend.Redeem(ctx, expired.GetId(), "scan")))
	assert.NotNil(t, must(s.Backend.GetOrder(ctx, &orderv1.GetOrderRequest{RedeemCode: expired.GetRedeemCode()}))(t).GetRedeemEndTime())
	assert.NotNil(t, must(s.Backend.Pay(ctx, unpaid.GetId(), "payment"))(t).GetTerms())
}

func TestAnUndoAgainstARetriedRedemption(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	o := buyAndPay(t, s, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	undo := func(requestID string) error {
		return failure(s.Admin.UndoRedeem(t.Context(), &orderv1.UndoRedeemRequest{OrderId: o.GetId(), RequestId: requestID}))
	}
	harness.RequireReason(t, reason.WrongOrderStatus, undo("wrong scan"))
	must(s.Backend.Redeem(t.Context(), o.GetId(), "wrong scan"))(t)
	harness.RequireReason(t, reason.NotFound, undo("another"))
	outcomes := harness.Crowd(12, 12, func(i int) error {
		if i%3 == 1 {
			return undo("wrong scan")
		}
		return failure(s.Backend.Redeem(t.Context(), o.GetId(), "wrong scan"))
	})
	assert.Equal(t, 12, outcomes[harness.OK]+outcomes[reason.RedemptionUndone], outcomes)
	harness.RequireReason(t, reason.RedemptionUndone, failure(s.Backend.Redeem(t.Context(), o.GetId(), "wrong scan")))

	must(s.Backend.Redeem(t.Context(), o.GetId(), "right scan"))(t)
	require.NoError(t, undo("wrong scan"))
	assert.Nil(t, requireHistory(t, s, o.GetId(), "PLACED PAID REDEEMED REDEMPTION_UNDONE REDEEMED")[3].GetOrder().GetUseTime())
	s.AwaitTrueStats(t, o.GetVoucherId())
}

func refund(t testing.TB, s *harness.Stack, orderID int64, requestID string) error {
	return failure(s.Backend.RefundOrder(t.Context(), &orderv1.RefundOrderRequest{
		OrderId: orderID, RequestId: requestID, Reason: "chargeback",
	}))
}

func TestARefundAgainstARedemptionSellsNoUsedUnitAgain(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 20})
	used := buyAndPay(t, s, id)
	must(s.Backend.Redeem(t.Context(), used.GetId(), "scan"))(t)
	require.NoError(t, refund(t, s, used.GetId(), "back"))
	harness.RequireReason(t, reason.AlreadyOrdered, failure(s.Backend.Place(t.Context(), id, used.GetUserId(), "again")))

	consumed := 1
	for range 19 {
		o := buyAndPay(t, s, id)
		redemption := harness.Go(func() (*orderv1.Order, error) { return s.Backend.Redeem(t.Context(), o.GetId(), "scan") })
		require.NoError(t, refund(t, s, o.GetId(), "back"))
		if err := failure(redemption()); err == nil {
			consumed++
		} else {
			harness.RequireReason(t, reason.WrongOrderStatus, err)
		}
	}
	audit := s.AwaitCleanAudit(t, id)
	assert.EqualValues(t, consumed, audit.GetConsumedOrders())
	assert.EqualValues(t, 20-consumed, audit.GetRemainingStock())
}

func TestOnlyOneRequestIsToldToSendTheMoney(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, approve := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 3}), orderv1.RefundDecision_REFUND_DECISION_APPROVE
	byShop, byBuyer := buyAndPay(t, s, id).GetId(), buyAndPay(t, s, id).GetId()
	for _, orderID := range []int64{byShop, byBuyer} {
		must(s.Backend.AskRefund(t.Context(), orderID, "asked"))(t)
	}
	require.NoError(t, refund(t, s, byShop, "back"))
	require.NoError(t, refund(t, s, byShop, "back"))
	harness.RequireReason(t, reason.WrongOrderStatus, refund(t, s, byShop, "again"))
	harness.RequireReason(t, reason.RefundAlreadyDecided, failure(s.Backend.Resolve(t.Context(), byShop, "asked", approve)))
	requireHistory(t, s, byShop, "PLACED PAID REFUND_REQUESTED REFUNDED")

	must(s.Backend.Resolve(t.Context(), byBuyer, "asked", approve))(t)
	harness.RequireReason(t, reason.WrongOrderStatus, refund(t, s, byBuyer, "back"))
	harness.RequireReason(t, reason.WrongOrderStatus, refund(t, s, s.Buy(t, id).GetId(), "back"))
}
