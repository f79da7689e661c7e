package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const (
	waitlisted = voucherv1.Admission_ADMISSION_WAITLIST
	drawn      = voucherv1.Admission_ADMISSION_DRAW

	waiting = voucherv1.WaitlistState_WAITLIST_STATE_WAITING
	offered = voucherv1.WaitlistState_WAITLIST_STATE_OFFERED
)

// queue is a voucher with a waiting list or a draw. Its users' names are its own.
type queue struct {
	*testing.T
	s  *harness.Stack
	id int64
}

func newQueue(t *testing.T, s *harness.Stack, draft *voucherv1.Voucher) queue {
	return queue{t, s, s.NewVoucher(t, draft)}
}

func (q queue) user(name string) string { return fmt.Sprint(name, "@", q.id) }

func (q queue) tryJoin(name string, quantity int32) (*voucherv1.WaitlistEntry, error) {
	reply, err := q.s.Backend.JoinWaitlist(q.Context(), &orderv1.JoinWaitlistRequest{
		VoucherId: q.id, UserId: q.user(name), Quantity: quantity,
	})
	return reply.GetEntry(), err
}

func (q queue) join(names ...string) (last *voucherv1.WaitlistEntry) {
	q.Helper()
	for _, name := range names {
		last = must(q.tryJoin(name, 0))(q)
	}
	return last
}

func (q queue) leave(name string, ticket int64) *voucherv1.WaitlistEntry {
	q.Helper()
	return must(q.s.Backend.LeaveWaitlist(q.Context(), &orderv1.LeaveWaitlistRequest{
		VoucherId: q.id, UserId: q.user(name), Ticket: ticket,
	}))(q).GetEntry()
}

func (q queue) entry(name string) *voucherv1.WaitlistEntry {
	q.Helper()
	return must(q.s.Viewer.GetWaitlistEntry(q.Context(), &orderv1.GetWaitlistEntryRequest{
		VoucherId: q.id, UserId: q.user(name),
	}))(q).GetEntry()
}

func (q queue) tickets(waitingOnly bool) (tickets []int64) {
	q.Helper()
	for request := (&orderv1.ListWaitlistEntriesRequest{VoucherId: q.id, PageSize: 3, WaitingOnly: waitingOnly}); ; {
		page := must(q.s.Viewer.ListWaitlistEntries(q.Context(), request))(q)
		tickets = append(tickets, xslices.Map(page.GetEntries(), (*voucherv1.WaitlistEntry).GetTicket)...)
		request.PageToken = page.GetNextPageToken()
		if request.GetPageToken() == "" {
			return tickets
		}
	}
}

func (q queue) awaitOffer(name string) (o *orderv1.Order) {
	q.Helper()
	testenv.Await(q, name+" has an offer", func() bool {
		o, _ = q.s.Backend.Get(q.Context(), q.entry(name).GetOrderId())
		return o != nil
	})
	return o
}

func (q queue) restock(units int64) {
	must(q.s.Admin.Adjust(q.Context(), q.id, units, harness.Unique("more")))(q)
}

func (q queue) update(changes *voucherv1.Voucher, fields ...string) error {
	changes.Id = q.id
	return failure(q.s.Admin.Update(q.Context(), changes, fields...))
}

// offerByHand does what a replica does that dies before it writes the orders.
func (q queue) offerByHand() []*voucherv1.LedgerEntry {
	return must(q.s.Internal.MakeOffers(q.Context(), &voucherv1.MakeOffersRequest{
		VoucherId: q.id, OrderIds: []int64{lastOrderID.Add(1), lastOrderID.Add(1)},
	}))(q).GetEntries()
}

func TestAUnitPassesDownTheWaitingList(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Shared(t), t.Context()
	q := newQueue(t, s, &voucherv1.Voucher{
		TotalStock: 1, PayValue: 500, Admission: waitlisted, OfferWindow: durationpb.New(time.Hour), WaitlistLimit: 4,
	})
	first := s.Buy(t, q.id)
	assert.EqualValues(t, 3, q.join("ann", "bob", "cy", "dee").GetAhead())
	harness.RequireSame(t, q.entry("bob"), q.join("bob"))
	harness.RequireReason(t, reason.WaitlistFull, failure(q.tryJoin("eve", 1)))
	assert.Equal(t, voucherv1.WaitlistState_WAITLIST_STATE_LEFT, q.leave("bob", 0).GetState())
	assert.EqualValues(t, 5, q.join("bob").GetTicket(), "to the back")
	assert.Equal(t, waiting, q.leave("bob", 2).GetState(), "a late repeat")
	assert.Equal(t, []int64{1, 3, 4, 5}, q.tickets(true))

	must(s.Backend.Cancel(ctx, first.GetId()))(t)
	anns := q.awaitOffer("ann")
	assert.Equal(t, time.Hour, anns.GetPayDeadline().AsTime().Sub(anns.GetCreateTime().AsTime()))
	assert.Equal(t, anns.GetId(), q.join("ann").GetOrderId(), "a late repeat")
	assert.Equal(t, offered, q.leave("ann", 0).GetState())
	must(s.Backend.Cancel(ctx, anns.GetId()))(t)
	assert.EqualValues(t, 6, q.join("ann").GetTicket())

	cys := q.awaitOffer("cy")
	bringDeadlinesForward(t, s, "voucher_id = ? AND user_id = ?", q.id, q.user("cy"))
	dees := q.awaitOffer("dee")
	harness.RequireReason(t, reason.OrderExpired, failure(lateBuyer{t, s, q.id, cys, harness.Unique("payment")}.pay(s.Backend, true)))
	harness.RequireReason(t, reason.OrderCancelled, failure(s.Backend.Pay(ctx, anns.GetId(), harness.Unique("payment"))))
	must(s.Backend.Pay(ctx, dees.GetId(), harness.Unique("payment")))(t)
	harness.RequireReason(t, reason.AlreadyOrdered, failure(q.tryJoin("dee", 1)))
	harness.RequireSame(t, &orderv1.Offer{Ticket: 4}, requireHistory(t, s, dees.GetId(), "PLACED PAID")[0].GetOrder().GetOffer())
	assert.Zero(t, q.entry("bob").GetAhead())
	assert.Equal(t, []int64{1, 2, 3, 4, 5, 6}, q.tickets(false))
	assert.EqualValues(t, 3, s.AwaitTrueStats(t, q.id).GetOffers())
	s.AwaitCleanAudit(t, q.id)
}

func TestThePublicGetsOnlyWhatNobodyWaitsFor(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{}, harness.WithProxy()), t.Context()
	q := newQueue(t, s, &voucherv1.Voucher{Admission: waitlisted, MaxQuantity: 3})
	offers := s.Proxy.Trap("MakeOffers")
	must(q.tryJoin("ann", 2))(t)
	harness.RequireReason(t, reason.AlreadyWaiting, failure(q.tryJoin("ann", 3)))
	q.restock(2)
	assert.Equal(t, voucherv1.PurchaseOutcome_PURCHASE_OUTCOME_SOLD_OUT, takeUnit(t, s, q.id, "script").GetOutcome())
	v := s.Voucher(t, q.id)
	assert.Equal(t, []int64{2, 2, 1}, []int64{v.GetRemainingStock(), v.GetReservedStock(), v.GetWaitingCount()})
	assert.Len(t,
		must(s.Admin.ListVouchers(ctx, &voucherv1.ListVouchersRequest{
			State: voucherv1.VoucherState_VOUCHER_STATE_SOLD_OUT,
		}))(t).GetVouchers(), 1)
	harness.RequireReason(t, reason.TermsFixed, q.update(&voucherv1.Voucher{}, "admission"))

	q.restock(1)
	pair := firstPurchase("script")
	pair.Quantity = 2
	assert.EqualValues(t, 1, decrement(t, s, q.id, pair)[0].GetBound())
	awaitEverywhere(t, s, q.id, harness.OK)
	offers.Open()
	assert.EqualValues(t, 2, q.awaitOffer("ann").GetQuantity())
}

func TestAnOfferIsCappedByTheStockAndTheLimit(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	q := newQueue(t, s, &voucherv1.Voucher{TotalStock: 8, Admission: waitlisted, MaxQuantity: 3})
	offers := s.Proxy.Trap("MakeOffers")
	must(s.Backend.PlaceMany(t.Context(), q.id, q.user("ann"), "click", 2))(t)
	q.join("bob")
	must(s.Backend.PlaceMany(t.Context(), q.id, q.user("bob"), "click", 3))(t)
	for _, name := range []string{"ann", "cy", "dee"} {
		must(q.tryJoin(name, 3))(t)
	}
	offers.Open()
	assert.Equal(t, []int32{1, 2}, []int32{q.awaitOffer("ann").GetQuantity(), q.awaitOffer("cy").GetQuantity()})
	assert.Equal(t, voucherv1.WaitlistState_WAITLIST_STATE_AT_LIMIT, q.entry("bob").GetState())
	assert.Empty(t, q.offerByHand())
	assert.Equal(t, []int64{4}, q.tickets(true))
	s.AwaitCleanAudit(t, q.id)
}

func TestNoOfferIsMadeWhileASaleIsClosed(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	q := newQueue(t, s, &voucherv1.Voucher{Admission: waitlisted, BeginTime: harness.In(-time.Hour)})
	q.join("ann", "bob")
	require.NoError(t, q.update(&voucherv1.Voucher{Paused: true}, "paused"))
	q.restock(1)
	assert.Empty(t, q.offerByHand())
	harness.RequireReason(t, reason.SalePaused, failure(q.tryJoin("cy", 1)))
	require.NoError(t, q.update(&voucherv1.Voucher{EndTime: harness.In(-time.Minute)}, "paused", "end_time"))
	assert.Empty(t, q.offerByHand())
	harness.RequireReason(t, reason.SaleEnded, failure(q.tryJoin("cy", 1)))
	assert.Equal(t, voucherv1.WaitlistState_WAITLIST_STATE_CLOSED, q.entry("ann").GetState())

	require.NoError(t, q.update(&voucherv1.Voucher{EndTime: harness.In(time.Hour)}, "end_time"))
	q.awaitOffer("ann")
	awaitCancelled(t, s, q.id)
	awaitRemaining(t, s, q.id, 1)
	assert.Empty(t, q.offerByHand())
	harness.RequireReason(t, reason.SaleCancelled, failure(q.tryJoin("cy", 1)))
}

func TestJoiningIsRefusedToAUserWhoCouldNotBuy(t *testing.T) {
	t.Parallel()
	s, ctx := harness.Start(t, stack.Config{OrderArgs: []string{"--max-cancellations=1"}}), t.Context()
	harness.RequireReason(t, reason.NotFound, failure(queue{t, s, 404}.tryJoin("ann", 1)))
	harness.RequireReason(t, reason.NoWaitlist, failure(newQueue(t, s, &voucherv1.Voucher{}).tryJoin("ann", 1)))
	harness.RequireReason(t, reason.SaleNotStarted,
		failure(newQueue(t, s, &voucherv1.Voucher{Admission: waitlisted, BeginTime: harness.In(time.Hour)}).tryJoin("ann", 1)))

	q := newQueue(t, s, &voucherv1.Voucher{TotalStock: 1, Admission: waitlisted, Hidden: true})
	requireInvalid(t, "quantity", failure(q.tryJoin("ann", 2)))
	requireInvalid(t, "request_id", failure(s.Backend.Place(ctx, q.id, "ann", "seckill:offer:draw:1")))
	buyer := s.SignIn(t, "eve")
	harness.RequireReason(t, reason.NotFound, failure(buyer.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{VoucherId: q.id})))
	harness.RequireReason(t, reason.PermissionDenied,
		failure(buyer.GetWaitlistEntry(ctx, &orderv1.GetWaitlistEntryRequest{VoucherId: q.id, UserId: q.user("bob")})))
	anns := must(s.Backend.Place(ctx, q.id, q.user("ann"), "click"))(t)
	harness.RequireReason(t, reason.AlreadyOrdered, failure(q.tryJoin("ann", 1)))

	q.join("bot", "bob")
	must(s.Admin.RevokeOrders(ctx, &orderv1.RevokeOrdersRequest{VoucherId: q.id, UserIds: []string{q.user("bot")}}))(t)
	assert.Equal(t, voucherv1.WaitlistState_WAITLIST_STATE_REVOKED, q.entry("bot").GetState())
	harness.RequireReason(t, reason.UserBarred, failure(q.tryJoin("bot", 1)))
	must(s.Backend.Cancel(ctx, anns.GetId()))(t)
	harness.RequireReason(t, reason.TooManyCancellations, failure(q.tryJoin("ann", 1)))
	q.awaitOffer("bob")
}

func TestJoiningIsRateLimited(t *testing.T) {
	t.Parallel()
	q := newQueue(t, harness.Start(t, stack.Config{OrderArgs: []string{"--rate-limit=1"}}), &voucherv1.Voucher{Admission: waitlisted})
	testenv.Await(t, "the user is told to wait", func() bool {
		return harness.Crowd(5, 5, func(int) error { return failure(q.tryJoin("ann", 1)) })[reason.RateLimited] > 0
	})
}

func TestARetryAsksForTheLowestMissingPurchase(t *testing.T) {
	t.Parallel()
	for name, earlierOrders := range map[string]int{"in a shared read": 0, "in a long history": 33} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.Start(t, stack.Config{}, harness.WithProxy())
			q := newQueue(t, s, &voucherv1.Voucher{TotalStock: 50, PerUserLimit: 50, Admission: waitlisted})
			for i := range earlierOrders {
				must(s.Backend.Place(t.Context(), q.id, q.user("ann"), fmt.Sprint(i)))(t)
			}
			reconciler := s.Proxy.Trap("ListUnsettledLedgers")
			lost := firstPurchase(q.user("ann"))
			lost.PurchaseNumber += int32(earlierOrders)
			decrement(t, s, q.id, lost)
			q.join("ann")
			q.awaitOffer("ann")

			assert.Equal(t, lost.GetOrderId(), must(s.Backend.Place(t.Context(), q.id, q.user("ann"), "click"))(t).GetId())
			reconciler.Open()
			assert.EqualValues(t, earlierOrders+2, s.AwaitCleanAudit(t, q.id).GetLiveOrders())
		})
	}
}
