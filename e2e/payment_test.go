package e2e

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/pkg/client"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

// lateBuyer is someone whose order has expired, and whose payment is on its way.
type lateBuyer struct {
	*testing.T
	s       *harness.Stack
	voucher int64
	order   *orderv1.Order
	ref     string
}

func newLateBuyer(t *testing.T, s *harness.Stack) lateBuyer {
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PayValue: 500, Currency: "EUR"})
	b := lateBuyer{t, s, id, s.Buy(t, id), harness.Unique("payment")}
	bringDeadlinesForward(t, s, "voucher_id = ?", id)
	return b
}

func (b lateBuyer) request(reacquire bool) *orderv1.PayOrderRequest {
	return &orderv1.PayOrderRequest{
		OrderId: b.order.GetId(), PayType: orderv1.PayType_PAY_TYPE_CARD, PaymentRef: b.ref, Amount: new(int64(500)), Reacquire: reacquire,
	}
}

func (b lateBuyer) pay(c harness.Client, reacquire bool) (*orderv1.Order, error) {
	reply, err := c.PayOrder(b.Context(), b.request(reacquire))
	return reply.GetOrder(), err
}

func (b lateBuyer) requireOutcome(wantPaid bool) {
	b.Helper()
	for _, reacquire := range []bool{true, false} {
		if o, err := b.pay(b.s.Backend.Retrying(), reacquire); wantPaid {
			assert.Equal(b, b.order.GetId(), must(o, err)(b).GetReplacesOrderId())
		} else {
			harness.RequireReason(b, reason.OrderExpired, err)
		}
	}
	audit := b.s.AwaitCleanAudit(b, b.voucher)
	assert.Equal(b, wantPaid, audit.GetLiveOrders() == 1, "%v", audit)
	assert.EqualValues(b, 2, audit.GetLedgerEntries())
}

// requireHistory requires events of these types, and that the last shows the order as it is stored.
func requireHistory(t testing.TB, s *harness.Stack, orderID int64, want string) []*orderv1.OrderEvent {
	t.Helper()
	stored := must(s.Viewer.Get(t.Context(), orderID))(t)
	events, _ := s.AwaitEvents(t, int(stored.GetVersion()), &orderv1.ListOrderEventsRequest{OrderId: orderID})
	stored.RedeemBeginTime, stored.RedeemEndTime = nil, nil // which events leave out
	harness.RequireSame(t, stored, events[len(events)-1].GetOrder())
	types := xslices.Map(events, func(e *orderv1.OrderEvent) string {
		return strings.TrimPrefix(e.GetType().String(), "ORDER_EVENT_TYPE_")
	})
	require.Equal(t, want, strings.Join(types, " "))
	return events
}

func TestALatePaymentOnEveryReplicaAtOnceBuysTheLastUnitOnce(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	b := lateBuyer{t, s, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1, PayValue: 500}), nil, harness.Unique("payment")}
	b.order = s.Buy(t, b.voucher)
	awaitEverywhere(t, s, b.voucher, reason.SoldOut) // so that each replica has a snapshot that is about to be wrong
	bringDeadlinesForward(t, s, "voucher_id = ?", b.voucher)
	var replies sync.Map
	outcomes := harness.Crowd(12, 12, func(i int) error {
		o, err := b.pay(s.Backend.At(i%len(s.Info().OrderAddrs)).Retrying(), true)
		replies.Store(o.GetRedeemCode(), true)
		return err
	})
	assert.Equal(t, map[reason.Reason]int{harness.OK: 12}, outcomes)
	b.requireOutcome(true)
	replacement := must(b.pay(s.Backend, false))(t)
	replies.Range(func(code, _ any) bool { return assert.Equal(t, replacement.GetRedeemCode(), code) })
	assert.Equal(t, b.order.GetUserId(), replacement.GetUserId())

	b.ref = harness.Unique("second")
	harness.RequireReason(t, reason.AlreadyPaid, failure(b.pay(s.Backend, true)))
	assert.Equal(t, replacement.GetId(),
		requireHistory(t, s, b.order.GetId(), "PLACED EXPIRED REPLACED")[2].GetOrder().GetReplacementOrderId())
	requireHistory(t, s, replacement.GetId(), "PLACED PAID PAYMENT_REFUSED")
	s.AwaitTrueStats(t, b.voucher)
}

func TestARefusedPaymentStaysRefusedAfterStockReturns(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	b := newLateBuyer(t, s)
	var rival *orderv1.Order
	testenv.Await(t, "another buyer has the unit", func() bool {
		rival, _ = s.Backend.Place(t.Context(), b.voucher, harness.Unique("user"), "click")
		return rival != nil
	})
	assert.Equal(t, "SOLD_OUT", client.Metadata(failure(b.pay(s.Backend, true)), "cause"))
	must(s.Backend.Cancel(t.Context(), rival.GetId()))(t)

	b.requireOutcome(false)
	assert.Equal(t, "SOLD_OUT", client.Metadata(failure(b.pay(s.Backend, false)), "cause"))
	harness.RequireSame(t,
		&orderv1.RefusedPayment{
			PaymentRef: b.ref, PayType: orderv1.PayType_PAY_TYPE_CARD, Amount: new(int64(500)), Reason: "ORDER_EXPIRED", Cause: "SOLD_OUT",
		},
		requireHistory(t, s, b.order.GetId(), "PLACED EXPIRED PAYMENT_REFUSED")[2].GetRefusedPayment())

	unrelated := s.Buy(t, s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1}))
	harness.RequireReason(t, reason.PaymentRefunded, failure(s.Backend.Pay(t.Context(), unrelated.GetId(), b.ref)))
	harness.RequireReason(t, reason.PaymentRefunded, failure(s.Backend.Pay(t.Context(), 1<<62, b.ref)))
}

func TestAPaymentThatDoesNotFitBuysNothing(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	b := newLateBuyer(t, s)
	for _, bad := range []struct {
		change *orderv1.PayOrderRequest
		want   reason.Reason
	}{
		{&orderv1.PayOrderRequest{Amount: new(int64(499))}, reason.AmountMismatch},
		{&orderv1.PayOrderRequest{Currency: "USD"}, reason.AmountMismatch},
		{&orderv1.PayOrderRequest{Currency: "€"}, reason.InvalidArgument},
		{&orderv1.PayOrderRequest{UserId: "stranger"}, reason.WrongUser},
	} {
		request := b.request(true)
		proto.Merge(request, bad.change)
		harness.RequireReason(t, bad.want, failure(s.Backend.PayOrder(t.Context(), request)))
	}
	assert.Len(t, s.Orders(t, b.voucher), 1)
	harness.RequireReason(t, reason.InvalidArgument, failure(s.Backend.Place(t.Context(), b.voucher, "user", "seckill:replaces:1")))

	request := b.request(true)
	request.Currency, request.UserId = " eur", b.order.GetUserId()
	must(s.Backend.PayOrder(t.Context(), request))(t)
	requireHistory(t, s, b.order.GetId(), "PLACED EXPIRED REPLACED")
}

// gate holds up the next statement that has a text.
type gate struct {
	text             string
	reached, release chan struct{}
}

func TestEveryOrderingOfALatePayment(t *testing.T) {
	t.Parallel()
	var next atomic.Pointer[gate]
	s := harness.Start(t, stack.Config{
		OrderReplicas: 2, OrderDSN: harness.TappedDatabase(t, testenv.Orders, func(statement string) {
			if g := next.Load(); g != nil && strings.Contains(statement, g.text) && next.CompareAndSwap(g, nil) {
				close(g.reached)
				<-g.release
			}
		}),
	})
	const (
		beforeTheOrder   = "INSERT INTO orders"
		beforeTheRefusal = "FOR UPDATE SKIP LOCKED"
		beforeTheLink    = "INSERT INTO replacements"
		beforeThePayment = "INSERT INTO payments"
	)
	stopAt := func(b lateBuyer, text string, c harness.Client, reacquire bool) (goOn func() (*orderv1.Order, error)) {
		g := &gate{text, make(chan struct{}), make(chan struct{})}
		next.Store(g)
		outcome := harness.Go(func() (*orderv1.Order, error) { return b.pay(c, reacquire) })
		select {
		case <-g.reached:
		case <-time.After(testenv.Patience):
			require.FailNow(b, "no statement has "+text)
		}
		return func() (*orderv1.Order, error) { close(g.release); return outcome() }
	}
	crashAt := func(t *testing.T, text string) (_ lateBuyer, replacement *orderv1.Order) {
		b := newLateBuyer(t, s)
		goOn := stopAt(b, text, s.Backend.At(0), true)
		require.NoError(t, s.Kill("order-svc-1"))
		harness.RequireReason(t, reason.Unavailable, failure(goOn()))
		require.NoError(t, s.Revive(t.Context(), "order-svc-1"))
		must(s.Backend.At(0).Retrying().Get(t.Context(), b.order.GetId()))(t) // until the client has reconnected
		replacement = s.Orders(t, b.voucher)[0]
		require.Equal(t, b.order.GetId(), replacement.GetReplacesOrderId())
		return b, replacement
	}

	t.Run("the refusal overtakes the purchase", func(t *testing.T) {
		b := newLateBuyer(t, s)
		goOn := stopAt(b, beforeTheOrder, s.Backend.At(0), true)
		harness.RequireReason(t, reason.OrderExpired, failure(b.pay(s.Backend.At(1), false)))
		harness.RequireReason(t, reason.OrderExpired, failure(goOn()))
		testenv.Await(t, "the replacement is stored", func() bool { return len(s.Orders(t, b.voucher)) == 2 })
		b.requireOutcome(false)
	})
	t.Run("the purchase overtakes the refusal", func(t *testing.T) {
		b := newLateBuyer(t, s)
		awaitRemaining(t, s, b.voucher, 1)
		testenv.Await(t, "the jobs have done with it", func() bool {
			return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders WHERE owes_unit") == 0
		})
		goOn := stopAt(b, beforeTheRefusal, s.Backend.At(0), false)
		harness.RequireSame(t, must(b.pay(s.Backend.At(1), true))(t), must(goOn())(t))
		b.requireOutcome(true)
	})
	t.Run("a crash after buying, and the same call again", func(t *testing.T) {
		b, _ := crashAt(t, beforeTheLink)
		b.requireOutcome(true)
	})
	t.Run("a crash after buying, and a call that does not reacquire", func(t *testing.T) {
		b, _ := crashAt(t, beforeTheLink)
		harness.RequireReason(t, reason.OrderExpired, failure(b.pay(s.Backend, false)))
		b.requireOutcome(false)
	})
	t.Run("a crash before paying, and a call that does not reacquire", func(t *testing.T) {
		b, _ := crashAt(t, beforeThePayment)
		must(b.pay(s.Backend, false))(t)
		b.requireOutcome(true)
	})
	t.Run("a crash before paying, and the replacement dies", func(t *testing.T) {
		b, _ := crashAt(t, beforeThePayment)
		bringDeadlinesForward(t, s, "voucher_id = ?", b.voucher)
		b.requireOutcome(false)
	})
	t.Run("a refused payment is offered to the replacement of another", func(t *testing.T) {
		b := newLateBuyer(t, s)
		harness.RequireReason(t, reason.OrderExpired, failure(b.pay(s.Backend, false)))
		refused := b.ref
		b.ref = harness.Unique("second")
		goOn := stopAt(b, beforeThePayment, s.Backend.At(0), true)
		require.NoError(t, s.Kill("order-svc-1"))
		require.Error(t, failure(goOn()))
		harness.RequireReason(t, reason.PaymentRefunded,
			failure(s.Backend.Retrying().Pay(t.Context(), s.Orders(t, b.voucher)[0].GetId(), refused)))
		b.requireOutcome(true)
	})
}

func TestAnExtensionAgainstTheSweep(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 60, PaymentWindow: durationpb.New(300 * time.Millisecond)})
	until := harness.In(time.Hour)
	outcomes := harness.Crowd(60, 60, func(i int) error {
		o, err := s.Backend.Place(t.Context(), id, harness.Unique("user"), "click")
		if err != nil {
			return err
		}
		time.Sleep(time.Until(o.GetPayDeadline().AsTime()) + time.Duration(i-45)*5*time.Millisecond) // on both sides of the deadline
		return failure(s.Backend.ExtendOrder(t.Context(), &orderv1.ExtendOrderRequest{OrderId: o.GetId(), PayDeadline: until}))
	})
	assert.Equal(t, 60, outcomes[harness.OK]+outcomes[reason.OrderExpired], outcomes)
	assert.Positive(t, outcomes[reason.OrderExpired])
	assert.EqualValues(t, outcomes[harness.OK], s.AwaitCleanAudit(t, id).GetLiveOrders())
}

func TestAnExtensionIsToldOnceAndLeavesTheSaleAsItWas(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	sold := s.Buy(t, id)
	extend := func(by time.Duration) error {
		until := timestamppb.New(sold.GetPayDeadline().AsTime().Add(by))
		return failure(s.Backend.ExtendOrder(t.Context(), &orderv1.ExtendOrderRequest{OrderId: sold.GetId(), PayDeadline: until}))
	}
	for _, by := range []time.Duration{time.Hour, time.Hour, time.Minute} {
		require.NoError(t, extend(by))
	}
	harness.RequireReason(t, reason.InvalidArgument, extend(-time.Minute))
	harness.RequireReason(t, reason.InvalidArgument, extend(366*24*time.Hour))
	assert.Equal(t, time.Hour,
		must(s.Backend.Pay(t.Context(), sold.GetId(),
			harness.Unique("payment")))(t).GetPayDeadline().AsTime().Sub(sold.GetPayDeadline().AsTime()))
	require.NoError(t, extend(time.Hour))
	harness.RequireReason(t, reason.WrongOrderStatus, extend(2*time.Hour))

	harness.RequireSame(t, sold, requireHistory(t, s, sold.GetId(), "PLACED EXTENDED PAID")[0].GetOrder())
	s.AwaitCleanAudit(t, id)
}

func TestAVouchersExtensionCoversAnOrderInTransit(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 9})
	stored := s.Buy(t, id)
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PaymentWindow: durationpb.New(time.Millisecond)}, "payment_window"))(t)
	request := &orderv1.ExtendOrderRequest{VoucherId: id, PayDeadline: harness.In(time.Hour)}
	assert.EqualValues(t, 1, must(s.Backend.ExtendOrder(t.Context(), request))(t).GetExtendedCount())
	assert.Zero(t, must(s.Backend.ExtendOrder(t.Context(), request))(t).GetExtendedCount())

	inTransit := takeUnit(t, s, id, harness.Unique("user")).GetEntry().GetOrderId()
	testenv.Await(t, "the sweep has come by", func() bool {
		o, _ := s.Backend.Get(t.Context(), inTransit)
		return o.GetVersion() > 1
	})
	assert.Equal(t, "system", requireHistory(t, s, inTransit, "PLACED EXTENDED")[1].GetActor())
	assert.Equal(t, "backend-keys[0]", requireHistory(t, s, stored.GetId(), "PLACED EXTENDED")[1].GetActor())
	assert.EqualValues(t, 2, s.AwaitCleanAudit(t, id).GetLiveOrders())
	request.VoucherId = 1 << 50
	harness.RequireReason(t, reason.NotFound, failure(s.Backend.ExtendOrder(t.Context(), request)))
}

func TestAnOrderThatNeedsNoPayment(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, PaymentNotNeeded: true, PaymentWindow: durationpb.New(time.Millisecond)})
	born := s.Buy(t, id)
	assert.Equal(t, paid, born.GetStatus())
	harness.RequireSame(t, born, must(s.Backend.Place(t.Context(), id, born.GetUserId(), born.GetRequestId()))(t))
	harness.RequireSame(t, born,
		must(s.Backend.GetOrder(t.Context(), &orderv1.GetOrderRequest{RedeemCode: born.GetRedeemCode()}))(t).GetOrder())
	harness.RequireReason(t, reason.PriceFixed, failure(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id}, "payment_not_needed")))

	recovered := takeUnit(t, s, id, harness.Unique("user")).GetEntry().GetOrderId()
	s.AwaitSettled(t, id)
	code := must(s.Backend.Get(t.Context(), recovered))(t).GetRedeemCode()
	must(s.Backend.RedeemOrder(t.Context(), &orderv1.RedeemOrderRequest{RedeemCode: code, RequestId: "scan"}))(t)

	must(s.Backend.RefundOrder(t.Context(), &orderv1.RefundOrderRequest{OrderId: born.GetId(), RequestId: "back"}))(t)
	needless := purchase{t: t, s: s, id: born.GetId(), ref: harness.Unique("payment")}
	harness.RequireReason(t, reason.AlreadyPaid, failure(needless.pay(&orderv1.PayOrderRequest{Amount: new(int64(1))})))
	requireHistory(t, s, born.GetId(), "PLACED REFUNDED PAYMENT_REFUSED")
	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetRemainingStock())
	s.AwaitTrueStats(t, id)
}
