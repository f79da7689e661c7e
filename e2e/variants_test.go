package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// sizes returns variants named "EU 41", "EU 42" and so on, with these stocks.
func sizes(stocks ...int64) (variants []*voucherv1.Variant) {
	for i, stock := range stocks {
		variants = append(variants, &voucherv1.Variant{Name: fmt.Sprint("EU ", 41+i), TotalStock: stock})
	}
	return variants
}

func (q queue) buySize(name string, variant int32, request string) (*orderv1.Order, error) {
	reply, err := q.s.Backend.PlaceOrder(q.Context(), &orderv1.PlaceOrderRequest{
		VoucherId: q.id, VariantId: variant, UserId: q.user(name), RequestId: request,
	})
	return reply.GetOrder(), err
}

func (q queue) joinSize(name string, variant int32) (*voucherv1.WaitlistEntry, error) {
	reply, err := q.s.Backend.JoinWaitlist(q.Context(), &orderv1.JoinWaitlistRequest{
		VoucherId: q.id, VariantId: variant, UserId: q.user(name),
	})
	return reply.GetEntry(), err
}

func (q queue) setSizes(variants ...*voucherv1.Variant) (*voucherv1.Voucher, error) {
	return q.s.Admin.Update(q.Context(), &voucherv1.Voucher{Id: q.id, Variants: variants}, "variants")
}

func TestEachSizeHasItsStockAndPriceUnderOneLimit(t *testing.T) {
	t.Parallel()
	s, variants := harness.Shared(t), sizes(1, 5, 5)
	variants[2].PayValue = 900
	q := newQueue(t, s, &voucherv1.Voucher{PayValue: 700, Variants: variants})
	harness.RequireReason(t, reason.VariantRequired, failure(q.buySize("ann", 0, "a")))
	assert.ErrorContains(t, failure(q.buySize("ann", 4, "a")), "no variant 4")

	ann := must(q.buySize("ann", 1, "a"))(t)
	assert.Equal(t, []any{int32(1), "EU 41", int64(700)}, []any{ann.GetVariantId(), ann.GetTerms().GetVariantName(), ann.GetPayValue()})
	harness.RequireSame(t, ann, must(q.buySize("ann", 1, "a"))(t))
	harness.RequireReason(t, reason.RequestIDReused, failure(q.buySize("ann", 2, "a")))
	harness.RequireReason(t, reason.AlreadyOrdered, failure(q.buySize("ann", 2, "b")))
	for i := range 20 { // the later ones from a snapshot
		harness.RequireReason(t, reason.SoldOut, failure(q.buySize(fmt.Sprint("late", i), 1, "a")))
	}
	bob := must(q.buySize("bob", 3, "a"))(t)
	assert.EqualValues(t, 900, bob.GetPayValue())
	must(s.Backend.Pay(t.Context(), bob.GetId(), harness.Unique("charge")))(t)

	v := s.Voucher(t, q.id)
	assert.Equal(t, []int64{11, 9}, []int64{v.GetTotalStock(), v.GetRemainingStock()})
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_ON_SALE, v.GetState())
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_SOLD_OUT, v.GetVariants()[0].GetState())
	listed := must(s.Viewer.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: q.id, VariantId: 3, AllUsers: true}))(t)
	require.Len(t, listed.GetOrders(), 1)
	assert.Equal(t, bob.GetId(), listed.GetOrders()[0].GetId())

	must(s.Backend.Cancel(t.Context(), ann.GetId()))(t)
	testenv.Await(t, "the unit is back in its size", func() bool { return failure(q.buySize("cy", 1, "a")) == nil })
	audit := s.AwaitCleanAudit(t, q.id)
	assert.Equal(t, []int64{1, 0, 1}, xslices.Map(audit.GetVariants(), (*orderv1.VariantAudit).GetLiveUnits))
	stats := s.AwaitTrueStats(t, q.id)
	require.Len(t, stats.GetVariants(), 2)
	assert.Contains(t, xslices.Map(stats.GetVariants()[1].GetStatuses(), (*orderv1.StatusTotal).GetPayValue), int64(900))

	// A unit in the wrong size leaves the sums as they were.
	harness.Exec(t, s.VoucherDB, "UPDATE variants SET remaining_stock = 4 WHERE voucher_id = ? AND variant_id = 2", q.id)
	harness.Exec(t, s.VoucherDB, "UPDATE variants SET remaining_stock = 5 WHERE voucher_id = ? AND variant_id = 3", q.id)
	assert.False(t, s.Audit(t, q.id).GetConsistent())
}

func TestACrowdOversellsNoSizeAndPassesNoLimit(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newQueue(t, s, &voucherv1.Voucher{Variants: sizes(3, 7, 20)})
	harness.Crowd(360, 48, func(i int) error { return failure(q.buySize(fmt.Sprint(i/3), int32(1+i%3), fmt.Sprint(i))) })
	s.AwaitCleanAudit(t, q.id)
	sold, buyers := map[int32]int64{}, map[string]bool{}
	for _, o := range s.Orders(t, q.id) {
		sold[o.GetVariantId()]++
		assert.False(t, buyers[o.GetUserId()])
		buyers[o.GetUserId()] = true
	}
	for _, v := range s.Voucher(t, q.id).GetVariants() {
		assert.Positive(t, sold[v.GetId()])
		assert.Equal(t, v.GetTotalStock()-v.GetRemainingStock(), sold[v.GetId()])
	}
}

func TestChangingSizes(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newQueue(t, s, &voucherv1.Voucher{PayValue: 700, Variants: sizes(2, 2, 2)})
	sold := must(q.buySize("ann", 1, "a"))(t)
	before := s.Voucher(t, q.id)
	for want, variants := range map[string][]*voucherv1.Variant{
		`is named "EU 41"`:      append(sizes(2, 2), &voucherv1.Variant{Name: " eu  ４１"}),
		"1 is listed twice":     {{Id: 1, Name: "EU 41"}, {Id: 1, Name: "EU 49"}},
		"the limit is 200":      sizes(make([]int64, 201)...),
		"has no such variant":   {{Id: 1, Name: "EU 41"}, {Id: 9, Name: "EU 49"}},
		"name is required":      {{Id: 1, Name: " "}},
		`must keep "EU 41"`:     {{Id: 2, Name: "EU 42"}},
		`"EU 41" cannot change`: {{Id: 1, Name: "EU 41", PayValue: 1}},
	} {
		assert.ErrorContains(t, failure(q.setSizes(variants...)), want)
	}
	harness.RequireReason(t, reason.VariantRequired, failure(s.Admin.Adjust(t.Context(), q.id, 1, "more")))
	harness.RequireSame(t, before, s.Voucher(t, q.id))

	next := []*voucherv1.Variant{{Name: "EU 40", TotalStock: 4}, {Id: 1, Name: "UK 7"}, {Id: 2, Name: "EU 42", PayValue: 800}}
	must(q.setSizes(next...))(t)
	v := must(q.setSizes(next...))(t)
	assert.Equal(t, []int32{4, 1, 2}, xslices.Map(v.GetVariants(), (*voucherv1.Variant).GetId), "a repeat adds none, and 3 is not reused")
	more := &voucherv1.AdjustStockRequest{VoucherId: q.id, VariantId: 2, Delta: 3, RequestId: "more"}
	assert.EqualValues(t, 11, must(s.Admin.AdjustStock(t.Context(), more))(t).GetVoucher().GetTotalStock())
	more.VariantId = 1
	harness.RequireReason(t, reason.RequestIDReused, failure(s.Admin.AdjustStock(t.Context(), more)))
	assert.Equal(t, "UK 7", must(q.buySize("bob", 1, "a"))(t).GetTerms().GetVariantName())
	assert.EqualValues(t, 800, must(q.buySize("cy", 2, "a"))(t).GetPayValue())
	assert.Equal(t, "EU 41", must(s.Backend.Get(t.Context(), sold.GetId()))(t).GetTerms().GetVariantName())
	s.AwaitCleanAudit(t, q.id)

	plain := newQueue(t, s, &voucherv1.Voucher{TotalStock: 9})
	assert.EqualValues(t, 3, must(plain.setSizes(sizes(1, 2)...))(t).GetTotalStock())
	s.AwaitCleanAudit(t, plain.id)
	plain = newQueue(t, s, &voucherv1.Voucher{TotalStock: 9})
	assert.ErrorContains(t, failure(plain.buySize("ann", 1, "a")), "no variant 1")
	s.Buy(t, plain.id)
	harness.RequireReason(t, reason.TermsFixed, failure(plain.setSizes(sizes(1)...)))
	assert.ErrorContains(t, failure(s.Admin.CreateVoucher(t.Context(), &voucherv1.CreateVoucherRequest{
		Voucher: &voucherv1.Voucher{Title: "x", TotalStock: 5, Variants: sizes(1, 2), EndTime: harness.In(time.Hour)},
	})), "total_stock")
}

func TestAReplacementHasTheSameSize(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newQueue(t, s, &voucherv1.Voucher{PayValue: 700, Variants: sizes(1, 1)})
	late := must(q.buySize("ann", 2, "a"))(t)
	bringDeadlinesForward(t, s, "voucher_id = ?", q.id)
	awaitRemaining(t, s, q.id, 2)
	paid := must(s.Backend.PayOrder(t.Context(), &orderv1.PayOrderRequest{
		OrderId: late.GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: harness.Unique("charge"), Reacquire: true,
	}))(t).GetOrder()
	assert.Equal(t, []int64{late.GetId(), 2}, []int64{paid.GetReplacesOrderId(), int64(paid.GetVariantId())})
}

func TestEachSizeHasItsOwnDraw(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newQueue(t, s, &voucherv1.Voucher{Variants: sizes(2, 1, 1), Admission: drawn, BeginTime: harness.In(time.Hour)})
	harness.RequireReason(t, reason.VariantRequired, failure(q.joinSize("ann", 0)))
	assert.ErrorContains(t, failure(q.joinSize("ann", 7)), "no variant 7")
	name := func(variant int32, ticket int64) string { return fmt.Sprint(variant, "/", ticket) }
	for ticket := int64(1); ticket <= 8; ticket++ {
		for _, variant := range []int32{1, 2} {
			assert.Equal(t, ticket, must(q.joinSize(name(variant, ticket), variant))(t).GetTicket())
		}
	}
	harness.RequireReason(t, reason.AlreadyWaiting, failure(q.joinSize("1/1", 2)))
	must(q.joinSize("fickle", 3))(t)
	q.leave("fickle", 0)
	assert.EqualValues(t, 9, must(q.joinSize("fickle", 1))(t).GetTicket())
	q.leave("fickle", 0)
	assert.Len(t, q.tickets(false), 18)

	q.closeEntries()
	testenv.Await(t, "the draw is held", func() bool { return q.draw().GetHoldTime() != nil })
	assert.Equal(t, map[int32]int64{1: 9, 2: 8, 3: 1}, q.draw().GetVariantEntrants())
	for variant, stock := range map[int32]int{1: 2, 2: 1} {
		d := must(s.Viewer.GetDraw(t.Context(), &orderv1.GetDrawRequest{VoucherId: q.id, VariantId: variant}))(t).GetDraw()
		order := slices.DeleteFunc(rank(t, d, fmt.Sprintf("seckill-draw-v2\n%d\n%d", q.id, variant)), func(n int64) bool { return n == 9 })
		first := q.awaitOffer(name(variant, order[0]))
		assert.Equal(t, variant, first.GetVariantId())
		q.awaitOffer(name(variant, order[stock-1]))
		next := q.entry(name(variant, order[stock]))
		assert.Equal(t, waiting, next.GetState())
		must(s.Backend.Cancel(t.Context(), first.GetId()))(t)
		q.awaitOffer(name(variant, order[stock]))
	}
	harness.RequireReason(t, reason.SoldOut, failure(q.buySize("walk-in", 1, "a")))
	must(q.buySize("walk-in", 3, "b"))(t)
	s.AwaitCleanAudit(t, q.id)
}
