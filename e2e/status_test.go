package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func paidOrder(t *testing.T, s *harness.Stack) *orderv1.Order {
	t.Helper()
	order := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	return must(s.Backend.Pay(t.Context(), order.GetId(), harness.Unique("payment")))(t)
}

func TestPaymentIsRecordedOnce(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PayValue: 800})).GetId()
	request := &orderv1.PayOrderRequest{OrderId: id, PayType: orderv1.PayType_PAY_TYPE_WECHAT, PaymentRef: harness.Unique("payment")}
	for _, wrong := range []int64{0, 799, 801} {
		request.Amount = &wrong
		harness.RequireReason(t, reason.AmountMismatch, failure(s.Backend.PayOrder(t.Context(), request)))
	}

	request.Amount = proto.Int64(800)
	order := must(s.Backend.PayOrder(t.Context(), request))(t).GetOrder()

	assert.Equal(t, paid, order.GetStatus())
	assert.Equal(t, request.GetPayType(), order.GetPayType())
	assert.Equal(t, request.GetPaymentRef(), order.GetPaymentRef())
	assert.Regexp(t, `^\w{4}-\w{4}-\w{4}$`, order.GetRedeemCode())
	harness.RequireSame(t, order, must(s.Backend.Get(t.Context(), id))(t))
	harness.RequireSame(t, order, must(s.Backend.PayOrder(t.Context(), request))(t).GetOrder())
	harness.RequireReason(t, reason.AlreadyPaid, failure(s.Backend.Pay(t.Context(), id, harness.Unique("payment"))))
	harness.RequireReason(t, reason.WrongOrderStatus, failure(s.Backend.Cancel(t.Context(), id)))
	assert.Empty(t, must(s.Viewer.Get(t.Context(), id))(t).GetRedeemCode(), "a viewer could spend it")
}

func TestPaymentCanBeRepeatedAtTheEndOfAnOrdersLife(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	used, returned := paidOrder(t, s).GetId(), paidOrder(t, s).GetId()
	must(s.Backend.AskRefund(t.Context(), returned, "refund"))(t)

	for _, order := range []*orderv1.Order{
		must(s.Backend.Redeem(t.Context(), used, "till"))(t),
		must(s.Backend.Resolve(t.Context(), returned, "refund", approve))(t),
	} {
		harness.RequireSame(t, order, must(s.Backend.Pay(t.Context(), order.GetId(), order.GetPaymentRef()))(t))
	}
}

func TestOnePaymentPaysOneOrder(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, ref := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 11}), harness.Unique("payment")
	var orders [10]int64
	for i := range orders {
		orders[i] = s.Buy(t, id).GetId()
	}

	got := harness.Crowd(len(orders), len(orders), func(i int) error { return failure(s.Backend.Pay(t.Context(), orders[i], ref)) })
	assert.Equal(t, outcomes{harness.OK: 1, reason.PaymentRefUsed: 9}, got)
	assert.Equal(t, 1, harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders WHERE voucher_id = ? AND status = ?", id, paid))

	// ORDER_CANCELLED tells the shop to refund the payment, which must not happen to one in use.
	dead := must(s.Backend.Cancel(t.Context(), s.Buy(t, id).GetId()))(t).GetId()
	harness.RequireReason(t, reason.PaymentRefUsed, failure(s.Backend.Pay(t.Context(), dead, ref)))
	harness.RequireReason(t, reason.OrderCancelled, failure(s.Backend.Pay(t.Context(), dead, harness.Unique("payment"))))
}

func TestRedeemCodeAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	order, other := paidOrder(t, s), paidOrder(t, s)
	code := order.GetRedeemCode()
	redeem := func(orderID int64, typed string) (*orderv1.RedeemOrderResponse, error) {
		return s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{OrderId: orderID, RedeemCode: typed, RequestId: "till"})
	}
	harness.RequireReason(t, reason.InvalidArgument, failure(redeem(other.GetId(), code)))
	harness.RequireReason(t, reason.NotFound, failure(redeem(0, "0000-0000-0000")))

	for _, typed := range []string{
		strings.ToLower(code),
		strings.ReplaceAll(code, "-", ""),
		" " + strings.ReplaceAll(code, "-", " \u2013\u00a0") + "\n",
		strings.NewReplacer("0", "O", "1", "l").Replace(code),
		strings.Map(func(r rune) rune { return r - '!' + '！' }, code), // from a Chinese keyboard
	} {
		got := must(redeem(0, typed))(t).GetOrder()
		assert.Equal(t, order.GetId(), got.GetId(), typed)
		assert.Equal(t, redeemed, got.GetStatus())
	}
}

func TestOneOfFiftyRedeemsWins(t *testing.T) {
	s := harness.Shared(t)
	id := paidOrder(t, s).GetId()
	var winner atomic.Value

	got := harness.Crowd(50, 50, func(i int) error {
		_, err := s.Backend.At(i).Redeem(t.Context(), id, fmt.Sprint("till-", i))
		if err == nil {
			winner.Store(fmt.Sprint("till-", i))
		}
		return err
	})

	require.Equal(t, outcomes{harness.OK: 1, reason.WrongOrderStatus: 49}, got)
	assert.NotNil(t, must(s.Backend.Redeem(t.Context(), id, winner.Load().(string)))(t).GetUseTime())
}

func TestDelayedRefundCallsChangeNothing(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	order := paidOrder(t, s)
	id := order.GetId()
	assert.Equal(t, refunding, must(s.Backend.AskRefund(t.Context(), id, "first"))(t).GetStatus())
	assert.Equal(t, paid, must(s.Backend.Resolve(t.Context(), id, "first", deny))(t).GetStatus())

	assert.Equal(t, paid, must(s.Backend.AskRefund(t.Context(), id, "first"))(t).GetStatus(), "a retry reopened a denied refund")

	second := must(s.Backend.AskRefund(t.Context(), id, "second"))(t)
	assert.Equal(t, "second", second.GetRefundRequestId())
	harness.RequireSame(t, second, must(s.Backend.Resolve(t.Context(), id, "first", deny))(t))
	harness.RequireReason(t, reason.RefundAlreadyDecided, failure(s.Backend.Resolve(t.Context(), id, "first", approve)))
	harness.RequireReason(t, reason.NotFound, failure(s.Backend.Resolve(t.Context(), id, "third", approve)))
	harness.RequireSame(t, second, must(s.Backend.Get(t.Context(), id))(t))

	final := must(s.Backend.Resolve(t.Context(), id, "second", approve))(t)
	assert.Equal(t, refunded, final.GetStatus())
	assert.NotNil(t, final.GetRefundTime())
	harness.RequireReason(t, reason.RefundAlreadyDecided, failure(s.Backend.Resolve(t.Context(), id, "second", deny)))
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, order.GetVoucherId()).GetRemainingStock())
}

func TestRefundRequestsAreBounded(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := paidOrder(t, s).GetId()
	for i := range 20 {
		must(s.Backend.AskRefund(t.Context(), id, fmt.Sprint(i)))(t)
		must(s.Backend.Resolve(t.Context(), id, fmt.Sprint(i), deny))(t)
	}
	harness.RequireReason(t, reason.TooManyRefunds, failure(s.Backend.AskRefund(t.Context(), id, "one more")))
}

func TestBuyAndCancelLoopEndsAtTheCap(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderArgs: []string{"--max-cancellations=3"}})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 5})
	var dead []*orderv1.Order
	for i := range 3 {
		order := must(s.Backend.Place(t.Context(), id, "alice", fmt.Sprint("click-", i)))(t)
		dead = append(dead, must(s.Backend.Cancel(t.Context(), order.GetId()))(t))
	}

	harness.RequireReason(t, reason.TooManyCancellations, failure(s.Backend.Place(t.Context(), id, "alice", "one more")))
	for _, order := range dead {
		assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_SHOP, order.GetCancelReason())
		harness.RequireSame(t, order, must(s.Backend.Place(t.Context(), id, "alice", order.GetRequestId()))(t))
		harness.RequireSame(t, order, must(s.Backend.Cancel(t.Context(), order.GetId()))(t))
	}
	assert.EqualValues(t, 5, s.AwaitCleanAudit(t, id).GetRemainingStock())
}
