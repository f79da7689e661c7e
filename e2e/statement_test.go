package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestAStatementAddsUpItsPeriodForGood(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{OrderArgs: []string{"--event-retention=1h"}}), t.Context()
	ours := s.NewVoucher(t, &voucherv1.Voucher{ShopId: 7, Title: "Hotpot", Currency: "CNY", TotalStock: 9, PayValue: 1000, MaxQuantity: 3})
	theirs := s.NewVoucher(t, &voucherv1.Voucher{ShopId: 8, TotalStock: 9, PayValue: 1})
	statement := func(shop int64, begin, end time.Time) *orderv1.GetStatementResponse {
		return must(s.Viewer.GetStatement(ctx, &orderv1.GetStatementRequest{
			ShopId: shop, BeginTime: timestamppb.New(begin), EndTime: timestamppb.New(end),
		}))(t)
	}
	published := func() time.Time {
		s.AwaitTrueStats(t, ours)
		testenv.Await(t, "all is published", func() bool { return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM waiting_runs") == 0 })
		return time.Now()
	}
	began := time.Now()
	id := must(s.Backend.PlaceOrder(ctx, &orderv1.PlaceOrderRequest{VoucherId: ours, UserId: "ann", Quantity: 3}))(t).GetOrder().GetId()
	must(s.Backend.PayOrder(ctx, &orderv1.PayOrderRequest{
		OrderId: id, PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: "a", Discount: 300,
	}))(t)
	harness.RequireReason(t, reason.AlreadyPaid, failure(s.Backend.Pay(ctx, id, "twice")))
	must(s.Backend.RedeemOrder(ctx, &orderv1.RedeemOrderRequest{OrderId: id, RequestId: "scan", Quantity: 2}))(t)
	must(s.Backend.Pay(ctx, s.Buy(t, theirs).GetId(), "b"))(t)
	middle := published()
	line := &orderv1.StatementLine{
		VoucherId: ours, ShopId: 7, Title: "Hotpot", Currency: "CNY", PaidAmount: 2700, PaidQuantity: 3, RedeemedAmount: 2000,
		RedeemedQuantity: 2,
	}
	first := &orderv1.GetStatementResponse{Lines: []*orderv1.StatementLine{line}, Final: true}
	harness.RequireSame(t, first, statement(7, began, middle))
	assert.Len(t, statement(0, began, middle).GetLines(), 2)

	must(s.Admin.UndoRedeem(ctx, &orderv1.UndoRedeemRequest{OrderId: id, RequestId: "scan"}))(t)
	must(s.Backend.RefundOrder(ctx, &orderv1.RefundOrderRequest{OrderId: id, RequestId: "sorry", Quantity: new(int32(1))}))(t)
	published()
	harness.Exec(t, s.OrderDB, "UPDATE event_runs SET publish_time = '2026-01-01'")
	testenv.Await(t, "the events are gone", func() bool { return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM event_runs") == 0 })
	harness.RequireSame(t, first, statement(7, began, middle))
	harness.RequireSame(t, &orderv1.GetStatementResponse{Lines: []*orderv1.StatementLine{{
		VoucherId: ours, ShopId: 7, Title: "Hotpot", Currency: "CNY", RefundedAmount: 900, RefundedQuantity: 1,
		RedeemedAmount: -2000, RedeemedQuantity: -2,
	}}}, statement(7, middle, middle.Add(time.Hour)))
	assert.ErrorContains(t, failure(s.Viewer.GetStatement(ctx, &orderv1.GetStatementRequest{BeginTime: harness.In(0)})),
		"end_time is required")
}
