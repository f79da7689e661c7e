package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// inWholeSeconds is harness.In for a time that must come back from MySQL as it went in.
func inWholeSeconds(d time.Duration) *timestamppb.Timestamp {
	return timestamppb.New(time.Now().Add(d).Truncate(time.Second))
}

func TestALaterExtensionOfAVoucherReplacesTheEarlier(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	early, mistake, meant := s.Buy(t, id), inWholeSeconds(300*24*time.Hour), inWholeSeconds(2*time.Hour)
	assert.Nil(t, s.Stats(t, id).GetExtendedUntil())

	for _, until := range []*timestamppb.Timestamp{mistake, meant} {
		must(s.Backend.ExtendOrder(t.Context(), &orderv1.ExtendOrderRequest{VoucherId: id, PayDeadline: until}))(t)
		harness.RequireSame(t, until, s.Stats(t, id).GetExtendedUntil())
	}

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PaymentWindow: durationpb.New(time.Millisecond)}, "payment_window"))(t)
	late, _ := s.AwaitEvents(t, 2, &orderv1.ListOrderEventsRequest{OrderId: s.Buy(t, id).GetId()})
	harness.RequireSame(t, meant, late[1].GetOrder().GetPayDeadline())
	harness.RequireSame(t, mistake, must(s.Backend.Get(t.Context(), early.GetId()))(t).GetPayDeadline())
}

func TestAnExtensionStopsAtTheLapse(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	lapse := inWholeSeconds(2 * time.Hour)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, EndTime: harness.In(time.Hour), RedeemEndTime: lapse})
	for _, whole := range []bool{false, true} {
		o := s.Buy(t, id)
		request := &orderv1.ExtendOrderRequest{OrderId: o.GetId(), PayDeadline: harness.In(3 * time.Hour)}
		if whole {
			request.OrderId, request.VoucherId = 0, id
		}
		harness.RequireSame(t, lapse, must(s.Backend.ExtendOrder(t.Context(), request))(t).GetPayDeadline())
		harness.RequireSame(t, lapse, must(s.Backend.Get(t.Context(), o.GetId()))(t).GetPayDeadline())
	}
}

func TestNothingThatHasLapsedIsPaidFor(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9, EndTime: harness.In(time.Hour), RedeemEndTime: harness.In(time.Hour)})
	widened, inTime, mayBuyAgain, expired := s.Buy(t, id), s.Buy(t, id), s.Buy(t, id), s.Buy(t, id)
	bringDeadlinesForward(t, s, "voucher_id = ? AND user_id = ?", id, expired.GetUserId())
	pay := func(o *orderv1.Order) error {
		return failure(s.Backend.PayOrder(t.Context(), &orderv1.PayOrderRequest{
			OrderId: o.GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: "for " + o.GetUserId(), Reacquire: o != inTime,
		}))
	}
	const lapseTheCopy = "UPDATE terms SET redeem_end_time = NOW(6) WHERE voucher_id = ?"

	harness.Exec(t, s.OrderDB, lapseTheCopy, id)
	assert.NoError(t, pay(widened), "only order-svc's copy of the terms has lapsed")

	harness.Exec(t, s.OrderDB, lapseTheCopy, id)
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET redeem_end_time = NOW(6) WHERE id = ?", id)
	causes := map[*orderv1.Order]reason.Reason{inTime: reason.NoLongerValid, mayBuyAgain: reason.NoLongerValid, expired: reason.SaleEnded}
	requireRefusals := func() {
		for o, cause := range causes {
			err := pay(o)
			harness.RequireReason(t, reason.OrderExpired, err)
			assert.EqualValues(t, cause, client.Metadata(err, "cause"))
			requireHistory(t, s, o.GetId(), "PLACED EXPIRED PAYMENT_REFUSED")
		}
	}
	requireRefusals()

	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, RedeemEndTime: harness.In(2 * time.Hour)}, "redeem_end_time"))(t)
	requireRefusals() // the shop has been told to refund them
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())
}
