package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/reason"
)

func TestABornPaidOrderKeepsTheCodeOfItsFirstInsert(t *testing.T) {
	f, free := open(t, entry(1, 1, "a")), entry(freeVoucher, 1, "b")
	first, err := f.Save(t.Context(), sold(entry(1, 2, "c"), free, free))
	require.NoError(t, err)
	again, err := f.Save(t.Context(), sold(free))
	require.NoError(t, err)
	found, err := f.ForReader().WithCode(t.Context(), first[1].RedeemCode)
	require.NoError(t, err)
	assert.Equal(t, []order.Order{found, found, found}, []order.Order{first[1], first[2], again[0]})
	assert.Equal(t, []order.Status{order.Unpaid, order.Paid}, []order.Status{first[0].Status, found.Status})
}

func TestAnExtensionCoversALockedOrderButNotOneThatWasOverdue(t *testing.T) {
	f := open(t, entry(1, 1, "free"), entry(1, 2, "locked"), entry(1, 3, "overdue"), entry(2, 1, "other"))
	_, err := f.db.ExecContext(t.Context(), "UPDATE orders SET late_store_time = NULL, deadline_us = "+mysqldb.NowMicros+" WHERE id = 103")
	require.NoError(t, err)
	release := dbtest.Hold(t, f.db, "SELECT id FROM orders WHERE id IN (102, 103) FOR UPDATE")
	until := time.Date(3000, time.January, 1, 0, 0, 0, 0, time.UTC)
	extended, err := f.ExtendAll(t.Context(), 1, order.TheSystem, until)
	require.NoError(t, err)
	assert.EqualValues(t, 1, extended)
	release("UPDATE orders SET late_store_time = NULL, deadline_us = " + mysqldb.NowMicros + " WHERE id IN (102, 201)")

	for id, spared := range map[int64]bool{101: true, 102: true, 103: false, 201: false} {
		o, err := f.Change(t.Context(), id, order.TheSystem, order.ApplyExtensions)
		require.NoError(t, err)
		assert.Equal(t, spared, o.Status == order.Unpaid && o.Deadline.Equal(until), "%+v", o)
	}
}

// payBlocked returns once a payment is waiting for a lock. Its result comes later.
func (f fixture) payBlocked(id int64) <-chan error {
	refusal := make(chan error)
	go func() {
		_, err := f.Change(f.t.Context(), id, order.TheSystem, order.Pay(order.Payment{Type: 4, Ref: "p"}))
		refusal <- err
	}()
	dbtest.AwaitBlocked(f.t, f.db, 1)
	return refusal
}

func TestAPaymentThatWaitsPastTheDeadlineIsLate(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	release := dbtest.Hold(t, f.db, "SELECT * FROM orders FOR UPDATE")
	refusal := f.payBlocked(101)
	release("UPDATE orders SET late_store_time = NULL, deadline_us = " + mysqldb.NowMicros)
	assert.Equal(t, reason.OrderExpired, reason.Of(<-refusal))
	o, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	assert.Equal(t, order.Expired, o.CancelReason, "with no sweep")
}

func TestAnOrderIsNotTakenBackAtATimeBeforeItsRecall(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	f.exec("INSERT INTO sale_locks (voucher_id) VALUES (1)")
	release := dbtest.Hold(t, f.db, "UPDATE sale_locks SET has_marks = TRUE")
	refusal := f.payBlocked(101)
	began := time.Now()
	release(fmt.Sprintf("INSERT INTO recall_marks (voucher_id, user_id, cause, request_id, actor, already_sent) "+
		"VALUES (1, '', %d, 'r', '', FALSE)", order.SaleCancelled))
	require.Error(t, <-refusal)
	o, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	assert.Equal(t, order.SaleCancelled, o.CancelReason)
	assert.WithinRange(t, o.CancelTime, began, time.Now())
}

func TestInASharedTransactionNobodyFailsForAnother(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"), entry(1, 4, "d"), entry(1, 5, "e"),
		entry(1, 6, "f"), entry(1, 7, "g"))
	pay := func(ref string) order.Step { return order.Pay(order.Payment{Type: 4, Ref: ref}) }
	f.change(107, pay("old"))
	release := dbtest.Hold(t, f.db, "SELECT id FROM orders WHERE id = 106 FOR UPDATE")
	defer release()

	refusals, err := f.ChangeTogether(t.Context(),
		store.ChangeOf(101, pay("new")),
		store.ChangeOf(101, order.Cancel(order.ByShop)),           // a second step on one order
		store.ChangeOf(102, pay("new")),                           // a neighbour's reference
		store.ChangeOf(103, pay("old")),                           // a stored one
		store.ChangeOf(104, order.Redeem("r", 0, order.Window{})), // not paid
		store.ChangeOf(106, pay("locked")),
		store.ChangeOf(999, pay("missing")),
		store.ChangeOf(105, order.Cancel(order.ByShop)),
		store.ChangeOf(107, order.RequestRefund("r", "太贵了 🙃", 0)),
	)
	require.NoError(t, err)
	for i, refusal := range refusals {
		assert.Equal(t, i >= 1 && i <= 6, refusal != nil, "change %d: %v", i, refusal)
	}
	for id, want := range map[int64]order.Status{
		101: order.Paid, 102: order.Unpaid, 103: order.Unpaid, 104: order.Unpaid, 105: order.Cancelled,
		106: order.Unpaid, 107: order.Refunding,
	} {
		o, err := f.Get(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, want, o.Status, "order %d", id)
		assert.Equal(t, id == 107, o.RefundReason == "太贵了 🙃", "order %d", id)
		assert.Equal(t, id == 101 || id == 107, o.RedeemCode != "", "order %d", id)
	}
}
