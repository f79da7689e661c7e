package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestAPaymentOfTheWrongAmountWaitsUntilItIsDecided(t *testing.T) {
	t.Parallel()
	accepted := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	late, refused, s := accepted.another(), accepted.another(), accepted.s
	for _, p := range []purchase{accepted, late, refused} {
		harness.RequireReason(t, reason.AmountMismatch, failure(p.pay(&orderv1.PayOrderRequest{Amount: new(int64(2919))})))
		harness.RequireReason(t, reason.AmountMismatch, failure(p.pay(&orderv1.PayOrderRequest{})))
	}
	harness.RequireReason(t, reason.AmountMismatch, failure(late.pay(&orderv1.PayOrderRequest{Currency: "usd"})))
	var listed []string
	for request := (&orderv1.ListUnmatchedPaymentsRequest{VoucherId: late.voucher, PageSize: 2}); len(listed) < 3; {
		page := must(s.Viewer.ListUnmatchedPayments(t.Context(), request))(t)
		for _, p := range page.GetPayments() {
			listed = append(listed, fmt.Sprint(p.GetPaymentRef(), " ", p.GetAmount(), p.GetCurrency()))
		}
		request.PageToken = page.GetNextPageToken()
	}
	assert.ElementsMatch(t, []string{accepted.ref + " 2919EUR", late.ref + " 2919USD", refused.ref + " 2919EUR"}, listed)
	assert.EqualValues(t, 3, s.Audit(t, late.voucher).GetUnmatchedPayments())
	assert.Positive(t, harness.Metric(t, s.Info().OrderMetricsAddrs, "seckill_payments_unmatched"))

	assert.EqualValues(t, 2919, must(accepted.pay(&orderv1.PayOrderRequest{Discount: 81}))(t).GetPaidAmount())
	harness.RequireReason(t, reason.AmountMismatch, failure(accepted.pay(&orderv1.PayOrderRequest{Discount: 82})))
	refuse := func(ref string) (*orderv1.RefusePaymentResponse, error) {
		return s.Backend.RefusePayment(t.Context(), &orderv1.RefusePaymentRequest{PaymentRef: ref})
	}
	harness.RequireReason(t, reason.PaymentRefUsed, failure(refuse(accepted.ref)))
	harness.RequireReason(t, reason.NotFound, failure(refuse("never heard of")))

	must(s.Backend.Cancel(t.Context(), late.id))(t)
	harness.RequireReason(t, reason.OrderCancelled, failure(late.pay(&orderv1.PayOrderRequest{})))
	assert.Equal(t, "USD", late.refunds()[0].GetCurrency())

	refund := must(refuse(refused.ref))(t)
	harness.RequireSame(t, refund, must(refuse(refused.ref))(t))
	_, err := refused.pay(&orderv1.PayOrderRequest{Discount: 81})
	harness.RequireReason(t, reason.PaymentRefunded, err)
	assert.Equal(t, refund.GetRefund().GetId(), client.Metadata(err, "refund_id"))
	must(refused.pay(&orderv1.PayOrderRequest{PaymentRef: harness.Unique("right")}))(t)
	harness.RequireSame(t, refund.GetRefund(), requireHistory(t, s, refused.id, "PLACED PAYMENT_REFUSED PAID")[1].GetRefund())

	assert.Empty(t, late.unmatched())
	late.requireRefunds("PAYMENT_REFUSED 0 2919 DUE", "PAYMENT_REFUSED 0 2919 DUE")
}

func TestARefusedPaymentIsRefusedOnceThoughItsOrderIsReplaced(t *testing.T) {
	t.Parallel()
	p := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	bringDeadlinesForward(t, p.s, "voucher_id = ?", p.voucher)
	harness.RequireReason(t, reason.FiguresChanged, failure(p.pay(&orderv1.PayOrderRequest{ExpectedVersion: new(int32(1))})))
	assert.Empty(t, p.refunds())
	_, first := p.pay(&orderv1.PayOrderRequest{})
	harness.RequireReason(t, reason.OrderExpired, first)

	replacement := p
	replacement.id = must(p.pay(&orderv1.PayOrderRequest{PaymentRef: harness.Unique("other"), Reacquire: true}))(t).GetId()
	_, again := replacement.pay(&orderv1.PayOrderRequest{})

	harness.RequireReason(t, reason.PaymentRefunded, again)
	assert.Equal(t, []string{p.refunds()[0].GetId(), p.refunds()[0].GetId()},
		[]string{client.Metadata(first, "refund_id"), client.Metadata(again, "refund_id")})
	requireHistory(t, p.s, p.id, "PLACED EXPIRED PAYMENT_REFUSED REPLACED")
	requireHistory(t, p.s, replacement.id, "PLACED PAID")
	p.requireRefunds("PAYMENT_REFUSED 0 3000 DUE")
}

func TestOneReferenceSentForManyOrdersAtOnceHasOneOutcome(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	for range 5 {
		p := newPurchase(t, s, &voucherv1.Voucher{})
		orders := []purchase{p, p.another(), p.another()}
		must(s.Backend.Cancel(t.Context(), p.id))(t)
		harness.Crowd(12, 12, func(i int) error {
			if i%4 == 3 {
				return failure(s.Backend.RefusePayment(t.Context(), &orderv1.RefusePaymentRequest{PaymentRef: p.ref}))
			}
			return failure(orders[i%4].pay(&orderv1.PayOrderRequest{PaymentRef: p.ref, Amount: new(int64(3000)), Discount: int64(i % 2)}))
		})
		paid := s.AwaitCleanAudit(t, p.voucher).GetPaidAmount() / 3000
		assert.Equal(t, 1, int(paid)+len(p.refunds()))
		assert.Empty(t, p.unmatched())
	}
}

func TestNoNumberOfRefusalsLeavesAPaymentUnrecorded(t *testing.T) {
	t.Parallel()
	p := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	bringDeadlinesForward(t, p.s, "voucher_id = ?", p.voucher)
	outcomes := harness.Crowd(60, 4, func(int) error {
		return failure(p.pay(&orderv1.PayOrderRequest{PaymentRef: harness.Unique("late")}))
	})
	assert.Equal(t, map[reason.Reason]int{reason.OrderExpired: 60}, outcomes)
	assert.EqualValues(t, 60, p.s.AwaitCleanAudit(t, p.voucher).GetDueRefunds())
	must(p.pay(&orderv1.PayOrderRequest{Reacquire: true}))(t)
}
