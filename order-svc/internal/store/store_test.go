package store_test

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/limit"
	"github.com/seckill/seckill/internal/mysqldb"
	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/xslices"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/order-svc/internal/store/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	past   = time.Date(2020, 1, 1, 0, 0, 0, 1000, time.UTC)
	future = past.AddDate(900, 0, 0)
)

type fixture struct {
	*store.Store
	t     *testing.T
	db    *sql.DB
	pools mysqldb.Pools
}

func open(t *testing.T, entries ...order.Entry) fixture {
	pools, db := dbtest.Open(t, migrations.All)
	f := fixture{store.New(pools), t, db, pools}
	for _, voucherID := range []int64{1, 2, freeVoucher} {
		terms := order.Terms{TermsKey: order.TermsKey{VoucherID: voucherID}, Price: priceOf(voucherID)}
		require.NoError(t, f.TermsForSale().Save(t.Context(), terms))
	}
	_, err := f.SaveAll(t.Context(), sold(entries...))
	require.NoError(t, err)
	return f
}

const freeVoucher = 9

func priceOf(voucherID int64) order.Price {
	return order.Price{UnitPrice: 800, PaymentNotNeeded: voucherID == freeVoucher}
}

func sold(entries ...order.Entry) []order.Order {
	return xslices.Map(entries, func(e order.Entry) order.Order { return order.New(e, priceOf(e.VoucherID)) })
}

// entry has the order id 100×voucher + sequence.
func entry(voucherID, sequence int64, user string) order.Entry {
	return order.Entry{
		Buyer: order.Buyer{VoucherID: voucherID, UserID: user}, Sequence: sequence, PurchaseNumber: int32(sequence),
		OrderID: 100*voucherID + sequence, RequestID: "r" + strconv.FormatInt(sequence, 10), Quantity: 1,
		CreateTime: past, PayDeadline: future,
	}
}

func ids(orders []order.Order) []int64 {
	return xslices.Map(orders, func(o order.Order) int64 { return o.OrderID })
}

func (f fixture) change(id int64, step order.Step) order.Order {
	o, err := f.Change(f.t.Context(), id, order.TheSystem, step)
	require.NoError(f.t, err)
	return o
}

func TestEachBuyerGetsTheirOwnHistory(t *testing.T) {
	f := open(t, entry(1, 1, "ab"), entry(1, 2, "Ab"), entry(1, 3, "ab "), entry(1, 4, "ab"), entry(2, 1, "ab"), entry(2, 2, `'"\你`))
	f.change(104, order.Cancel(order.ByShop))
	request := func(voucherID int64, userID string) order.Request {
		return order.Request{Buyer: order.Buyer{VoucherID: voucherID, UserID: userID}, RequestID: "r4"}
	}
	requests := []order.Request{
		request(1, "ab"), request(1, "Ab"), request(1, "ab "), request(2, "ab"), request(2, `'"\你`), request(2, "Ab"),
	}
	for _, read := range []func(context.Context, []order.Request) ([]order.History, error){f.Histories, f.WholeHistories} {
		histories, err := read(t.Context(), requests)
		require.NoError(t, err)
		assert.Equal(t, []order.History{
			{MadeID: 104, Held: limit.Holding{Units: 1, NewestOrder: 101, GivenUp: 1}, Orders: 2, Consecutive: 1},
			{Held: limit.Holding{Units: 1, NewestOrder: 102}, Orders: 1},
			{Held: limit.Holding{Units: 1, NewestOrder: 103}, Orders: 1},
			{Held: limit.Holding{Units: 1, NewestOrder: 201}, Orders: 1, Consecutive: 1},
			{Held: limit.Holding{Units: 1, NewestOrder: 202}, Orders: 1},
			{},
		}, histories)
	}
}

func TestASharedReadCutsALongHistoryShort(t *testing.T) {
	f := open(t)
	_, err := f.db.Exec(`INSERT INTO orders
		(voucher_id, seq, id, user_id, purchase_number, request_id, create_us, deadline_us)
		SELECT 1, n, n, 'a', n, n, 17e14, 3e16 FROM ` + dbtest.Numbers + ` WHERE n <= 9000`)
	require.NoError(t, err)
	requests := []order.Request{{Buyer: order.Buyer{VoucherID: 1, UserID: "a"}, RequestID: "8000"}}
	var histories []order.History
	rows, _ := dbtest.Cost(t, f.db, func() { histories, err = f.Histories(t.Context(), requests) })
	require.NoError(t, err)
	assert.True(t, histories[0].CutShort)
	assert.Less(t, rows, 50)

	histories, err = f.WholeHistories(t.Context(), requests)
	require.NoError(t, err)
	assert.Equal(t, []int64{9000, 8000}, []int64{int64(histories[0].Held.Units), histories[0].MadeID})
}

func TestSavingAgainReturnsTheOrderAsItStands(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	f.change(101, order.Pay(order.Payment{Type: 4, Ref: "p"}))
	f.change(101, order.RequestRefund(`"r"`, "太贵了 🙃", 0))
	refunded := f.change(101, order.ResolveRefund(`"r"`, true, false))
	stored, err := f.Save(t.Context(), sold(entry(1, 2, "b"), entry(1, 1, "a")))
	require.NoError(t, err)
	assert.Equal(t, []order.Order{sold(entry(1, 2, "b"))[0], refunded}, stored)
}

func TestAnEntryWhosePlaceIsTakenIsNotReportedSaved(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	reissued := entry(1, 1, "b")
	reissued.OrderID = 999
	stored, err := f.Save(t.Context(), sold(reissued, entry(1, 2, "c")))
	require.NoError(t, err)
	assert.ErrorContains(t, reissued.CheckStored(stored[0]), "audit the voucher")
	assert.NoError(t, entry(1, 2, "c").CheckStored(stored[1]), "its neighbour")
}

func TestTheBacklogsAreOverdueUnpaidOrdersAndThenTheirDebts(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"), entry(2, 1, "a"))
	f.change(102, order.Pay(order.Payment{Type: 4, Ref: "p"}))
	_, err := f.db.Exec("UPDATE orders SET late_store_time = NULL, deadline_us = IF(id = 103, deadline_us, " + mysqldb.NowMicros + ")")
	require.NoError(t, err)
	list := func(due func(context.Context, []int64, int) ([]order.Due, error), except ...int64) []int64 {
		page, err := due(t.Context(), except, 10)
		require.NoError(t, err)
		return order.IDsOf(page)
	}
	work := func() store.Work {
		found, err := f.FindWork(t.Context())
		require.NoError(t, err)
		return found
	}
	sweep := func(step order.Step, ids ...int64) int {
		changed, err := f.ChangeMany(t.Context(), ids, order.TheSystem, step)
		require.NoError(t, err)
		return len(changed)
	}
	assert.Equal(t, store.Work{Overdue: true, Unpublished: true}, work())
	assert.Equal(t, []int64{101, 201}, list(f.Overdue))
	assert.Equal(t, 2, sweep(order.ApplyExtensions, 101, 102, 103, 201))
	assert.Equal(t, store.Work{Owing: true, Unpublished: true}, work())
	assert.Empty(t, list(f.Overdue))
	assert.Equal(t, []int64{101, 201}, list(f.Owing))
	assert.Equal(t, []int64{201}, list(f.Owing, 1))
	assert.Equal(t, 1, sweep(order.ClearDebts([]order.Due{{OrderID: 201, ReturnedUnits: 1}}), 201))
	count, err := f.CountOwing(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, count)
}

func TestTheCountsBehindTheReconcilerAndTheAudit(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "b"), entry(1, 5, "a"), entry(2, 1, "a"))
	f.change(103, order.Cancel(order.ByShop))

	counts, err := f.Count(t.Context(), order.Span{VoucherID: 1, After: 1, Through: 4}, order.Span{VoucherID: 2, Through: 1})
	require.NoError(t, err)
	assert.Equal(t, map[int64]int64{1: 2, 2: 1}, counts)
	last, err := f.LastSequence(t.Context(), 1)
	require.NoError(t, err)
	orders, _, err := f.InSpan(t.Context(), order.Span{VoucherID: 1, After: 2, Through: last})
	require.NoError(t, err)
	assert.Equal(t, []int64{103, 105}, ids(orders))
}

func TestTheJobsPassNoOrderThatIsNotDue(t *testing.T) {
	f := open(t)
	f.exec(`INSERT INTO orders
		(voucher_id, seq, id, user_id, purchase_number, request_id, create_us, deadline_us)
		SELECT 1, n, n, n, 1, n, 17e14, 3e16 FROM ` + dbtest.Numbers + ` WHERE n <= 30000`)
	rows, _ := dbtest.Cost(t, f.db, func() {
		_, workErr := f.FindWork(t.Context())
		_, overdueErr := f.Overdue(t.Context(), []int64{2}, 10)
		_, owingErr := f.Owing(t.Context(), []int64{2}, 10)
		require.NoError(t, errors.Join(workErr, overdueErr, owingErr))
	})
	assert.Less(t, rows, 1000)
}
