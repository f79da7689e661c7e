package e2e

import (
	"fmt"
	"strings"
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

func TestAnErasureLeavesTheIDNowhere(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{}), t.Context()
	const user = "alice@example.org"
	erase := func() (*orderv1.EraseUserResponse, error) {
		return s.Admin.EraseUser(ctx, &orderv1.EraseUserRequest{UserId: user})
	}
	end := func(id int64) { harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET end_time = NOW(6) WHERE id = ?", id) }
	harness.RequireSame(t, &orderv1.EraseUserResponse{Done: true}, must(erase())(t))

	bought := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PayValue: 500, MaxQuantity: 2})
	barred := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	queued := s.NewVoucher(t, &voucherv1.Voucher{Admission: waitlisted})
	hers := must(s.Backend.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{
		VoucherId: bought, UserId: user, Quantity: 2, Metadata: map[string]string{"email": user},
	}))(t).GetOrder()
	hers = must(s.Backend.Pay(ctx, hers.GetId(), "charge"))(t)
	must(s.Backend.RequestRefund(ctx, &orderv1.RequestRefundRequest{
		OrderId: hers.GetId(), RequestId: "r", Quantity: 1, Reason: "Write to " + user,
	}))(t)
	must(s.Backend.ResolveRefund(ctx, &orderv1.ResolveRefundRequest{
		OrderId: hers.GetId(), RequestId: "r", Decision: orderv1.RefundDecision_REFUND_DECISION_APPROVE,
	}))(t)
	namesake := must(s.Backend.Place(ctx, bought, strings.ToUpper(user), "click"))(t)
	must(s.Backend.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{VoucherId: queued, UserId: user}))(t)
	testenv.Await(t, "she is revoked", func() bool {
		return must(s.Admin.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{VoucherId: barred,
			UserIds: []string{user, "bob"}}))(t).GetProgress().GetDone()
	})
	harness.Exec(t, s.OrderDB, "INSERT INTO webhook_retries VALUES ('endpoint', 'event', ?, ?, 1, TRUE, '2099-01-01')", hers.GetId(),
		fmt.Sprintf(`{"data": {"order": {"user_id": %[1]q, "refund_reason": %[1]q, "metadata": {"email": %[1]q}, "currency": "元"}}}`, user))
	audit, stats := s.AwaitCleanAudit(t, bought), s.AwaitTrueStats(t, bought)
	assert.Subset(t, tablesWith(t, s, user), strings.Fields(
		"ledger tickets bars orders refund_requests refunds event_runs recall_marks recall_sweeps webhook_retries"))

	harness.RequireReason(t, reason.SaleStillOpen, failure(erase()))
	assert.ErrorContains(t, failure(erase()), "lift this user's limit")
	end(bought)
	assert.ErrorContains(t, failure(erase()), "lift this user's bar")
	end(barred)
	begun := must(erase())(t)
	assert.False(t, begun.GetDone())
	assert.Contains(t, begun.GetWaitingFor(), "has a place in the queue")
	harness.RequireSame(t, begun, must(erase())(t))

	// Its caller is gone, and so is the replica that began it.
	must(s.Backend.LeaveWaitlist(ctx, &orderv1.LeaveWaitlistRequest{VoucherId: queued, UserId: user}))(t)
	require.NoError(t, s.Kill("order-svc-1"))
	require.NoError(t, s.Revive(ctx, "order-svc-1"))
	testenv.Await(t, "the job has finished it", func() bool { return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM erasures") == 0 })
	assert.Empty(t, tablesWith(t, s, user))
	assert.NotContains(t, s.Log(t, "order-svc-1")+s.Log(t, "voucher-svc-1"), user)
	assert.Equal(t, 1, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM webhook_retries WHERE body LIKE ?", "%元%"))

	harness.RequireSame(t, audit, s.AwaitCleanAudit(t, bought))
	harness.RequireSame(t, stats, s.AwaitTrueStats(t, bought))
	harness.RequireSame(t, namesake, must(s.Backend.Retrying().Get(ctx, namesake.GetId()))(t))
	for _, event := range requireHistory(t, s, hers.GetId(), "PLACED PAID REFUND_REQUESTED PARTLY_REFUNDED") {
		assert.Equal(t, begun.GetAlias(), event.GetOrder().GetUserId())
	}
	must(s.Backend.Retrying().RedeemOrder(ctx, &orderv1.RedeemOrderRequest{
		RedeemCode: hers.GetRedeemCode(), RequestId: "scan", Quantity: 1,
	}))(t)
}

func TestAnErasureWaitsForUnitsThatAreOnTheirWay(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{}, harness.WithProxy()), t.Context()
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	erase := func(user string) *orderv1.EraseUserResponse {
		return must(s.Admin.EraseUser(ctx, &orderv1.EraseUserRequest{UserId: user}))(t)
	}
	owing := must(s.Backend.Place(ctx, id, "ann", "click"))(t)
	s.AwaitSettled(t, id)
	restores, settles := s.Proxy.Trap("RestoreStock"), s.Proxy.Trap("ListUnsettledLedgers")
	must(s.Backend.Cancel(ctx, owing.GetId()))(t)
	takeUnit(t, s, id, "bob")
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET end_time = NOW(6) WHERE id = ?", id)
	assert.Contains(t, erase("ann").GetWaitingFor(), "yet to be taken back")
	assert.Contains(t, erase("bob").GetWaitingFor(), "yet to be stored")
	assert.Equal(t, 2, harness.Count(t, s.VoucherDB, "SELECT COUNT(*) FROM ledger WHERE user_id IN ('ann', 'bob')"))

	restores.Open()
	settles.Open()
	testenv.Await(t, "both are erased", func() bool { return erase("ann").GetDone() && erase("bob").GetDone() })
	assert.Zero(t, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders WHERE user_id IN ('ann', 'bob')"))
	s.AwaitCleanAudit(t, id)
}
