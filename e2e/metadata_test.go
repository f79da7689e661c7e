package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestMetadataIsTheShopsOwnAndFollowsItsOrder(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, user := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, PayValue: 500}), harness.Unique("user")
	pairs := map[string]string{"campaign": "双11 🎉", "a": "", "A": "'\"\\\x00\n", "ÿ": "=1+1"}
	request := &orderv1.PlaceOrderRequest{VoucherId: id, UserId: user, RequestId: "click", Metadata: pairs}
	buyer := s.SignIn(t, user)
	harness.RequireReason(t, reason.PermissionDenied, failure(buyer.PlaceOrder(t.Context(), request)))

	placed := must(s.Backend.Retrying().PlaceOrder(t.Context(), request))(t).GetOrder()
	assert.Equal(t, pairs, placed.GetMetadata())
	assert.Empty(t, must(buyer.Place(t.Context(), id, user, "click"))(t).GetMetadata())
	request.Metadata = map[string]string{"campaign": "another"}
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Backend.PlaceOrder(t.Context(), request)))

	bringDeadlinesForward(t, s, "voucher_id = ?", id)
	late := purchase{t: t, s: s, id: placed.GetId(), ref: harness.Unique("payment")}
	replacement := must(late.pay(&orderv1.PayOrderRequest{Reacquire: true}))(t)
	assert.Equal(t, pairs, requireHistory(t, s, replacement.GetId(), "PLACED PAID")[0].GetOrder().GetMetadata())

	inTransit := firstPurchase("crashed")
	inTransit.Metadata = []byte("name\xffvalue\xff")
	decrement(t, s, id, inTransit)
	assert.EqualValues(t, 2, s.AwaitCleanAudit(t, id).GetLiveOrders())
	assert.Equal(t, map[string]string{"name": "value"}, must(s.Viewer.Get(t.Context(), inTransit.GetOrderId()))(t).GetMetadata())
}

func TestBatchesAndPagesOfTheLargestOrdersFitTheirMessages(t *testing.T) {
	t.Parallel()
	const orders = 1000
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: orders + 1, Title: strings.Repeat("🍜", 255), PaymentNotNeeded: true})
	s.Buy(t, id)
	long := func(i int) string { return fmt.Sprintf("%0128d", int64(i)+id<<16) }
	placed := make([]int64, orders)
	row := harness.Hold(t, s.VoucherDB, "SELECT id FROM vouchers WHERE id = ? FOR UPDATE", id) // so that they queue up
	var calls sync.WaitGroup
	calls.Add(orders)
	go func() { calls.Wait(); _ = row.Rollback() }()
	outcomes := harness.Crowd(orders, orders, func(i int) error {
		calls.Done()
		reply, err := s.Backend.At(0).Retrying().PlaceOrder(t.Context(), &orderv1.PlaceOrderRequest{
			VoucherId: id, UserId: long(i), RequestId: long(i), Metadata: map[string]string{"n": strings.Repeat("\x00", 1023)},
		})
		placed[i] = reply.GetOrder().GetId()
		return err
	})
	require.Equal(t, map[reason.Reason]int{harness.OK: orders}, outcomes)
	require.Equal(t, outcomes, harness.Crowd(orders, 100, func(i int) error {
		ask := &orderv1.RequestRefundRequest{OrderId: placed[i], RequestId: long(i), Reason: strings.Repeat("🍜", 500)}
		return failure(s.Backend.Retrying().RequestRefund(t.Context(), ask))
	}))

	assert.Len(t, s.Orders(t, id), orders+1)
	asked := []orderv1.OrderEventType{orderv1.OrderEventType_ORDER_EVENT_TYPE_REFUND_REQUESTED}
	s.AwaitTrueStats(t, id)
	events, _ := s.AwaitEvents(t, orders, &orderv1.ListOrderEventsRequest{VoucherId: id, Types: asked, PageSize: orders})
	assert.Len(t, events, orders)
	s.AwaitCleanAudit(t, id)
}
