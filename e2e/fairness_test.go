package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestASaleEndsWhenItsVoucherLapses(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	lapse := inWholeSeconds(10 * time.Minute)
	q := newQueue(t, s, &voucherv1.Voucher{TotalStock: 1, Admission: waitlisted, RedeemEndTime: lapse})
	harness.RequireSame(t, lapse, s.Buy(t, q.id).GetPayDeadline())
	q.join("ann")

	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET redeem_end_time = NOW(6) WHERE id = ?", q.id)
	q.restock(5)
	assert.Equal(t, voucherv1.VoucherState_VOUCHER_STATE_ENDED, s.Voucher(t, q.id).GetState())
	assert.Empty(t, q.offerByHand())
	harness.RequireReason(t, reason.SaleEnded, failure(q.tryJoin("bob", 1)))
	assert.Equal(t, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_ENDED, takeUnit(t, s, q.id, "cy").GetOutcome())
}

func TestTermsThatWouldDoNothingAreRefused(t *testing.T) {
	t.Parallel()
	s, window := harness.Shared(t), durationpb.New(time.Minute)
	create := func(v *voucherv1.Voucher) error {
		v.Title, v.EndTime = "Lunch", harness.In(time.Hour)
		return failure(s.Admin.CreateVoucher(t.Context(), &voucherv1.CreateVoucherRequest{Voucher: v}))
	}
	requireInvalid(t, "voucher.begin_time", create(&voucherv1.Voucher{Admission: drawn}))
	requireInvalid(t, "voucher.offer_window", create(&voucherv1.Voucher{OfferWindow: window}))
	requireInvalid(t, "voucher.offer_window",
		create(&voucherv1.Voucher{Admission: waitlisted, PaymentNotNeeded: true, OfferWindow: window}))

	q := newQueue(t, s, &voucherv1.Voucher{Admission: waitlisted, OfferWindow: window})
	requireInvalid(t, "voucher.begin_time", q.update(&voucherv1.Voucher{Admission: drawn}, "admission"))
	requireInvalid(t, "voucher.offer_window", q.update(&voucherv1.Voucher{PaymentNotNeeded: true}, "payment_not_needed"))
	harness.Exec(t, s.VoucherDB, "UPDATE descriptions SET payment_not_needed = TRUE WHERE voucher_id = ?", q.id)
	assert.NoError(t, q.update(&voucherv1.Voucher{Paused: true}, "paused"), "a voucher that was stored so stays editable")
}

func TestABackendListsEveryonesOrdersOnlyIfItSaysSo(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
	own, _ := s.Buy(t, id), s.Buy(t, id)
	count := func(c harness.Client, all bool) int {
		return len(must(c.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: id, AllUsers: all}))(t).GetOrders())
	}
	requireInvalid(t, "user_id", failure(s.Backend.ListOrders(t.Context(), &orderv1.ListOrdersRequest{VoucherId: id})))
	requireInvalid(t, "all_users", failure(s.Backend.ListOrders(t.Context(), &orderv1.ListOrdersRequest{UserId: "a", AllUsers: true})))
	buyer := s.SignIn(t, own.GetUserId())
	assert.Equal(t, []int{2, 2, 2, 1}, []int{count(s.Backend, true), count(s.Admin, false), count(s.Viewer, false), count(buyer, true)})
}

func TestRejoinsAreCappedAndLeaveNoEmptyPages(t *testing.T) {
	t.Parallel()
	q := newQueue(t, harness.Shared(t), &voucherv1.Voucher{Admission: waitlisted})
	for range 10 {
		q.join("restless")
		q.leave("restless", 0)
	}
	harness.RequireReason(t, reason.TooManyCancellations, failure(q.tryJoin("restless", 1)))
	assert.Zero(t, q.join("ann").GetAhead())
	first := must(q.s.Viewer.ListWaitlistEntries(t.Context(), &orderv1.ListWaitlistEntriesRequest{
		VoucherId: q.id, PageSize: 1, WaitingOnly: true,
	}))(t)
	assert.Len(t, first.GetEntries(), 1)
}

func TestABuyerCannotTellAHiddenVoucherFromNone(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	hidden, buyer := s.NewVoucher(t, &voucherv1.Voucher{Admission: waitlisted, Hidden: true}), s.SignIn(t, harness.Unique("user"))
	answers := func(id int64) []string {
		return xslices.Map([]error{
			failure(buyer.GetWaitlistEntry(t.Context(), &orderv1.GetWaitlistEntryRequest{VoucherId: id})),
			failure(buyer.JoinWaitlist(t.Context(), &orderv1.JoinWaitlistRequest{VoucherId: id})),
			failure(buyer.LeaveWaitlist(t.Context(), &orderv1.LeaveWaitlistRequest{VoucherId: id})),
			failure(buyer.GetDraw(t.Context(), &orderv1.GetDrawRequest{VoucherId: id})),
			failure(buyer.Place(t.Context(), id, "", "click")),
		}, func(err error) string { return strings.ReplaceAll(fmt.Sprint(err), fmt.Sprint(id), "N") })
	}
	assert.Equal(t, answers(1<<40), answers(hidden))
}

func TestOnlyAnEntrantsPlaceCostsTheRankingOfADraw(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	q := newQueue(t, s, &voucherv1.Voucher{Admission: drawn, BeginTime: harness.In(time.Hour), DrawSource: "dice"})
	q.join("ann", "bob")
	harness.Exec(t, s.VoucherDB, "UPDATE vouchers SET begin_time = NOW(6) WHERE id = ?", q.id)
	must(s.Admin.HoldDraw(t.Context(), &orderv1.HoldDrawRequest{VoucherId: q.id, PublicValue: "6"}))(t)
	ranked := func() float64 {
		return harness.Metric(t, s.Info().VoucherMetricsAddrs, "seckill_entrants_ranked_total")
	}

	stranger := &orderv1.GetWaitlistEntryRequest{VoucherId: q.id, UserId: "stranger"}
	harness.RequireReason(t, reason.NotFound, failure(s.Viewer.GetWaitlistEntry(t.Context(), stranger)))
	assert.EqualValues(t, 3, q.join("late").GetPosition())
	assert.Zero(t, ranked())
	assert.EqualValues(t, 3, q.entry("ann").GetRank()+q.entry("bob").GetRank())
	assert.EqualValues(t, 2, ranked())
}

func TestReadersStayOffTheSalesPath(t *testing.T) {
	t.Parallel()
	var writes atomic.Int64
	orderDSN := harness.TappedDatabase(t, testenv.Orders, func(statement string) {
		if strings.HasPrefix(statement, "INSERT INTO terms") {
			writes.Add(1)
		}
	})
	s := harness.Start(t, stack.Config{OrderDSN: orderDSN}, harness.WithProxy())
	q := newQueue(t, s, &voucherv1.Voucher{TotalStock: 9, PaymentNotNeeded: true, RedeemBeginTime: harness.In(time.Hour)})
	early := s.Buy(t, q.id)
	s.AwaitSettled(t, q.id)

	writesBefore, callsBefore := writes.Load(), s.Proxy.Count("ListVoucherVersions")
	for range 3 {
		assert.NotNil(t,
			must(s.Backend.GetOrder(t.Context(), &orderv1.GetOrderRequest{RedeemCode: early.GetRedeemCode()}))(t).GetRedeemBeginTime())
	}
	assert.Equal(t, writesBefore, writes.Load())
	assert.Equal(t, callsBefore, s.Proxy.Count("ListVoucherVersions"))

	hotRow := harness.Hold(t, s.VoucherDB, "SELECT id FROM vouchers WHERE id = ? FOR UPDATE", q.id)
	defer hotRow.Rollback() //nolint:errcheck // the test is over
	harness.RequireReason(t, reason.NoWaitlist, failure(q.tryJoin("ann", 1)))
}
