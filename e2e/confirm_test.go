package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestAConfirmationHoldsOnlyForTheFiguresShown(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, PayValue: 1999})
	pay := func(o *orderv1.Order) *orderv1.Order {
		return must(s.Backend.Pay(ctx, o.GetId(), harness.Unique("payment")))(t)
	}
	awaitRefund := func(o *orderv1.Order, origin orderv1.RefundOrigin) {
		testenv.Await(t, "the order has "+origin.String(), func() bool {
			return must(s.Backend.Get(ctx, o.GetId()))(t).GetRefundOrigin() == origin
		})
	}
	// confirm requires that stale figures change nothing, and that fresh ones can be repeated.
	confirm := func(stale, fresh func() error) {
		t.Helper()
		harness.RequireReason(t, reason.FiguresChanged, stale())
		require.NoError(t, fresh())
		require.NoError(t, fresh())
	}

	restock := func(total int64) func() error {
		request := &voucherv1.AdjustStockRequest{VoucherId: id, Delta: 1, RequestId: fmt.Sprint("more of ", id), ExpectedTotalStock: &total}
		return func() error { return failure(s.Admin.AdjustStock(ctx, request)) }
	}
	confirm(restock(8), restock(9))

	shown := pay(s.Buy(t, id))
	redeemed := must(s.Backend.Redeem(ctx, shown.GetId(), "scan"))(t)
	refund := func(o *orderv1.Order) func() error {
		request := &orderv1.RefundOrderRequest{OrderId: o.GetId(), RequestId: "refund", ExpectedVersion: &o.Version}
		return func() error { return failure(s.Admin.RefundOrder(ctx, request)) }
	}
	confirm(refund(shown), refund(redeemed))
	awaitRefund(shown, orderv1.RefundOrigin_REFUND_ORIGIN_SHOP)

	bot := s.Buy(t, id)
	revoke := func() func() error {
		request := &orderv1.RevokeOrdersRequest{VoucherId: id, UserIds: []string{bot.GetUserId()}, DryRun: true}
		request.ExpectedStatuses, request.DryRun = must(s.Admin.RevokeOrders(ctx, request))(t).GetStatuses(), false
		return func() error { return failure(s.Admin.RevokeOrders(ctx, request)) }
	}
	whileUnpaid := revoke()
	pay(bot)
	confirm(whileUnpaid, revoke())
	awaitRefund(bot, orderv1.RefundOrigin_REFUND_ORIGIN_REVOKED) // which would change the next figures
	requireHistory(t, s, bot.GetId(), "PLACED PAID REFUNDED")

	last := s.Buy(t, id)
	cancel := func() func() error {
		totals := must(s.Admin.CancelSale(ctx, &orderv1.CancelSaleRequest{VoucherId: id, DryRun: true}))(t).GetStatuses()
		request := &orderv1.CancelSaleRequest{VoucherId: id, RequestId: "recall", ExpectedStatuses: totals}
		return func() error { return failure(s.Admin.CancelSale(ctx, request)) }
	}
	whileUnpaid = cancel()
	pay(last) // and not yet published
	confirm(whileUnpaid, cancel())

	awaitRefund(last, orderv1.RefundOrigin_REFUND_ORIGIN_SALE_CANCELLED)

	q := newQueue(t, s, &voucherv1.Voucher{Admission: drawn, BeginTime: harness.In(time.Hour), DrawSource: "dice"})
	q.join("ann", "bob")
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET begin_time = NOW(6) WHERE id = ?", q.id)
	hold := func(entrants int64) func() error {
		request := &orderv1.HoldDrawRequest{VoucherId: q.id, PublicValue: "6", ExpectedEntrants: &entrants}
		return func() error { return failure(s.Admin.HoldDraw(ctx, request)) }
	}
	confirm(hold(1), hold(2))
}
