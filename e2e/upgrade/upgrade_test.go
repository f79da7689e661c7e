//go:build upgrade

package upgrade

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/seckill/seckill/e2e/internal/harness"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/pkg/reason"
	"github.com/seckill/seckill/pkg/stack"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
	voucherv1 "github.com/seckill/seckill/proto/seckill/voucher/v1"
)

const unpaid = orderv1.OrderStatus_ORDER_STATUS_UNPAID

// release is a running release whose orders can be kept from being stored.
type release struct {
	*harness.Stack
	orderDSN, voucherDSN string
	losesOrders          atomic.Bool
}

func startRelease(t *testing.T, binDir string) *release {
	r := &release{orderDSN: testenv.Database(t), voucherDSN: testenv.Database(t)}
	tapped := harness.Tap(t, r.orderDSN, func(statement string) bool {
		return !r.losesOrders.Load() || !strings.HasPrefix(statement, "INSERT INTO orders")
	})
	r.Stack = harness.Start(t, stack.Config{BinDir: binDir, OrderDSN: tapped, VoucherDSN: r.voucherDSN})
	return r
}

func (r *release) newVoucher(t *testing.T, v *voucherv1.Voucher) int64 {
	v.PayValue, v.Currency, v.TotalStock = 799, "EUR", cmp.Or(v.GetTotalStock(), 5000)
	v.PaymentWindow = cmp.Or(v.GetPaymentWindow(), durationpb.New(24*time.Hour))
	return r.NewVoucher(t, v)
}

// step is one call about an order. It may be refused.
type step func(ctx context.Context, c harness.Client, id int64, name string) error

var stepsOfSchema1 = []step{
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.Pay(ctx, id, fmt.Sprint(name, id)))
	},
	func(ctx context.Context, c harness.Client, id int64, _ string) error { return only(c.Cancel(ctx, id)) },
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.Redeem(ctx, id, name))
	},
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.RequestRefund(ctx, &orderv1.RequestRefundRequest{OrderId: id, RequestId: name, Reason: "因为 " + name}))
	},
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.Resolve(ctx, id, name, orderv1.RefundDecision_REFUND_DECISION_DENY))
	},
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.Resolve(ctx, id, name, orderv1.RefundDecision_REFUND_DECISION_APPROVE))
	},
}

var stepsOfSchema2 = append(slices.Clone(stepsOfSchema1),
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.UndoRedeem(ctx, &orderv1.UndoRedeemRequest{OrderId: id, RequestId: name}))
	},
	func(ctx context.Context, c harness.Client, id int64, name string) error {
		return only(c.RefundOrder(ctx, &orderv1.RefundOrderRequest{OrderId: id, RequestId: name}))
	},
	func(ctx context.Context, c harness.Client, id int64, _ string) error {
		return only(c.ExtendOrder(ctx, &orderv1.ExtendOrderRequest{OrderId: id, PayDeadline: harness.In(48 * time.Hour)}))
	},
)

func only[Result any](_ Result, err error) error { return err }

// sell places more orders than one chunk holds, and takes each through some steps that its number decides.
func (r *release) sell(t *testing.T, voucherID int64, orders int, maxQuantity int32, steps []step) {
	names := []string{"a", "A", "a ", `"<\'🍜`}
	outcomes := harness.Crowd(orders, 64, func(i int) error {
		random := rand.New(rand.NewPCG(uint64(voucherID), uint64(i)))
		o, err := r.Backend.PlaceMany(t.Context(), voucherID, fmt.Sprint("用户 ", i), names[i%4], 1+random.Int32N(maxQuantity))
		for n := random.IntN(8); err == nil && n > 0; n-- {
			_ = steps[random.IntN(len(steps))](t.Context(), r.Admin, o.GetId(), names[random.IntN(len(names))])
		}
		return err
	})
	require.Equal(t, map[reason.Reason]int{harness.OK: orders}, outcomes)
	testenv.Await(t, "every unit is back", func() bool { return r.Audit(t, voucherID).GetPendingRestores() == 0 })
}

// killWithUnitsInTransit returns the users whose units have no order.
func (r *release) killWithUnitsInTransit(t *testing.T, voucherID int64) (users []string) {
	r.losesOrders.Store(true)
	for i := range 3 {
		users = append(users, fmt.Sprint("in transit ", i))
		require.Error(t, only(r.Backend.Place(t.Context(), voucherID, users[i], "click")))
	}
	require.NoError(t, errors.Join(r.Kill("order-svc-1"), r.Kill("voucher-svc-1")))
	require.Equal(t, len(users), harness.Count(t, r.VoucherDB, "SELECT COUNT(*) FROM ledger WHERE user_id LIKE 'in transit%'"))
	return users
}

func (r *release) upgrade(t *testing.T) *harness.Stack {
	assert.Greater(t, changeFormatInSteps(t, "order-svc", r.orderDSN), 40)
	assert.Greater(t, changeFormatInSteps(t, "voucher-svc", r.voucherDSN), 25)
	return harness.Start(t, stack.Config{OrderDSN: r.orderDSN, VoucherDSN: r.voucherDSN})
}

func requireOrders(t *testing.T, s *harness.Stack, voucherID int64, users []string) {
	s.AwaitSettled(t, voucherID)
	var buyers []string
	for _, o := range s.Orders(t, voucherID) {
		buyers = append(buyers, o.GetUserId())
		assert.Equal(t, []any{unpaid, int64(799)}, []any{o.GetStatus(), o.GetPayValue()})
	}
	assert.ElementsMatch(t, users, buyers)
}

var newInSchema3 = []protoreflect.Name{
	"position", "served_position", "draw_held", "refund_origin", "paid_amount", "refunded_amount", "refundable_amount",
	"unused_quantity", "refunded_quantity", "requested_quantity", "unmatched_payments", "draw_beacon",
}

func TestSchema1IsReadTheSameAfterAChangeThatIsKilledAtEachStep(t *testing.T) {
	t.Parallel()
	old := startRelease(t, *schema1)
	sold, running := old.newVoucher(t, &voucherv1.Voucher{}), old.newVoucher(t, &voucherv1.Voucher{})
	old.sell(t, sold, 1200, 1, stepsOfSchema1)
	before := readOrders(t, old.Stack, sold)
	inTransit := old.killWithUnitsInTransit(t, running)

	s := old.upgrade(t)

	requireSame(t, before, readOrders(t, s, sold), append(slices.Clip(newInSchema3),
		"version", "terms", "quantity", "unit_price", "redeem_request_id", "max_quantity", "admission", "taken_units", "live_units")...)
	requireOrders(t, s, running, inTransit)
	for _, id := range []int64{sold, running} {
		s.Buy(t, id)
		s.AwaitCleanAudit(t, id)
		s.AwaitTrueStats(t, id)
	}
}

func TestSchema2IsReadTheSameAfterAChangeThatIsKilledAtEachStep(t *testing.T) {
	t.Parallel()
	old, ctx := startRelease(t, *schema2), t.Context()
	sold := old.newVoucher(t, &voucherv1.Voucher{MaxQuantity: 3})
	free := old.newVoucher(t, &voucherv1.Voucher{PaymentNotNeeded: true})
	late := old.newVoucher(t, &voucherv1.Voucher{PaymentWindow: durationpb.New(time.Millisecond)})
	drawn := old.newVoucher(t, &voucherv1.Voucher{
		TotalStock: 3, Admission: voucherv1.Admission_ADMISSION_DRAW, BeginTime: harness.In(time.Hour),
	})
	running, recalled := old.newVoucher(t, &voucherv1.Voucher{}), old.newVoucher(t, &voucherv1.Voucher{})
	old.sell(t, sold, 1200, 3, stepsOfSchema2)
	must(old.Admin.Update(ctx, &voucherv1.Voucher{Id: sold, Title: "Edited"}, "title"))(t)
	old.Buy(t, sold)
	must(old.Admin.Adjust(ctx, sold, 5, "restock"))(t)
	old.sell(t, free, 100, 1, stepsOfSchema2)

	expired := old.Buy(t, late)
	must(old.Admin.Update(ctx, &voucherv1.Voucher{Id: late, PaymentWindow: durationpb.New(time.Hour)}, "payment_window"))(t)
	testenv.Await(t, "it expires", func() bool { return must(old.Admin.Get(ctx, expired.GetId()))(t).GetStatus() != unpaid })
	refused := &orderv1.PayOrderRequest{OrderId: expired.GetId(), PayType: 1, PaymentRef: "refused"}
	harness.RequireReason(t, reason.OrderExpired, only(old.Admin.PayOrder(ctx, refused)))
	must(old.Admin.PayOrder(ctx, &orderv1.PayOrderRequest{OrderId: expired.GetId(), PayType: 1, PaymentRef: "late", Reacquire: true}))(t)

	for i := range 10 {
		must(old.Backend.JoinWaitlist(ctx, &orderv1.JoinWaitlistRequest{VoucherId: drawn, UserId: fmt.Sprint("entrant ", i)}))(t)
	}
	harness.Exec(t, old.VoucherDB, "UPDATE vouchers SET begin_time = NOW(6) WHERE id = ?", drawn)
	testenv.Await(t, "the draw has made its offers", func() bool { return len(old.Orders(t, drawn)) == 3 })

	settled := []int64{sold, free, late, drawn}
	stuck, taken := old.Buy(t, recalled), old.Buy(t, recalled)
	for _, id := range append(settled, recalled) {
		old.AwaitCleanAudit(t, id)
		old.AwaitTrueStats(t, id)
	}
	testenv.Await(t, "every change and every refusal is told", func() bool {
		return harness.Count(t, old.OrderDB, "SELECT COUNT(*) FROM event_runs WHERE number = 0")+
			harness.Count(t, old.VoucherDB, "SELECT COUNT(*) FROM vouchers WHERE unsettled") == 0
	})
	before := readEverything(t, old.Stack, settled...)
	_, cursor := old.AwaitEvents(t, 2, &orderv1.ListOrderEventsRequest{VoucherId: recalled})

	// The release dies with a recall half done, and its event unpublished.
	locks := []*sql.Tx{
		harness.Hold(t, old.OrderDB, "SELECT id FROM feed FOR UPDATE"),
		harness.Hold(t, old.OrderDB, "SELECT id FROM orders WHERE id = ? FOR UPDATE", stuck.GetId()),
	}
	must(old.Admin.CancelSale(ctx, &orderv1.CancelSaleRequest{VoucherId: recalled, RequestId: "stop"}))(t)
	testenv.Await(t, "one order is taken back", func() bool { return must(old.Admin.Get(ctx, taken.GetId()))(t).GetStatus() != unpaid })
	inTransit := old.killWithUnitsInTransit(t, running)
	require.NoError(t, errors.Join(locks[0].Rollback(), locks[1].Rollback()))
	require.Positive(t, harness.Count(t, old.OrderDB, "SELECT COUNT(*) FROM event_runs WHERE number = 0"))
	require.Positive(t, harness.Count(t, old.OrderDB, "SELECT COUNT(*) FROM recall_sweeps WHERE NOT done"))

	s := old.upgrade(t)

	requireSame(t, before, readEverything(t, s, settled...), newInSchema3...)
	requireOrders(t, s, running, inTransit)
	events, _ := s.AwaitEvents(t, 2, &orderv1.ListOrderEventsRequest{VoucherId: recalled, Cursor: cursor})
	assert.Equal(t, []string{fmt.Sprint(taken.GetId(), "-2"), fmt.Sprint(stuck.GetId(), "-2")},
		[]string{events[0].GetId(), events[1].GetId()})
	refused.Reacquire = true
	harness.RequireReason(t, reason.OrderExpired, only(s.Admin.PayOrder(ctx, refused)))
	waiting := &orderv1.ListWaitlistEntriesRequest{VoucherId: drawn, WaitingOnly: true}
	next := must(s.Admin.ListWaitlistEntries(ctx, waiting))(t).GetEntries()[0]
	must(s.Admin.Adjust(ctx, drawn, 1, "one more"))(t)
	testenv.Await(t, "the head of the queue has its offer", func() bool { return s.Orders(t, drawn)[0].GetUserId() == next.GetUserId() })
	for _, id := range append(settled, running, recalled) {
		s.AwaitCleanAudit(t, id)
		s.AwaitTrueStats(t, id)
	}
}
