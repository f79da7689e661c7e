package store_test

import (
	"database/sql"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqldb/dbtest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/wire"
	"github.com/seckill/seckill/order-svc/internal/audit"
	"github.com/seckill/seckill/order-svc/internal/order"
	"github.com/seckill/seckill/order-svc/internal/store"
	"github.com/seckill/seckill/pkg/reason"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	past   = time.Date(2020, 1, 1, 0, 0, 0, 1000, time.UTC)
	future = past.AddDate(900, 0, 0)
)

type fixture struct {
	*store.Store
	t  *testing.T
	db *sql.DB
}

func open(t *testing.T, entries ...order.Entry) fixture {
	db := dbtest.Open(t, store.Migrations)
	f := fixture{store.New(db), t, db}
	_, err := f.SaveAll(t.Context(), entries)
	require.NoError(t, err)
	return f
}

// entry has the order id 100×voucher + sequence.
func entry(voucherID, sequence int64, user string) order.Entry {
	return order.Entry{
		Buyer: order.Buyer{VoucherID: voucherID, UserID: user}, Sequence: sequence, PurchaseNumber: int32(sequence),
		OrderID: 100*voucherID + sequence, RequestID: "r" + strconv.FormatInt(sequence, 10), PayValue: 800, CreateTime: past, PayDeadline: future,
	}
}

func ids(orders []order.Order) []int64 {
	return wire.Each(orders, func(o order.Order) int64 { return o.OrderID })
}

func (f fixture) change(id int64, step order.Step) order.Order {
	o, err := f.Change(f.t.Context(), id, step)
	require.NoError(f.t, err)
	return o
}

func TestConcurrentReadersEachGetTheirOwnHistory(t *testing.T) {
	f := open(t, entry(1, 1, "ab"), entry(1, 2, "Ab"), entry(1, 3, "ab "), entry(1, 4, "ab"), entry(2, 1, "ab"), entry(2, 2, `'"\你`))
	var readers sync.WaitGroup
	for buyer, want := range map[order.Buyer][]int64{
		{VoucherID: 1, UserID: "ab"}: {101, 104}, {VoucherID: 1, UserID: "Ab"}: {102}, {VoucherID: 1, UserID: "ab "}: {103},
		{VoucherID: 2, UserID: "ab"}: {201}, {VoucherID: 2, UserID: `'"\你`}: {202}, {VoucherID: 2, UserID: "Ab"}: {},
	} {
		readers.Go(func() {
			history, err := f.History(t.Context(), buyer)
			assert.NoError(t, err)
			assert.ElementsMatch(t, want, ids(history), "%+v", buyer)
		})
	}
	readers.Wait()
}

func TestSavingAgainReturnsTheOrderAsItStands(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	f.change(101, order.Pay(order.Payment{Type: 4, Ref: "p"}))
	f.change(101, order.RequestRefund(`"r"`, "太贵了 🙃"))
	refunded := f.change(101, order.ResolveRefund(`"r"`, true))
	stored, err := f.Save(t.Context(), entry(1, 1, "a"))
	require.NoError(t, err)
	assert.Equal(t, refunded, stored)
}

func TestAnEntryWhosePlaceIsTakenIsNotReportedSaved(t *testing.T) {
	f := open(t, entry(1, 1, "a"))
	reissued := entry(1, 1, "b")
	reissued.OrderID = 999
	_, err := f.Save(t.Context(), reissued)
	assert.ErrorContains(t, err, "audit the voucher")
}

func TestPagesFollowEachOtherThroughEqualTimes(t *testing.T) {
	later := entry(1, 3, "b")
	later.CreateTime = past.Add(time.Microsecond)
	f := open(t, entry(1, 1, "a"), entry(1, 2, "a"), later, entry(2, 1, "a"), entry(2, 2, "b"))
	f.change(102, order.Cancel(order.ByShop))
	for filter, want := range map[store.Filter][]int64{
		{}:                                 {103, 202, 201, 102, 101},
		{Buyer: order.Buyer{VoucherID: 1}}: {103, 102, 101},
		{Buyer: order.Buyer{UserID: "a"}}:  {201, 102, 101},
		{Buyer: order.Buyer{VoucherID: 1, UserID: "a"}}: {102, 101},
		{Status: order.Cancelled}:                       {102},
		{Begin: later.CreateTime}:                       {103},
		{End: later.CreateTime, Status: order.Unpaid}:   {202, 201, 101},
	} {
		var listed []int64
		for {
			page, err := f.List(t.Context(), filter, 2)
			require.NoError(t, err)
			if listed = append(listed, ids(page)...); len(page) < 2 {
				break
			}
			filter.Before = store.CursorOf(page[1])
		}
		assert.Equal(t, want, listed, "%+v", filter)
	}
}

func TestOneReferencePaysOneOrder(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"))
	payment := order.Payment{Type: 4, Ref: "p"}
	paid, err := f.Pay(t.Context(), 101, payment)
	require.NoError(t, err)
	f.change(103, order.Cancel(order.ByShop))
	for _, id := range []int64{102, 103} {
		_, err = f.Pay(t.Context(), id, payment)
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
		_, err := f.Pay(t.Context(), 101, order.Payment{Type: 4, Ref: "p"})
		refusal <- err
	}()
	dbtest.AwaitBlocked(t, f.db, 1)
	release("UPDATE orders SET pay_deadline = NOW(6)")
	assert.Equal(t, reason.OrderExpired, reason.Of(<-refusal))
	o, err := f.Get(t.Context(), 101)
	require.NoError(t, err)
	assert.Equal(t, order.Expired, o.CancelReason, "with no sweep")
}

func TestTheSweepKillsOnlyUnpaidOverdueOrdersAndTheyOweTheirUnits(t *testing.T) {
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "c"), entry(2, 1, "a"))
	f.change(102, order.Pay(order.Payment{Type: 4, Ref: "p"}))
	_, err := f.db.Exec("UPDATE orders SET pay_deadline = NOW(6) WHERE id <> 103")
	require.NoError(t, err)
	for _, want := range []int64{1, 1, 0} {
		expired, err := f.Expire(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, want, expired)
	}
	owing := func(except ...int64) map[int64][]int64 {
		owing, err := f.Owing(t.Context(), except, 10)
		require.NoError(t, err)
		return owing
	}
	assert.Equal(t, map[int64][]int64{1: {101}, 2: {201}}, owing())
	assert.Equal(t, map[int64][]int64{2: {201}}, owing(1))
	require.NoError(t, f.MarkRestored(t.Context(), []int64{201}))
	count, err := f.CountOwing(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 1, count)
}

func TestTheCountsBehindTheReconcilerAndTheAudit(t *testing.T) {
	repeat := entry(1, 5, "a")
	repeat.RequestID = "r1"
	f := open(t, entry(1, 1, "a"), entry(1, 2, "b"), entry(1, 3, "b"), repeat, entry(2, 1, "a"))
	f.change(103, order.Cancel(order.ByShop))

	counts, err := f.Count(t.Context(), order.Span{VoucherID: 1, After: 1, Through: 4}, order.Span{VoucherID: 2, Through: 1})
	require.NoError(t, err)
	assert.Equal(t, map[int64]int64{1: 2, 2: 1}, counts)
	holders, err := f.LargestHolders(t.Context(), 1, 10)
	require.NoError(t, err)
	assert.Equal(t, []audit.Tally{{UserID: "a", Orders: 2}}, holders)
	repeated, err := f.RepeatedRequests(t.Context(), 1, 10)
	require.NoError(t, err)
	assert.Equal(t, holders, repeated)
	last, err := f.LastSequence(t.Context(), 1)
	require.NoError(t, err)
	orders, _, err := f.InSpan(t.Context(), order.Span{VoucherID: 1, After: 2, Through: last})
	require.NoError(t, err)
	assert.Equal(t, []int64{103, 105}, ids(orders))
}
