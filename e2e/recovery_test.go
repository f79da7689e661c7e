package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

func TestOrderAppearsAfterItsReplicaDies(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{OrderReplicas: 2}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2, PayValue: 800, Currency: "CNY", PaymentWindow: durationpb.New(time.Hour)})
	reconciler := s.Proxy.Trap("ListUnsettledLedgers")
	call, outcome := placeUntilTrapped(t, s.Backend.At(0), s.Proxy.Trap("DecrementStock"), id, "alice", "click")
	entry := entryOf(call.Forward(t))

	require.NoError(t, s.Kill("order-svc-1"))
	require.Error(t, failure(outcome()))
	require.Empty(t, s.Orders(t, id))
	must(s.Admin.Update(t.Context(), &voucherv1.Voucher{Id: id, PaymentWindow: durationpb.New(time.Minute)}, "payment_window"))(t)
	reconciler.Open()

	assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetRemainingStock())
	sold := time.UnixMicro(entry.GetCreateMicros())
	harness.RequireSame(t, &orderv1.Order{
		Id: entry.GetOrderId(), UserId: "alice", VoucherId: id, RequestId: "click", Status: unpaid, Version: 1,
		Quantity: 1, UnitPrice: 800, PayValue: 800, Currency: "CNY",
		CreateTime:  timestamppb.New(sold),
		UpdateTime:  timestamppb.New(sold),
		PayDeadline: timestamppb.New(sold.Add(time.Hour)),
		Terms:       &orderv1.OrderTerms{Title: t.Name()},
	}, s.Orders(t, id)[0])
}

// The subtests take turns at one proxy.
func TestUnitComesBackOnce(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	crash := func(t *testing.T, _ *harness.Call) {
		require.NoError(t, s.Kill("order-svc-1"))
		require.NoError(t, s.Revive(t.Context(), "order-svc-1"))
	}
	for name, mishaps := range map[string][]func(*testing.T, *harness.Call){
		"the request is lost":                  {drop},
		"the reply is lost":                    {forward, drop},
		"order-svc dies before the request":    {crash},
		"order-svc dies waiting for the reply": {forward, crash},
	} {
		t.Run(name, func(t *testing.T) {
			id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 2})
			s.Buy(t, id)
			order := s.Buy(t, id)
			trap := s.Proxy.Trap("RestoreStock")
			cancellation := harness.Go(func() (*orderv1.Order, error) { return s.Backend.Cancel(t.Context(), order.GetId()) })
			call := trap.Next(t)
			for _, mishap := range mishaps {
				mishap(t, call)
			}
			_, _ = cancellation() // it has committed, whatever its caller hears
			trap.Open()

			testenv.Await(t, "the debt is cleared", func() bool {
				return harness.Count(t, s.OrderDB, "SELECT COUNT(*) FROM orders WHERE owes_unit") == 0
			})
			assert.EqualValues(t, 1, s.AwaitCleanAudit(t, id).GetRemainingStock())
		})
	}
}

// The trigger stands for a row that so many want that every wait for it takes over a second.
func TestAUnitComesBackToABusyVoucher(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{})
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	s.Buy(t, id)
	for _, db := range harness.Behind(t, s.Info().VoucherDSN) {
		harness.Exec(t, db,
			"CREATE TRIGGER busy BEFORE UPDATE ON ledger FOR EACH ROW DO SLEEP(1.2 * (NEW.returned_units > OLD.returned_units))")
	}

	bringDeadlinesForward(t, s, "voucher_id = ?", id)

	awaitRemaining(t, s, id, 1)
	s.AwaitCleanAudit(t, id)
}

func forward(t *testing.T, call *harness.Call) { call.Forward(t) }
func drop(_ *testing.T, call *harness.Call)    { call.Drop() }

func TestRestoreStockIsIdempotent(t *testing.T) {
	t.Parallel()
	s := harness.Shared(t)
	id, other := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 3}), s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	s.Buy(t, id)
	order, stranger := s.Buy(t, id).GetId(), s.Buy(t, other).GetId()
	must(s.Backend.Cancel(t.Context(), order))(t)

	got := harness.Crowd(20, 20, func(i int) error {
		return failure(s.Internal.At(i).RestoreStock(t.Context(), &voucherv1.RestoreStockRequest{
			VoucherId: id, Returns: []*voucherv1.Return{
				{Sequence: 2, OrderId: order, Units: 1}, {Sequence: 2, OrderId: order, Units: 1},
				{Sequence: 1, OrderId: stranger, Units: 1},
			},
		}))
	})

	assert.Equal(t, outcomes{harness.OK: 20}, got)
	assert.EqualValues(t, 2, s.AwaitCleanAudit(t, id).GetRemainingStock())
	assert.Zero(t, s.AwaitCleanAudit(t, other).GetRemainingStock())
}

func TestStoppingReplicaFinishesItsPurchases(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, stack.Config{}, harness.WithProxy())
	id := s.NewVoucher(t, &voucherv1.Voucher{TotalStock: 1})
	trap := s.Proxy.Trap("DecrementStock")
	call, outcome := placeUntilTrapped(t, s.Backend, trap, id, "alice", "click")

	require.NoError(t, s.Signal("order-svc-1", syscall.SIGTERM))
	testenv.Await(t, "the replica drains", func() bool { return strings.Contains(s.Log(t, "order-svc-1"), "draining") })
	trap.Open()
	call.Deliver()

	assert.Equal(t, unpaid, must(outcome())(t).GetStatus())
}
