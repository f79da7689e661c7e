package e2e

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// purchase is an order of three units at 1,000, with a sale of its own.
type purchase struct {
	t           *testing.T
	s           *harness.Stack
	voucher, id int64
	user, ref   string
}

func newPurchase(t *testing.T, s *harness.Stack, draft *voucherv1.Voucher) purchase {
	draft.TotalStock, draft.MaxQuantity, draft.PayValue, draft.Currency = 9, 3, 1000, "EUR"
	return purchase{t: t, s: s, voucher: s.NewVoucher(t, draft)}.another()
}

func (p purchase) another() purchase {
	p.user, p.ref = harness.Unique("user"), harness.Unique("payment")
	p.id = must(p.s.Backend.Retrying().PlaceMany(p.t.Context(), p.voucher, p.user, "click", 3))(p.t).GetId()
	return p
}

func (p purchase) pay(r *orderv1.PayOrderRequest) (*orderv1.Order, error) {
	r = proto.CloneOf(r)
	r.OrderId, r.PayType, r.PaymentRef = p.id, orderv1.PayType_PAY_TYPE_CARD, cmp.Or(r.GetPaymentRef(), p.ref)
	reply, err := p.s.Backend.Retrying().PayOrder(p.t.Context(), r)
	return reply.GetOrder(), err
}

func (p purchase) redeem(requestID string, quantity int32) (*orderv1.RedeemOrderResponse, error) {
	return p.s.Backend.Retrying().RedeemOrder(p.t.Context(),
		&orderv1.RedeemOrderRequest{OrderId: p.id, RequestId: requestID, Quantity: quantity})
}

func (p purchase) undo(requestID string) (*orderv1.UndoRedeemResponse, error) {
	return p.s.Admin.Retrying().UndoRedeem(p.t.Context(), &orderv1.UndoRedeemRequest{OrderId: p.id, RequestId: requestID})
}

func (p purchase) refund(r *orderv1.RefundOrderRequest) (*orderv1.RefundOrderResponse, error) {
	r.OrderId, r.RequestId = p.id, cmp.Or(r.GetRequestId(), harness.Unique("refund"))
	return p.s.Backend.Retrying().RefundOrder(p.t.Context(), r)
}

func (p purchase) get() *orderv1.Order {
	return must(p.s.Backend.Retrying().Get(p.t.Context(), p.id))(p.t)
}

// refunds lists the whole sale's, one to a page.
func (p purchase) refunds() (all []*orderv1.Refund) {
	for request := (&orderv1.ListRefundsRequest{VoucherId: p.voucher, PageSize: 1}); ; {
		page := must(p.s.Viewer.Retrying().ListRefunds(p.t.Context(), request))(p.t)
		all, request.PageToken = append(all, page.GetRefunds()...), page.GetNextPageToken()
		if request.GetPageToken() == "" {
			return all
		}
	}
}

// requireRefunds takes each as its origin, units, amount and state.
func (p purchase) requireRefunds(want ...string) {
	p.t.Helper()
	require.ElementsMatch(p.t, want, xslices.Map(p.refunds(), func(r *orderv1.Refund) string {
		text := fmt.Sprint(r.GetOrigin(), " ", r.GetQuantity(), " ", r.GetAmount(), " ", r.GetState())
		return strings.NewReplacer("REFUND_ORIGIN_", "", "REFUND_STATE_", "").Replace(text)
	}))
	p.s.AwaitCleanAudit(p.t, p.voucher)
	p.s.AwaitTrueStats(p.t, p.voucher)
}

func (p purchase) unmatched() []*orderv1.UnmatchedPayment {
	return must(p.s.Viewer.ListUnmatchedPayments(p.t.Context(),
		&orderv1.ListUnmatchedPaymentsRequest{VoucherId: p.voucher}))(p.t).GetPayments()
}

func TestAnOrderIsUsedAndRefundedInPartsToTheLastCent(t *testing.T) {
	t.Parallel()
	p := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	assert.EqualValues(t, 2990, must(p.pay(&orderv1.PayOrderRequest{Discount: 500, Surcharge: 490}))(t).GetPaidAmount())

	for _, repeated := range []bool{false, true} {
		used := must(p.redeem("first", 1))(t)
		assert.Equal(t, []any{int32(1), int32(2), repeated},
			[]any{used.GetQuantity(), used.GetOrder().GetUnusedQuantity(), used.GetRepeated()})
	}
	harness.RequireReason(t, reason.RequestIDReused, failure(p.redeem("first", 2)))
	assert.ErrorContains(t, failure(p.redeem("an old till", 0)), "quantity is required")
	must(p.redeem("second", 1))(t)

	shipped := &orderv1.RefundOrderRequest{Quantity: new(int32(2)), KeepOffSale: true}
	first := must(p.refund(shipped))(t)
	assert.Equal(t, orderv1.OrderStatus_ORDER_STATUS_REDEEMED, first.GetOrder().GetStatus())
	harness.RequireSame(t, first, must(p.refund(shipped))(t))
	shipped.Amount = new(first.GetRefund().GetAmount())
	harness.RequireReason(t, reason.RequestIDReused, failure(p.refund(shipped)))
	harness.RequireReason(t, reason.WrongOrderStatus, failure(p.undo("second")))
	must(p.undo("first"))(t)
	last := must(p.refund(&orderv1.RefundOrderRequest{AlreadySent: true}))(t)

	assert.EqualValues(t, 2990, last.GetOrder().GetRefundedAmount())
	p.requireRefunds("SHOP 2 1993 DUE", "SHOP 1 997 SENT")
	events := requireHistory(t, p.s, p.id, "PLACED PAID PARTLY_REDEEMED PARTLY_REDEEMED PARTLY_REFUNDED REDEMPTION_UNDONE PARTLY_REFUNDED")
	harness.RequireSame(t, first.GetRefund(), events[4].GetRefund())
	harness.RequireSame(t, last.GetRefund(), events[6].GetRefund())
	assert.EqualValues(t, 2, p.s.AwaitCleanAudit(t, p.voucher).GetConsumedUnits())
	harness.RequireReason(t, reason.AlreadyOrdered, failure(p.s.Backend.PlaceMany(t.Context(), p.voucher, p.user, "more", 2)))
	must(p.s.Backend.PlaceMany(t.Context(), p.voucher, p.user, "the one that came back", 1))(t)
}

func TestOnlyARefundOfUnitsClosesARequest(t *testing.T) {
	t.Parallel()
	p := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	must(p.pay(&orderv1.PayOrderRequest{}))(t)
	buyer := p.s.SignIn(t, p.user)
	ask := func(id string) {
		asked := must(buyer.RequestRefund(t.Context(), &orderv1.RequestRefundRequest{OrderId: p.id, RequestId: id, Quantity: 1}))(t)
		assert.EqualValues(t, 1, asked.GetOrder().GetRequestedQuantity())
	}
	approve := func(id string) (*orderv1.ResolveRefundResponse, error) {
		return p.s.Backend.ResolveRefund(t.Context(), &orderv1.ResolveRefundRequest{OrderId: p.id, RequestId: id, Decision: 1})
	}

	ask("seckill:revoked")
	must(p.refund(&orderv1.RefundOrderRequest{Quantity: new(int32(0)), Amount: new(int64(1500))}))(t)
	approved := must(approve("seckill:revoked"))(t)
	harness.RequireSame(t, approved, must(approve("seckill:revoked"))(t))
	ask("overtaken")
	must(p.refund(&orderv1.RefundOrderRequest{Quantity: new(int32(1))}))(t)
	harness.RequireReason(t, reason.RefundAlreadyDecided, failure(approve("overtaken")))
	assert.Nil(t, must(p.refund(&orderv1.RefundOrderRequest{}))(t).GetRefund(), "nothing is left of the payment")

	p.requireRefunds("SHOP 0 1500 DUE", "REQUEST 1 1000 DUE", "SHOP 1 500 DUE")
	assert.EqualValues(t, 9, p.s.Voucher(t, p.voucher).GetRemainingStock())
}

func TestBadFiguresNameTheMostThatTheyCouldBeAndChangeNothing(t *testing.T) {
	t.Parallel()
	unpaid := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{})
	p := unpaid.another()
	must(p.pay(&orderv1.PayOrderRequest{}))(t)
	must(p.redeem("scan", 1))(t)
	before := p.get()
	refund := func(units *int32, amount *int64) error {
		return failure(p.refund(&orderv1.RefundOrderRequest{Quantity: units, Amount: amount}))
	}
	place := func(metadata map[string]string) error {
		return failure(p.s.Backend.PlaceOrder(t.Context(),
			&orderv1.PlaceOrderRequest{VoucherId: p.voucher, UserId: "u", Metadata: metadata}))
	}
	many := map[string]string{}
	for i := range 17 {
		many[fmt.Sprint(i)] = ""
	}
	for _, c := range []struct {
		field string
		most  int64
		err   error
	}{
		{"amount", math.MaxInt64, failure(unpaid.pay(&orderv1.PayOrderRequest{Amount: new(int64(-1))}))},
		{"discount", 3000, failure(unpaid.pay(&orderv1.PayOrderRequest{Discount: -1}))},
		{"discount", 3005, failure(unpaid.pay(&orderv1.PayOrderRequest{Discount: 3006, Surcharge: 5}))},
		{"surcharge", math.MaxInt64 - 3000, failure(unpaid.pay(&orderv1.PayOrderRequest{Surcharge: math.MaxInt64 - 2999}))},
		{"quantity", 2, failure(p.redeem("more", 3))},
		{"quantity", 2, failure(p.redeem("fewer", -1))},
		{"quantity", 2, failure(p.s.Backend.RequestRefund(t.Context(),
			&orderv1.RequestRefundRequest{OrderId: p.id, RequestId: "r", Quantity: 3}))},
		{"quantity", 3, refund(new(int32(4)), nil)},
		{"quantity", 3, refund(new(int32(-1)), new(int64(1)))},
		{"quantity", 3, refund(nil, new(int64(1)))},
		{"amount", 3000, refund(new(int32(0)), nil)},
		{"amount", 3000, refund(new(int32(0)), new(int64(0)))},
		{"amount", 3000, refund(new(int32(1)), new(int64(3001)))},
		{"amount", 3000, refund(new(int32(0)), new(int64(-1)))},
		{"metadata", 16, place(many)},
		{"metadata", 1024, place(map[string]string{"n": strings.Repeat("v", 1024)})},
	} {
		harness.RequireReason(t, reason.InvalidArgument, c.err)
		assert.Equal(t, c.field, client.Metadata(c.err, "field"), c.err)
		assert.ErrorContains(t, c.err, fmt.Sprint("at most ", c.most))
	}
	harness.RequireSame(t, before, p.get())
	assert.Empty(t, p.unmatched())
	assert.Len(t, p.s.Orders(t, p.voucher), 2)
	p.requireRefunds()
}

func TestARecallRefundsUnusedUnitsAndListsEachSumOnce(t *testing.T) {
	t.Parallel()
	earlier := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{ShopId: 7001})
	p, revoked := earlier.another(), earlier.another()
	for _, one := range []purchase{earlier, p, revoked} {
		must(one.pay(&orderv1.PayOrderRequest{Discount: 300}))(t)
	}
	sent := must(earlier.refund(&orderv1.RefundOrderRequest{}))(t).GetRefund()
	confirm := func(id, ref string) (*orderv1.ConfirmRefundResponse, error) {
		return p.s.Backend.ConfirmRefund(t.Context(), &orderv1.ConfirmRefundRequest{RefundId: id, ProviderRef: ref})
	}
	confirmed := must(confirm(sent.GetId(), "re_1"))(t)
	harness.RequireSame(t, confirmed, must(confirm(sent.GetId(), ""))(t))
	harness.RequireReason(t, reason.RefundAlreadySent, failure(confirm(sent.GetId(), "re_2")))
	harness.RequireReason(t, reason.NotFound, failure(confirm(fmt.Sprint(p.id, "-2"), "")))
	harness.RequireReason(t, reason.InvalidArgument, failure(confirm(sent.GetId()+"x", "")))

	revoke := &orderv1.RevokeOrdersRequest{VoucherId: p.voucher, UserIds: []string{revoked.user}, AlreadySent: true}
	testenv.Await(t, "the revocation", func() bool { return must(p.s.Admin.RevokeOrders(t.Context(), revoke))(t).GetProgress().GetDone() })
	cancel := &orderv1.CancelSaleRequest{VoucherId: p.voucher, RequestId: "cancel", DryRun: true}
	preview := func() []*orderv1.StatusTotal {
		return must(p.s.Admin.CancelSale(t.Context(), &orderv1.CancelSaleRequest{VoucherId: p.voucher, DryRun: true}))(t).GetStatuses()
	}
	cancel.ExpectedStatuses, cancel.DryRun = preview(), false
	must(p.redeem("scan", 1))(t)
	harness.RequireReason(t, reason.FiguresChanged, failure(p.s.Admin.CancelSale(t.Context(), cancel)))
	cancel.ExpectedStatuses = preview()
	assert.EqualValues(t, 1800, cancel.GetExpectedStatuses()[1].GetRefundableAmount())
	testenv.Await(t, "the cancellation", func() bool { return must(p.s.Admin.CancelSale(t.Context(), cancel))(t).GetProgress().GetDone() })
	undone := must(p.undo("scan"))(t)
	harness.RequireSame(t, undone, must(p.undo("scan"))(t))
	assert.EqualValues(t, 900, undone.GetRefund().GetAmount())

	p.requireRefunds("SHOP 3 2700 SENT", "REVOKED 3 2700 SENT", "SALE_CANCELLED 2 1800 DUE", "SALE_CANCELLED 1 900 DUE")
	for want, filter := range []*orderv1.ListRefundsRequest{
		{ShopId: 7002}, {OrderId: earlier.id}, {ShopId: 7001, State: orderv1.RefundState_REFUND_STATE_DUE},
	} {
		assert.Len(t, must(p.s.Viewer.ListRefunds(t.Context(), filter))(t).GetRefunds(), want, "%v", filter)
	}
	assert.Positive(t, harness.Metric(t, p.s.Info().OrderMetricsAddrs, "seckill_refund_due_seconds"))
}

func TestNothingIsOwedForAnOrderThatNeededNoPayment(t *testing.T) {
	t.Parallel()
	p := newPurchase(t, harness.Shared(t), &voucherv1.Voucher{PaymentNotNeeded: true})
	assert.Nil(t, must(p.refund(&orderv1.RefundOrderRequest{Quantity: new(int32(1))}))(t).GetRefund())
	harness.RequireReason(t, reason.WrongOrderStatus, failure(p.s.Backend.Cancel(t.Context(), p.id)))
	p.requireRefunds()
	for _, total := range p.s.Stats(t, p.voucher).GetStatuses() {
		assert.Zero(t, total.GetRefundableAmount()+total.GetRefundedAmount())
	}

	harness.RequireReason(t, reason.AlreadyPaid, failure(p.pay(&orderv1.PayOrderRequest{})))
	require.Len(t, p.unmatched(), 1)
	assert.Nil(t, p.unmatched()[0].Amount)
	refuse := &orderv1.RefusePaymentRequest{PaymentRef: p.ref}
	harness.RequireReason(t, reason.InvalidArgument, failure(p.s.Backend.RefusePayment(t.Context(), refuse)))
	refuse.Amount = new(int64(42))
	must(p.s.Backend.RefusePayment(t.Context(), refuse))(t)
	p.requireRefunds("PAYMENT_REFUSED 0 42 DUE")
}

func TestALapseRefundsUnusedUnitsAndIsFinal(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	p := newPurchase(t, s, &voucherv1.Voucher{RefundOnLapse: true, RedeemEndTime: harness.In(time.Hour)})
	kept := newPurchase(t, s, &voucherv1.Voucher{RedeemEndTime: harness.In(time.Hour)})
	must(p.pay(&orderv1.PayOrderRequest{}))(t)
	must(kept.pay(&orderv1.PayOrderRequest{}))(t)
	must(p.redeem("scan", 1))(t)
	unpaid := p.another()
	harness.RequireReason(t, reason.InvalidArgument,
		failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: p.voucher}, "refund_on_lapse")))

	harness.Exec(t, s.OrderDB, "UPDATE terms SET redeem_end_time = NOW(6) WHERE voucher_id IN (?, ?)", p.voucher, kept.voucher)
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET redeem_end_time = NOW(6) WHERE id IN (?, ?)", p.voucher, kept.voucher)
	testenv.Await(t, "the lapse", func() bool { return len(p.refunds()) == 1 && unpaid.get().GetCancelTime() != nil })

	assert.Equal(t, orderv1.CancelReason_CANCEL_REASON_EXPIRED, unpaid.get().GetCancelReason())
	harness.RequireReason(t, reason.NoLongerValid, failure(p.redeem("late", 1)))
	widen := func(id int64) error {
		return failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, RedeemEndTime: harness.In(time.Hour)}, "redeem_end_time"))
	}
	harness.RequireReason(t, reason.TermsFixed, widen(p.voucher))
	require.NoError(t, widen(kept.voucher))
	must(kept.redeem("in time again", 0))(t)
	must(p.undo("scan"))(t)
	p.requireRefunds("LAPSED 2 2000 DUE", "LAPSED 1 1000 DUE")
	kept.requireRefunds()

	must(s.Admin.CancelSale(t.Context(), &orderv1.CancelSaleRequest{VoucherId: p.voucher, RequestId: "too"}))(t)
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_CANCELLED, s.Voucher(t, p.voucher).GetState())
}
