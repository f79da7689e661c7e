package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestAFreeOrderThatIsGivenBackGoesToTheNextInLine(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PaymentNotNeeded: true, Admission: voucherv1.Admission_ADMISSION_WAITLIST})
	unwanted, next := s.Buy(t, id), harness.Unique("user")
	must(s.Backend.JoinWaitlist(t.Context(), &orderv1.JoinWaitlistRequest{VoucherId: id, UserId: next}))(t)
	owner, stranger := s.SignIn(t, unwanted.GetUserId()), s.SignIn(t, next)

	harness.RequireReason(t, reason.NotFound, failure(stranger.Cancel(t.Context(), unwanted.GetId())))
	for range 2 {
		givenBack := must(owner.Cancel(t.Context(), unwanted.GetId()))(t)
		assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_BUYER, givenBack.GetCancelReason())
	}

	scan := &orderv1.RedeemOrderRequest{RedeemCode: unwanted.GetRedeemCode(), RequestId: "scan"}
	harness.RequireReason(t, reason.WrongOrderStatus, failure(s.Backend.RedeemOrder(t.Context(), scan)))
	requireHistory(t, s, unwanted.GetId(), "PLACED CANCELLED")
	testenv.Await(t, "the unit is offered", func() bool { return len(s.Orders(t, id)) == 2 })
	offered := s.Orders(t, id)[0]
	assert.Equal(t, next, offered.GetUserId())

	must(s.Backend.Redeem(t.Context(), offered.GetId(), "scan"))(t)
	harness.RequireReason(t, reason.WrongOrderStatus, failure(stranger.Cancel(t.Context(), offered.GetId())))
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetLiveOrders())
	s.AwaitTrueStats(t, id)
}
