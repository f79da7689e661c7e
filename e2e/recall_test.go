package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func cancelSale(t *testing.T, c harness.Client, voucherID int64) (*orderv1.RecallProgress, error) {
	reply, err := c.CancelSale(t.Context(), &orderv1.CancelSaleRequest{VoucherId: voucherID, RequestId: "storm"})
	return reply.GetProgress(), err
}

func awaitCancelled(t *testing.T, s *harness.Stack, voucherID int64) {
	t.Helper()
	testenv.Await(t, "the sweep is done", func() bool { return must(cancelSale(t, s.Admin, voucherID))(t).GetDone() })
}

func TestACancelledSaleTakesBackEveryOrderThatIsNotRedeemed(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	id, other := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 10, PayValue: 500}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	open, bought, asking, used, bystander := s.Buy(t, id), buyAndPay(t, s, id), buyAndPay(t, s, id), buyAndPay(t, s, id), s.Buy(t, other)
	must(s.Backend.AskRefund(ctx, asking.GetId(), "please"))(t)
	must(s.Backend.Redeem(ctx, used.GetId(), "scan"))(t)
	inTransit := takeUnit(t, s, id, harness.Unique("user")).GetEntry().GetOrderId()
	assert.EqualValues(t, 5, must(cancelSale(t, s.Admin, id))(t).GetTotalOrders())

	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_CANCELLED, s.Voucher(t, id).GetState())
	harness.RequireReason(t, reason.SaleCancelled, failure(s.Backend.Place(ctx, id, harness.Unique("user"), "click")))
	harness.RequireReason(t, reason.SaleCancelled, failure(s.Backend.Pay(ctx, open.GetId(), harness.Unique("payment"))))
	harness.RequireReason(t, reason.SaleCancelled, failure(s.Backend.Redeem(ctx, bought.GetId(), "scan")))
	harness.RequireReason(t, reason.SaleCancelled, failure(s.Admin.Adjust(ctx, id, 1, harness.Unique("more"))))
	assert.Equal(t, refunded, must(s.Backend.Pay(ctx, bought.GetId(), bought.GetPaymentRef()))(t).GetStatus(), "a repeat")
	assert.Equal(t, redeemed, must(s.Backend.Redeem(ctx, used.GetId(), "scan"))(t).GetStatus(), "a repeat")
	must(s.Backend.Pay(ctx, bystander.GetId(), harness.Unique("payment")))(t)

	awaitCancelled(t, s, id)
	requireHistory(t, s, open.GetId(), "PLACED CANCELLED PAYMENT_REFUSED")
	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_SALE_CANCELLED,
		requireHistory(t, s, inTransit, "PLACED CANCELLED")[1].GetOrder().GetCancelReason())
	refund := requireHistory(t, s, bought.GetId(), "PLACED PAID REFUNDED")[2]
	assert.Equal(t, []string{"storm", "admin-keys[0]"}, []string{refund.GetOrder().GetRefundRequestId(), refund.GetActor()})
	requireHistory(t, s, asking.GetId(), "PLACED PAID REFUND_REQUESTED REFUNDED")
	harness.RequireReason(t, reason.RefundAlreadyDecided, failure(s.Backend.Resolve(ctx, asking.GetId(), "please", approve)))
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())

	must(s.Admin.UndoRedeem(ctx, &orderv1.UndoRedeemRequest{OrderId: used.GetId(), RequestId: "scan"}))(t)
	requireHistory(t, s, used.GetId(), "PLACED PAID REDEEMED REFUNDED")
	assert.EqualValues(t, 10, s.AwaitCleanAudit(t, id).GetRemainingStock())
	s.AwaitTrueStats(t, id)
}

func TestAnOrderThatTheSweepCannotReachIsNeitherPaidNorForgotten(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 3})
	stuck, last := s.Buy(t, id), s.Buy(t, id)
	lock := harness.Hold(t, s.OrderDB, "SELECT id FROM orders WHERE id = ? FOR UPDATE", stuck.GetId())
	must(cancelSale(t, s.Admin, id))(t)
	testenv.Await(t, "the sweep has passed it", func() bool {
		return must(s.Backend.Get(t.Context(), last.GetId()))(t).GetStatus() == cancelled
	})
	assert.False(t, must(cancelSale(t, s.Admin, id))(t).GetDone())
	payment := harness.Go(func() (*orderv1.Order, error) {
		return s.Backend.Pay(t.Context(), stuck.GetId(), harness.Unique("payment"))
	})
	servers := harness.Behind(t, s.Info().OrderDSN)
	testenv.Await(t, "the payment waits for the row", func() bool {
		return servers.Count(t, "SELECT COUNT(*)"+harness.FromOtherConnections+" AND info LIKE ?",
			fmt.Sprintf("%%(%d) ORDER BY %%FOR UPDATE", stuck.GetId())) > 0
	})
	require.NoError(t, lock.Rollback())
	harness.RequireReason(t, reason.SaleCancelled, failure(payment()))
	assert.Equal(t, "admin-keys[0]", requireHistory(t, s, stuck.GetId(), "PLACED CANCELLED PAYMENT_REFUSED")[1].GetActor())
	awaitCancelled(t, s, id)
}

func TestCancelSaleWaitsForAPaymentThatIsUnderWay(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	paying, goOn := make(chan struct{}), make(chan struct{})
	s := harness.Start(t, stack.Config{OrderDSN: harness.TappedDatabase(t, testenv.Orders, func(statement string) {
		if strings.Contains(statement, "INSERT INTO payments") && armed.CompareAndSwap(true, false) {
			close(paying)
			<-goOn
		}
	})})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	buyAndPay(t, s, id)
	o := s.Buy(t, id)
	armed.Store(true)
	payment := harness.Go(func() (*orderv1.Order, error) { return s.Backend.Pay(t.Context(), o.GetId(), "late") })
	<-paying
	cancellation := harness.Go(func() (*orderv1.RecallProgress, error) { return cancelSale(t, s.Admin, id) })
	servers := harness.Behind(t, s.Info().OrderDSN)
	testenv.Await(t, "the cancellation waits", func() bool {
		require.NotEqual(t, voucherv1.VoucherState_VOUCHER_STATE_CANCELLED, s.Voucher(t, id).GetState())
		return servers.Count(t,
			"SELECT COUNT(*) FROM performance_schema.data_locks "+
				"WHERE object_schema = DATABASE() AND object_name = 'sale_locks' AND lock_status = 'WAITING'") > 0
	})
	close(goOn)
	must(cancellation())(t)
	must(payment())(t)
	awaitCancelled(t, s, id)
	requireHistory(t, s, o.GetId(), "PLACED PAID REFUNDED")
}

func TestTheJobFinishesACancellationThatWasCutShort(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PaymentNotNeeded: true})
	before := s.Buy(t, id)
	trap := s.Proxy.Trap("StopSelling")
	cancellation := harness.Go(func() (*orderv1.RecallProgress, error) { return cancelSale(t, s.Admin, id) })
	var answered atomic.Bool
	go func() { _, _ = cancellation(); answered.Store(true) }()
	for !answered.Load() {
		trap.Next(t).Drop()
	}
	harness.RequireReason(t, reason.Unavailable, failure(cancellation()))
	between := s.Buy(t, id)
	harness.RequireReason(t, reason.SaleCancelled, failure(s.Backend.Redeem(t.Context(), between.GetId(), "scan")))
	trap.Open()

	awaitRemaining(t, s, id, 5)
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_CANCELLED, s.Voucher(t, id).GetState())
	requireHistory(t, s, before.GetId(), "PLACED REFUNDED")
	requireHistory(t, s, between.GetId(), "PLACED REFUNDED")
}

func TestARecallOfAVoucherThatDoesNotExistLeavesNoMark(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	harness.RequireReason(t, reason.NotFound, failure(cancelSale(t, s.Admin, 1)))
	harness.RequireReason(t, reason.NotFound,
		failure(s.Admin.RevokeOrders(t.Context(), &orderv1.RevokeOrdersRequest{VoucherId: 1, UserIds: []string{"ann"}})))
	assert.Zero(t, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM recall_marks"))
}

func TestRevokedUsersLoseTheirOrdersAndCannotBuyAgain(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	id, other := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5, PayValue: 500}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	open, bought, honest, newcomer := s.Buy(t, id), buyAndPay(t, s, id), s.Buy(t, id), harness.Unique("user")
	inTransit := takeUnit(t, s, id, harness.Unique("user")).GetEntry()
	ring := []string{open.GetUserId(), bought.GetUserId(), newcomer, inTransit.GetUserId(), newcomer}
	revoke := func(dryRun bool, users ...string) (*orderv1.RevokeOrdersResponse, error) {
		return s.Admin.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{VoucherId: id, UserIds: users, DryRun: dryRun})
	}
	requireInvalid(t, "user_ids", failure(revoke(false)))
	requireInvalid(t, "user_ids[1]", failure(revoke(false, "ann", "")))
	requireInvalid(t, "user_ids", failure(revoke(false, slices.Repeat([]string{"ann"}, 1001)...)))
	harness.RequireSame(t, &orderv1.StatusTotal{Status: paid, Orders: 1, Units: 1, PayValue: 500, RefundableAmount: new(int64(500))},
		must(revoke(true, append(ring, honest.GetUserId())...))(t).GetStatuses()[1])

	must(revoke(false, ring...))(t)
	harness.RequireReason(t, reason.OrderCancelled, failure(s.Backend.Pay(ctx, open.GetId(), harness.Unique("payment"))))
	harness.RequireReason(t, reason.WrongOrderStatus, failure(s.Backend.Redeem(ctx, bought.GetId(), "scan")))
	testenv.Await(t, "the sweep is done", func() bool { return must(revoke(false, ring...))(t).GetProgress().GetDone() })
	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_REVOKED, must(s.Backend.Get(ctx, inTransit.GetOrderId()))(t).GetCancelReason())
	assert.Equal(t, "seckill:revoked", must(s.Backend.Get(ctx, bought.GetId()))(t).GetRefundRequestId())
	assert.EqualValues(t, 4, s.AwaitCleanAudit(t, id).GetRemainingStock())
	for _, user := range ring {
		harness.RequireReason(t, reason.UserBarred, failure(s.Backend.Place(ctx, id, user, "again")))
	}
	must(s.Backend.Place(ctx, id, strings.ToUpper(newcomer), "click"))(t)
	must(s.Backend.Place(ctx, other, newcomer, "click"))(t)
	must(s.Backend.Pay(ctx, honest.GetId(), harness.Unique("payment")))(t)
	s.AwaitTrueStats(t, id)
}
