package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/reason"
)

func TestOneReferencePaysOneOrder(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"))
	payment := order.Payment{Type: 4, Ref: "p"}
	paid, err := f.Pay(t.Context(), 101, order.TheSystem, payment)
	require.NoError(t, err)
	f.change(103, order.Cancel(order.ByShop))
	for _, id := range []int64{102, 103} {
		_, err = f.Pay(t.Context(), id, order.TheSystem, payment)
		assert.Equal(t, reason.PaymentRefUsed, reason.Of(err), "order %d", id)
	}
	id, err := f.IDOfCode(t.Context(), paid.RedeemCode)
	require.NoError(t, err)
	assert.EqualValues(t, 101, id)
}

func TestAPaymentThatWaitsPastTheDeadlineIsLate(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	release := dbtest.Hold(t, f.db, "SELECT * FROM orders FOR UPDATE")
	refusal := make(chan error)
	go func() {
		_, err := f.Pay(t.Context(), 101, order.TheSystem, order.Payment{Type: 4, Ref: "p"})
		refusal <- err
	}()
	dbtest.AwaitBlocked(t, f.db, 1)
	release("UPDATE orders SET pay_deadline = NOW(6)")
	assert.Equal(t, reason.OrderExpired, reason.Of(<-refusal))
	o, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	assert.Equal(t, order.Expired, o.CancelReason, "with no sweep")
}

func TestInASharedTransactionNobodyFailsForAnother(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"), entry(1, 4, "d"), entry(1, 5, "e"), entry(1, 6, "f"), entry(1, 7, "g"))
	pay := func(ref string) order.Step { return order.Pay(order.Payment{Type: 4, Ref: ref}) }
	f.change(107, pay("old"))
	release := dbtest.Hold(t, f.db, "SELECT id FROM orders WHERE id = 106 FOR UPDATE")
	defer release()

	refusals, err := f.ChangeTogether(t.Context(),
		store.ChangeOf(101, pay("new")),
		store.ChangeOf(101, order.Cancel(order.ByShop)), // a second step on one order
		store.ChangeOf(102, pay("new")),                 // a neighbour's reference
		store.ChangeOf(103, pay("old")),                 // a stored one
		store.ChangeOf(104, order.Redeem("r")),          // not paid
		store.ChangeOf(106, pay("locked")),
		store.ChangeOf(999, pay("missing")),
		store.ChangeOf(105, order.Cancel(order.ByShop)),
		store.ChangeOf(107, order.RequestRefund("r", "太贵了 🙃")),
	)
	require.NoError(t, err)
	for i, refusal := range refusals {
		assert.Equal(t, i >= 1 && i <= 6, refusal != nil, "change %d: %v", i, refusal)
	}
	for id, want := range map[int64]order.Status{
		101: order.Paid, 102: order.Unpaid, 103: order.Unpaid, 104: order.Unpaid, 105: order.Cancelled, 106: order.Unpaid, 107: order.Refunding,
	} {
		o, err := f.Get(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, want, o.Status, "order %d", id)
		assert.Equal(t, id == 107, o.RefundReason == "太贵了 🙃", "order %d", id)
		assert.Equal(t, id == 101 || id == 107, o.RedeemCode != "", "order %d", id)
	}
}
